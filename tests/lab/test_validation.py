import pytest
from nbformat.v4 import new_code_cell
from nbgrader.validator import Validator

from graphmode.ipynb.layout import cell_id
from graphmode.lab.nbgrader_settings import settings
from graphmode.lab.validation import unneeded_cells
from workspace.small_course import DOUBLE, exercise


def demonstration(source):
    return new_code_cell(source, id=cell_id(source, 1))


@pytest.mark.parametrize(
    ("answer", "skipped"),
    [
        (DOUBLE, ["x = 1", "sizes = [x]", "sizes.append(2)", "print(np.pi)"]),
        ("def double(y):\n    return np.sum(sizes) * y", ["print(np.pi)"]),
        ("%timeit sum(sizes)", ["print(np.pi)"]),
        (
            "def double(y):\n    return [x for x in y]",
            ["x = 1", "sizes = [x]", "sizes.append(2)", "print(np.pi)"],
        ),
    ],
)
def test_only_demonstrations_that_nothing_uses_are_skipped(answer, skipped):
    shown = ["x = 1", "sizes = [x]", "sizes.append(2)", "print(np.pi)"]
    setup = new_code_cell("import numpy as np", metadata={"tags": ["setup"]})
    released = [setup, *map(demonstration, shown), *exercise("double", 1)]
    cells = [*released[:-2], {**released[-2], "source": answer}, released[-1]]
    assert [cell["source"] for cell in unneeded_cells(cells, released)] == skipped


def test_a_cell_that_the_instructor_added_or_edited_is_never_skipped():
    edited = {**demonstration("x = 1"), "source": "open('data.txt', 'w').close()"}
    released = [new_code_cell("%%writefile data.csv\n1,2"), edited, *exercise("double", 1)]
    assert unneeded_cells(released, released) == []


def test_validate_skips_a_demonstration_and_still_finds_the_unanswered(course):
    demonstrations = [demonstration("open('ran', 'w').close()"), demonstration("TWO = 2")]
    course.release([*demonstrations, *exercise("double", 1), *exercise("square", 1)])
    course.open()
    course.save("def double(x):\n    return TWO * x")
    result = Validator(config=settings(str(course.workspace))).validate(str(course.notebook))
    assert [cell["source"] for cell in result["failed"]] == ["assert square(2) == 4"]
    assert not (course.folder / "ran").exists()
