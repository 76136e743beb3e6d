"""Gives the rows of a file of times to students, and honours the deadlines in it."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from graphmode_autograde.course.dates import show_time
from graphmode_autograde.course.folder import Course
from graphmode_autograde.gradebook.grades import grades
from graphmode_autograde.gradebook.rubric import read_rubric
from graphmode_autograde.gradebook.schedule import record_extensions
from graphmode_autograde.lms.downloads.participants import match_rows
from graphmode_autograde.lms.downloads.times import TimeRow, read_time_rows
from graphmode_autograde.lms.formats.people import Match, Person, match, squash
from graphmode_autograde.lms.roster.records import Origin, transaction


@dataclass
class Timing:
    """By student."""

    submitted: dict[str, datetime] = field(default_factory=dict)
    due: dict[str, datetime] = field(default_factory=dict)
    drafts: set[str] = field(default_factory=set)
    remarks: list[str] = field(default_factory=list)


def read_timing(
    course: Course,
    path: Path,
    lesson: str,
    students: Mapping[str, Person],
    sources: Mapping[str, Origin],
    encoding: str | None,
) -> Timing:
    """Of several rows for one submission the latest counts, as a download has the last attempt."""
    zone = course.timezone
    rows, remarks = read_time_rows(path, lesson, zone, encoding, _due(course, lesson))
    timing, theirs = Timing(remarks=remarks), defaultdict(list)
    for row, found in zip(rows, _owners(rows, students, sources), strict=True):
        if found.student:
            theirs[found.student].append(row)
        elif row.submitted:
            remarks.append(f"the time for {row.person.label} (line {row.line}) {_why_not(found)}")
    for student, own in theirs.items():
        for what, chosen, moments in (
            ("times", timing.submitted, {row.submitted for row in own if row.submitted}),
            ("deadlines", timing.due, {row.due for row in own if row.due}),
        ):
            if moments:
                chosen[student] = max(moments)
            if len(moments) > 1:
                remarks.append(
                    f"{student} has {len(moments)} {what}, on lines "
                    f"{', '.join(str(row.line) for row in own)}; the latest counts, "
                    f"{show_time(max(moments), zone)}"
                )
        if any(row.in_worksheet and row.in_worksheet.draft for row in own):
            timing.drafts.add(student)
    return timing


def honour_deadlines(course: Course, lesson: str, until: Mapping[str, datetime]) -> list[str]:
    """Extends, and never shortens. Returns remarks. The caller holds the course's lock."""
    if not until:
        return []
    if _due(course, lesson) is None:
        return [
            f"the file gives deadlines, but {lesson} has no due date here, so nothing is late; "
            f"for penalties, run `graphmode-teach release {lesson} --due WHEN` and collect again"
        ]
    later, changes = {}, defaultdict(list)
    for grade in grades(course, [lesson]):
        given = until.get(grade.student)
        # An LMS shows no seconds, and a date alone here means 23:59:59.
        if given and grade.due and not 0 <= (grade.due - given).total_seconds() < 60:
            changes[given, given > grade.due].append(grade.student)
            if given > grade.due:
                later[grade.student] = given
    if later:
        record_extensions(course, lesson, later)
    return [
        f"{'extended to' if extended else 'keeping a later deadline than the file gives,'} "
        f"{show_time(given, course.timezone)}: {', '.join(students)}"
        for (given, extended), students in sorted(changes.items())
    ]


def _due(course: Course, lesson: str) -> datetime | None:
    with transaction(course) as connection:
        return read_rubric(connection, lesson).due


def _owners(
    rows: Sequence[TimeRow], students: Mapping[str, Person], sources: Mapping[str, Origin]
) -> list[Match]:
    if worksheet := [row.in_worksheet for row in rows if row.in_worksheet]:
        return match_rows(worksheet, sources, students)
    people = list(dict.fromkeys(row.person for row in rows))
    matches = dict(zip(people, match(people, students), strict=True))
    names = {student: squash(origin.name or origin.key) for student, origin in sources.items()}
    counts = Counter(names.values())
    named = {name: student for student, name in names.items() if name and counts[name] == 1}
    owners = []
    for row in rows:
        found = matches[row.person]
        # A group's name may stand in a column of its own, or in place of an id.
        in_place = row.person.label if found == Match() and not row.person.name else ""
        group = named.get(squash(row.group)) or named.get(squash(in_place))
        owners.append(Match(group) if group else found)
    return owners


def _why_not(found: Match) -> str:
    if len(found.candidates) == 1:
        return f"is unused: another row names {found.candidates[0]} in another way; keep one"
    if found.candidates:
        return f"is unused: it could be for {' or '.join(found.candidates)}, so give an id"
    return "matches no student; for a group's work, add a `group` column with the group's name"
