"""Follows docs/customising.md, with the code and the commands taken from the page."""

import re
from pathlib import Path

import nbformat

from course.term import teach
from grading.notebooks import FILE, LESSON, hand_in, index_of, load
from graphmode.ipynb import layout
from graphmode_autograde.cycle.creation import create_course
from graphmode_autograde.gradebook.grades import grades
from graphmode_autograde.lms.uploads.gradescope import write_autograder
from graphmode_autograde.marking.batch import grade
from lms.uploads.test_gradescope import run_autograder

PAGE = (Path(__file__).parents[2] / "docs" / "customising.md").read_text(encoding="utf-8")


def test_an_instructor_adds_an_exercise_changes_points_and_edits_text(tmp_path):
    course = create_course(tmp_path / "course", lessons=["1"])
    solution, cases, check, key, cell = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)
    for path, text in zip(re.findall(r"goes.* in `(\S+\.py)`", PAGE), (check, key), strict=True):
        (course.root / path).write_text(text)
    notebook = nbformat.read(course.source_notebook(LESSON), 4)
    notebook.cells[0].source += "\n\nWelcome to our class."
    notebook.cells[index_of(notebook, "polynomial")].metadata.nbgrader.points = 5
    for source, tag in ((solution, "exercise"), (cases, "cases"), (cell, "exercise")):
        notebook.cells.append(nbformat.v4.new_code_cell(source, metadata={"tags": [tag]}))
    nbformat.write(notebook, course.source_notebook(LESSON))

    for line in re.search(r"```sh\n(.*?)```", PAGE, re.DOTALL)[1].splitlines():
        done = teach(course.root, *line.split()[1:])
        assert done.code == 0, done.out + done.err

    released = course.release_notebook(LESSON).read_text(encoding="utf-8")
    assert "Welcome to our class." in released
    assert not any(secret in released for secret in ("x * x * x", "tf.abs(x) **", "hidden=True"))
    norms = {
        "right": "tf.norm(x, power, axis=1)",
        "wrong": "tf.reduce_sum(tf.abs(x) ** power, 1)",
        "lucky": "tf.norm(x, 3, axis=1)",
    }
    answers = {"right": "x ** 3", "wrong": "x ** 2", "lucky": "tf.constant([8.0, -27.0])"}
    for student, expression in answers.items():
        work = load(course.release_notebook(LESSON))
        layout.answer_cell(work, "cube")["source"] = f"def cube(x): return {expression}"
        source = f"def row_norms(x, power): return {norms[student]}"
        layout.answer_cell(work, "row_norms")["source"] = source
        hand_in(course, student, work)
    grade(course)
    found = {
        each.student: (each.score, *(one.verdict.mistake for one in each.exercises[-2:]))
        for each in grades(course)
    }
    assert found == {
        "right": (4, None, None),
        "wrong": (0, "the_root_is_left_out", "squared"),
        "lucky": (0, None, None),
    }
    assert grades(course)[0].max_score == 17

    assert teach(course.root, "feedback").code == teach(course.root, "report").code == 0
    for page in (course.feedback("wrong", LESSON) / f"{LESSON}.html", course.root / "report.html"):
        assert "he root is left out" in page.read_text(encoding="utf-8")
    handed_in = {FILE: (course.submitted("right", LESSON) / FILE).read_bytes()}
    results = run_autograder(write_autograder(course, LESSON), tmp_path / "gradescope", handed_in)
    assert results["score"] == 4
