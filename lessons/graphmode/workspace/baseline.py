"""The release that a student's copy of a lesson came from. It tells their edits from ours."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from graphmode.base.errors import GraphmodeError
from graphmode.base.stored import read_versioned, write_versioned
from graphmode.ipynb.reading import parse_document
from graphmode.ipynb.saved import Cell, sources
from graphmode.workspace.folder import STATE
from graphmode.workspace.releases import Release, digest

_FORMAT = 1


@dataclass(frozen=True)
class Baseline:
    digests: dict[str, str]
    cells: list[Cell]

    @classmethod
    def of(cls, release: Release) -> "Baseline":
        files = release.files()
        try:
            cells = parse_document(files[f"{release.lesson}.ipynb"])["cells"]
        except ValueError as error:
            raise GraphmodeError(
                f"The released {release.notebook} {error}. Tell your instructor."
            ) from None
        return cls({name: digest(content) for name, content in files.items()}, cells)

    @classmethod
    def read(cls, folder: Path) -> "Baseline | None":
        try:
            return cls(**read_versioned(folder / STATE / "release.json", _FORMAT))
        except (OSError, ValueError, TypeError):
            return None

    def write(self, folder: Path) -> None:
        write_versioned(folder / STATE / "release.json", _FORMAT, asdict(self))

    def matches(self, notebook: dict[str, Any]) -> bool:
        """Whether nothing has been written in the notebook since it was released."""
        return sources(notebook) == sources({"cells": self.cells})
