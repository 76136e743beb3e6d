"""Opens nbgrader's Formgrader on a course."""

from collections.abc import Sequence
from typing import NoReturn

from graphmode.base.errors import GraphmodeError
from graphmode.lab.jupyterlab import (
    become,
    jupyterlab_command,
    jupyterlab_environment,
    served_by_hub,
)
from graphmode_autograde.course.folder import Course
from graphmode_autograde.gradebook.grades import grades
from graphmode_autograde.gradebook.schedule import settle


def open_formgrader(course: Course, options: Sequence[str] = ()) -> NoReturn:
    if served_by_hub(options):
        raise GraphmodeError(
            "You are on a JupyterHub, where you could not reach a second server. To have "
            f"Formgrader in the hub's own JupyterLab, that server must start in {course.root}."
        )
    settle(course, grades(course))
    ours = {"ServerApp.root_dir": str(course.root), "LabApp.default_url": "/formgrader"}
    # Formgrader reads nbgrader_config.py from the folder that the server starts in.
    become(jupyterlab_command(ours, options), jupyterlab_environment(), course.root)
