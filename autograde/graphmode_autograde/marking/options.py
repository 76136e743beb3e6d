"""nbgrader's options that would change an own test's score, and that this grader cannot follow."""

from graphmode.base.errors import GraphmodeError
from graphmode_autograde.course.folder import CONFIG_FILE, Course
from graphmode_autograde.grading.limits import Limits

# nbgrader reads an option from the section of its class, or of any class that it derives from.
_EXECUTE = ("Execute", "ExecutePreprocessor", "NotebookClient")
_UNSUPPORTED = {
    _EXECUTE: (
        "kernel_name", "kernel_manager_class", "extra_arguments", "timeout_func",
        "skip_cells_with_tag", "force_raise_errors", "error_on_timeout",
        "on_notebook_start", "on_notebook_complete", "on_cell_start", "on_cell_execute",
        "on_cell_complete", "on_cell_executed", "on_cell_error",
    ),
    ("Autograde", "BaseConverter"): (
        "sanitize_preprocessors", "autograde_preprocessors", "pre_convert_hook"
    ),
}  # fmt: skip
_ALWAYS_ON = ("Execute", "OverwriteCells", "SaveAutoGrades", "DeduplicateIds", "ClearOutput")


def refuse_unsupported(course: Course, lesson: str) -> None:
    named = [
        f"c.{section}.{option}"
        for sections, options in _UNSUPPORTED.items()
        for section in sections
        for option in options
        if option in course.config.get(section, {})
    ]
    named += [f"c.{step}.enabled" for step in _ALWAYS_ON if not course.setting(step, "enabled", 1)]
    if named:
        raise GraphmodeError(
            f"{lesson} was not graded: graphmode's grader cannot follow {', '.join(named)}, which "
            f"could change the scores of your own tests. Remove that from {CONFIG_FILE}."
        )
    seconds = course.setting("GraphmodeLimits", "cell_seconds")
    for section in _EXECUTE if seconds is None else ():
        if 0 < (timeout := course.setting(section, "timeout") or 0) < Limits.cell_seconds:
            raise GraphmodeError(
                f"{lesson} was not graded: graphmode's grader does not follow c.{section}.timeout, "
                f"and would pass a slower answer. Add `c.GraphmodeLimits.cell_seconds = {timeout}` "
                f"to {CONFIG_FILE}, which counts processor time."
            )
