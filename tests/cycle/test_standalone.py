"""Notebooks that work alone. tests/elsewhere/test_colab.py runs them all on Colab's versions."""

import base64
import io
import json
import os
import re
import sys
import tomllib
import zipfile
from importlib import metadata
from pathlib import Path

import nbformat
import pytest
from nbformat.v4 import new_code_cell
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from course.term import ESSAY, LESSON, cell, editing, teach
from elsewhere.hosted import downloaded, run, solved, text_of, troubles
from graphmode.base import catalog
from graphmode.base.errors import GraphmodeError
from graphmode.ipynb import layout
from graphmode.ipynb.reading import read_notebook
from graphmode.lab import hosted
from graphmode_autograde.authoring.withheld import check_source
from graphmode_autograde.cycle.creation import add_lessons, create_course
from graphmode_autograde.cycle.standalone import standalone_folder
from lab.package_index import empty_index

START = "00_start_here"
OWN_CHECK = """
import numpy as np
from graphmode.checking.toolkit import Case, Evidence, Exercise, expect_close, placeholder_like

class Cube(Exercise):
    points = 2

    def cases(self):
        return [Case("two numbers", x=np.array([2.0, -3.0]))]

    def probe(self, answer, case):
        x = placeholder_like(case.x, "x")
        return Evidence(x=x, output=answer(x))

    def judge(self, graph, case):
        expect_close(graph.run("output", x=case.x), case.x**3)
"""
OWN_KEY = "from graphmode_autograde.key import Key\ncube = Key('cube')\n"
OWN_ANSWER = """def cube(x):
    ### BEGIN SOLUTION
    return x ** float(open("data/power.txt").read())
    ### END SOLUTION"""


