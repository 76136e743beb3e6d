"""Finds the student whose work a row of a Moodle worksheet is about."""

from collections.abc import Mapping, Sequence

from graphmode_autograde.lms.formats.moodle import MoodleRow, identify
from graphmode_autograde.lms.formats.people import Match, Person, match, squash
from graphmode_autograde.lms.roster.records import Origin


def submitters(rows: Sequence[MoodleRow], sources: Mapping[str, Origin]) -> list[str | None]:
    """For each row, the student whose download bore its participant id or its group's name."""
    sources = {student: each for student, each in sources.items() if each.lms == "moodle"}
    by_key = {origin.key: student for student, origin in sources.items()}
    by_name = {squash(origin.name): student for student, origin in sources.items() if origin.name}
    groups = {by_name.get(squash(each.group)) for each in rows}
    found = []
    for each in rows:
        student = by_key.get(each.participant)
        # A group's id is not a participant's, even when the numbers are the same.
        own = (
            student
            if student and student not in groups and _agree(each, sources[student])
            else None
        )
        found.append(own or by_name.get(squash(each.group)))
    return found


def match_rows(
    rows: Sequence[MoodleRow], sources: Mapping[str, Origin], students: Mapping[str, Person]
) -> list[Match]:
    """`sources` are one lesson's. A row that is in no download is matched as a person."""
    found = [Match(student) for student in submitters(rows, sources)]
    # Someone who is in this assignment's download under another id is not this row's person.
    taken = {s for s, each in sources.items() if each.lms == "moodle"}
    excluded = taken if any(each.student for each in found) else set()
    others = {student: one for student, one in students.items() if student not in excluded}
    waiting = [index for index, each in enumerate(found) if each.student is None]
    people = [identify(rows[index].person, rows[index].participant) for index in waiting]
    for index, each in zip(waiting, match(people, others), strict=True):
        found[index] = each
    return found


def _agree(row: MoodleRow, origin: Origin) -> bool:
    """Older versions put the group's name before the student's. Anonymous work has no name."""
    spellings = row.person.spellings
    return not (spellings and origin.name) or any(s in squash(origin.name) for s in spellings)
