"""Reads when each student handed in. A download cannot say: its files bear the download's time."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, time, timedelta, tzinfo
from pathlib import Path

from graphmode.base.errors import GraphmodeError
from graphmode_autograde.course.dates import END_OF_DAY, ORDERS, read_time, readings
from graphmode_autograde.lms.formats import moodle
from graphmode_autograde.lms.formats.columns import find_columns, find_header, read_person
from graphmode_autograde.lms.formats.people import Person, squash
from graphmode_autograde.lms.formats.table import Row, Table, number, read_table

_SUBMITTED = (
    "submitted at, submission time, submission date, date submitted, submitted on, timestamp, "
    "submitted, time"
)
_TERM = timedelta(days=60)
_ORDER_NAMES = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}

_Written = tuple[str, time | None]
"""A cell's text, and the time of day that a date alone means there."""


@dataclass(frozen=True)
class TimeRow:
    line: int
    person: Person
    group: str
    submitted: datetime | None
    due: datetime | None
    """This person's own deadline, with any extension."""
    in_worksheet: moodle.MoodleRow | None


def read_times(
    path: Path,
    lesson: str,
    zone: tzinfo,
    encoding: str | None = None,
    remarks: list[str] | None = None,
) -> list[tuple[Person, datetime]]:
    rows, said = read_time_rows(path, lesson, zone, encoding)
    if remarks is not None:
        remarks += said
    return [(row.person, row.submitted) for row in rows if row.submitted]


def read_time_rows(
    path: Path, lesson: str, zone: tzinfo, encoding: str | None = None, due: datetime | None = None
) -> tuple[list[TimeRow], list[str]]:
    """From a Moodle grading worksheet, or a table with a student's id and `submitted_at`.

    Also returns remarks. `due` is the lesson's, and may settle whether the day comes first.
    """
    table = read_table(path, encoding)
    listed: list[tuple[Row, Person, str, str, moodle.MoodleRow | None]]
    if sheet := moodle.read_sheet(table):
        column = sheet.submitted
        listed = [
            (e.row, moodle.identify(e.person, e.participant, lesson), e.group, e.due, e)
            for e in sheet.rows
        ]
    else:
        header = find_header(table)
        columns = find_columns(table, header)
        column, group = _titled(header, _SUBMITTED), _titled(header, "group, group name, team")
        until = _titled(header, "due date, due at")
        listed = [
            (row, read_person(table, row, columns), row[group], row[until], None)
            for row in table.below(header)
        ]
    if column is None:
        raise GraphmodeError(f"{table.name} has no column of times. Give it one, `submitted_at`.")
    lines: dict[_Written, int] = {}
    for row, _, _, own_due, _ in listed:
        for written in ((row[column], None), (own_due, END_OF_DAY)):
            if written[0].strip("-"):
                lines.setdefault(written, row.line)
    moments, remarks = _moments(table, lines, zone, due)
    rows = [
        TimeRow(
            row.line, one, team, moments.get((row[column], None)), moments.get((own, END_OF_DAY)), e
        )
        for row, one, team, own, e in listed
    ]
    return rows, [*table.remarks(), *remarks]


def _titled(header: Row, titles: str) -> int | None:
    """The column with the earliest of these titles."""
    present = [squash(title) for title in header.texts]
    wanted = map(squash, titles.split(","))
    return next((present.index(title) for title in wanted if title in present), None)


def _moments(
    table: Table, lines: Mapping[_Written, int], zone: tzinfo, due: datetime | None
) -> tuple[dict[_Written, datetime], list[str]]:
    """One order of day and month holds for the whole file."""
    orders, remarks = list(ORDERS), []
    for (text, day_ends), line in lines.items():
        orders = [order for order in orders if readings(text, zone, day_ends, [order])]
        if not orders:
            raise _refusal(table, line, text, _fault(text, zone, day_ends))
    open_ = [text for text, ends in lines if len(readings(text, zone, ends, orders)) > 1]
    if open_ and due:
        in_term = [
            order
            for order in orders
            if all(
                abs(readings(text, zone, END_OF_DAY, [order])[0] - due) < _TERM for text in open_
            )
        ]
        if in_term:
            orders = in_term
            remarks.append(
                f"dates such as {open_[0]!r} in {table.name} were read {_ORDER_NAMES[orders[0]]}, "
                f"since only that puts them within {_TERM.days} days of the due date"
            )
    moments = {}
    for (text, day_ends), line in lines.items():
        if not (moment := read_time(text, zone, day_ends, orders)):
            by_zone = any(len(readings(text, zone, day_ends, [order])) > 1 for order in orders)
            fault = (
                "names a zone that is not the course's, and could be several"
                if by_zone
                else "could begin with the day or not, and neither the other rows nor the "
                "lesson's due date settle it"
            )
            raise _refusal(table, line, text, fault)
        moments[text, day_ends] = moment
    return moments, remarks


def _fault(text: str, zone: tzinfo, day_ends: time | None) -> str:
    if readings(text, zone, day_ends):
        return "has its day and month in another order than the rows above"
    if readings(text, zone, END_OF_DAY):
        return "has no time of day"
    if number(text) is not None:
        return "is a number, so the column is not formatted as dates"
    return "is not a date and time in English or in digits"


def _refusal(table: Table, line: int, text: str, fault: str) -> GraphmodeError:
    return GraphmodeError(
        f"{table.name}, line {line}: {text!r} {fault}. Write times as 2027-03-01 17:05, or "
        "2027-03-01 17:05 +01:00 for another zone. Nothing was collected."
    )
