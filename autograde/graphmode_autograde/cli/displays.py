"""What `graphmode-teach` draws in a terminal: the progress of grading, and a table of grades."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, Self

from rich import box
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn
from rich.table import Table
from rich.text import Text

from graphmode_autograde.gradebook.grades import Grade, Status
from graphmode_autograde.grading.result import Result
from graphmode_autograde.plain import counted, number, say


class GradingBar:
    """Watches `grading.batch.grade`."""

    def __init__(self) -> None:
        self._progress = Progress(
            "Grading",
            BarColumn(),
            MofNCompleteColumn(),
            TimeRemainingColumn(elapsed_when_finished=True),
            console=Console(stderr=True),
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: Any) -> None:
        if self._progress.live.is_started:
            self._progress.stop()

    def begin(self, total: int, protections: str) -> None:
        if total:
            say(protections)
            self._task = self._progress.add_task("", total=total)
            self._progress.start()

    def done(self, result: Result) -> None:
        self._progress.update(self._task, advance=1, refresh=True)
        if self._progress.finished:
            self._progress.stop()


def print_attention(grades: Sequence[Grade]) -> None:
    """What grading leaves for the instructor to do."""
    for grade in grades:
        if grade.status is Status.NEEDS_ATTENTION and not (grade.to_mark or grade.awaits_grading):
            say(f"Needs attention: {grade.student}, {grade.lesson}: {grade.notes[0]}")
    for lesson, count in Counter(grade.lesson for grade in grades if grade.to_mark).items():
        print(
            f"Needs attention: {lesson} has {counted(count, 'submission')} to mark by hand in "
            "Formgrader (`graphmode-teach lab`)."
        )
    if changed := [grade for grade in grades if grade.to_review]:
        print(
            "These manual marks still count, but the work, the points or the automatic score has "
            "changed since. In Formgrader, change each, clear it, or keep it with Resolve:"
        )
        for grade in changed:
            say(f"  {grade.student}, {grade.lesson}: {', '.join(grade.to_review)}")


def print_grades(grades: Sequence[Grade]) -> None:
    """A row for each student and a column for each lesson."""
    lessons = sorted({grade.lesson for grade in grades})
    cells = {(grade.student, grade.lesson): _cell(grade) for grade in grades}
    headers = [lesson.replace("_", " ") for lesson in lessons]
    table = Table("student", *headers, box=box.SIMPLE_HEAD)
    for student in sorted({grade.student for grade in grades}):
        table.add_row(Text(student), *(cells[student, lesson] for lesson in lessons))
    Console().print(table)


def _cell(grade: Grade) -> Text:
    if grade.score is None:
        style = "dim" if grade.status is Status.MISSING else "yellow"
        return Text(grade.status.replace("_", " "), style=style)
    late = f" (late -{number(grade.late_penalty)})" if grade.late_penalty else ""
    return Text(f"{number(grade.score)} / {number(grade.max_score)}{late}")
