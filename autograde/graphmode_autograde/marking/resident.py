"""A grader that stays warm inside somebody else's process: Formgrader's, or a Dask worker's."""

import atexit
import threading
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from graphmode_autograde.grading.grader import Graded, Grader, Job
from graphmode_autograde.grading.limits import Limits

Settings = tuple[Limits, str, Sequence[Path]]

_graders: dict[Settings, Grader] = {}
_users: Counter[Grader] = Counter()
_lock = threading.RLock()


def resident_grader(settings: Settings) -> Grader:
    with _lock:
        if settings not in _graders:
            _graders[settings] = Grader(*settings)
        return _graders[settings]


def grade_with(settings: Settings, job: Job) -> Graded:
    with _lock:
        grader = resident_grader(settings)
        _users[grader] += 1
    try:
        graded = grader.grade(job)
    finally:
        with _lock:
            _users[grader] -= 1
            if not _users[grader]:
                del _users[grader]
    with _lock:
        # What it holds may be what failed, such as a folder that was cleaned away. But closing it
        # under another thread would fail that thread's submission too.
        if not (graded.result.fingerprint or _users[grader]):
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
