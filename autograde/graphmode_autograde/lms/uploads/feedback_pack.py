"""Packs feedback for those who did not hand in through the exchange, as their LMS takes it back."""

import zipfile
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from graphmode_autograde.course.folder import Course
from graphmode_autograde.files import SECRET_FILE
from graphmode_autograde.lms.roster.records import origins

FOLDER = "upload"
_BY_STUDENT = "by-student"


@dataclass(frozen=True)
class Pack:
    path: Path
    lms: str
    """canvas, moodle, or by-student for pages that the instructor hands out."""
    students: tuple[str, ...]


def pack_feedback(course: Course, lesson: str) -> list[Pack]:
    """Not in dist/, which is what instructors give to students."""
    sources = origins(course, lesson)
    names: dict[str, dict[str, str]] = defaultdict(dict)
    for student in course.submitters(lesson):
        by_exchange = (course.submitted(student, lesson) / SECRET_FILE).exists()
        if not _page(course, student, lesson).is_file():
            continue
        if (origin := sources.get(student)) and origin.feedback_name:
            names[origin.lms][student] = origin.feedback_name
        elif not by_exchange:
            names[_BY_STUDENT][student] = f"{student}.html"
    packs = []
    for lms in ("canvas", "moodle", _BY_STUDENT):
        path = course.root / FOLDER / f"{lesson}-feedback-{lms}.zip"
        if lms not in names:
            path.unlink(missing_ok=True)
            continue
        staged = course.scratch / path.name
        with zipfile.ZipFile(staged, "w", zipfile.ZIP_DEFLATED) as archive:
            for student, name in names[lms].items():
                archive.write(_page(course, student, lesson), name)
        path.parent.mkdir(exist_ok=True)
        packs.append(Pack(staged.replace(path), lms, tuple(names[lms])))
    return packs


def _page(course: Course, student: str, lesson: str) -> Path:
    return course.feedback(student, lesson) / f"{lesson}.html"
