"""The lessons on offer: those posted to the course's exchange, or else those installed."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path

from graphmode.base import catalog
from graphmode.workspace.enrolment import Enrolment
from graphmode.workspace.folder import STATE, lessons_in

NEVER_COPIED = (".ipynb_checkpoints", "__pycache__", "feedback", "earlier", STATE)


@dataclass(frozen=True)
class Release:
    lesson: str
    notebook: Path
    folder: Path
    """Holds the files that travel beside the notebook. It need not exist."""

    def files(self) -> dict[str, bytes]:
        """The content of each file, by its path in the lesson's folder in a workspace."""
        files = {
            path.relative_to(self.folder).as_posix(): path.read_bytes()
            for path in sorted(self.folder.rglob("*"))
            if path.is_file() and set(path.relative_to(self.folder).parts).isdisjoint(NEVER_COPIED)
        }
        text = self.notebook.read_text(encoding="utf-8", errors="replace")
        return {**files, f"{self.lesson}.ipynb": catalog.nest_links(text).encode()}


@dataclass(frozen=True)
class Offer:
    releases: dict[str, Release]
    problem: str | None = None
    """Why the exchange was not read. The releases are then the bundle's, which may be old."""


def on_offer(enrolment: Enrolment | None) -> Offer:
    installed = {
        name: Release(name, catalog.notebook_path(name), catalog.NOTEBOOKS / name)
        for name in sorted(path.stem for path in catalog.NOTEBOOKS.glob("*.ipynb"))
    }
    if enrolment is None or enrolment.exchange is None:
        return Offer(installed)
    if problem := exchange_problem(enrolment):
        return Offer(installed, problem)
    outbound = Path(enrolment.exchange, enrolment.course_id, "outbound")
    return Offer(
        {
            name: Release(name, outbound / name / f"{name}.ipynb", outbound / name)
            for name in lessons_in(outbound)
        }
    )


def exchange_problem(enrolment: Enrolment) -> str | None:
    if enrolment.exchange and os.access(Path(enrolment.exchange, enrolment.course_id), os.X_OK):
        return None
    return (
        f"The exchange of the course {enrolment.course_id} cannot be reached at "
        f"{enrolment.exchange}. Work on a machine that has that folder, or ask your instructor."
    )


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
