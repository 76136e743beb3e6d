"""Grades one file or folder and records nothing: for a student alone, and for Gradescope."""

from pathlib import Path

from graphmode.base.catalog import resolve_lesson
from graphmode.base.errors import GraphmodeError
from graphmode_autograde.course.folder import Course
from graphmode_autograde.grading.assignment import shipped_assignment
from graphmode_autograde.grading.grader import Grader, Job
from graphmode_autograde.grading.limits import Limits
from graphmode_autograde.grading.result import Result
from graphmode_autograde.grading.stages.locating import load_files
from graphmode_autograde.marking.batch import course_limits, course_secrets
from graphmode_autograde.marking.released import released_assignment


def grade_file(path: Path, lesson: str, course: Course | None = None) -> Result:
    """With a course, its release, points, limits and own exercises count."""
    if not path.exists():
        raise GraphmodeError(f"{path} does not exist. Name the notebook to grade.")
    if course:
        assignment = released_assignment(course, course.choose_released([lesson])[0])
    else:
        assignment = shipped_assignment(resolve_lesson(lesson))
    limits = course_limits(course) if course else Limits()
    with Grader(limits, secrets=course_secrets(course) if course else ()) as grader:
        return grader.grade(Job(assignment, "", load_files(path, limits.notebook_mb))).result
