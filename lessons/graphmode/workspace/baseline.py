"""The release that a student's copy of a lesson came from. It tells their edits from ours.

A notebook can go back in time: a tab that stayed open overwrites an update, or a backup is put
back. So every release that was taken is kept, and the notebook says which one it came from.
"""

from dataclasses import asdict, dataclass, replace
from itertools import count
from pathlib import Path

from graphmode.base.stored import read_versioned, write_versioned
from graphmode.ipynb.answers import lines_of
from graphmode.ipynb.reading import Document
from graphmode.ipynb.saved import Cell, sources
from graphmode.workspace.folder import STATE
from graphmode.workspace.releases import Release, digest

_FORMAT = 1
_STAMP = "graphmode_release"


@dataclass(frozen=True)
class Baseline:
    digests: dict[str, str]
    cells: list[Cell]

    @classmethod
    def of(cls, release: Release) -> "Baseline":
        digests = {name: digest(content) for name, content in release.files().items()}
        return cls(digests, release.document()["cells"])

    @classmethod
    def read(cls, folder: Path) -> "Baseline | None":
        """The release that was last taken into a lesson's folder."""
        return _read(folder / STATE / "release.json")

    @classmethod
    def behind(cls, notebook: Document | None, folder: Path) -> "Baseline | None":
        """The same, with the cells of the release that this notebook came from."""
        last = cls.read(folder)
        if last is None or notebook is None:
            return last
        name, metadata = f"{folder.name}.ipynb", notebook.get("metadata")
        stamp = metadata.get(_STAMP) if isinstance(metadata, dict) else None
        known, lines = [*_history(folder), last], _lines(notebook["cells"])
        stamped = [one for one in known if one.digests.get(name) == stamp]
        # Editors drop metadata. The text then decides, and in doubt the update is offered again.
        origin = min(stamped or known, key=lambda one: len(_lines(one.cells) ^ lines))
        digests = {**last.digests, name: origin.digests.get(name, "")}
        return replace(origin, digests=digests)

    def stamped(self, notebook: Document, name: str) -> Document:
        return {
            **notebook,
            "metadata": {**notebook.get("metadata", {}), _STAMP: self.digests[name]},
        }

    def keep(self, folder: Path) -> None:
        if self not in _history(folder):
            paths = (folder / STATE / "releases" / f"{n:04d}.json" for n in count(1))
            path = next(path for path in paths if not path.exists())
            write_versioned(path, _FORMAT, asdict(self))

    def write(self, folder: Path) -> None:
        write_versioned(folder / STATE / "release.json", _FORMAT, asdict(self))

    def matches(self, notebook: Document) -> bool:
        """Whether nothing has been written in the notebook since it was released."""
        return sources(notebook) == sources({"cells": self.cells})


def _read(path: Path) -> Baseline | None:
    try:
        return Baseline(**read_versioned(path, _FORMAT))
    except (OSError, ValueError, TypeError):
        return None


def _history(folder: Path) -> list[Baseline]:
    """Oldest first."""
    return list(filter(None, map(_read, sorted(folder.glob(f"{STATE}/releases/[0-9]*.json")))))


def _lines(cells: list[Cell]) -> set[str]:
    return {line for cell in cells for line in lines_of(cell["source"])}
