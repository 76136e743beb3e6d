"""Turns a failure or an exception into a verdict."""

import re

from graphmode.checking.exercise import Case, Exercise
from graphmode.checking.mistakes import Failed, Mistake
from graphmode.checking.verdict import Outcome, Verdict
from graphmode.explanations.causes import explain
from graphmode.explanations.origin import short_message, students_line


def from_failure(exercise: Exercise, failure: Failed, case: Case) -> Verdict:
    mistake = failure.why if isinstance(failure.why, Mistake) else None
    return Verdict(
        exercise.id,
        Outcome.FAILED,
        summary=mistake.summary if mistake else str(failure.why),
        mistake=mistake.name if mistake else None,
        detail=f"{failure.detail}, for {case.label}" if failure.detail else f"for {case.label}",
        explanation=mistake.explanation if mistake else "",
        expected=failure.expected,
        actual=failure.actual,
    )


def from_error(exercise: Exercise, error: BaseException, case: Case, summary: str) -> Verdict:
    lines = (students_line(error), short_message(error), f"for {case.label}")
    detail = "\n".join(line for line in lines if line)
    for mistake, pattern in exercise.errors.items():
        if re.search(pattern, f"{type(error).__name__}: {error}", re.DOTALL):
            return from_mistake(exercise, mistake, detail)
    known = explain(error)
    explanation = f"{known.cause} {known.fix}" if known else ""
    return Verdict(exercise.id, Outcome.ERROR, summary, None, detail, explanation)


def from_mistake(exercise: Exercise, mistake: Mistake, detail: str = "") -> Verdict:
    return Verdict(
        exercise.id, Outcome.FAILED, mistake.summary, mistake.name, detail, mistake.explanation
    )
