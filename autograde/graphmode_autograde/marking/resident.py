"""A grader that stays warm inside somebody else's process: Formgrader's, or a Dask worker's."""

import atexit
import threading
from collections.abc import Sequence
from pathlib import Path

from graphmode_autograde.grading.grader import Graded, Grader, Job
from graphmode_autograde.grading.limits import Limits

Settings = tuple[Limits, str, Sequence[Path]]

_graders: dict[Settings, Grader] = {}
_lock = threading.Lock()


def resident_grader(settings: Settings) -> Grader:
    with _lock:
        if settings not in _graders:
            _graders[settings] = Grader(*settings)
        return _graders[settings]


def grade_with(settings: Settings, job: Job) -> Graded:
    grader = resident_grader(settings)
    graded = grader.grade(job)
    if not graded.result.fingerprint:
        # Its processes may be what failed, and nothing else would ever replace them.
        dismiss(settings)
    return graded


def dismiss(settings: Settings) -> None:
    with _lock:
        grader = _graders.pop(settings, None)
    if grader:
        grader.close()


@atexit.register
def _dismiss_all() -> None:
    for settings in list(_graders):
        dismiss(settings)
