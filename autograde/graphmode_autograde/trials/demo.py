"""A whole class cycle on generated submissions, through the real grader.

They come through the exchange, or where there is none, as on Windows, from a folder of downloads.
"""

import itertools
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import nbformat
from nbgrader.auth import Authenticator
from nbgrader.coursedir import CourseDirectory
from nbgrader.exchange.default import ExchangeSubmit

from graphmode.base.errors import GraphmodeError
from graphmode.base.stored import write_atomically
from graphmode.handin.exchange import SILENT
from graphmode_autograde.authoring.build import read_notebook
from graphmode_autograde.course.folder import MARKER, Course
from graphmode_autograde.cycle.collection import collect
from graphmode_autograde.cycle.creation import create_course
from graphmode_autograde.cycle.release import release
from graphmode_autograde.gradebook.schedule import set_due
from graphmode_autograde.gradebook.students import Student
from graphmode_autograde.lms.downloads.collect import collect_download
from graphmode_autograde.marking.batch import grade
from graphmode_autograde.reports.feedback import write_feedback
from graphmode_autograde.reports.report import write_report
from graphmode_autograde.trials.generated_class import generate_class

DEFAULT_FOLDER = "graphmode-demo"
LESSONS = ("1", "2", "3")
STUDENTS = [f"s{number:02}" for number in range(1, 13)]
LATE, UNREADABLE, MISSING = STUDENTS[-3:]
Notebooks = dict[tuple[str, str], str]
"""The text of each, by student and lesson."""


@dataclass(frozen=True)
class Demo:
    course: Course
    report: Path
    feedback: Path
    """One page to look at."""


def run_demo(
    folder: Path | None = None, tell: Callable[[str], None] = print, watcher: Any = None
) -> Demo:
    roster = [Student(each, "Generated", f"Student {each[1:]}") for each in STUDENTS]
    course = create_course(
        unused_folder(folder), lessons=LESSONS, roster=roster, course_id="demo", late_per_day=10
    )
    tell(f"init      A course in {course.root}")
    release(course)
    lessons = course.released()
    tell(f"release   {', '.join(lessons)}")
    tell(
        f"submit    A generated class of {len(STUDENTS)}, made from the keys' right and wrong "
        f"answers.\n          {LATE} is late, {UNREADABLE} hands in one damaged file, "
        f"and {MISSING} hands in nothing."
    )
    hand_in = _through_the_exchange if course.exchange else _through_a_folder
    count = hand_in(course, lessons, _notebooks(course, lessons))
    tell(
        f"collect   {count} submissions from {'the exchange' if course.exchange else 'downloads/'}"
    )
    summary = grade(course, lessons, watcher=watcher)
    if summary.faults:
        raise GraphmodeError(f"The grader failed: {summary.faults[0].problem}")
    pages = sum(len(each.written) for each in write_feedback(course, lessons))
    tell(
        f"feedback  {pages} pages" + (", returned through the exchange" if course.exchange else "")
    )
    page = course.feedback(LATE, lessons[0]) / f"{lessons[0]}.html"
    return Demo(course, write_report(course, lessons), page)


def unused_folder(folder: Path | None) -> Path:
    """`folder` while it is empty. Else a new one: beside an earlier course, or inside."""
    first = (folder or Path(DEFAULT_FOLDER)).resolve()
    if folder and first.is_dir() and any(first.iterdir()) and not (first / MARKER).exists():
        first = first / DEFAULT_FOLDER
    later = (first.with_name(f"{first.name}-{number}") for number in itertools.count(2))
    return next(
        each
        for each in itertools.chain([first], later)
        if not each.exists() or (each.is_dir() and not any(each.iterdir()))
    )


def _notebooks(course: Course, lessons: list[str]) -> Notebooks:
    present = [student for student in STUDENTS if student != MISSING]
    texts = {}
    for lesson in lessons:
        released = read_notebook(course.release_notebook(lesson))
        generated = generate_class(lesson, released, len(present))
        for student, submission in zip(present, generated, strict=True):
            texts[student, lesson] = nbformat.writes(submission.notebook)
    whole = texts[UNREADABLE, lessons[-1]]
    texts[UNREADABLE, lessons[-1]] = whole[:100]
    return texts


def _through_a_folder(course: Course, lessons: list[str], texts: Notebooks) -> int:
    downloads = course.root / "downloads"
    for (student, lesson), text in texts.items():
        write_atomically(downloads / lesson / student / f"{lesson}.ipynb", text.encode())
    now = datetime.now(UTC).replace(microsecond=0)
    set_due(course, lessons, now - timedelta(hours=1))
    rows = [
        f"{student},{now - timedelta(hours=0 if student == LATE else 2):%Y-%m-%d %H:%M}\n"
        for student in STUDENTS
        if student != MISSING
    ]
    times = downloads / "times.csv"
    times.write_text("".join(["id,submitted_at\n", *rows]))
    with course.lock():
        done = [collect_download(course, downloads / lesson, lesson, times) for lesson in lessons]
    return sum(len(each.intakes) for each in done)


def _through_the_exchange(course: Course, lessons: list[str], texts: Notebooks) -> int:
    for (student, lesson), text in texts.items():
        if student != LATE:
            _submit(course, student, lesson, text)
    set_due(course, lessons, datetime.now(UTC))
    for lesson in lessons:
        _submit(course, LATE, lesson, texts[LATE, lesson])
    return len(collect(course, lessons).submissions)


def _submit(course: Course, student: str, lesson: str, text: str) -> None:
    with tempfile.TemporaryDirectory() as workspace:
        Path(workspace, lesson).mkdir()
        Path(workspace, lesson, f"{lesson}.ipynb").write_text(text, encoding="utf-8")
        ExchangeSubmit(
            coursedir=CourseDirectory(
                config=course.config, student_id=student, assignment_id=lesson
            ),
            authenticator=Authenticator(config=course.config),
            config=course.config,
            assignment_dir=workspace,
            cache=str(course.root / "student_caches" / student),
            log=SILENT,
        ).start()