def cargo(course, lesson):
    text = (standalone_folder(course) / f"{lesson}.ipynb").read_text()
    packed = base64.b64decode(layout.CARGO.search(text)[0].removeprefix(layout.CARGO_MARK))
    with zipfile.ZipFile(io.BytesIO(packed)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def with_dependencies(requirements):
    found, waiting = set(), [Requirement(line) for line in requirements]
    while waiting:
        one = waiting.pop()
        name = canonicalize_name(one.name)
        if name not in found and (not one.marker or one.marker.evaluate({"extra": ""})):
            found.add(name)
            waiting += map(Requirement, metadata.requires(name) or ())
    return found


def as_on_a_bare_kernel():
    """A cell that hides whatever the first cell would not have installed, such as nbgrader."""
    there = with_dependencies([*hosted.NEEDED.values(), "ipykernel"])
    hidden = {
        module
        for module, names in metadata.packages_distributions().items()
        if there.isdisjoint(map(canonicalize_name, names))
    }
    assert {"jupyterlab", "nbgrader", "nbformat", "typer"} <= hidden
    hidden = hidden - {"graphmode"} | {"graphmode_autograde"}
    return new_code_cell(
        f"import sys; sys.modules.update(dict.fromkeys({hidden} - {{*sys.modules}}))"
    )


def test_an_instructors_exercise_works_alone_and_the_download_is_graded(tmp_path):
    course = create_course(tmp_path / "course", lessons=["0"], exchange=None)
    source = course.source_notebook(START)
    (source.parent / "course_exercises.py").write_text(OWN_CHECK)
    (source.parent / "data").mkdir()
    (source.parent / "data" / "power.txt").write_text("3")
    (course.keys / f"{START}.py").write_text(OWN_KEY)
    with editing(source) as cells:
        last = max(i for i, one in enumerate(cells[None]) if layout.checked_exercise(one)) + 1
        cells[None][last:last] = [
            cell(OWN_ANSWER, "cube-answer", solution=True),
            cell(check_source("cube"), "cube", grade=True, locked=True, points=2),
        ]
    assert "work alone are in" in teach(course.root, "release", "--standalone").out

    notebook = solved(course, START)
    nbformat.validate(notebook)
    first = next(one for one in notebook.cells if one.cell_type == "code")
    where = new_code_cell("print(graphmode.__file__); graphmode.submit()")
    notebook.cells = [as_on_a_bare_kernel(), *notebook.cells, new_code_cell(first.source), where]
    (tmp_path / "content").mkdir()
    run(notebook, sys.executable, tmp_path / "content")
    assert troubles(notebook) == []
    assert re.match(r"\S+/graphmode-\w{8}-\w+/graphmode/__init__.py", text_of(where))
    assert "download" in text_of(where)
    assert any("2 of 2 points" in text_of(one) for one in notebook.cells)
    assert text_of(notebook.cells[-2]) == text_of(first)

    notebook.cells = notebook.cells[1:-2]
    (tmp_path / "uploads" / "s1").mkdir(parents=True)
    (tmp_path / "uploads" / "s1" / f"{START}.ipynb").write_bytes(downloaded(notebook))
    assert teach(course.root, "collect", "--from", str(tmp_path / "uploads")).code == 0
    assert teach(course.root, "grade").code == 0
    (row,) = json.loads(teach(course.root, "export", "--format", "json").out)
    assert (row["status"], row["score"]) == ("graded", 2)
    assert not [note for note in row["notes"] if "cell" in note]
    assert (course.autograded("s1", START) / f"{START}.ipynb").stat().st_size < 50_000


def test_it_carries_what_its_lesson_needs_and_no_secret(own_course):
    add_lessons(own_course, ["13"])
    with editing(own_course.source_notebook(ESSAY)) as cells:
        cells[None].append(cell(check_source("l2_penalty"), "l2_penalty", grade=True, points=1))
    assert teach(own_course.root, "release", ESSAY, "13", "--standalone").code == 0
    own, borrowing, digits = (
        cargo(own_course, one) for one in (LESSON, ESSAY, "13_digit_classifier")
    )
    assert not [name for name in own if re.search(r"/l\d\d_|assets|autograde|91_essay", name)]
    assert json.loads(own["graphmode/data/course.json"])["exchange"] is None
    assert "graphmode/exercises/l08_regularization.py" in borrowing
    assert {"graphmode/data/assets/mnist_5k.npz", "graphmode/data/assets/README.md"} <= set(digits)
    for secret in (b"SECRET S", b"31337", b"BEGIN SOLUTION"):
        assert not [name for name, data in (own | borrowing | digits).items() if secret in data]


def test_a_later_release_renews_it_unasked(own_course):
    teach(own_course.root, "release", LESSON, "--standalone")
    (own_course.source_notebook(LESSON).parent / "table.csv").write_text("new")
    teach(own_course.root, "release", LESSON)
    assert cargo(own_course, LESSON)[f"graphmode/data/lessons/{LESSON}/table.csv"] == b"new"


def test_a_students_own_line_in_the_first_cell_is_kept_without_the_cargo(own_course):
    teach(own_course.root, "release", LESSON, "--standalone")
    notebook = nbformat.read(standalone_folder(own_course) / f"{LESSON}.ipynb", 4)
    notebook.cells[1].source += "\nimport math"
    source, names = read_notebook(downloaded(notebook)).cells[1].source, {}
    exec(source, names)
    assert len(source) < 2000
    assert "math" in names


def test_a_lessons_files_never_replace_the_students(tmp_path, monkeypatch):
    monkeypatch.setattr(catalog, "NOTEBOOKS", tmp_path / "carried")
    released = catalog.NOTEBOOKS / LESSON / "table.csv"
    released.parent.mkdir(parents=True)

    def after_a_restart(content):
        released.write_text(content)
        monkeypatch.chdir(tmp_path)
        hosted._enter_files_of(LESSON)
        return Path("table.csv").resolve()

    first = after_a_restart("old")
    first.write_text("mine")
    assert after_a_restart("old").read_text() == "mine"
    assert after_a_restart("new").read_text() == "new"
    assert first.read_text() == "mine"


def test_only_what_is_missing_is_asked_of_the_index(monkeypatch):
    with empty_index() as (settings, asked):
        for name in set(os.environ) - set(settings):
            monkeypatch.delenv(name)
        for name, value in settings.items():
            monkeypatch.setenv(name, value)
        monkeypatch.setattr(hosted, "NEEDED", {"numpy": "numpy", "absent": "absent-here"})
        with pytest.raises(GraphmodeError, match="(?s)install absent-here.*No matching distrib"):
            hosted.settle_in(LESSON)
        assert [path for path in asked if path != "/simple/pip/"] == ["/simple/absent-here/"]


def test_a_hosted_kernel_gets_nothing_that_the_project_does_not_declare():
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    declared = {Requirement(line).name for line in project["dependencies"]}
    for wanted in map(Requirement, hosted.NEEDED.values()):
        assert wanted.name in declared
        assert metadata.version(wanted.name) in wanted.specifier
