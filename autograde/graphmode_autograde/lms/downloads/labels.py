"""Finds the student whom a plain file or folder is named after."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

from graphmode_autograde.lms.formats.people import (
    PROVISIONAL,
    Match,
    Person,
    loosely,
    squash,
    words,
)

_FILLER = re.compile(
    r"(hw|homework|lab|lesson|assignment|exercise|notebook|submission|final|copy|late|of|v)?\d{0,2}"
)


class Labels:
    def __init__(self, students: Mapping[str, Person], lessons: Iterable[str]) -> None:
        self._topics = {word for lesson in lessons for word in words(lesson)}
        self._exact: dict[str, set[str]] = defaultdict(set)
        self._loose: dict[str, set[str]] = defaultdict(set)
        self._ids: dict[tuple[str, ...], set[str]] = defaultdict(set)
        self._names: dict[str, set[str]] = defaultdict(set)
        for student, one in students.items():
            ids = [*one.plain_ids, *filter(None, [one.get("canvas")])]
            for value in ids:
                self._exact[value].add(student)
            for value in (*ids, *filter(None, [one.get("email").partition("@")[0]])):
                self._loose[loosely(value)].add(student)
                # Without a roster, nothing says that s01_2 is s01 and not someone else.
                if PROVISIONAL not in one.identifiers:
                    self._ids[tuple(words(value))].add(student)
            for spelling in one.spellings:
                self._names[spelling].add(student)

    def find(self, label: str) -> Match:
        whole = self._exact.get(label) or self._loose.get(loosely(label))
        by_id = whole or self._within(label, by_name=False)
        found = by_id or self._within(label, by_name=True)
        if len(found) == 1:
            return Match(min(found), by_name=not by_id)
        return Match(candidates=tuple(sorted(found)))

    def is_student(self, label: str) -> bool:
        return self.find(label) != Match()

    def match(self, labels: Mapping[str, bool]) -> list[Match]:
        """`labels` says which hold a notebook. Two that merely resemble one student get none."""
        found = {label: self.find(label) for label in labels}
        claims = Counter(found[label].student for label, has_work in labels.items() if has_work)
        twins = Counter(map(loosely, labels))
        result = []
        for label, each in found.items():
            is_weak = each.by_name or (twins[loosely(label)] > 1 and label not in self._exact)
            if each.student and is_weak and claims[each.student] > 1:
                each = Match(candidates=(each.student,))
            result.append(each)
        return result

    def _within(self, label: str, *, by_name: bool) -> set[str]:
        """Those named by a run of the label's words that is not part of a longer such run."""
        parts = words(label)[:24]
        found: set[str] = set()
        reached = 0
        for start in range(len(parts)):
            for end in range(len(parts), max(start, reached), -1):
                run, rest = parts[start:end], parts[:start] + parts[end:]
                text = squash("".join(run))
                hits = self._names.get(text) if by_name else self._ids.get(tuple(run))
                if not hits or (rest and all(map(self._is_filler, run))):
                    continue
                is_distinctive = not by_name and len(text) > 3 and not text.isalpha()
                if is_distinctive or all(map(self._is_filler, rest)):
                    found |= hits
                    reached = end
                    break
        return found

    def _is_filler(self, word: str) -> bool:
        return word in self._topics or bool(_FILLER.fullmatch(word))
