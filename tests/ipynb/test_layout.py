import zipfile
from pathlib import Path

import pytest

from graphmode.base.catalog import lesson_names, notebook_path
from graphmode.ipynb import layout
from graphmode.ipynb.reading import parse_document, read_cells


def unmarked_code(cells):
    """The plain code that would always run."""
    return [
        cell["source"]
        for cell in cells
        if cell["cell_type"] == "code"
        and not (layout.grade_id(cell) or layout.has_tag(cell, layout.SETUP_TAG))
        and not layout.is_demonstration(cell)
    ]


@pytest.mark.parametrize("lesson", lesson_names())
def test_every_shipped_demonstration_is_marked(lesson):
    assert unmarked_code(read_cells(notebook_path(lesson))) == []


def test_so_are_those_of_a_lesson_released_with_version_1():
    lesson = "01_imperative_vs_declarative"
    with zipfile.ZipFile(Path(__file__).parents[1] / "released" / "v1.zip") as stored:
        cells = parse_document(stored.read(f"course/release/{lesson}/{lesson}.ipynb"))["cells"]
    assert any(map(layout.is_demonstration, cells))
    assert unmarked_code(cells) == []
