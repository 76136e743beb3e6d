"""What the roster and LMS commands tell the instructor."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from graphmode_autograde.course.folder import Course
from graphmode_autograde.course.intake import Intake
from graphmode_autograde.course.outline import outline
from graphmode_autograde.lms.downloads.collect import Collected
from graphmode_autograde.lms.formats.archive import CLUTTER, LeftOut
from graphmode_autograde.lms.roster.enrolling import RosterChange
from graphmode_autograde.lms.uploads.feedback_pack import Pack

_SOURCES = {"canvas": "a Canvas download", "moodle": "a Moodle download", "plain": "plain files"}
_INTAKES = {
    Intake.NEW: "new",
    Intake.REPLACED: "resubmitted (the earlier work is in superseded/)",
    Intake.SAME: "unchanged",
    Intake.OLDER: "older than what was collected before",
}
_UPLOADS = {
    "canvas": "In Canvas, open the assignment and choose Re-Upload Submissions.",
    "moodle": "In Moodle, choose 'Upload multiple feedback files in a zip'.",
}


def roster_lines(change: RosterChange) -> Iterator[str]:
    yield (
        f"Students: {len(change.added)} added, {len(change.updated)} updated, "
        f"{len(change.unchanged)} unchanged."
    )
    yield from _section("In the course but not in this file, and kept", [", ".join(change.absent)])
    yield from _section("Check", change.remarks)


def collected_lines(collected: Collected) -> Iterator[str]:
    counts = Counter(collected.intakes.values())
    summary = ", ".join(f"{counts[each]} {text}" for each, text in _INTAKES.items() if counts[each])
    yield f"{collected.lesson}, from {_SOURCES[collected.lms]}: {summary}."
    yield from _section("Check", collected.remarks)
    yield from _section("Not collected", list(_left_out_lines(collected.left_out)))
    yield from _section("Marked late by Canvas, with no time", [", ".join(collected.late)])
    if collected.times:
        title = f"No time in {collected.times.name}, so no late penalty"
        yield from _section(title, [", ".join(collected.untimed)])
    elif collected.untimed:
        yield (
            f"A download has no times of submission, so {len(collected.untimed)} of these "
            "get no late penalty here. For one, collect again with `--times FILE`: Moodle's "
            "grading worksheet, or a table with the columns id and submitted_at."
        )
    yield from _section("No submission", [", ".join(collected.missing)])


def pack_line(pack: Pack) -> str:
    step = _UPLOADS.get(pack.lms, "Each page is named after its student.")
    return f"Packed feedback for {len(pack.students)} in {pack.path}. {step}"


def autograder_lines(course: Course, lesson: str, path: Path) -> Iterator[str]:
    parts = outline(course.release_notebook(lesson))
    points = sum(part.points for part in parts if not part.manual)
    yield f"Wrote {path}. It holds the keys, so keep it from students."
    yield f"In Gradescope, set {points:g} autograder points and a container of at least 1.5 GB."
    if manual := [f"{part.id} ({part.points:g})" for part in parts if part.manual]:
        yield f"Add these as manually graded questions: {', '.join(manual)}."


def _left_out_lines(left_out: Sequence[LeftOut]) -> Iterator[str]:
    """A folder of a thousand files, or every Mac's clutter, must not bury what matters."""
    groups = defaultdict(list)
    for each in sorted(left_out, key=lambda each: each.reason == CLUTTER):
        folder = "" if each.reason == CLUTTER else "/".join(each.file.split("/")[:2])
        groups[folder, each.reason].append(each.file)
    for (_, reason), files in groups.items():
        more = f" and {len(files) - 5:,} more" if len(files) > 5 else ""
        yield f"{', '.join(files[:5])}{more}: {reason}"


def _section(title: str, lines: Sequence[str]) -> Iterator[str]:
    if any(lines):
        yield f"{title}:"
        yield from (f"  {line}" for line in lines)
