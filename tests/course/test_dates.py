import os
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo, available_timezones

import pytest

from course.term import DUE, LESSON, configure, mark, put, record, result, standing
from graphmode_autograde.course.dates import parse_timestamp, read_time, stamp_readings
from graphmode_autograde.cycle.collection import collect
from graphmode_autograde.gradebook import tables
from graphmode_autograde.gradebook.ledger import Ledger

NBGRADER = "%Y-%m-%d %H:%M:%S.%f %Z"
PARIS = ZoneInfo("Europe/Paris")
HOUR = timedelta(hours=1)


def stamp(zone, moment=DUE, form=NBGRADER):
    return moment.astimezone(ZoneInfo(zone)).strftime(form)


def hand_in(course, when, text="work", age=None):
    entry = course.exchange / course.course_id / "inbound" / f"s1+{LESSON}+{when}"
    entry.mkdir()
    (entry / "timestamp.txt").write_text(when)
    (entry / f"{LESSON}.ipynb").write_text(text)
    if age:
        os.utime(entry, (age.timestamp(), age.timestamp()))


def recorded_as(course, moment):
    with tables.transaction(course.db_url) as connection:
        for table in (tables.SUBMISSION, tables.FINDING):
            connection.execute(table.update().values(timestamp=moment))


@pytest.mark.parametrize("moment", ["2026-01-15 12:00", "2026-07-15 12:00", "2026-11-01 06:30"])
def test_every_zones_stamp_is_exact_at_home_and_never_later_elsewhere(moment):
    moment = datetime.fromisoformat(moment).replace(tzinfo=UTC)
    for zone in sorted(available_timezones()):
        text = stamp(zone, moment)
        assert stamp_readings(text, ZoneInfo(zone)) == [moment], zone
        # These name zones too, and nbgrader reads them as such, with summer time.
        if not text.endswith((" CET", " EET")):
            assert moment in stamp_readings(text, ZoneInfo("Asia/Kathmandu")), zone
        assert parse_timestamp(text, PARIS) <= moment, zone


@pytest.mark.parametrize("zone", ["Asia/Tokyo", "Asia/Kathmandu", "America/Sao_Paulo", "UTC"])
@pytest.mark.parametrize(
    "form",
    [
        "%Y-%m-%d %H:%M:%S %z",
        "%Y-%m-%dT%H:%M:%S%z",
        "%Y%m%d %H%M%S %Z",
        "%Y/%m/%d %I:%M %p GMT%z",
        "%a %b %d %H:%M:%S %Z %Y",
        "%a, %d %b %Y %H:%M:%S %z",
    ],
)
def test_a_stamp_may_have_any_of_nbgraders_formats(zone, form):
    assert stamp_readings(stamp(zone, form=form), PARIS) == [DUE]


@pytest.mark.parametrize(
    "text",
    [
        "24/12/2026 09:15",
        "12/24/2026 9:15 AM",
        "24.12.2026, 09:15:00",
        "2026/12/24 9:15",
        "2026年12月24日 09:15",
        "24-Dec-2026 09:15",
        "Dec 24, 2026 at 9:15am",
        "Thursday, 24 December 2026, 9:15\u202fAM",
        "2026-12-24 17:15 JST",
        "2026-12-24 16:15 UTC+8",
    ],
)
def test_a_time_with_one_meaning_is_read(text):
    assert read_time(text, PARIS) == datetime(2026, 12, 24, 8, 15, tzinfo=UTC)


@pytest.mark.parametrize(
    "text",
    ["01/02/2026 09:15", "01 02 2026 09:15", "24/12/26 09:15", "24 December 09:15", "09:15"]
    + ["2026-12-24", "2026-13-01 09:15", "2026-12-24 09:15 CST", "0001-01-01 00:00 JST"],
)
def test_a_time_that_leaves_a_doubt_is_not_guessed(text):
    assert read_time(text, PARIS) is None


@pytest.mark.parametrize("random", ["", "+aB3-x_9QrsTu"])
@pytest.mark.parametrize("zone", ["Asia/Tokyo", "Australia/Sydney", "Asia/Singapore"])
def test_the_exchange_is_collected_in_any_zone(own_course, zone, random):
    hand_in(own_course, stamp(zone) + random)
    assert not collect(own_course, [LESSON]).remarks
    assert standing(own_course, "s1").submitted_at == DUE


@pytest.mark.parametrize("when", ["2020-03-01 11:00:00 CST", "2020-03-01 11:00:00 XYZ"])
@pytest.mark.parametrize("age", [DUE, None])
def test_a_doubtful_entry_is_settled_by_its_age_or_noted(own_course, when, age):
    hand_in(own_course, when, age=age)
    remarks = collect(own_course, [LESSON]).remarks
    record(own_course, result("s1"))
    grade = standing(own_course, "s1")
    assert grade.score == 10
    assert (grade.submitted_at == DUE) == bool(age)
    for said in (remarks, grade.notes):
        assert [when in each for each in said] == [True] * (not age)


def test_setting_the_courses_zone_settles_a_stamp_without_a_regrade(own_course):
    put(own_course, "s1")
    (own_course.submitted("s1", LESSON) / "timestamp.txt").write_text("2020-03-01 12:00:00 CST")
    record(own_course, result("s1"))
    grade = standing(own_course, "s1")
    assert grade.score == 10 and "earliest" in grade.notes[0]
    grade = standing(configure(own_course, "c.GraphmodeCourse.timezone = 'America/Chicago'"), "s1")
    assert (grade.score, grade.notes, grade.submitted_at) == (9, (), DUE + HOUR)


@pytest.mark.parametrize("route", ["button", "collect"])
def test_a_stamp_that_version_1_took_for_utc_is_corrected_and_keeps_its_marks(own_course, route):
    misread = DUE + 9 * HOUR
    put(own_course, "s1", "work", at=misread)
    if route == "button":
        (own_course.submitted("s1", LESSON) / "timestamp.txt").write_text(stamp("Asia/Tokyo"))
    record(own_course, result("s1"))
    mark(own_course, "s1", LESSON, "own_test", 3)
    recorded_as(own_course, misread)
    hand_in(own_course, stamp("Asia/Tokyo"))
    assert collect(own_course, [LESSON]).submissions[0].intake == "same"
    grade = standing(own_course, "s1")
    assert (grade.score, grade.submitted_at, grade.notes) == (9, DUE, ())
    with Ledger(own_course) as ledger:
        assert list(ledger.fingerprints(LESSON)) == ["s1"]
    hand_in(own_course, stamp("Asia/Tokyo", DUE + HOUR), "more work")
    assert collect(own_course, [LESSON]).submissions[0].intake == "replaced"
