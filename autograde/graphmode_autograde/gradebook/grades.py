"""Each student's standing on each lesson, worked out from the gradebook as it is now."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from enum import StrEnum
from typing import Any

from sqlalchemy import Connection, Row, Table, select

from graphmode.base.stored import storable
from graphmode.checking.verdict import Outcome, Verdict
from graphmode_autograde.course.dates import is_stamped, read_timestamp, timestamp_notes
from graphmode_autograde.course.folder import Course
from graphmode_autograde.course.intake import collection_notes
from graphmode_autograde.course.outline import Part, outline
from graphmode_autograde.gradebook import tables
from graphmode_autograde.gradebook.deadlines import LatePolicy, deadline
from graphmode_autograde.gradebook.findings import describes, read_findings
from graphmode_autograde.gradebook.rubric import read_rubric

NO_RESPONSE = "No response."


class Status(StrEnum):
    GRADED = "graded"
    NEEDS_ATTENTION = "needs_attention"
    MISSING = "missing"


@dataclass(frozen=True)
class ExerciseGrade:
    id: str
    score: float | None
    max_score: float
    verdict: Verdict | None
    """None, like the score, while a manual answer awaits marking."""
    by_hand: bool = False
    """Whether the instructor gave or changed the score."""
    comment: str = ""


@dataclass(frozen=True)
class Grade:
    student: str
    lesson: str
    status: Status
    max_score: float
    submitted_at: datetime | None = None
    due: datetime | None = None
    """This student's own deadline."""
    raw_score: float | None = None
    late_penalty: float = 0.0
    notes: tuple[str, ...] = ()
    """When the status is `needs_attention`, the first says why."""
    exercises: tuple[ExerciseGrade, ...] = ()
    file_name: str = ""
    awaits_grading: bool = False
    """Whether `grade` has yet to see this submission."""

    @property
    def score(self) -> float | None:
        return None if self.raw_score is None else round(self.raw_score - self.late_penalty, 6)

    @property
    def late(self) -> bool:
        return bool(self.submitted_at and self.due and self.submitted_at > self.due)


def grades(course: Course, lessons: Iterable[str] | None = None) -> list[Grade]:
    """One for each student and released lesson, by student and then lesson."""
    names = list(lessons or course.released())
    policy = LatePolicy(course)
    with tables.transaction(course.db_url) as connection:
        roster = set(connection.scalars(select(tables.STUDENT.c.id)))
        roster.update(*(course.submitters(lesson) for lesson in course.released()))
        found = []
        for lesson in names:
            sheet = _Sheet(course, connection, lesson, policy)
            found += [sheet.grade(student) for student in roster]
    return sorted(found, key=lambda grade: (grade.student, grade.lesson))


def automatic_verdict(part: Part, score: float, blank: bool) -> Verdict:
    """What a score says of a cell that none of our checks judged."""
    if blank and not score:
        return Verdict(part.id, Outcome.NOT_ATTEMPTED, "not attempted")
    if score >= part.points:
        return Verdict(part.id, Outcome.PASSED)
    summary = "this answer did not get full marks" if part.manual else "a test did not pass"
    return Verdict(part.id, Outcome.FAILED, summary)


