"""Carries a student's work from one release of a notebook into the next."""

from typing import Any

from graphmode.ipynb.saved import Cell, grading, match_cells


def carry_work(work: list[Cell], old: list[Cell] | None, new: list[Cell]) -> list[Cell]:
    """The `new` cells with the student's answers, and with each cell they added in its place.

    `old` is the release that `work` began as, where that is known. Edits to the lesson's own
    text and demonstrations are not carried, since the new release may be there to correct them.
    """
    merged = [dict(cell) for cell in new]
    released = old if old is not None else new
    matching = match_cells(work, released)
    slots = {grading(cell).get("grade_id"): position for position, cell in enumerate(new)}
    answers = {index: slots.get(master.grade_id) for master, index in matching.answers.items()}
    added: dict[int, list[Cell]] = {}
    place = -1
    for index, cell in enumerate(work):
        origin, written = _counterpart(cell, released), index in matching.written
        if (slot := answers.get(index)) is not None:
            place = slot
            if written:
                merged[slot]["source"] = cell["source"]
        elif origin is None or grading(released[origin]).get("solution"):
            if written:
                added.setdefault(place, []).append(_as_own(cell, merged))
        elif (target := _counterpart(released[origin], new)) is not None:
            place = target
    cells = added.get(-1, [])
    for position, cell in enumerate(merged):
        cells += [cell, *added.get(position, [])]
    return cells


def _counterpart(cell: Cell, among: list[Cell]) -> int | None:
    for identity in (lambda one: grading(one).get("grade_id"), _source, _id):
        for position, other in enumerate(among):
            if identity(cell) and identity(cell) == identity(other):
                return position
    return None


def _source(cell: Cell) -> str:
    return cell["source"].strip()


def _id(cell: Cell) -> Any:
    return cell.get("id")


def _as_own(cell: Cell, others: list[Cell]) -> Cell:
    """A second cell with an exercise's grade id, or an unknown one, would stop nbgrader."""
    own = {**cell, "metadata": {}}
    if _id(cell) and _id(cell) in map(_id, others):
        own["id"] = f"own-{_id(cell)}"[:64]
    return own
