"""The lesson and the notebook that this kernel serves."""

import os
import sys
from pathlib import Path

_lesson: str | None = None
_folder: Path | None = None


def enter_lesson(lesson: str) -> None:
    global _lesson, _folder
    _lesson = lesson
    # Kept from the first call, since the student's code may change directory.
    _folder = _folder or Path.cwd()


def current_lesson() -> str | None:
    """The lesson that `start` was last given in this process."""
    return _lesson


def running_notebook(lesson: str) -> Path | None:
    """The saved file of the notebook that this kernel serves, if there is one."""
    folder = _folder or Path.cwd()
    opened = Path(os.environ.get("JPY_SESSION_NAME", "")).name if lesson == _lesson else ""
    for name in (opened, f"{lesson}.ipynb"):
        if name.endswith(".ipynb") and (folder / name).is_file():
            return folder / name
    return None


def kernel_history() -> list[str]:
    """The cells that this kernel has run, in order."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return list(shell.history_manager.input_hist_raw) if shell else []
