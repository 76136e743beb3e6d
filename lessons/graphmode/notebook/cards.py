"""What a lesson calls to show progress, hand in and read feedback. Silent in grading."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from IPython import get_ipython
from IPython.display import display

from graphmode.base import catalog
from graphmode.base.environment import under_nbgrader
from graphmode.base.errors import GraphmodeError
from graphmode.base.invocation import command
from graphmode.base.widgets import view_of
from graphmode.handin.feedback import latest_feedback
from graphmode.handin.submitting import Route, hand_in, route_of
from graphmode.views import html_view, text_view
from graphmode.workspace.enrolment import Enrolment
from graphmode.workspace.folder import workspace_around
from graphmode.workspace.progress import after_each_check
from graphmode.workspace.running import current_lesson, running_notebook
from graphmode.workspace.status import (
    lesson_status,
    unsaved_answers,
    unsaved_lesson_status,
    workspace_status,
)

_INVITATIONS = {
    Route.EXCHANGE: "Save first. You can hand in again later.",
    Route.UPLOAD: "Save first. This names the file to upload.",
    Route.LOCAL: "Save first. It is graded here, with the hidden cases.",
}


@dataclass(frozen=True)
class _Page:
    text: str
    html: str

    def bundle(self) -> dict[str, str]:
        return {"text/plain": self.text, "text/html": self.html}


def progress() -> None:
    """Show the score so far in this lesson, and a button that hands it in."""
    if under_nbgrader():
        return
    if not _in_notebook():
        _show(_attempt(_progress))
        return
    card = display(_attempt(_progress).bundle(), raw=True, display_id=True)
    # Most students run the whole lesson first and solve it afterwards.
    after_each_check[:] = [lambda: card.update(_attempt(_progress).bundle(), raw=True)]
    with suppress(GraphmodeError, OSError):
        bundle = view_of(_hand_in_button(route_of(_place()[2])))
        display({**bundle, "text/plain": "To hand in, run graphmode.submit()."}, raw=True)


def overview() -> None:
    """Show the score so far in every lesson."""
    if not under_nbgrader():
        _show(_attempt(_overview))


def submit() -> None:
    """Hand in this notebook as it was last saved, and show the receipt."""
    if not under_nbgrader():
        _show(_attempt(_submit))


def feedback() -> None:
    """Fetch and show the feedback on this lesson."""
    if not under_nbgrader():
        _show(_attempt(_feedback))


def _lesson() -> str:
    lesson = current_lesson()
    if lesson is None:
        raise GraphmodeError("Run the lesson's first code cell, then this one again.")
    return lesson


def _place() -> tuple[str, Path, Enrolment | None]:
    lesson = _lesson()
    notebook = running_notebook(lesson)
    if notebook is None:
        raise GraphmodeError(
            f"This notebook is not saved as {lesson}.ipynb where its kernel runs. On a service "
            "such as Colab, download it as an .ipynb file and upload that to your course. On your "
            f"own machine, give it that name, or open the lessons with {command('lab')}."
        )
    return lesson, notebook, workspace_around(notebook).enrolment


def _progress() -> _Page:
    lesson = _lesson()
    notebook = running_notebook(lesson)
    if notebook is None:
        status = unsaved_lesson_status(lesson)
    else:
        status = lesson_status(lesson, notebook, workspace_around(notebook).enrolment)
    return _Page(text_view.progress(status), html_view.progress(status))


def _overview() -> _Page:
    lesson = _lesson()
    notebook = running_notebook(lesson) or catalog.notebook_path(lesson)
    workspace = workspace_around(notebook)
    if notebook.parent.name == lesson:
        statuses = workspace_status(workspace)
    else:
        beside = sorted(notebook.parent.glob("[0-9][0-9]_*.ipynb"))
        statuses = [lesson_status(path.stem, path, workspace.enrolment) for path in beside]
    return _Page(text_view.overview(statuses), html_view.overview(statuses, notebook.parent))


def _submit() -> _Page:
    receipt = hand_in(*_place(), history=_history())
    for refresh in after_each_check:
        refresh()
    return _Page(text_view.receipt(receipt), html_view.receipt(receipt))


def _feedback() -> _Page:
    lesson, notebook, enrolment = _place()
    found = latest_feedback(lesson, notebook.parent, enrolment)
    return _Page(text_view.feedback(found), html_view.feedback(found, notebook.parent))


def _message(text: str, *, problem: bool = False) -> _Page:
    return _Page(text, html_view.message(text, problem=problem))


def _attempt(make: Callable[[], _Page]) -> _Page:
    try:
        return make()
    except (GraphmodeError, OSError) as error:
        return _message(str(error), problem=True)


def _in_notebook() -> bool:
    return hasattr(get_ipython(), "kernel")


def _history() -> list[str]:
    shell = get_ipython()
    return list(shell.history_manager.input_hist_raw) if shell else []


def _show(page: _Page) -> None:
    if _in_notebook():
        display(page.bundle(), raw=True)
    else:
        print(page.text)


def _hand_in_button(route: Route) -> Any:
    import ipywidgets

    button = ipywidgets.Button(description="Hand in", button_style="primary")
    words = f"{_INVITATIONS[route]} <code>graphmode.submit()</code> does the same."
    result = ipywidgets.Output()
    warned: list[str] = []

    def put(page: _Page) -> None:
        result.outputs = ({"output_type": "display_data", "data": page.bundle(), "metadata": {}},)

    def warn_once_or_submit() -> _Page:
        unsaved = unsaved_answers(lesson_status(*_place()), _history())
        if unsaved and unsaved != warned:
            warned[:] = unsaved
            return _message(
                f"Not handed in: your latest code for {', '.join(unsaved)} is not saved. Save the "
                "notebook (Ctrl+S), then press Hand in again.",
                problem=True,
            )
        warned.clear()
        put(_message("Grading…" if route is Route.LOCAL else "Handing in…"))
        return _submit()

    def pressed(_: Any) -> None:
        button.disabled = True
        try:
            put(_attempt(warn_once_or_submit))
        finally:
            button.disabled = False

    button.on_click(pressed)
    row = ipywidgets.HBox([button, ipywidgets.HTML(f"&nbsp; {words}")])
    return ipywidgets.VBox([row, result])
