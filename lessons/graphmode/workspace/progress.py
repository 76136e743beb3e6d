"""The latest verdict on each exercise, kept in `.graphmode/` beside the notebook."""

import inspect
import linecache
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from graphmode.base import catalog
from graphmode.base.errors import GraphmodeError
from graphmode.base.stored import read_versioned, write_versioned
from graphmode.checking.verdict import Outcome, Verdict
from graphmode.ipynb.saved import defines, fingerprint, read_notebook, saved_exercises
from graphmode.workspace.folder import STATE
from graphmode.workspace.running import running_notebook

_FORMAT = 1


@dataclass(frozen=True)
class Checked:
    outcome: Outcome
    mistake: str | None
    code: str | None
    """The fingerprint of the cell that defined the answer, where that can be known."""
    at: float


# The score at the end of a lesson is right even where nothing can be written.
_in_this_kernel: dict[str, dict[str, Checked]] = {}
after_each_check: list[Callable[[], None]] = []


def record(lesson: str | None, verdict: Verdict, answer: Any) -> None:
    """Remember a visible check. A failure to do so never fails the check."""
    if lesson is None:
        return
    code = _fingerprint_of(answer, verdict.exercise)
    checked = Checked(verdict.outcome, verdict.mistake, code, time.time())
    _in_this_kernel.setdefault(lesson, {})[verdict.exercise] = checked
    with suppress(OSError, GraphmodeError):
        if notebook := running_notebook(lesson):
            checks = {name: asdict(one) for name, one in checks_of(lesson, notebook).items()}
            write_versioned(_record_path(notebook), _FORMAT, {"checks": checks})
    for refresh in after_each_check:
        refresh()


def checks_of(lesson: str, notebook: Path | None) -> dict[str, Checked]:
    checks = _read(_record_path(notebook)) if notebook else {}
    if lesson in _in_this_kernel and notebook == running_notebook(lesson):
        checks |= _in_this_kernel[lesson]
    return checks


def points_of(lesson: str | None, exercise_id: str) -> float | None:
    """As the student's notebook gives them, since an instructor may have changed them."""
    if lesson is None:
        return None
    with suppress(OSError, GraphmodeError):
        notebook = read_notebook(running_notebook(lesson) or catalog.notebook_path(lesson))
        return {one.id: one.points for one in saved_exercises(notebook)}.get(exercise_id)
    return None


def _record_path(notebook: Path) -> Path:
    return notebook.parent / STATE / f"{notebook.stem}.checks.json"


def _read(path: Path) -> dict[str, Checked]:
    # A damaged record loses nothing that running the checks again does not bring back.
    try:
        return {
            name: Checked(Outcome(one["outcome"]), one["mistake"], one["code"], float(one["at"]))
            for name, one in read_versioned(path, _FORMAT)["checks"].items()
        }
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return {}


def _fingerprint_of(answer: Any, name: str) -> str | None:
    try:
        cell = "".join(linecache.getlines(inspect.unwrap(answer).__code__.co_filename))
    except (AttributeError, ValueError):
        return None
    return fingerprint(cell) if defines(cell, name) else None
