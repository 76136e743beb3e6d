"""Sets due dates and extensions, and keeps nbgrader's own columns in step with them."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from difflib import get_close_matches

from sqlalchemy import bindparam, select

from graphmode.base.errors import GraphmodeError
from graphmode_autograde.course.dates import show_time
from graphmode_autograde.course.folder import Course
from graphmode_autograde.gradebook import tables
from graphmode_autograde.gradebook.grades import Grade, Status, grades
from graphmode_autograde.gradebook.rubric import read_rubric
from graphmode_autograde.gradebook.students import Student, add_students, students


def set_due(course: Course, lessons: Sequence[str], due: datetime | None) -> None:
    """The caller holds the course's lock."""
    with tables.transaction(course.db_url) as connection:
        chosen = tables.ASSIGNMENT.c.name.in_(lessons)
        connection.execute(tables.ASSIGNMENT.update().where(chosen).values(duedate=due))
    settle(course, grades(course, lessons))


def extend(course: Course, student: str, lesson: str, until: datetime) -> Grade:
    """Give one student a later deadline, before or after they submit. Returns their standing."""
    with course.lock():
        known = {each.id for each in students(course)}.union(course.submitters(lesson))
        if known and student not in known:
            close = get_close_matches(student, known)
            raise GraphmodeError(
                f"There is no student {student!r}. "
                + (f"Did you mean {' or '.join(close)}? " if close else "")
                + "Add new students with `graphmode-teach roster FILE`."
            )
        with tables.transaction(course.db_url) as connection:
            due = read_rubric(connection, lesson).due
        if due is None:
            raise GraphmodeError(
                f"{lesson} has no due date to extend. "
                f"Set one with `graphmode-teach release {lesson} --due WHEN`."
            )
        if until < due:
            raise GraphmodeError(
                f"{lesson} is due {show_time(due, course.timezone)}, which is after "
                f"{show_time(until, course.timezone)}. Give a later time."
            )
        add_students(course, [Student(student)])
        return record_extensions(course, lesson, {student: until})[0]


def record_extensions(course: Course, lesson: str, until: Mapping[str, datetime]) -> list[Grade]:
    """By student. Returns their standings. The caller holds the course's lock."""
    with tables.transaction(course.db_url) as connection:
        for student, moment in until.items():
            key = {"lesson": lesson, "student": student}
            connection.execute(tables.EXTENSION.delete().filter_by(**key))
            connection.execute(tables.EXTENSION.insert(), {**key, "until": moment})
    standings = [each for each in grades(course, [lesson]) if each.student in until]
    settle(course, standings)
    return standings


def settle(course: Course, standings: Iterable[Grade]) -> None:
    """Copy deadlines, penalties and our flags to where Formgrader and `nbgrader export` look."""
    by_lesson: dict[str, dict[str, Grade]] = {}
    for grade in standings:
        by_lesson.setdefault(grade.lesson, {})[grade.student] = grade
    submission, notebook, finding = tables.SUBMISSION, tables.SUBMITTED_NOTEBOOK, tables.FINDING
    with tables.transaction(course.db_url) as connection:
        for lesson, by_student in by_lesson.items():
            rubric = read_rubric(connection, lesson)
            recorded = submission.select().filter_by(assignment_id=rubric.assignment_id)
            flags = select(finding.c.student).filter_by(lesson=lesson, flagged=True)
            flagged = set(connection.scalars(flags))
            extensions, penalties = [], []
            for row in connection.execute(recorded).all():
                if row.student_id not in by_student:
                    continue
                grade = by_student[row.student_id]
                extension = (grade.due - rubric.due or None) if grade.due and rubric.due else None
                extensions.append({"row": row.id, "extension": extension})
                if grade.status is not Status.GRADED:
                    continue
                penalty = grade.late_penalty or None
                penalties.append({"row": row.id, "late_submission_penalty": penalty})
                if grade.student in flagged:
                    theirs = notebook.update().filter_by(assignment_id=row.id)
                    ours = finding.update().filter_by(lesson=lesson, student=grade.student)
                    connection.execute(theirs.values(flagged=False))
                    connection.execute(ours.values(flagged=False))
            for column, rows in (
                (submission.c.id, extensions),
                (notebook.c.assignment_id, penalties),
            ):
                if rows:
                    update = column.table.update().where(column == bindparam("row"))
                    connection.execute(update, rows)
