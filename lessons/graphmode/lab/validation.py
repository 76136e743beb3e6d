"""Makes Validate quick, by not running the demonstrations that no answer or test depends on."""

import os
from pathlib import Path
from typing import Any

from graphmode.ipynb import layout
from graphmode.ipynb.names import needed_demonstrations
from graphmode.ipynb.saved import Cell, grading
from graphmode.workspace.baseline import Baseline


def skip_demonstrations(notebook: Any) -> None:
    """A hook for nbclient, which Validate calls from the notebook's own folder."""
    baseline = Baseline.read(Path.cwd())
    if baseline and os.environ.get("NBGRADER_EXECUTION") == "validate":
        for cell in unneeded_cells(notebook.cells, baseline.cells):
            cell["metadata"]["tags"] = [*cell["metadata"].get("tags", []), layout.SKIP_TAG]


def unneeded_cells(cells: list[Cell], released: list[Cell]) -> list[Cell]:
    """Unchanged demonstrations that the cells which must run do not depend on."""
    shown = {cell["source"] for cell in released if layout.is_demonstration(cell)}
    code = [cell for cell in cells if cell["cell_type"] == "code"]
    unchanged = [cell for cell in code if cell["source"] in shown and not grading(cell)]
    needed = needed_demonstrations(
        (cell["source"] for cell in unchanged),
        (cell["source"] for cell in code if cell not in unchanged),
        (cell["source"] for cell in code if layout.has_tag(cell, layout.SETUP_TAG)),
    )
    return [cell for cell in unchanged if cell["source"] not in needed]