class _Sheet:
    """All that the gradebook holds on one lesson, read in a few queries."""

    def __init__(
        self, course: Course, connection: Connection, lesson: str, policy: LatePolicy
    ) -> None:
        self.course, self.lesson, self.policy = course, lesson, policy
        self.rubric = rubric = read_rubric(connection, lesson)
        self.parts = [
            replace(part, points=rubric.points[part.id])
            for part in outline(course.release_notebook(lesson))
            if part.id in rubric.points
        ]
        self.findings = read_findings(connection, lesson)
        extensions = connection.execute(tables.EXTENSION.select().filter_by(lesson=lesson))
        self.until = {row.student: row.until for row in extensions}
        submission, notebook = tables.SUBMISSION, tables.SUBMITTED_NOTEBOOK
        submissions = connection.execute(
            select(submission, notebook.c.id.label("notebook_id"))
            .join(notebook, notebook.c.assignment_id == submission.c.id)
            .where(notebook.c.notebook_id == rubric.notebook_id)
        )
        self.submissions = {row.student_id: row for row in submissions}
        self.marks = _by_notebook(connection, tables.GRADE, rubric.graded_cells)
        self.comments = _by_notebook(connection, tables.COMMENT, rubric.answer_cells)

    def grade(self, student: str) -> Grade:
        folder = self.course.submitted(student, self.lesson)
        submission, finding = self.submissions.get(student), self.findings.get(student)
        extension = submission.extension if submission else None
        due = deadline(self.rubric.due, self.until.get(student), extension)
        max_score = round(sum(self.rubric.points.values(), 0.0), 6)
        grade = Grade(student, self.lesson, Status.MISSING, max_score, due=due)
        collected = folder.is_dir()
        if submission is None and not collected:
            return grade

        zone = self.course.timezone
        timestamp = (
            submission.timestamp if submission and not collected else read_timestamp(folder, zone)
        )
        notes = [
            storable(note) for note in (*collection_notes(folder), *timestamp_notes(folder, zone))
        ]
        grade = replace(
            grade, status=Status.NEEDS_ATTENTION, submitted_at=timestamp, notes=tuple(notes)
        )
        if submission is None:
            return _ungraded(grade, "collected but not graded yet")
        if finding and finding.timestamp != submission.timestamp:
            # nbgrader alone has graded a later submission than the one that we saw.
            finding = None
        if collected and not (
            describes(finding, folder) if finding else is_stamped(folder, submission.timestamp)
        ):
            return _ungraded(grade, "the submission changed after it was graded")
        if finding and finding.points != self.rubric.points:
            return _ungraded(grade, "the lesson's points changed after it was graded")
        return self._marked(grade, submission.notebook_id, finding)

    def _marked(self, grade: Grade, notebook_id: str, finding: Row[Any] | None) -> Grade:
        problem = finding.problem if finding else None
        marks = self.marks[notebook_id]
        verdicts = (
            {each["exercise"]: Verdict.restored(each) for each in finding.verdicts}
            if finding
            else {}
        )
        exercises = tuple(
            self._exercise(part, notebook_id, verdicts.get(part.id), bool(problem))
            for part in self.parts
        )
        notes = [*grade.notes, *(finding.notes if finding else ())]
        notes += [
            f"{part.id} was marked by hand before the latest grading"
            for part in self.parts
            if (mark := marks.get(part.id))
            and mark.manual_score is not None
            and mark.needs_manual_grade
        ]
        grade = replace(grade, notes=tuple(notes), file_name=finding.file_name if finding else "")
        waiting = [
            part
            for part, exercise in zip(self.parts, exercises, strict=True)
            if exercise.score is None and part.points
        ]
        if problem:
            grade = replace(grade, notes=(problem, *notes))
            if waiting or not any(exercise.by_hand for exercise in exercises):
                # No fingerprint means that the grader failed, and will try again.
                return replace(grade, awaits_grading=not (finding and finding.fingerprint))
        elif not finding and any(not part.manual for part in waiting):
            return _ungraded(grade, "nbgrader did not finish grading it")
        elif waiting:
            reason = f"awaits marking in Formgrader: {', '.join(part.id for part in waiting)}"
            return replace(grade, notes=(reason, *notes), exercises=exercises)
        raw_score = round(sum((exercise.score or 0 for exercise in exercises), 0.0), 6)
        penalty = self.policy.penalty(grade.student, raw_score, grade.submitted_at, grade.due)
        return replace(
            grade,
            status=Status.GRADED,
            raw_score=raw_score,
            late_penalty=penalty,
            exercises=exercises,
        )

    def _exercise(
        self, part: Part, notebook_id: str, verdict: Verdict | None, unreadable: bool
    ) -> ExerciseGrade:
        mark = self.marks[notebook_id].get(part.id)
        remarks = [row for name in part.answers if (row := self.comments[notebook_id].get(name))]
        comment = "\n\n".join(row.manual_comment for row in remarks if row.manual_comment)
        auto = mark.auto_score if mark and not unreadable else None
        score = mark.manual_score if mark and mark.manual_score is not None else auto
        if mark is None or score is None:
            return ExerciseGrade(part.id, None, part.points, None, comment=comment)
        # A verdict that the automatic score contradicts is from before nbgrader graded again.
        if verdict is None or (part.points and verdict.passed != (auto == part.points)):
            blank = bool(remarks) and all(row.auto_comment == NO_RESPONSE for row in remarks)
            verdict = automatic_verdict(part, score if auto is None else auto, blank)
        by_hand = mark.manual_score is not None or bool(mark.extra_credit)
        score += mark.extra_credit or 0
        return ExerciseGrade(part.id, score, part.points, verdict, by_hand, comment)


def _ungraded(grade: Grade, reason: str) -> Grade:
    note = f"{reason}: run `graphmode-teach grade {grade.lesson}`"
    return replace(grade, notes=(note, *grade.notes), awaits_grading=True)


def _by_notebook(
    connection: Connection, table: Table, cells: Mapping[str, str]
) -> defaultdict[str, dict[str, Row[Any]]]:
    names = {cell_id: name for name, cell_id in cells.items()}
    found: defaultdict[str, dict[str, Row[Any]]] = defaultdict(dict)
    for row in connection.execute(table.select().where(table.c.cell_id.in_(names))):
        found[row.notebook_id][names[row.cell_id]] = row
    return found
