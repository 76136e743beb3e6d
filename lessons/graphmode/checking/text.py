"""Words as data. A `Text` reads as a string, and remembers the id and values that it came from.

The id of a lesson's text is its place in the catalogue. That of a phrase in code is its English
template, as in gettext, so a plain string is its own id. Imports no TensorFlow.
"""

import itertools
import re
import tomllib
from collections.abc import Iterable
from functools import cache, reduce
from pathlib import Path
from string import Formatter
from typing import Any, Self

from graphmode.base.catalog import PACKAGE
from graphmode.base.stored import storable

SHARED = "shared"
"""The catalogue of the mistakes that several lessons name."""
_ENTRY = re.compile(r"@(\w+)\.(\w+)\.(\w+)\.(\w+)")
_SLOT = re.compile(r"\{\{|\}\}|\{(\d*)(?:![rs])?(?::[^{}]*)?\}")
# A student's process can send a text, whose values may nest.
_LONGEST = 4000


class Text(str):
    id: str
    values: tuple[str, ...]

    def __new__(cls, id: str, *values: str) -> Self:
        text = super().__new__(cls, _rendered(id, values)[:_LONGEST])
        text.id, text.values = id, values
        return text

    def __reduce__(self) -> tuple[Any, ...]:
        return Text, (self.id, *self.values)


def say(template: str, *values: Any) -> Text:
    """Like `template.format(*values)`, for words that a student reads."""
    slots = [slot for slot in Formatter().parse(template) if slot[1] is not None]
    return Text(template, *map(_formatted, values, slots))


def joined(template: str, parts: Iterable[str]) -> str:
    """The parts that are not empty, with a template of two slots between each and the next."""
    present = [part for part in parts if part]
    return reduce(lambda first, second: Text(template, first, second), present) if present else ""


def to_stored(text: str) -> Any:
    """JSON, from which `from_stored` renders the text anew."""
    if isinstance(text, Text):
        return [storable(text.id), *map(to_stored, text.values)]
    return storable(text)


def from_stored(stored: Any) -> str:
    return stored if isinstance(stored, str) else Text(stored[0], *map(from_stored, stored[1:]))


def catalogue_path(name: str) -> Path:
    if name == SHARED:
        return Path(__file__).with_name("shared.toml")
    return PACKAGE / "exercises" / f"l{name}.toml"


@cache
def catalogue(name: str) -> dict[str, Any]:
    path = catalogue_path(name)
    return tomllib.loads(path.read_text(encoding="utf-8")) if path.is_file() else {}


def _formatted(value: Any, slot: tuple[Any, ...]) -> str:
    _, _, spec, conversion = slot
    if isinstance(value, Text) and not (spec or conversion):
        return value
    return format(Formatter().convert_field(value, conversion), spec)


def _rendered(id: str, values: tuple[str, ...]) -> str:
    if entry := _ENTRY.fullmatch(id):
        lesson, kind, name, field = entry.groups()
        return str(catalogue(lesson).get(kind, {}).get(name, {}).get(field, name))
    following = itertools.count()

    def filled(slot: re.Match[str]) -> str:
        if slot[1] is None:
            return slot[0][0]
        place = int(slot[1]) if slot[1] else next(following)
        return values[place] if place < len(values) else ""

    return _SLOT.sub(filled, id[:_LONGEST])
