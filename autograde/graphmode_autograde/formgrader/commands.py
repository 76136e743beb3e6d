"""Runs `graphmode-teach` for a button, so that a button cannot differ from its command."""

import shlex
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from nbgrader.exchange.default import ExchangeCollect

from graphmode_autograde.course.folder import Course
from graphmode_autograde.course.materials import misfits


def is_lesson(course: Course, assignment: str) -> bool:
    """Any other assignment in the course folder stays wholly nbgrader's."""
    return course.source_notebook(assignment).is_file() and assignment not in misfits(course)


def run(root: Path, arguments: Sequence[str]) -> tuple[bool, str]:
    """Whether it succeeded, and the command with all that it printed."""
    done = subprocess.run(
        [sys.executable, "-P", "-u", "-X", "utf8", "-m", "graphmode_autograde", *arguments],
        cwd=root,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
    )
    return done.returncode == 0, f"$ graphmode-teach {shlex.join(arguments)}\n{done.stdout}"


class Collect(ExchangeCollect):
    """`nbgrader collect`, whose own collector knows neither the roster nor a repeated file."""

    def start(self) -> None:
        course, lesson = Course.open(self.coursedir.root), self.coursedir.assignment_id
        if not is_lesson(course, lesson):
            super().start()
            return
        succeeded, printed = run(course.root, ["collect", lesson])
        (self.log.info if succeeded else self.fail)(printed)
