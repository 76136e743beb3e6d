import csv
import io
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from nbgrader.api import Gradebook

from course.term import DUE, LESSON, configure, exported, mark, put, record, result, standing, teach
from graphmode.base.errors import GraphmodeError
from graphmode_autograde.course.dates import parse_timestamp, parse_when
from graphmode_autograde.gradebook.students import Student, add_students

NEW_YORK = ZoneInfo("America/New_York")


def graded_late(course, **lateness):
    put(course, "s1", at=DUE + timedelta(**lateness))
    record(course, result("s1"))


def in_nbgrader(course):
    with Gradebook(course.db_url) as gradebook:
        submission = gradebook.find_submission(LESSON, "s1")
        return submission.late_submission_penalty, submission.total_seconds_late / 3600


@pytest.mark.parametrize(
    ("text", "utc"),
    [
        ("2027-03-01 17:00", "2027-03-01 22:00"),
        ("2027-07-01 17:00", "2027-07-01 21:00"),
        ("2027-03-01", "2027-03-02 04:59:59"),
        ("2027-03-01 UTC", "2027-03-01 23:59:59"),
        ("2027-03-01T17:00Z", "2027-03-01 17:00"),
        ("2027-03-01 17:00:00 +0530", "2027-03-01 11:30"),
        ("2027-03-01 17:00 Europe/Paris", "2027-03-01 16:00"),
    ],
)
def test_a_deadline_is_in_the_courses_zone_unless_it_names_one(text, utc):
    assert parse_when(text, NEW_YORK) == datetime.fromisoformat(utc).replace(tzinfo=UTC)


@pytest.mark.parametrize(
    "text", ["", "friday", "03/04/2027", "2027-02-30", "2027-03-01 5 pm", "2027-03-01 17:00 XYZ"]
)
def test_a_doubtful_deadline_is_refused(text):
    with pytest.raises(GraphmodeError):
        parse_when(text, NEW_YORK)


@pytest.mark.parametrize(
    "text",
    [
        "2020-03-01 17:00:00.000000 UTC\n",
        "2020-03-01 09:00:00 PST",
        "2020-03-01 18:00:00 CET",
        "2020-03-01 17:00:00",
        "2020-03-01T18:00:00+01:00",
    ],
)
def test_nbgraders_timestamps_are_read_in_their_zone(text):
    assert parse_timestamp(text) == DUE


@pytest.mark.parametrize(
    ("seconds", "score"), [(0, 10), (1, 9), (86400, 9), (86401, 8), (86400 * 30, 0)]
)
def test_each_started_day_costs_its_share(own_course, seconds, score):
    graded_late(own_course, seconds=seconds)
    row = exported(own_course)["s1"]
    assert (row["raw_score"], row["late_penalty"], row["score"]) == (10, 10 - score, score)


def test_the_penalty_follows_extensions_due_dates_and_marks_without_regrading(own_course):
    graded_late(own_course, hours=60)
    assert in_nbgrader(own_course) == (3, 60)
    run = teach(own_course.root, "extend", "s1", "90", "--until", "2020-03-03 12:00")
    assert "The score is 9" in run.out
    assert in_nbgrader(own_course) == (1, 12)
    teach(own_course.root, "release", "90", "--due", "2020-03-02 12:00")
    assert in_nbgrader(own_course) == (1, 12)
    mark(own_course, "s1", LESSON, "double", 1)
    assert standing(own_course, "s1").score == 4.5
    for due in ("2020-03-09", "none"):
        assert teach(own_course.root, "release", "90", "--due", due).code == 0
        assert in_nbgrader(own_course) == (0, 0)
        assert standing(own_course, "s1").score == 5


def test_an_extension_can_come_before_the_submission_and_is_one_students(own_course):
    add_students(own_course, [Student("s1"), Student("s2")])
    assert teach(own_course.root, "extend", "s1", "90", "--until", "2020-03-05").code == 0
    assert standing(own_course, "s1").status == "missing"
    graded_late(own_course, hours=60)
    put(own_course, "s2", at=DUE + timedelta(hours=60))
    record(own_course, result("s2"))
    assert [row["score"] for row in exported(own_course).values()] == [10, 7]
    assert in_nbgrader(own_course) == (0, 0)


def test_an_extension_granted_in_nbgrader_counts(own_course):
    graded_late(own_course, hours=60)
    with Gradebook(own_course.db_url) as gradebook:
        gradebook.grant_extension(LESSON, "s1", days=2)
    record(own_course, result("s1"))
    assert standing(own_course, "s1").score == 9


def test_an_extension_that_makes_no_sense_is_refused(own_course):
    add_students(own_course, [Student("student1")])

    def refusal(student, until):
        return teach(own_course.root, "extend", student, "90", "--until", until).err

    assert "Did you mean student1?" in refusal("studnet1", "2020-04-01")
    assert "Give a later time" in refusal("student1", "2020-01-01")
    teach(own_course.root, "release", "90", "--due", "none")
    assert "no due date" in refusal("student1", "2020-04-01")


def test_any_nbgrader_late_plugin_can_be_configured(own_course):
    graded_late(own_course, hours=1)
    plugin = "c.AssignLatePenalties.plugin_class = "
    course = configure(own_course, plugin + "'nbgrader.plugins.LateSubmissionPlugin'")
    assert standing(course, "s1").score == 10
    course = configure(course, "c.LateSubmissionPlugin.penalty_method = 'zero'")
    assert standing(course, "s1").score == 0
    configure(course, plugin + "'absent.Plugin'")
    assert "late policy does not work" in teach(course.root, "export").err


def test_the_csv_tells_no_score_from_zero_and_keeps_student_text_as_text(own_course):
    add_students(own_course, [Student("s1", "=1+1", 'Comma, "Quote"'), Student("s2", "名")])
    graded_late(own_course, days=30)
    put(own_course, "@s3")
    run = teach(own_course.root, "export", "90")
    rows = {row["student"]: row for row in csv.DictReader(io.StringIO(run.out))}
    assert {name: (row["status"], row["score"]) for name, row in rows.items()} == {
        "s1": ("graded", "0.0"),
        "s2": ("missing", ""),
        "'@s3": ("needs_attention", ""),
    }
    assert (rows["s1"]["first_name"], rows["s1"]["last_name"]) == ("'=1+1", 'Comma, "Quote"')
    assert "1 submission" in run.err
    teach(own_course.root, "export", "90", "-o", "out/grades.csv")
    assert (own_course.root / "out" / "grades.csv").read_bytes() == run.out.encode("utf-8-sig")
