"""Opens the course for a command that would otherwise pass over an assignment in silence."""

import sys
from contextlib import redirect_stdout

from graphmode_autograde.course.folder import Course
from graphmode_autograde.course.materials import misfits
from graphmode_autograde.plain import say


def open_course() -> Course:
    course = Course.open()
    with redirect_stdout(sys.stderr):
        for reason in misfits(course).values():
            say(reason)
    return course
