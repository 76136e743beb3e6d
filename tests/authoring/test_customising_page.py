"""Follows docs/customising.md, with the code and the commands taken from the page."""

import re
import subprocess
import sys
from pathlib import Path

import nbformat

from grading.notebooks import LESSON, hand_in, index_of, load
from graphmode.ipynb import layout
from graphmode_autograde.cycle.creation import create_course
from graphmode_autograde.gradebook.grades import grades
from graphmode_autograde.marking.batch import grade

PAGE = (Path(__file__).parents[2] / "docs" / "customising.md").read_text(encoding="utf-8")


def test_an_instructor_adds_an_exercise_changes_points_and_edits_text(tmp_path):
    course = create_course(tmp_path / "course", lessons=["1"])
    check, key, cell = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)
    for path, text in zip(re.findall(r"goes.* in `(\S+\.py)`", PAGE), (check, key), strict=True):
        (course.root / path).write_text(text)
    notebook = nbformat.read(course.source_notebook(LESSON), 4)
    notebook.cells[0].source += "\n\nWelcome to our class."
    notebook.cells[index_of(notebook, "polynomial")].metadata.nbgrader.points = 5
    notebook.cells.append(nbformat.v4.new_code_cell(cell, metadata={"tags": ["exercise"]}))
    nbformat.write(notebook, course.source_notebook(LESSON))

    for line in re.search(r"```sh\n(.*?)```", PAGE, re.DOTALL)[1].splitlines():
        command = [sys.executable, "-m", "graphmode_autograde", *line.split()[1:]]
        done = subprocess.run(command, cwd=course.root, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr

    released = course.release_notebook(LESSON).read_text(encoding="utf-8")
    assert "Welcome to our class." in released
    assert "x * x * x" not in released
    answers = {"right": "x ** 3", "wrong": "x ** 2", "lucky": "tf.constant([8.0, -27.0])"}
    for student, expression in answers.items():
        work = load(course.release_notebook(LESSON))
        layout.answer_cell(work, "cube")["source"] = f"def cube(x): return {expression}"
        hand_in(course, student, work)
    grade(course)
    found = {
        each.student: (each.score, each.exercises[-1].verdict.mistake) for each in grades(course)
    }
    assert found == {"right": (2, None), "wrong": (0, "squared"), "lucky": (0, None)}
    assert grades(course)[0].max_score == 15
