"""The first cell of a lesson."""

import platform
import sys
from contextlib import suppress
from importlib import import_module

from graphmode import __version__
from graphmode.base.environment import under_nbgrader
from graphmode.base.errors import GraphmodeError
from graphmode.workspace.running import enter_lesson, running_notebook


def start(lesson: str) -> None:
    """Import TensorFlow quietly, turn on the explanations of its errors, and print one line."""
    enter_lesson(lesson)
    runtime = import_module("graphmode.base.runtime")
    if under_nbgrader():
        return
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if shell is not None:
        import_module("graphmode.explanations.notebook").install(shell)
        # For an instructor's cell of cases, which needs no import.
        shell.user_ns.setdefault("Case", import_module("graphmode.checking.exercise").Case)
    print(
        f"graphmode {__version__} · TensorFlow {runtime.tf2.__version__} · "
        f"Python {platform.python_version()} · running on the {runtime.chosen_device().upper()}"
        + _news(lesson)
    )


def _news(lesson: str) -> str:
    """A student in JupyterLab does not see the terminal, where `graphmode lab` said this."""
    from graphmode.workspace.folder import workspace_around
    from graphmode.workspace.releases import on_offer
    from graphmode.workspace.status import has_new_release

    with suppress(OSError, GraphmodeError):
        notebook = running_notebook(lesson)
        if notebook and has_new_release(
            lesson, notebook, on_offer(workspace_around(notebook).enrolment)
        ):
            return f" · a new version of this lesson is out: `graphmode update {lesson}`"
    return ""
