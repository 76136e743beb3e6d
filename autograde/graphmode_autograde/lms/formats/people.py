"""Decides who is who between two lists of people, and never guesses between two."""

import hashlib
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

Identifier = tuple[str, str]
"""A kind and a value. The kinds:

id, login, email   from a roster           canvas, sis      Canvas's user id and SIS User ID
student            the id in this course   anonymous:LESSON Canvas's id under anonymous grading
label              a file or folder name   moodle:LESSON    a participant id in one assignment
moodle             a participant id with the name, from an assignment that may be any lesson
"""

PROVISIONAL: Identifier = ("provisional", "yes")
"""Marks a student who is known from a download only, until a roster names them."""

_ONE_EACH = ("id", "canvas", "sis", "moodle:", "anonymous:")
_PLAIN_KINDS = ("student", "id", "login", "sis", "email", "label")
_DEVICE_NAME = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)


@dataclass(frozen=True)
class Person:
    identifiers: tuple[Identifier, ...] = ()
    first_name: str = ""
    last_name: str = ""
    """The whole name, where the source does not divide it."""

    def get(self, kind: str) -> str:
        return next((value for each, value in self.identifiers if each == kind), "")

    @property
    def name(self) -> str:
        return f"{self.first_name} {self.last_name}".strip()

    @property
    def label(self) -> str:
        return self.name or next((value for _, value in self.identifiers), "nobody")

    @cached_property
    def spellings(self) -> frozenset[str]:
        """The name run together, starting from each word: systems differ on which comes first."""
        parts = words(self.name)
        return frozenset("".join(parts[i:] + parts[:i]) for i in range(len(parts)))

    @property
    def plain_ids(self) -> list[str]:
        """What a person might be called in a file's name or another system's id column."""
        return [value for kind, value in self.identifiers if kind in _PLAIN_KINDS]


@dataclass(frozen=True)
class Match:
    student: str | None = None
    by_name: bool = False
    candidates: tuple[str, ...] = ()
    """Without a student: those whom the person might be."""


def person(name: str = "", identifiers: Mapping[str, str] | None = None) -> Person:
    """A person from a whole name, `Last, First` or `First Last`. Empty identifiers are dropped."""
    if "," in name:
        last, _, first = name.partition(",")
    else:
        first, _, last = name.rpartition(" ")
    given = tuple((kind, value) for kind, value in (identifiers or {}).items() if value)
    return Person(given, first.strip(), last.strip())


def words(text: str) -> list[str]:
    """Runs of letters and digits, without case or accents. Other scripts keep their vowel signs."""
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text).casefold())
    return "".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in plain).split()


def squash(text: str) -> str:
    return "".join(words(text))


def safe_id(wanted: str, taken: Collection[str]) -> str:
    """A student id that is one harmless folder name everywhere. `taken` holds casefolded ids."""
    wanted = unicodedata.normalize("NFC", wanted)
    safe = re.sub(r"\.{2,}|[^\w.@-]+", "_", wanted)[:48].strip("._-@") or "student"
    if _DEVICE_NAME.match(safe):
        safe = f"student_{safe}"
    candidate, digest = safe, wanted
    while candidate.casefold() in taken:
        digest = hashlib.sha256(digest.encode(errors="replace")).hexdigest()
        candidate = f"{safe}-{digest[:6]}"
    return candidate


def match(people: Sequence[Person], students: Mapping[str, Person]) -> list[Match]:
    """Pair people with students, one to one, by the strongest evidence first."""
    found: dict[int, Match] = {}
    doubts: dict[int, tuple[str, ...]] = {}
    for keys, compatible in _EVIDENCE:
        claimed = {each.student for each in found.values()}
        index = defaultdict(set)
        for student, known in students.items():
            if student not in claimed:
                for key in keys(known):
                    index[key].add(student)
        options = {
            i: {s for key in keys(one) for s in index.get(key, ()) if compatible(one, students[s])}
            for i, one in enumerate(people)
            if i not in found
        }
        suitors = Counter(student for each in options.values() for student in each)
        for i, each in options.items():
            if len(each) == 1 and suitors[min(each)] == 1:
                found[i] = Match(min(each), by_name=keys is _names)
            elif each:
                doubts.setdefault(i, tuple(sorted(each)))
    return [found.get(i) or Match(candidates=doubts.get(i, ())) for i in range(len(people))]


def loosely(value: str) -> str:
    """An id without its case, or without the leading zeros that a spreadsheet drops."""
    return value.lstrip("0") if value.isdecimal() else value.casefold()


def _of_kinds(*kinds: str) -> Callable[[Person], list[Identifier]]:
    return lambda one: [each for each in one.identifiers if each[0].startswith(kinds)]


def _names(one: Person) -> frozenset[str]:
    return one.spellings


def _differ(a: Person, b: Person, kinds: tuple[str, ...]) -> bool:
    for kind in {kind for kind, _ in a.identifiers if kind.startswith(kinds)}:
        ours, theirs = ({loosely(v) for k, v in p.identifiers if k == kind} for p in (a, b))
        if theirs and not ours & theirs:
            return True
    return False


def _same_ids(a: Person, b: Person) -> bool:
    return not _differ(a, b, _ONE_EACH)


def _same_ids_and_name(a: Person, b: Person) -> bool:
    return _same_ids(a, b) and (not a.name or not b.name or bool(a.spellings & b.spellings))


def _nothing_differs(a: Person, b: Person) -> bool:
    return not _differ(a, b, (*_ONE_EACH, "login", "email"))


def _mailboxes(one: Person) -> list[str]:
    return [value.partition("@")[0].casefold() for value in one.plain_ids]


_EVIDENCE: tuple[
    tuple[Callable[[Person], Iterable[Hashable]], Callable[[Person, Person], bool]], ...
] = (
    (_of_kinds("canvas", "moodle:", "anonymous:"), lambda a, b: True),
    (_of_kinds("id", "sis", "label", "moodle"), _same_ids),
    (lambda one: one.plain_ids, _same_ids),
    (lambda one: [v.casefold() for v in one.plain_ids if "@" in v], _same_ids),
    (lambda one: map(loosely, one.plain_ids), _same_ids_and_name),
    (_mailboxes, lambda a, b: _same_ids_and_name(a, b) and _nothing_differs(a, b)),
    (_names, _nothing_differs),
    # A roster's id column may hold Canvas's ids without saying so.
    (lambda one: [*one.plain_ids, *filter(None, [one.get("canvas")])], _same_ids),
)
