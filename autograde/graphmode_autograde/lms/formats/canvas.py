"""Canvas's formats: the names in a download, and the gradebook export."""

import re
from dataclasses import dataclass

from graphmode_autograde.lms.formats.columns import read_person
from graphmode_autograde.lms.formats.people import Person, squash
from graphmode_autograde.lms.formats.table import Row, Table

_FILE_NAME = re.compile(
    r"(?P<prefix>(?:(?P<anonymous_late>LATE_)?anon_(?!\d+_)(?P<anonymous>[A-Za-z0-9]+)"
    r"|(?P<name>.*?)(?P<late>_LATE|_late)?_(?P<user>[1-9]\d*)))"
    r"_(?:(?P<attachment>[1-9]\d*)_(?P<file>.+)|(?P<entry>(?:text|link)\.html))"
)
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


def parse_name(name: str) -> CanvasName | None:
    if not (found := _FILE_NAME.fullmatch(name)):
        return None
    return CanvasName(
        prefix=found["prefix"],
        name=found["name"] or "",
        user=found["user"] or found["anonymous"],
        anonymous=bool(found["anonymous"]),
        late=bool(found["late"] or found["anonymous_late"]),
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
