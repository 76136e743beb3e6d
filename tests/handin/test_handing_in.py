import hashlib
import json
import shutil

import pytest

from graphmode.notebook import cards as notebook
from graphmode.workspace.enrolment import Enrolment
from workspace.small_course import DOUBLE, LESSON

PAGE = '<meta name="graphmode-summary" content="2 of 5\n✗ square: x &lt; 4\x1b[2J"><p>Page</p>'


def test_the_instructor_collects_the_file_that_the_receipt_names(course, graphmode):
    course.save(DOUBLE)
    (course.folder / "mine.py").write_text("TWO = 2")
    shutil.copy(course.notebook, course.folder / "Untitled.ipynb")
    result = graphmode("submit", "arith")
    collected = course.collect()
    assert (result.code, result.err) == (0, "")
    assert hashlib.sha256((collected / course.notebook.name).read_bytes()).hexdigest() in result.out
    assert {path.name for path in collected.iterdir()} == {
        course.notebook.name,
        "mine.py",
        "timestamp.txt",
        "submission_secret.txt",
    }
    assert "Not attempted: square." in result.out


def test_unsaved_work_is_warned_of(course, graphmode):
    course.check(DOUBLE)
    assert "latest code for double" in graphmode("submit", LESSON).out
    course.save(DOUBLE)
    assert "Unsaved" not in graphmode("submit", LESSON).out


def test_status_knows_of_changes_after_handing_in(course, graphmode):
    graphmode("submit", LESSON)
    (before,) = json.loads(graphmode("status", "--json").out)["lessons"]
    course.save(DOUBLE)
    (after,) = json.loads(graphmode("status", "--json").out)["lessons"]
    assert before["submitted_at"] == after["submitted_at"] is not None
    assert (before["changed_since_submission"], after["changed_since_submission"]) == (False, True)


@pytest.mark.parametrize("content", [b"", b'{"cells": [', b"[]", b"%PDF-1.7\xff\xfe", b"{}"])
def test_an_unreadable_notebook_is_not_handed_in(course, graphmode, content):
    course.notebook.write_bytes(content)
    result = graphmode("submit", LESSON)
    assert result.code == 1
    assert "cannot be read as a notebook" in result.err
    assert not list(course.exchange.glob("*/inbound/*"))


@pytest.mark.parametrize(
    ("lost", "message"),
    [("graphs101", "cannot be reached"), (f"graphs101/outbound/{LESSON}", "is not released")],
)
def test_a_missing_exchange_or_release_is_one_message(course, graphmode, lost, message):
    shutil.rmtree(course.exchange / lost)
    result = graphmode("submit", LESSON)
    assert (result.code, result.err.count("\n")) == (1, 1)
    assert message in result.err


def test_a_renamed_notebook_is_pointed_out(course, graphmode):
    course.notebook.rename(course.folder / "hw (1).ipynb")
    assert "If your work is in 'hw (1).ipynb'" in graphmode("submit", LESSON).err


def test_a_folder_over_the_limit_names_its_largest_file(course, graphmode):
    with (course.folder / "model.ckpt").open("wb") as sparse:
        sparse.truncate(101_000_000)
    assert "The largest is model.ckpt" in graphmode("submit", LESSON).err


def test_the_workspace_remembers_its_course(course, graphmode, monkeypatch):
    monkeypatch.delenv("GRAPHMODE_COURSE")
    assert "Handed in" in graphmode("submit", LESSON).out


def test_a_bundle_for_an_lms_names_the_file_to_upload(course, graphmode):
    Enrolment("graphs101", None).write(course.file)
    result = graphmode("submit", LESSON)
    assert "upload this file" in result.out
    assert str(course.notebook) in result.out
    assert "learning platform" in graphmode("feedback").err


def test_feedback_arrives_and_is_shown_in_the_terminal(course, graphmode):
    assert "handed nothing in" in graphmode("feedback").out
    graphmode("submit", LESSON)
    assert "No feedback on" in graphmode("feedback").out
    course.return_feedback(PAGE)
    shown = graphmode("feedback").out
    (page,) = course.folder.glob("feedback/*/*.html")
    assert "2 of 5\n✗ square: x < 4" in shown
    assert str(page) in shown
    assert "\x1b" not in shown
    graphmode("submit", LESSON)
    assert "has no feedback yet" in graphmode("feedback", "90").out


def test_a_stock_feedback_page_is_named(course, graphmode):
    graphmode("submit", LESSON)
    course.return_feedback("<html><body>nbgrader's own</body></html>")
    assert f"{LESSON}.html" in graphmode("feedback").out


def test_progress_hands_nothing_in_and_submit_does(course, capsys):
    course.check(DOUBLE)
    course.save(DOUBLE)
    assert notebook.progress() is None
    assert "2 of 5 points" in capsys.readouterr().out
    assert not list(course.exchange.glob("*/inbound/*"))
    notebook.submit()
    assert DOUBLE.splitlines()[1] in (course.received() / course.notebook.name).read_text()


def test_a_copy_of_the_notebook_is_handed_in_under_the_lessons_name(course, monkeypatch):
    copy = course.folder / "second try.ipynb"
    copy.write_text(course.notebook.read_text().replace("YOUR CODE", "MY CODE"))
    monkeypatch.setenv("JPY_SESSION_NAME", str(copy))
    course.check(DOUBLE)
    notebook.submit()
    assert (course.received() / course.notebook.name).read_bytes() == copy.read_bytes()


def test_nothing_happens_under_nbgrader(course, capsys, monkeypatch):
    course.check(DOUBLE)
    monkeypatch.setenv("NBGRADER_EXECUTION", "autograde")
    for call in (notebook.progress, notebook.overview, notebook.submit, notebook.feedback):
        call()
    assert capsys.readouterr() == ("", "")
    assert not list(course.exchange.glob("*/inbound/*"))
