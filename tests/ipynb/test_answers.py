"""The status, the update and the grader take the same cell for an answer."""

import copy

import pytest

from grading.notebooks import LESSON, blank, code, index_of, saved, solved
from graphmode.ipynb import layout
from graphmode.ipynb.merging import carry_work
from graphmode.ipynb.names import names_in
from graphmode.ipynb.reading import read_notebook
from graphmode.ipynb.saved import fingerprint, saved_exercises
from graphmode_autograde.grading.assignment import shipped_assignment
from graphmode_autograde.grading.stages.repair import repair

NAME, ID = "polynomial", "polynomial-answer"
FINAL, EARLIER = (f"def polynomial(x, c):\n    return {value}" for value in ("x", "c"))


def earlier_try_pasted_above(cells, place):
    cells.insert(place, {**copy.deepcopy(cells[place]), "source": EARLIER, "id": "pasted"})


def answer_at_the_end(cells, place):
    cells.append(code(FINAL))
    cells[place]["source"] = EARLIER


def stub_pasted_below(cells, place):
    cells.append(layout.answer_cell(blank(), NAME))


def name_tried_out_below(cells, place):
    cells.insert(place + 1, code("polynomial = polynomial(1, 2)"))


def timed_in_a_new_cell(cells, place):
    cells[place : place + 1] = [layout.answer_cell(blank(), NAME), code(f"%%time\n{FINAL}")]


def metadata_stripped(cells, place):
    cells[:] = [{**cell, "metadata": {}, "id": None} for cell in cells]


@pytest.mark.parametrize(
    "habit",
    [
        earlier_try_pasted_above,
        answer_at_the_end,
        stub_pasted_below,
        name_tried_out_below,
        timed_in_a_new_cell,
        metadata_stripped,
    ],
)
def test_all_three_take_the_same_cell(habit):
    notebook, released = solved(polynomial=FINAL), blank()["cells"]
    habit(notebook["cells"], index_of(notebook, ID))
    steps = repair(read_notebook(saved(notebook)), shipped_assignment(LESSON)).steps
    (graded,) = [step.source for step in steps if step.master and step.master.grade_id == ID]
    (shown,) = [one.code for one in saved_exercises(notebook, released) if one.id == NAME]
    updated = {"cells": carry_work(notebook["cells"], released, released)}
    carried = layout.answer_cell(updated, NAME)["source"]
    assert fingerprint(graded) == shown == fingerprint(carried) == fingerprint(FINAL)


@pytest.mark.parametrize(
    ("source", "binds"),
    [
        ("%matplotlib inline\nx = 1", {"x"}),
        ("files = !ls\nif files:\n    %cd ..\n    y = 2", {"files", "y"}),
        ("%%capture\n!pip list\nimport math", {"math"}),
        ("%%writefile helper.py\nx = 1", set()),
        ("len?\nz = (7\n     % 2)", {"z"}),
    ],
)
def test_magics_are_read_as_ipython_reads_them(source, binds):
    assert (names_in(source).binds, names_in(source).valid) == (binds, True)
