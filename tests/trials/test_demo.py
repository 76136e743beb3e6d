"""The commands that run the real grader."""

import json
from types import SimpleNamespace

import nbformat
import pytest

from course.term import teach
from graphmode_autograde.course.folder import MARKER, Course
from graphmode_autograde.cycle import creation
from graphmode_autograde.trials import demo
from graphmode_autograde.trials.generated_class import generate_class


def test_the_demo_gives_each_generated_answer_its_expected_verdict(tmp_path):
    run = teach(tmp_path, "demo")
    assert run.code == 0, run.err
    assert all(text in run.out for text in ("is generated", "needs attention", "missing", "(late"))
    course = Course.open(tmp_path / "graphmode-demo")
    assert f"{course.root / 'report.html'}\n" in run.out
    assert "Named mistakes" in (course.root / "report.html").read_text(encoding="utf-8")
    assert len(list((course.exchange / "demo" / "feedback").iterdir())) == 33

    rows = json.loads(teach(course.root, "export", "--format", "json").out)
    rows = {(row["student"], row["lesson"]): row for row in rows}
    lessons = course.released()
    assert rows.pop((demo.UNREADABLE, lessons[-1]))["status"] == "needs_attention"
    for lesson in lessons:
        assert rows.pop((demo.MISSING, lesson))["status"] == "missing"
    generated = {
        lesson: generate_class(lesson, nbformat.read(course.release_notebook(lesson), 4), 11)
        for lesson in lessons
    }
    assert len(rows) == 32
    for (student, lesson), row in rows.items():
        expected = generated[lesson][demo.STUDENTS.index(student)].expected
        assert {
            each["id"]: (each["verdict"], each["mistake"]) for each in row["exercises"]
        } == expected
        share = 0.9 if student == demo.LATE else 1
        assert row["score"] == pytest.approx(share * row["raw_score"])
    count, reminder = teach(course.root, "grade").out.splitlines()
    assert count == "0 graded, 33 unchanged."
    assert reminder.startswith("Needs attention: s11, 03_placeholders_and_feeds:")


@pytest.fixture
def windows(monkeypatch):
    """As far as making a course can tell."""
    monkeypatch.setattr(creation, "sys", SimpleNamespace(platform="win32"))


def test_on_windows_a_default_course_has_no_exchange(windows, tmp_path):
    assert "Windows has no exchange" in teach(tmp_path, "init", "c", "--lesson", "0").out
    assert Course.open(tmp_path / "c").exchange is None
    assert "does not run on Windows" in teach(tmp_path, "init", "d", "--exchange", "shared").err
    assert not (tmp_path / "d").exists()


def test_on_windows_the_demo_collects_from_a_folder(windows, tmp_path, monkeypatch):
    monkeypatch.setattr(demo, "LESSONS", ("1",))
    monkeypatch.setattr(demo, "STUDENTS", demo.STUDENTS[-4:])
    run = teach(tmp_path, "demo")
    assert run.code == 0, run.err
    assert "3 submissions from downloads/" in run.out
    assert "exchange" not in run.out
    rows = json.loads(teach(tmp_path / "graphmode-demo", "export", "--format", "json").out)
    assert [row["status"] for row in rows] == ["graded", "graded", "needs_attention", "missing"]
    on_time, late = rows[:2]
    assert on_time["score"] == on_time["raw_score"] > 0
    assert late["score"] == pytest.approx(0.9 * late["raw_score"]) != 0


def test_the_demo_never_uses_a_folder_that_holds_something(tmp_path):
    assert demo.unused_folder(tmp_path) == tmp_path
    (tmp_path / "notes.txt").touch()
    first = demo.unused_folder(tmp_path)
    assert first == tmp_path / "graphmode-demo"
    first.mkdir()
    (first / MARKER).touch()
    assert (
        demo.unused_folder(tmp_path) == demo.unused_folder(first) == tmp_path / "graphmode-demo-2"
    )


def test_one_file_is_graded_without_a_course(new_course, tmp_path):
    course = new_course("1")
    (lesson,) = course.released()
    (generated,) = generate_class(lesson, nbformat.read(course.release_notebook(lesson), 4), 1)
    nbformat.write(generated.notebook, tmp_path / "mine.ipynb")
    arguments = ["grade-file", "mine.ipynb", "--lesson", "1", "--output"]
    assert "would replace" in teach(tmp_path, *arguments, "mine.ipynb").err
    run = teach(tmp_path, *arguments, "out/page.html")
    assert run.code == 0, run.err
    symbols = {"passed": "✓", "failed": "✗", "not_attempted": "○"}
    for name, (outcome, _) in generated.expected.items():
        assert f"{symbols[outcome]} {name} (" in run.out
    assert "# Generated answer" in (tmp_path / "out" / "page.html").read_text(encoding="utf-8")
