"""A whole check in one process, as a notebook and `verify` run it."""

from collections.abc import Sequence
from functools import partial
from itertools import count
from typing import Any

from graphmode.checking.exercise import Case, Exercise
from graphmode.checking.judge import Judge, OnMark
from graphmode.checking.probe import observe
from graphmode.checking.verdict import Verdict


def check_visible(
    exercise: Exercise, answer: Any, *, echo: bool = False, on_mark: OnMark | None = None
) -> Verdict:
    """With `echo`, what the answer prints for the first case is shown."""
    calls = count()
    judge = Judge(
        exercise,
        lambda case: observe(exercise, answer, case, echo=echo and not next(calls)),
        on_mark=on_mark,
    )
    return judge.verdict(exercise.cases())


def check_hidden_cases(exercise: Exercise, answer: Any, cases: Sequence[Case]) -> Verdict:
    return Judge(exercise, partial(observe, exercise, answer)).verdict([], cases)


def check_all(exercise: Exercise, answer: Any, hidden: Sequence[Case], secret: str = "") -> Verdict:
    """The verdict that grading gives: the visible cases, and then the hidden ones."""
    judge, visible = (
        Judge(exercise, partial(observe, exercise, answer), secret=secret),
        exercise.cases(),
    )
    verdict = judge.verdict(visible)
    return judge.verdict(visible, hidden) if verdict.passed else verdict
