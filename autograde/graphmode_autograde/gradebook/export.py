"""Grades as JSON and as CSV."""

import csv
import io
import json
from collections.abc import Iterable, Sequence
from typing import Any

from graphmode_autograde.gradebook.grades import Grade
from graphmode_autograde.gradebook.spreadsheet import spreadsheet_text
from graphmode_autograde.gradebook.students import Student

_COLUMNS = (
    *("student", "last_name", "first_name", "email", "lesson", "status", "submitted_at", "due"),
    *("raw_score", "late_penalty", "score", "max_score", "notes"),
)


def as_json(grades: Iterable[Grade]) -> str:
    return json.dumps([_fields(grade) for grade in grades], indent=1) + "\n"


def as_csv(grades: Iterable[Grade], students: Sequence[Student]) -> str:
    """One row for each student and lesson. A score that does not exist is an empty cell."""
    by_id = {student.id: student for student in students}
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(_COLUMNS)
    for grade in grades:
        student = by_id.get(grade.student, Student(grade.student))
        fields = {
            **vars(student),
            **_fields(grade),
            "due": grade.due and grade.due.isoformat(timespec="seconds"),
            "notes": " | ".join(grade.notes),
        }
        cells = [fields[column] for column in _COLUMNS]
        writer.writerow(spreadsheet_text(each) if isinstance(each, str) else each for each in cells)
    return text.getvalue()


def _fields(grade: Grade) -> dict[str, Any]:
    return {
        "student": grade.student,
        "lesson": grade.lesson,
        "status": grade.status.value,
        "submitted_at": grade.submitted_at and grade.submitted_at.isoformat(timespec="seconds"),
        "raw_score": grade.raw_score,
        "late_penalty": grade.late_penalty,
        "score": grade.score,
        "max_score": grade.max_score,
        "notes": list(grade.notes),
        "exercises": [
            {
                "id": exercise.id,
                "score": exercise.score,
                "max_score": exercise.max_score,
                "verdict": exercise.verdict and exercise.verdict.outcome.value,
                "mistake": exercise.verdict and exercise.verdict.mistake,
                "mistakes": list(exercise.verdict.mistakes if exercise.verdict else ()),
            }
            for exercise in grade.exercises
        ],
    }
