"""Opens nbgrader's Formgrader on a course."""

from collections.abc import Sequence
from typing import NoReturn

from graphmode.lab.jupyterlab import become, jupyterlab_command, jupyterlab_environment
from graphmode_autograde.course.folder import Course
from graphmode_autograde.gradebook.grades import grades
from graphmode_autograde.gradebook.schedule import settle


def open_formgrader(course: Course, options: Sequence[str] = ()) -> NoReturn:
    settle(course, grades(course))
    ours = {"ServerApp.root_dir": str(course.root), "LabApp.default_url": "/formgrader"}
    # Formgrader reads nbgrader_config.py from the folder that the server starts in.
    become(jupyterlab_command(ours, options), jupyterlab_environment(), course.root)
