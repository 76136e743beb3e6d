"""Fills a Moodle grading worksheet, which is about one assignment."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from graphmode.base.errors import GraphmodeError
from graphmode_autograde.course.folder import Course
from graphmode_autograde.gradebook.grades import grades
from graphmode_autograde.lms.formats import moodle
from graphmode_autograde.lms.formats.people import match, squash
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
    mark = decimal_mark([each.row for each in sheet.rows], (sheet.grade, sheet.maximum))
    column = Column(sheet.header[sheet.grade], sheet.grade, maxima.pop(), mark)
    slots = _slots(course, sheet, lesson, sources[lesson])
    changes, messages = fill_column(column, slots, by_lesson[lesson])
    return Filled(
        table.with_cells(changes), (*messages, *unmatched_rows(slots), *table.encoding_remarks())
    )


def _submitters(sheet: moodle.MoodleSheet, sources: Mapping[str, Origin]) -> list[str | None]:
    """For each row, the student whose download bore its participant id or its group's name."""
    by_key = {origin.key: student for student, origin in sources.items()}
    by_name = {squash(origin.name): student for student, origin in sources.items() if origin.name}
    groups = {by_name.get(squash(each.group)) for each in sheet.rows}
    found = []
    for each in sheet.rows:
        student = by_key.get(each.participant)
        # A group's id is not a participant's, even when the numbers are the same.
        own = (
            student
            if student and student not in groups and _agree(each, sources[student])
            else None
        )
        found.append(own or by_name.get(squash(each.group)))
    return found


def _agree(row: moodle.MoodleRow, origin: Origin) -> bool:
    """Older versions put the group's name before the student's. Anonymous work has no name."""
    spellings = row.person.spellings
    return not (spellings and origin.name) or any(s in squash(origin.name) for s in spellings)


def _choose_lesson(
    file: str, sheet: moodle.MoodleSheet, sources: Mapping[str, Mapping[str, Origin]], given: bool
) -> str:
    """Participant ids belong to one assignment, so they show which lesson a worksheet is for."""
    if given and len(sources) == 1:
        return next(iter(sources))
    fitting = [lesson for lesson in sources if any(_submitters(sheet, sources[lesson]))]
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


def _slots(
    course: Course, sheet: moodle.MoodleSheet, lesson: str, sources: Mapping[str, Origin]
) -> list[Slot]:
    students = _submitters(sheet, sources)
    # Someone who is in this assignment's download under another id is not this row's person.
    excluded = sources if any(students) else {}
    others = {s: one for s, one in known_people(course).items() if s not in excluded}
    waiting = [index for index, student in enumerate(students) if student is None]
    people = [moodle.identify(sheet.rows[i].person, sheet.rows[i].participant) for i in waiting]
    for index, found in zip(waiting, match(people, others), strict=True):
        students[index] = found.student
    return [
        Slot(
            each.row,
            each.person.name or f"participant {each.participant}",
            student,
            "Moodle says that the grade cannot be changed" if each.locked else "",
        )
        for each, student in zip(sheet.rows, students, strict=True)
    ]
