"""What a notebook on disk holds: its exercises, their points, and the code of each answer."""

import ast
import hashlib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from graphmode.base.invocation import command
from graphmode.ipynb import reading
from graphmode.ipynb.answers import Matching
from graphmode.ipynb.layout import answer_id, exercise_of
from graphmode.ipynb.names import names_in, parse_cell
from graphmode.ipynb.reading import Document, read_document
from graphmode.ipynb.roles import ANSWERS, MasterCell, master_cell

Cell = dict[str, Any]


@dataclass(frozen=True)
class SavedExercise:
    id: str
    points: float
    code: str | None
    """The fingerprint of the cell whose definition the exercise's check would see."""
    attempted: bool


def read_notebook(path: Path) -> Document:
    return read_document(
        path,
        "If it is open in JupyterLab, save it again. Otherwise look for a copy in "
        ".ipynb_checkpoints beside it, or start afresh with "
        f"{command(f'update {path.parent.name}')}, which keeps the damaged file.",
    )


def grading(cell: Cell) -> dict[str, Any]:
    return cell.get("metadata", {}).get("nbgrader", {})


def sources(notebook: dict[str, Any]) -> list[str]:
    """What someone wrote in a notebook. Running it, or adding an empty cell, changes nothing."""
    written = (cell["source"].strip() for cell in notebook["cells"])
    return [source for source in written if source]


def title_of(notebook: dict[str, Any]) -> str | None:
    for cell in notebook["cells"]:
        if cell["cell_type"] == "markdown" and cell["source"].startswith("# "):
            return cell["source"].splitlines()[0][2:].strip()
    return None


def saved_exercises(notebook: Document, released: list[Cell] | None = None) -> list[SavedExercise]:
    """One for each test or answer that carries points, in order.

    With the cells as `released`, an exercise counts even if its test cell or metadata is gone.
    """
    matching = match_cells(notebook["cells"], released)
    found = {}
    for master in matching.masters:
        if master.nbgrader.get("grade") and master.grade_id:
            name, tested = master.grade_id, matching.tested_by(master)
            own = [one for one in tested if one.grade_id == answer_id(name)] or tested[-1:]
            index = matching.answers.get(own[0] if own else master)
            source = None if index is None else matching.cells[index].source
            code = None if source is None else fingerprint(source)
            attempted = source is not None and not _is_stub(source, name)
            found[name] = SavedExercise(name, _points(master), code, attempted)
    return list(found.values())


def match_cells(cells: list[Cell], released: list[Cell] | None) -> Matching:
    """Where the release is not known, the notebook's own marked cells stand for it."""
    masters = [master_cell(cell) for cell in released or filter(grading, cells)]
    for place, one in enumerate(() if released else masters):
        if one.role in ANSWERS and not _is_stub(one.released, exercise_of(one.grade_id)):
            masters[place] = replace(one, released="")
    return Matching([reading.Cell.of(cell) for cell in cells], masters)


def _points(master: MasterCell) -> float:
    try:
        return master.points or 0.0
    except (KeyError, TypeError, ValueError):
        return 0.0


def _is_stub(source: str, name: str) -> bool:
    if source.strip() in ("", "YOUR ANSWER HERE"):
        return True
    tree = parse_cell(source)
    if tree is None:
        return False
    functions = [node for node in tree.body if isinstance(node, ast.FunctionDef)]
    named: list[Any] = [node for node in functions if node.name == name] or [tree, *functions]
    # The raise that a student forgot to delete does no harm after a return.
    for scope in named:
        for statement in scope.body:
            if isinstance(statement, ast.Return):
                break
            if ast.unparse(statement).startswith("raise NotImplementedError"):
                return True
    return False


def defines(source: str, name: str) -> bool:
    return name in source and (names := names_in(source)).valid and name in names.binds


def fingerprint(source: str) -> str:
    """The same for two cells that differ only in comments and layout."""
    tree = parse_cell(source)
    code = ast.unparse(tree) if tree else source
    return hashlib.sha256(code.encode(errors="replace")).hexdigest()[:16]
