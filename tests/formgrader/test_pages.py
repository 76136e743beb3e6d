import shutil
import sqlite3
import time
from contextlib import closing
from datetime import timedelta
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from browser.lab_window import PATIENCE
from course.term import (
    DUE,
    ESSAY,
    HALVED,
    LESSON,
    editing,
    filled,
    own_course,
    put,
    record,
    result,
    standing,
)
from formgrader.window import open_formgrader
from graphmode_autograde.course.backups import backups
from graphmode_autograde.gradebook.schedule import extend
from graphmode_autograde.gradebook.students import Student, add_students
from graphmode_autograde.grading.result import Result

MARKUP = "<img src=x onerror=document.title='ran'>"
ODD_ID = f'"{MARKUP}'


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    course = own_course(tmp_path_factory, tmp_path_factory.mktemp("pages") / "course")
    add_students(course, [Student(ODD_ID, MARKUP, MARKUP, MARKUP)])
    put(course, ODD_ID, filled(course), at=DUE + timedelta(hours=30), notes=[MARKUP])
    record(course, result(ODD_ID, HALVED))
    extend(course, ODD_ID, LESSON, DUE + timedelta(days=1))
    return course


@pytest.fixture(scope="module")
def window(course):
    with open_formgrader(course, course.root.with_name("jupyter")) as window:
        assert window.server["hostname"] == "localhost"
        window.tab.goto(window.url)
        assert "/login" in window.tab.url
        window.sign_in()
        yield window


def open_marking_page(window):
    window.open(f"gradebook/{LESSON}/{LESSON}", "Submission #1").get_by_text("#1").click()


def test_a_mark_typed_in_formgrader_counts_on_every_page_and_is_backed_up(course, window):
    tab = window.tab
    tab.get_by_text("Manual Grading").click()
    for depth in ("gradebook", f"gradebook/{LESSON}"):
        tab.wait_for_url(lambda url, depth=depth: url.rstrip("/").endswith(depth))
        tab.locator("td.name").get_by_text(LESSON).click()
    tab.get_by_text("Submission #1").click()
    expect(tab.locator("input.score").first).to_have_attribute("placeholder", "0")
    window.type_mark("double", 2.5)
    assert (standing(course, ODD_ID).raw_score, standing(course, ODD_ID).score) == (6.5, 5.85)

    student = f"manage_students/{quote(ODD_ID)}"
    for page in (f"manage_submissions/{LESSON}", f"gradebook/{LESSON}/{LESSON}", student):
        assert window.open(page, "5.85 / 10").locator(".score div").all_inner_texts()[:2] == [
            "6.5 earned, less a late penalty of 0.65.",
            "Extended to 2020-03-02 12:00 EST.",
        ]
    for page in ("gradebook", f"gradebook/{LESSON}", f"{student}/{LESSON}"):
        assert "6.5 /" not in window.open(page, "5.85 / 10").inner_text()
    assert "No score in 1 lesson" in window.open("manage_students", "5.85 / 18").inner_text()

    def backed_up():
        with closing(sqlite3.connect(backups(course.backups)[-1])) as copy:
            return copy.execute("select 1 from grade where manual_score = 2.5").fetchone()

    deadline = time.monotonic() + PATIENCE / 1000
    while not backed_up():
        assert time.monotonic() < deadline
        time.sleep(0.2)


def test_names_ids_and_notes_stay_text(window):
    def is_text():
        assert MARKUP in window.tab.locator("body").text_content()
        assert window.tab.locator("img[src=x]").count() == 0
        assert window.tab.title() != "ran"

    student = f"manage_students/{quote(ODD_ID)}"
    for page in ("manage_students", student, f"{student}/{LESSON}", f"gradebook/{LESSON}/{LESSON}"):
        window.open(page, " / ")
        is_text()
    open_marking_page(window)
    window.tab.locator("input#double").wait_for()
    is_text()
    row = window.open(f"manage_submissions/{LESSON}", MARKUP)
    window.tab.route("**/autograde", lambda route: route.abort())
    row.locator(".autograde a").click()
    expect(window.tab.locator("#error-modal")).to_contain_text(MARKUP)
    is_text()


def test_a_lost_gradebook_is_named_and_not_made_anew_and_marks_reach_the_restored_one(
    course, window
):
    gradebook, kept = course.root / "gradebook.db", course.root.with_name("kept.db")
    open_marking_page(window)
    window.type_mark("own_test", 3)
    shutil.copy(gradebook, kept)
    gradebook.unlink()
    window.type_mark("own_test", 2)
    expect(window.tab.locator("#refusal")).to_contain_text("Not saved")
    window.tab.goto(f"{window.url}/manage_assignments")
    assert "To restore it, copy" in window.tab.inner_text("body")
    assert not gradebook.exists()
    shutil.copy(kept, gradebook)
    open_marking_page(window)
    window.type_mark("own_test", 4)
    assert standing(course, ODD_ID).exercises[1].score == 4


def test_a_failed_generate_and_changed_points_mislead_nobody(course, window):
    source = course.source_notebook(ESSAY)
    put(course, ODD_ID, filled(course, ESSAY), ESSAY)
    record(course, Result(ODD_ID, ESSAY, "print", scores={"own_test": 4.0}))
    row, whole = window.open("manage_assignments", ESSAY), source.read_bytes()
    source.write_text("{")
    assert "Nothing was released" in window.press(row.locator(".assign a"), "error")
    assert "Nothing was withdrawn" in window.press(row.get_by_title("Withdraw"), "error")
    assert ESSAY in course.released()

    source.write_bytes(whole)
    with editing(source) as cells:
        cells["why"].metadata.nbgrader.points = 4
    assert "9 points" in window.press(row.get_by_title("Release again"))
    assert f"grade {ESSAY}` first" in window.press(row.locator(".generate-feedback a"))
    assert not course.feedback(ODD_ID, ESSAY).exists()
