"""A student's answer cells, for showing on a page."""

from pathlib import Path

from graphmode.base.errors import GraphmodeError
from graphmode.ipynb.layout import grade_id
from graphmode.ipynb.reading import read_cells

_LONGEST = 20_000


def read_answers(notebook: Path) -> dict[str, str]:
    """By grade id. Only answer cells: the others can hold hidden tests and mark schemes."""
    try:
        answers = {
            str(grade_id(cell)): cell["source"]
            for cell in read_cells(notebook)
            if cell["metadata"].get("nbgrader", {}).get("solution")
        }
    except (GraphmodeError, OSError, AttributeError):
        # A page is still worth having without them.
        return {}
    return {
        name: text if len(text) <= _LONGEST else f"{text[:_LONGEST]}\n[the rest is not shown]"
        for name, text in answers.items()
    }
