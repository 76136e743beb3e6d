from dataclasses import replace

import pytest
from bs4 import BeautifulSoup

from course.term import (
    ESSAY,
    HALVED,
    LESSON,
    editing,
    mark,
    put,
    record,
    result,
    standing,
    teach,
)
from graphmode_autograde.cli.displays import print_attention
from graphmode_autograde.cycle.release import release
from graphmode_autograde.gradebook.grades import grades
from graphmode_autograde.gradebook.scores import Mark, Score, score
from graphmode_autograde.grading.result import Result
from graphmode_autograde.marking import batch


def report_of(course):
    assert teach(course.root, "report").code == 0
    page = BeautifulSoup((course.root / "report.html").read_bytes(), "html.parser")
    return " ".join(page.get_text(" ").split())


@pytest.mark.parametrize(
    ("mark", "earned"),
    [
        (Mark(4, 3), 3),
        (Mark(4, 3, 0), 0),
        (Mark(4, None, 2.5), 2.5),
        (Mark(2, 0, 3), 2),
        (Mark(0, 0, 4), 0),
        (Mark(4, 4, None, 1), 5),
    ],
)
def test_a_manual_mark_overrules_and_only_extra_credit_exceeds_the_points(mark, earned):
    assert score({"a": mark}, lambda raw: raw / 2) == Score({"a": earned}, (), earned, earned / 2)


def test_only_an_unmarked_answer_with_points_holds_up_the_total():
    assert score({"a": Mark(1, 1), "b": Mark(0)}).raw == 1
    assert score({"a": Mark(1, 1), "b": Mark(2)}) == Score({"a": 1, "b": None}, ("b",), None)


def test_a_marked_exercise_can_be_dropped_and_brought_back(own_course):
    def worth(points):
        with editing(own_course.source_notebook(LESSON)) as cells:
            cells["double"].metadata.nbgrader.points = points
        release(own_course, [LESSON])
        record(own_course, result("s1", HALVED))
        return standing(own_course, "s1")

    put(own_course, "s1")
    record(own_course, result("s1", HALVED))
    mark(own_course, "s1", LESSON, "double", 5)
    dropped = worth(0)
    assert (dropped.score, dropped.max_score, dropped.to_review) == (4, 4, ())
    assert "was marked 5 by hand, and counts as the 0" in dropped.notes[0]
    raised = worth(12)
    assert (raised.score, raised.max_score, raised.to_review) == (9, 16, ("double",))


def test_a_mark_that_a_corrected_check_overtakes_is_put_to_the_instructor(own_course, capsys):
    put(own_course, "s1")
    record(own_course, result("s1", HALVED))
    mark(own_course, "s1", LESSON, "double", 2)
    record(own_course, result("s1", HALVED))
    assert standing(own_course, "s1").notes == ()
    for _ in range(2):
        record(own_course, result("s1"))
    grade = standing(own_course, "s1")
    assert (grade.score, grade.notes) == (
        6,
        ("double was marked by hand before the latest grading, which would give it 6",),
    )
    print_attention(grades(own_course))
    assert f"s1, {LESSON}: double" in capsys.readouterr().out
    assert f"Look at them again in Formgrader. s1, {LESSON}: double" in report_of(own_course)
    mark(own_course, "s1", LESSON, "double", 2)
    assert standing(own_course, "s1").notes == ()


@pytest.fixture
def essays(own_course):
    """s1 is marked, and s2 and s3 are not."""
    essay = Result("", ESSAY, "print", scores={"own_test": 4.0, "why": None, "sketch": None})
    for student in ("s1", "s2", "s3"):
        put(own_course, student, lesson=ESSAY)
        record(own_course, replace(essay, student=student))
    mark(own_course, "s1", ESSAY, "why", 2.5)
    mark(own_course, "s1", ESSAY, "sketch", 1)
    return own_course


def test_grade_and_export_count_the_same_unmarked_work(essays, monkeypatch):
    monkeypatch.setattr(batch, "_changed", lambda *_: [])
    assert "has 2 submissions to mark by hand" in teach(essays.root, "grade").out
    assert "needing attention: 2 submissions" in teach(essays.root, "export").err


def test_part_of_the_points_is_neither_shown_nor_counted_as_wrong(essays):
    teach(essays.root, "feedback")
    page = (essays.feedback("s1", ESSAY) / f"{ESSAY}.html").read_text(encoding="utf-8")
    assert "◐ why (2.5 of 3): Partly right. Marked by your instructor." in page
    assert "✗" not in page
    report = report_of(essays)
    assert "Passed Partly right Wrong" in report
    assert "why 0% 1 0 0 0 0" in report
    assert "Before late penalties, the median is 7.5" in report


def test_the_report_counts_an_answer_as_the_instructor_marked_it(own_course):
    put(own_course, "s1")
    record(own_course, result("s1", HALVED))
    mark(own_course, "s1", LESSON, "double", 6)
    mark(own_course, "s1", LESSON, "own_test", 0)
    assert "double 100% 0 0 0 0 own_test 0% 1 1 0 0" in report_of(own_course)
