"""Fills a Moodle grading worksheet, which is about one assignment."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from graphmode.base.errors import GraphmodeError
from graphmode_autograde.course.dates import END_OF_DAY, read_time
from graphmode_autograde.course.folder import Course
from graphmode_autograde.gradebook.grades import Grade, grades
from graphmode_autograde.lms.downloads.participants import match_rows, submitters
from graphmode_autograde.lms.formats import moodle
from graphmode_autograde.lms.formats.people import squash
from graphmode_autograde.lms.formats.table import read_table
from graphmode_autograde.lms.roster.records import Origin, known_people, origins
from graphmode_autograde.lms.uploads.filling import (
    Column,
    Filled,
    Slot,
    decimal_mark,
    fill_column,
    submitted_lessons,
    unmatched_rows,
)


def fill_moodle(
    course: Course, path: Path, lessons: Sequence[str] = (), encoding: str | None = None
) -> Filled:
    table = read_table(path, encoding)
    sheet = moodle.read_sheet(table)
    if sheet is None:
        raise GraphmodeError(
            f"{table.name} is not a Moodle grading worksheet: no column holds identifiers such as "
            "'Participant 123'. In the assignment, choose 'Download grading worksheet'."
        )
    if sheet.grade is None or sheet.maximum is None:
        raise GraphmodeError(
            f"{table.name} has no grade column followed by a maximum. Grade the assignment in "
            "points, and download the worksheet again."
        )
    by_lesson = submitted_lessons(grades(course, course.choose_released(lessons)))
    sources = {
        lesson: {s: each for s, each in origins(course, lesson).items() if each.lms == "moodle"}
        for lesson in by_lesson
    }
    lesson = _choose_lesson(table.name, sheet, sources, given=bool(lessons))
    maxima = {each.row[sheet.maximum] for each in sheet.rows}
    if len(maxima) > 1 or maxima == {""}:
        raise GraphmodeError(f"{table.name} does not give one maximum grade. Download it again.")
    mark = decimal_mark(
        [each.row for each in sheet.rows], (sheet.grade, sheet.maximum), ungrouped=True
    )
    column = Column(sheet.header[sheet.grade], sheet.grade, maxima.pop(), mark, ungrouped=True)
    matches = match_rows(sheet.rows, sources[lesson], known_people(course))
    slots = [
        _slot(course, row, found.student, by_lesson[lesson].get(found.student or ""))
        for row, found in zip(sheet.rows, matches, strict=True)
    ]
    changes, messages = fill_column(column, slots, by_lesson[lesson])
    return Filled(table.with_cells(changes), (*messages, *unmatched_rows(slots), *table.remarks()))


def _choose_lesson(
    file: str, sheet: moodle.MoodleSheet, sources: Mapping[str, Mapping[str, Origin]], given: bool
) -> str:
    """Participant ids belong to one assignment, so they show which lesson a worksheet is for."""
    if given and len(sources) == 1:
        return next(iter(sources))
    fitting = [lesson for lesson in sources if any(submitters(sheet.rows, sources[lesson]))]
    candidates = fitting or [lesson for lesson in sources if not sources[lesson]]
    if len(candidates) > 1:
        candidates = [each for each in candidates if squash(each) in squash(file)] or candidates
    if len(candidates) == 1:
        return candidates[0]
    reason = (
        f"could be for {' or '.join(candidates)}"
        if candidates
        else "has the participant ids of no download that was collected, so it may be for "
        "another assignment"
    )
    raise GraphmodeError(
        f"{file} {reason}. Name its one lesson: `export LESSON --format moodle ...`."
    )


def _slot(course: Course, row: moodle.MoodleRow, student: str | None, grade: Grade | None) -> Slot:
    """The worksheet may be newer than the one that was collected with, or be the first."""
    closed = "Moodle says that the grade cannot be changed" if row.locked else ""
    remarks = [moodle.DRAFT_NOTE] if row.draft else []
    if grade and grade.late_penalty and grade.due and row.due.strip("-"):
        given = read_time(row.due, course.timezone, END_OF_DAY)
        if given is None:
            remarks.append(f"check the late penalty against Moodle's deadline, {row.due!r}")
        elif given > grade.due:
            closed = closed or (
                f"its late penalty ignores Moodle's deadline, {row.due}. Collect again with this "
                "worksheet as `--times`"
            )
    label = row.person.name or f"participant {row.participant}"
    return Slot(row.row, label, student, closed, tuple(remarks))
