"""Check records of format 1 know the answer's cell, and nothing of what the answer used."""

import json
import zipfile
from pathlib import Path

import nbformat
import pytest

from graphmode.workspace import progress
from graphmode.workspace.status import lesson_status

LESSON = "01_imperative_vs_declarative"


@pytest.fixture
def notebook(tmp_path, monkeypatch):
    zipfile.ZipFile(Path(__file__).with_name("v1.zip")).extractall(tmp_path)
    monkeypatch.setattr(progress, "_in_this_kernel", {})
    return tmp_path / "workspace" / LESSON / f"{LESSON}.ipynb"


def passed(notebook):
    return [one.id for one in lesson_status(LESSON, notebook, None).exercises if one.passed]


def test_they_count_as_before_once_written_in_format_2(notebook):
    before = passed(notebook)
    progress.remember(LESSON, notebook, {})
    assert json.loads(progress.record_path(notebook).read_text())["version"] == 2
    assert passed(notebook) == before
    assert before == ["affine_graph", "newton_step", "leaky_rectifier", "safe_ratio"]


def test_an_answer_that_leans_on_another_cell_of_the_students_must_be_checked_again(notebook):
    saved = nbformat.read(notebook, 4)
    saved.cells.insert(4, nbformat.v4.new_code_cell("import tensorflow as tf"))
    nbformat.write(saved, notebook)
    assert passed(notebook) == ["affine_graph"]
