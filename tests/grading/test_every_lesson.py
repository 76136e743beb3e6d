"""Each lesson's solution, through the real grader with confinement on."""

import pytest

from grading.notebooks import load, saved, with_cells
from graphmode.base.catalog import lesson_names, notebook_path
from graphmode.ipynb import layout
from graphmode_autograde.content import solution_path
from graphmode_autograde.grading.assignment import shipped_assignment
from graphmode_autograde.grading.grader import Grader, Job
from graphmode_autograde.grading.limits import Limits


@pytest.fixture(scope="module")
def default_grader():
    with Grader(Limits()) as grader:
        yield grader


@pytest.mark.parametrize("lesson", lesson_names())
@pytest.mark.parametrize("habit", ["pass", "tf.disable_v2_behavior()"])
def test_the_solution_gets_full_marks(default_grader, lesson, habit):
    notebook, solution = load(notebook_path(lesson)), load(solution_path(lesson))
    names = layout.exercise_ids(solution)
    for name in names:
        layout.answer_cell(notebook, name)["source"] = layout.answer_cell(solution, name)["source"]
    with_cells(notebook, habit, before=layout.answer_id(names[0]))
    job = Job(shipped_assignment(lesson), "s1", {f"{lesson}.ipynb": saved(notebook)})
    result = default_grader.grade(job).result
    assert (result.problem, result.notes) == (None, ())
    assert [verdict for verdict in result.verdicts if not verdict.passed] == []
    assert len(result.verdicts) == len(names)
