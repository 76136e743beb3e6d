from dataclasses import replace
from datetime import timedelta

import pytest
from bs4 import BeautifulSoup
from nbgrader.apps.api import NbGraderAPI
from nbgrader.converters import Autograde
from nbgrader.coursedir import CourseDirectory
from traitlets.config import Config

from course.term import (
    DUE,
    ESSAY,
    HALVED,
    LESSON,
    fetch_feedback,
    filled,
    mark,
    put,
    record,
    result,
    standing,
    submit,
    teach,
)
from graphmode.base.terminal import put_scripts_on_path
from graphmode.checking.verdict import Outcome, Verdict
from graphmode_autograde.cycle.collection import collect
from graphmode_autograde.grading.result import Result

HOSTILE = '"></pre><script>alert(1)</script><img src=x onerror=alert(1)>\ud800'


def page_of(course, student="s1", lesson=LESSON):
    run = teach(course.root, "feedback", lesson)
    assert run.code == 0, run.err
    return BeautifulSoup(
        (course.feedback(student, lesson) / f"{lesson}.html").read_bytes(), "html.parser"
    )


def summary_of(page):
    return page.find("meta", attrs={"name": "graphmode-summary"})["content"]


def test_the_score_and_diagnoses_come_before_the_answers(own_course):
    work = filled(own_course, double="def double(x): return x")
    put(own_course, "s1", work, at=DUE + timedelta(hours=1), notes=["the file was renamed"])
    record(own_course, result("s1", HALVED))
    mark(own_course, "s1", LESSON, "negate-answer", comment="Neat.")
    page = page_of(own_course)
    assert summary_of(page).splitlines() == [
        f"{LESSON}: 3.6 of 10 points",
        "Handed in after the deadline of 2020-03-01 12:00 EST: "
        "4 earned, less a late penalty of 0.4.",
        "✗ double (0 of 6): Your result is half the expected one.",
        "    expected 4, got 2",
        "  Multiply by `2`.",
        '  Next: hint("double")',
        "✓ own_test (4 of 4): Passed the checks.",
        "  Comment: Neat.",
        "Note: The file was renamed.",
    ]
    order = [
        "3.6 of 10",
        "penalty of 0.4",
        "half the expected",
        'hint("double")',
        "Neat.",
        "renamed",
        "return x",
    ]
    places = [page.body.get_text().index(text) for text in order]
    assert places == sorted(places)


def test_everything_of_the_students_is_text(own_course):
    verdict = Verdict("double", Outcome.ERROR, f"`{HOSTILE}`", None, *[HOSTILE] * 4)
    put(own_course, "<i>s1", filled(own_course, double=HOSTILE[:-1]))
    record(own_course, result("<i>s1", verdict, notes=(HOSTILE,)))
    page = page_of(own_course, "<i>s1")
    assert not page.select("script, img, link, i, [src]")
    assert page.body.get_text().count("<script>alert(1)</script>") == 7
    assert "<script>" in summary_of(page)


def test_a_manual_answer_shows_as_waiting_and_then_with_its_mark(own_course):
    put(own_course, "s1", filled(own_course, ESSAY, why="Because."), ESSAY)
    record(own_course, Result("s1", ESSAY, "print", scores={"own_test": 4.0}))
    waiting = summary_of(page_of(own_course, lesson=ESSAY))
    assert "no score yet" in waiting
    assert "why (? of 3): Awaits marking." in waiting
    mark(own_course, "s1", ESSAY, "why", 2, "Say more.")
    mark(own_course, "s1", ESSAY, "sketch", 1)
    marked = summary_of(page_of(own_course, lesson=ESSAY))
    assert all(text in marked for text in ("7 of 8 points", "why (2 of 3)", "Say more."))
    assert "hint" not in marked


def test_feedback_returns_to_those_who_used_the_exchange_under_their_file_name(own_course):
    submit(own_course, "s1", {f"{LESSON}.ipynb": filled(own_course)})
    submit(own_course, "s2", {"hw (1).ipynb": filled(own_course)})
    submit(own_course, "s3", {f"{LESSON}.ipynb": ""})
    collect(own_course, [LESSON])
    put(own_course, "s4")
    unreadable = Result("s3", LESSON, "print", problem="the file is empty")
    renamed = result("s2", HALVED, file_name="hw (1).ipynb")
    record(own_course, result("s1"), renamed, unreadable, result("s4"))
    assert "4 pages in feedback/, 3 returned" in teach(own_course.root, "feedback").out
    assert "✓ double" in fetch_feedback(own_course, "s1")[f"{LESSON}.html"]
    assert "half the expected" in fetch_feedback(own_course, "s2")["hw (1).html"]
    assert (
        "could not be graded. The file is empty."
        in fetch_feedback(own_course, "s3")[f"{LESSON}.html"]
    )


