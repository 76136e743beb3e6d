"""Every lesson on a kernel with Colab's versions. docs/development.md says how to make one."""

import os
import subprocess

import pytest

from course.term import teach
from elsewhere.hosted import downloaded, run, solved, troubles
from graphmode.base import catalog
from graphmode.ipynb.layout import exercise_ids
from graphmode_autograde.cycle.creation import create_course
from graphmode_autograde.grading.assignment import shipped_assignment
from graphmode_autograde.grading.grader import Grader, Job
from graphmode_autograde.grading.limits import Limits

PYTHON = os.environ.get("GRAPHMODE_HOSTED_PYTHON")
pytestmark = pytest.mark.skipif(not PYTHON, reason="GRAPHMODE_HOSTED_PYTHON names no environment")


def installed():
    listed = subprocess.check_output([PYTHON, "-I", "-m", "pip", "freeze"], text=True)
    return set(listed.splitlines())


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    made = create_course(tmp_path_factory.mktemp("colab") / "course", exchange=None)
    before = installed()
    yield made
    after = installed()
    assert before <= after
    assert not [one for one in after if one.startswith(("graphmode", "jupyterlab=", "nbgrader"))]


@pytest.fixture(scope="module")
def grader():
    with Grader(Limits()) as warm:
        yield warm


@pytest.mark.parametrize("lesson", catalog.lesson_names())
def test_the_lesson_runs_its_checks_pass_and_the_download_grades(course, grader, lesson, tmp_path):
    assert teach(course.root, "release", lesson, "--standalone").code == 0
    notebook = run(solved(course, lesson), PYTHON, tmp_path)
    assert troubles(notebook) == []
    job = Job(shipped_assignment(lesson), "s1", {f"Copy of {lesson}.ipynb": downloaded(notebook)})
    result = grader.grade(job).result
    assert [one.exercise for one in result.verdicts if one.passed] == exercise_ids(notebook)
