"""Reads when each student handed in. A download cannot say: its files bear the download's time."""

from datetime import datetime, tzinfo
from pathlib import Path

from graphmode.base.errors import GraphmodeError
from graphmode_autograde.course.dates import read_time
from graphmode_autograde.lms.formats import moodle
from graphmode_autograde.lms.formats.columns import find_columns, find_header, read_person
from graphmode_autograde.lms.formats.people import Person, squash
from graphmode_autograde.lms.formats.table import read_table

_TITLES = {"submittedat", "submitted", "submissiontime", "timestamp", "time"}


def read_times(
    path: Path,
    lesson: str,
    zone: tzinfo,
    encoding: str | None = None,
    remarks: list[str] | None = None,
) -> list[tuple[Person, datetime]]:
    """From a Moodle grading worksheet, or a table with a student's id and `submitted_at`."""
    table = read_table(path, encoding)
    if remarks is not None:
        remarks += table.encoding_remarks()
    if sheet := moodle.read_sheet(table):
        column = sheet.submitted
        rows = [(e.row, moodle.identify(e.person, e.participant, lesson)) for e in sheet.rows]
    else:
        header = find_header(table)
        columns = find_columns(table, header)
        column = next((i for i, title in enumerate(header.texts) if squash(title) in _TITLES), None)
        rows = [(row, read_person(table, row, columns)) for row in table.below(header)]
    if column is None:
        raise GraphmodeError(f"{table.name} has no column of times. Give it one, `submitted_at`.")
    times = []
    for row, one in rows:
        if row[column] in ("", "-"):
            continue
        if not (moment := read_time(row[column], zone)):
            raise GraphmodeError(
                f"{table.name}, line {row.line}: {row[column]!r} is not an unambiguous date and "
                "time. Write it as 2027-03-01 17:05, or export the file in English."
            )
        times.append((one, moment))
    return times
