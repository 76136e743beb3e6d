"""Canvas's formats: the names in a download, and the gradebook export."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace

from graphmode_autograde.lms.formats.columns import read_person
from graphmode_autograde.lms.formats.people import Person, squash
from graphmode_autograde.lms.formats.table import Row, Table

_UPLOAD = r"_(?:(?P<attachment>[1-9]\d*)_(?P<file>.+)|(?P<entry>(?:text|link)\.html))"
_ANONYMOUS = re.compile(rf"(?P<late>LATE_)?anon_(?!\d+_)(?P<user>[A-Za-z0-9]+){_UPLOAD}")
_AFTER_NAME = re.compile(rf"(?P<late>_LATE|_late)?_(?P<user>[1-9]\d*){_UPLOAD}")
_ROLES = {
    "student": "name",
    "lastname": "last",
    "firstname": "first",
    "id": "canvas",
    "sisuserid": "sis",
    "sisloginid": "login",
}


@dataclass(frozen=True)
class CanvasName:
    prefix: str
    name: str
    """The sortable name, or the group's, in lower case and without spaces."""
    user: str
    anonymous: bool
    late: bool
    attachment: int
    """Rises with each upload. 0 for a text or link entry."""
    file: str
    rivals: tuple[str, ...] = ()
    """Other numbers in the name that could be the user's id."""


@dataclass(frozen=True)
class CanvasSheet:
    header: Row
    points: Row | None
    identity: frozenset[int]
    """The columns that say who a row is about."""
    people: tuple[tuple[Row, Person], ...]
    test_students: tuple[Row, ...]

    def maximum(self, column: int) -> str:
        return self.points[column] if self.points else ""


def parse_name(
    name: str, users: Collection[str] = (), lessons: Collection[str] = ()
) -> CanvasName | None:
    """A group's name may end in a number, and the student's file may begin with one.

    The late mark, a known user id and a whole lesson's name settle which number is the user's.
    Failing those it is the first, unless that is as short as a group's and the others are not.
    """
    if found := _ANONYMOUS.fullmatch(name):
        return _name(found, anonymous=True)
    options: list[CanvasName] = []
    for start in (each.start() for each in re.finditer("_", name)):
        if options and not re.fullmatch(r"(_\d+)+", name[len(options[0].name) : start]):
            continue
        if found := _AFTER_NAME.fullmatch(name, start):
            options.append(_name(found, anonymous=False))
    titles = [lesson for lesson in lessons if lesson in name]
    for settled in (
        {each for each in options if each.late},
        {each for each in options if each.user in users},
        {each for each in options if any(title in each.file for title in titles)},
    ):
        options = [each for each in options if each in settled] or options
    likely = [e for e in options if len(e.user) > 2 and not 0 < e.attachment < 100] or options
    if not likely:
        return None
    return replace(likely[0], rivals=tuple(e.user for e in options if e is not likely[0]))


def _name(found: re.Match[str], anonymous: bool) -> CanvasName:
    return CanvasName(
        prefix=found.string[: found.end("user")],
        name=found.string[: found.start()],
        user=found["user"],
        anonymous=anonymous,
        late=bool(found["late"]),
        attachment=int(found["attachment"] or 0),
        file=found["file"] or found["entry"],
    )


def read_sheet(table: Table) -> CanvasSheet | None:
    """None if the table is not a Canvas gradebook."""
    for header in table.rows[:30]:
        titles = [squash(title) for title in header.texts]
        columns = {role: titles.index(title) for title, role in _ROLES.items() if title in titles}
        if "canvas" in columns and ("name" in columns or "last" in columns):
            break
    else:
        return None
    rows = table.below(header)
    name = columns.get("name", columns.get("last"))
    # The label may be translated, but only this row has a label and no id.
    points = next((row for row in rows[:2] if row[name] and not row[columns["canvas"]]), None)
    is_labelled = points is not None and squash(points[name]) == "pointspossible"
    is_ordered = titles[:3] == ["student", "id", "section"]
    if not (is_labelled or is_ordered or "sis" in columns or "login" in columns):
        return None
    people, test_students = [], []
    for row in rows:
        one = read_person(table, row, columns)
        if row is points or not one.identifiers:
            continue
        if _is_test_student(one):
            test_students.append(row)
        else:
            people.append((row, one))
    return CanvasSheet(
        header, points, frozenset(columns.values()), tuple(people), tuple(test_students)
    )


def _is_test_student(one: Person) -> bool:
    """The account behind Student View has no SIS id, and a hash for a login."""
    login = one.get("login")
    has_hash = bool(re.fullmatch(r"[0-9a-f]{40}", login))
    return not one.get("sis") and (has_hash or "teststudent" in one.spellings)
