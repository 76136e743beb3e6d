"""Stock nbgrader, the reference for scores and for speed: its defaults and a longer timeout."""

import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from sqlalchemy import create_engine, text

from graphmode.base.errors import GraphmodeError
from graphmode_autograde.course.folder import CONFIG_FILE, Course

Scores = dict[tuple[str, str], dict[str, float | None]]
"""For each student and lesson, the automatic score by grade id."""

_SCORES = """
    SELECT submitted_assignment.student_id, assignment.name, base_cell.name, grade.auto_score
    FROM grade
    JOIN base_cell ON base_cell.id = grade.cell_id
    JOIN submitted_notebook ON submitted_notebook.id = grade.notebook_id
    JOIN submitted_assignment ON submitted_assignment.id = submitted_notebook.assignment_id
    JOIN assignment ON assignment.id = submitted_assignment.assignment_id
"""


def stock_copy(course: Course, folder: Path, students: Sequence[str]) -> None:
    """The course with these students' submissions, no scores, and none of our configuration."""
    for name in ("source", "release"):
        shutil.copytree(course.step(name), folder / name)
    for student in students:
        shutil.copytree(course.step("submitted") / student, folder / "submitted" / student)
    if course.keys.is_dir():
        shutil.copytree(course.keys, folder / "keys")
    shutil.copy(course.root / "gradebook.db", folder)
    engine = create_engine(f"sqlite:///{folder / 'gradebook.db'}")
    with engine.begin() as connection:
        for table in ("grade", "comment", "submitted_notebook", "submitted_assignment"):
            connection.execute(text(f"DELETE FROM {table}"))
    engine.dispose()
    (folder / CONFIG_FILE).write_text(
        f"c = get_config()\nc.CourseDirectory.course_id = {course.course_id!r}\n"
        "c.Execute.timeout = 600\n"
    )


def stock_autograde(folder: Path, lesson: str) -> None:
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")])
    done = subprocess.run(
        [sys.executable, "-m", "nbgrader", "autograde", lesson],
        cwd=folder,
        env={**os.environ, "PATH": path},
        capture_output=True,
        text=True,
    )
    if done.returncode:
        raise GraphmodeError(f"Stock nbgrader failed on {lesson}: {done.stderr[-1000:]}")


def automatic_scores(folder: Path) -> Scores:
    scores: Scores = {}
    engine = create_engine(f"sqlite:///{folder / 'gradebook.db'}")
    with engine.connect() as connection:
        for student, lesson, name, score in connection.execute(text(_SCORES)):
            scores.setdefault((student, lesson), {})[name] = score
    engine.dispose()
    return scores
