"""Recognises the layout of a download, and sorts its files into submissions."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

from graphmode_autograde.lms.formats import canvas, moodle
from graphmode_autograde.lms.formats.archive import CLUTTER, OUTSIDE, Item, LeftOut
from graphmode_autograde.lms.roster.records import Origin

Name = TypeVar("Name")


@dataclass(frozen=True)
class HandIn:
    origin: Origin
    items: tuple[Item, ...]
    """Their `parts` are the student's own names. Canvas's come in the order of upload."""
    anonymous: bool = False
    rivals: tuple[str, ...] = ()
    """Other Canvas user ids that the names could hold."""


@dataclass(frozen=True)
class Download:
    lms: str
    hand_ins: tuple[HandIn, ...]
    left_out: tuple[LeftOut, ...]


def sort_files(
    items: Sequence[Item],
    lessons: Collection[str],
    is_student: Callable[[str], bool],
    canvas_ids: Collection[str] = (),
) -> Download:
    """`is_student` says whether a name is that of someone in the course."""
    usable = [item for item in items if item.refusal not in (CLUTTER, OUTSIDE)]
    hand_ins = max(_from_canvas(usable, canvas_ids, lessons), _from_moodle(usable), key=len)
    lms = hand_ins[0].origin.lms if hand_ins else "plain"
    hand_ins = hand_ins or _from_plain(usable, lessons, is_student)
    assigned = {item.shown for hand_in in hand_ins for item in hand_in.items}
    nobody = "its name does not say whose it is"
    left_out = [LeftOut(i.shown, i.refusal or nobody) for i in items if i.shown not in assigned]
    return Download(lms, tuple(hand_ins), tuple(left_out))


def _named(
    items: Sequence[Item], parse: Callable[[str], Name | None]
) -> list[tuple[Name, int, Item]]:
    """Each item that has an LMS's name in its path, with the name and its depth.

    Nothing if most of the work has no such name: a student's own file may look like an LMS's.
    """
    found = []
    for item in items:
        for depth, part in enumerate(item.parts):
            if name := parse(part):
                found.append((name, depth, item))
                break
    work = sum(item.is_notebook or item.is_zip for item in items)
    return found if 2 * len(found) > work else []


def _from_moodle(items: Sequence[Item]) -> list[HandIn]:
    groups = defaultdict(list)
    for name, depth, item in _named(items, moodle.parse_name):
        is_flat = bool(name.file) or depth + 1 == len(item.parts)
        back = f"{name.prefix}_" if is_flat else f"{item.parts[depth]}/"
        parts = (*filter(None, [name.file]), *item.parts[depth + 1 :]) or item.parts[-1:]
        groups[name.participant or name.name].append((name, back, replace(item, parts=parts)))
    hand_ins = []
    for key, files in groups.items():
        name, back, _ = min(files, key=lambda file: not file[0].prefix.endswith("_file"))
        origin = Origin(
            "moodle", key, name.name, f"{back}feedback.html" if name.participant else ""
        )
        hand_ins.append(HandIn(origin, tuple(item for *_, item in files), not name.name))
    return hand_ins


def _from_canvas(
    items: Sequence[Item], users: Collection[str], lessons: Collection[str]
) -> list[HandIn]:
    named = _named(items, partial(canvas.parse_name, users=users, lessons=lessons))
    groups = defaultdict(list)
    for name, depth, item in sorted(named, key=lambda each: each[0].attachment):
        groups[name.user].append((name, replace(item, parts=(name.file, *item.parts[depth + 1 :]))))
    # Plain names such as s01_2027_12_01.ipynb fit the pattern, but not one name to each user id.
    if len({item.parts[:depth] for _, depth, item in named}) > 1 or any(
        len({name.name for name, _ in files}) > 1 for files in groups.values()
    ):
        return []
    hand_ins = []
    for user, files in groups.items():
        last = files[-1][0]
        back = f"{last.prefix}_{last.attachment}_feedback.html" if last.attachment else ""
        origin = Origin("canvas", user, last.name, back, last.late, last.attachment)
        rivals = min((name.rivals for name, _ in files), key=len)
        hand_ins.append(HandIn(origin, tuple(item for _, item in files), last.anonymous, rivals))
    return hand_ins


def _from_plain(
    items: Sequence[Item], lessons: Collection[str], is_student: Callable[[str], bool]
) -> list[HandIn]:
    while items and _has_wrapper(items, lessons, is_student):
        items = [replace(item, parts=item.parts[1:]) for item in items]
    groups = defaultdict(list)
    for item in items:
        if label := _label(item.parts, lessons):
            groups[label].append(replace(item, parts=item.parts[1:] or item.parts))
    return [HandIn(Origin("plain", label), tuple(files)) for label, files in groups.items()]


def _has_wrapper(
    items: Sequence[Item], lessons: Collection[str], is_student: Callable[[str], bool]
) -> bool:
    """Whether one folder holds everything, and is the class's rather than one student's."""
    if len({item.parts[0] for item in items}) > 1 or any(len(item.parts) < 2 for item in items):
        return False
    if is_student(items[0].parts[0]):
        return False
    work = [item for item in items if (item.is_notebook or item.is_zip) and not item.refusal]
    labels = {re.sub(r" ?\(\d+\)$", "", _label(item.parts[1:], lessons)) for item in work} - {""}
    in_folders = bool(labels) and all(len(item.parts) > 2 for item in work)
    return len(labels) > 1 or in_folders or any(map(is_student, labels))


def _label(parts: tuple[str, ...], lessons: Collection[str]) -> str:
    """The first name in a path, less its extension and any lesson's name."""
    label = parts[0] if len(parts) > 1 else re.sub(r"\.\w{1,5}$", "", parts[0])
    for lesson in sorted(lessons, key=len, reverse=True):
        label = re.sub(rf"[\s_.-]*{re.escape(lesson)}[\s_.-]*", " ", label, flags=re.IGNORECASE)
    return "" if re.fullmatch(r"\s*(\(\d+\))?\s*", label) else label.strip()
