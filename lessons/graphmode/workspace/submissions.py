"""The copies kept of what a student has handed in, and the feedback pages that they got."""

from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from jupyter_core.paths import jupyter_data_dir

from graphmode.workspace.enrolment import Enrolment
from graphmode.workspace.folder import STATE

EXCHANGE_TIME = "%Y-%m-%d %H:%M:%S.%f UTC"
# Windows has no exchange, but it has people who learn alone, and it allows no colon in a name.
LOCAL_TIME = "%Y-%m-%d_%H-%M-%S.%f"


@dataclass(frozen=True)
class Submission:
    at: datetime
    notebook: Path
    feedback: Path
    """Where its feedback page is, once there is one."""


def exchange_cache() -> Path:
    """Where nbgrader keeps submissions by default, so any Assignment List shows ours too."""
    return Path(jupyter_data_dir(), "nbgrader_cache")


def local_copies(lesson: str, folder: Path) -> Path:
    return folder / STATE / "graded" / lesson


def submissions_of(lesson: str, folder: Path, enrolment: Enrolment | None) -> list[Submission]:
    """Oldest first. `folder` is the one that holds the student's notebook."""
    if enrolment is None:
        copies, time_format = local_copies(lesson, folder).glob("*"), LOCAL_TIME
    else:
        copies = (exchange_cache() / enrolment.course_id).glob(f"*+{lesson}+*")
        time_format = EXCHANGE_TIME
    found = []
    for copy in copies:
        stamp = copy.name.rsplit("+", 1)[-1]
        try:
            at = datetime.strptime(stamp, time_format).replace(tzinfo=UTC)
        except ValueError:
            continue
        page = folder / "feedback" / stamp / f"{lesson}.html"
        found.append(Submission(at, copy / f"{lesson}.ipynb", page))
    return sorted(found, key=lambda submission: submission.at)
