"""What lies in a lesson's folder: which files go to students, and which to grading."""

import os
from fnmatch import fnmatch
from pathlib import Path

from traitlets.config.loader import LazyConfigValue

from graphmode_autograde.course.folder import Course

HELD_BACK = "held_back"
"""In a lesson's folder, the one that tests can read and that is never released."""
# nbgrader's default for `CourseDirectory.ignore`. Importing it would cost every run a second.
_IGNORED = [".ipynb_checkpoints", "*.pyc", "__pycache__", "feedback"]


def ignored(course: Course) -> list[str]:
    """The patterns of names that nbgrader copies nowhere."""
    patterns = course.setting("CourseDirectory", "ignore", _IGNORED)
    return patterns.get_value(_IGNORED) if isinstance(patterns, LazyConfigValue) else patterns


def grading_files(course: Course, lesson: str) -> dict[str, Path]:
    """By relative path. As in nbgrader, a link to a file counts, and a link to a folder not."""
    patterns = {*ignored(course), "*.ipynb", ".graphmode"} - {HELD_BACK}
    source = course.source_notebook(lesson).parent
    found = {}
    for folder, folders, files in os.walk(source):
        for names in (folders, files):
            names[:] = [name for name in names if not any(fnmatch(name, one) for one in patterns)]
        for path in (Path(folder, name) for name in files):
            found[path.relative_to(source).as_posix()] = path
    return dict(sorted(found.items()))


def students_files(course: Course, lesson: str) -> dict[str, Path]:
    files = grading_files(course, lesson)
    return {name: path for name, path in files.items() if HELD_BACK not in name.split("/")}


def misfits(course: Course) -> dict[str, str]:
    """For each nbgrader assignment that is not one notebook NAME/NAME.ipynb, what to do about it.

    Other notebooks beside NAME.ipynb in source/ do no harm: `release` names them and leaves them.
    """
    found = {}
    for step in ("release", "source"):
        for folder in sorted(course.step(step).glob("[!.]*")):
            names, usual = (
                sorted(path.name for path in folder.glob("*.ipynb")),
                f"{folder.name}.ipynb",
            )
            if names in ([], [usual]) or (step == "source" and usual in names):
                continue
            advice = (
                f"Rename it to {usual}, and release it."
                if len(names) == 1
                else "Give each a folder of its own in source/, named after it, and release those."
            )
            found[folder.name] = (
                f"{folder.name} cannot be released or graded: a lesson is one notebook, named "
                f"after its folder, and {step}/{folder.name} holds {', '.join(names)}. {advice}"
            )
    return found
