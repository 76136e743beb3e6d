"""Chooses the LMS whose gradebook file is to be filled."""

from collections.abc import Sequence
from pathlib import Path

from graphmode.base.errors import GraphmodeError
from graphmode_autograde.course.folder import Course
from graphmode_autograde.lms.formats import workbook
from graphmode_autograde.lms.uploads.canvas_export import fill_canvas
from graphmode_autograde.lms.uploads.filling import Filled
from graphmode_autograde.lms.uploads.moodle_export import fill_moodle

_FILES = {"canvas": "Canvas's gradebook export", "moodle": "the assignment's grading worksheet"}


def fill_gradebook(
    course: Course,
    lms: str,
    into: Path | None,
    lessons: Sequence[str],
    column: str | None = None,
    encoding: str | None = None,
    output: Path | None = None,
) -> Filled:
    """`into` is only read. `output` is where the caller means to write the result."""
    if output and output.suffix.lower() in workbook.SUFFIXES:
        raise GraphmodeError(
            f"The filled copy is a CSV file, as the LMS wants it. Name it {output.stem}.csv."
        )
    if column and lms != "canvas":
        raise GraphmodeError("--column goes with `--format canvas --into FILE`.")
    if lms not in _FILES:
        raise GraphmodeError("--into needs `--format canvas` or `--format moodle`.")
    if into is None:
        raise GraphmodeError(f"--format {lms} fills in {_FILES[lms]}. Give it with `--into FILE`.")
    if lms == "canvas":
        return fill_canvas(course, into, lessons, column, encoding)
    return fill_moodle(course, into, lessons, encoding)
