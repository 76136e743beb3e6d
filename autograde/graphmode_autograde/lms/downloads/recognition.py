"""Tells from its notebooks which lesson a download is for."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from graphmode.base.errors import GraphmodeError
from graphmode_autograde.course.folder import Course
from graphmode_autograde.files import plain_files
from graphmode_autograde.lms.downloads.download import Download
from graphmode_autograde.lms.formats.archive import unpack

_START = re.compile(rb"""graphmode\.start\(\s*\\?["']([\w-]+)""")
_SAMPLE = 30


def lesson_in(notebook: bytes) -> str | None:
    """The lesson that a notebook starts. Works on UTF-16 and on JSON that is cut short."""
    found = _START.search(notebook.replace(b"\0", b""))
    return found[1].decode() if found else None


def choose_lesson(course: Course, download: Download, query: str | None) -> str:
    choices = course.choose_released([query] if query else [])
    votes = _votes(course, download, course.lessons())
    leader, count = votes.most_common(1)[0] if votes else ("", 0)
    seen = ", ".join(f"{number} of {lesson}" for lesson, number in votes.most_common())
    if query or len(choices) == 1:
        # A few students do hand in the wrong notebook. A whole class does not.
        if count >= 3 and count > 10 * votes[choices[0]]:
            raise GraphmodeError(
                f"These are not submissions of {choices[0]}: the notebooks looked at are {seen}. "
                "Check the download and the lesson. Nothing was collected."
            )
        return choices[0]
    if count and 3 * count >= 2 * votes.total():
        return course.choose_released([leader])[0]
    raise GraphmodeError(
        f"The notebooks do not show which lesson this is{f' ({seen})' if seen else ''}. "
        "Name it: `graphmode-teach collect LESSON --from ...`."
    )


def _votes(course: Course, download: Download, lessons: Sequence[str]) -> Counter[str]:
    votes: Counter[str] = Counter()
    for hand_in in download.hand_ins[:: len(download.hand_ins) // _SAMPLE + 1]:
        with TemporaryDirectory(dir=course.scratch) as scratch:
            unpack((i for i in hand_in.items if i.is_notebook or i.is_zip), Path(scratch))
            found: set[str | None] = set()
            for name in plain_files(Path(scratch)):
                if name.lower().endswith(".ipynb"):
                    started = lesson_in(Path(scratch, name).read_bytes())
                    named = [lesson for lesson in lessons if lesson.lower() in name.lower()]
                    found.update([started] if started in lessons else named)
        votes.update(filter(None, found))
    return votes