def test_handing_in_the_same_work_twice_gets_feedback_on_both(own_course, tmp_path):
    for _ in range(2):
        submit(own_course, "s1", {f"{LESSON}.ipynb": "same"})
    collect(own_course, [LESSON])
    record(own_course, result("s1"))
    teach(own_course.root, "feedback")
    fetch_feedback(own_course, "s1")
    assert len(list(tmp_path.glob(f"homes/s1/{LESSON}/feedback/*/*.html"))) == 2


def test_a_failure_of_the_grader_is_not_put_to_the_student(own_course):
    put(own_course, "s1")
    record(own_course, Result("s1", LESSON, "", problem="the grader failed"))
    assert "no page for 1 submission" in teach(own_course.root, "feedback").out


def test_a_name_from_the_students_code_keeps_its_letter_case(own_course):
    put(own_course, "s1")
    record(own_course, result("s1", replace(HALVED, summary="x and w are swapped")))
    assert ": x and w are swapped." in summary_of(page_of(own_course))


def test_no_page_describes_work_that_has_since_been_replaced(own_course):
    put(own_course, "s1", "one")
    record(own_course, result("s1"))
    page_of(own_course)
    put(own_course, "s1", "two", at=DUE + timedelta(hours=1))
    assert "no page for 1 submission" in teach(own_course.root, "feedback").out
    assert not list(own_course.feedback("s1", LESSON).glob("*.html"))


@pytest.mark.filterwarnings("ignore")
def test_neither_our_command_nor_formgraders_button_shows_what_is_hidden(own_course):
    passes_what_is_visible = "def negate(x): return -1"
    put(own_course, "s1", filled(own_course, ESSAY, negate=passes_what_is_visible), ESSAY)
    put_scripts_on_path()
    stock = Config(CourseDirectory={"root": str(own_course.root), "assignment_id": ESSAY})
    Autograde(coursedir=CourseDirectory(config=stock), config=stock).start()
    graded = (own_course.autograded("s1", ESSAY) / f"{ESSAY}.ipynb").read_text()
    assert graded.count("31337") > 2
    assert "SECRET SCHEME" in graded
    mark(own_course, "s1", ESSAY, "sketch", 1)
    verdicts = [each.verdict.outcome for each in standing(own_course, "s1", ESSAY).exercises]
    assert verdicts == ["failed", "not_attempted", "passed"]

    config = own_course.config
    formgrader = NbGraderAPI(CourseDirectory(config=config), config=config)
    outcome = formgrader.generate_feedback(ESSAY)
    assert outcome["success"], outcome
    by_button = (own_course.feedback("s1", ESSAY) / f"{ESSAY}.html").read_text(encoding="utf-8")
    assert BeautifulSoup(by_button, "html.parser") == page_of(own_course, lesson=ESSAY)
    assert "own_test (0 of 4): A test did not pass." in by_button
    assert passes_what_is_visible in by_button
    assert not any(secret in by_button for secret in ("31337", "SECRET", "AssertionError"))


def test_nbgraders_own_command_writes_no_page_for_work_that_awaits_grading(own_course):
    put(own_course, "s1", filled(own_course))
    record(own_course, result("s1"))
    put(own_course, "s1", "changed", at=DUE + timedelta(hours=1))
    config = own_course.config
    outcome = NbGraderAPI(CourseDirectory(config=config), config=config).generate_feedback(LESSON)
    assert f"run `graphmode-teach grade {LESSON}`" in outcome["log"]
    assert not list(own_course.feedback("s1", LESSON).glob("*.html"))


def test_full_marks_by_hand_replace_the_diagnosis(own_course):
    put(own_course, "s1")
    record(own_course, result("s1", replace(HALVED, expected="[4]", actual="[2]")))
    assert "[4]" in page_of(own_course).body.get_text()
    mark(own_course, "s1", LESSON, "double", 6)
    page = page_of(own_course)
    assert "✓ double (6 of 6): Marked by your instructor." in summary_of(page)
    assert "expected" not in page.body.get_text().lower()
