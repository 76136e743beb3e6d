"""Proves that an exercise's check passes the right answers and names the wrong ones."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from graphmode.base.runtime import tf
from graphmode.checking.check import check_hidden_cases, check_visible
from graphmode.checking.exercise import Answer, Exercise
from graphmode.checking.judge import BrokenCheck
from graphmode.checking.verdict import Outcome, Verdict
from graphmode.checking.wording import as_text
from graphmode_autograde.authoring.answers import run_source, sample_answers
from graphmode_autograde.authoring.withheld import as_released
from graphmode_autograde.key import Key

MIN_RIGHT_ANSWERS = 2
MIN_NAMED_MISTAKES = 3
MIN_HINTS = 2

# No exercise asks for any of these, and no judge may stumble over them.
_NONSENSE: dict[str, Answer] = {
    "None": lambda *_, **__: None,
    "a string": lambda *_, **__: "answer",
    "an array": lambda *_, **__: np.full((7, 1, 3), 0.37),
    "a tensor": lambda *_, **__: tf.fill((7, 1, 3), 0.37),
    "a pair of tensors": lambda *_, **__: (tf.constant(0.37), tf.constant([0.37])),
    "a dict": lambda *_, **__: {"answer": object()},
}


def verdict_on(exercise: Exercise, key: Key, answer: Any) -> Verdict:
    """The verdict that grading gives: the visible cases, and then the hidden ones."""
    verdict = check_visible(exercise, answer)
    return check_hidden_cases(exercise, answer, key.hidden_cases()) if verdict.passed else verdict


def exercise_problems(
    exercise: Exercise, key: Key, solution: str, namespace: Mapping[str, Any]
) -> Iterator[str]:
    """`solution` is the answer cell's text, and `namespace` what the first cell defines."""

    def grade(source: str) -> Verdict:
        return verdict_on(exercise, key, run_source(source, namespace).get(exercise.id))

    yield from _missing_parts(exercise, key)
    subject = "the solution"
    try:
        if not (verdict := grade(solution)).passed:
            yield f"the solution does not pass:\n{as_text(verdict)}"
        subject = "the stub"
        if (verdict := grade(as_released(solution))).outcome is not Outcome.NOT_ATTEMPTED:
            yield f"the stub is not reported as not attempted:\n{as_text(verdict)}"
        for sample in sample_answers(key):
            subject = f"the {'right' if sample.right else 'wrong'} answer {sample.name}"
            verdict = grade(sample.source)
            if verdict.passed != sample.right:
                yield f"{subject} gets the opposite verdict:\n{as_text(verdict)}"
            elif sample.mistake and (verdict.mistake != sample.mistake or verdict.hidden):
                yield f"{subject} is not named {sample.mistake} when visible:\n{as_text(verdict)}"
        for name, answer in _NONSENSE.items():
            subject = f"an answer that returns {name}"
            if check_visible(exercise, answer).passed:
                yield f"{subject} passes"
    except BrokenCheck as error:
        yield f"on {subject}, {error}"


def _missing_parts(exercise: Exercise, key: Key) -> Iterator[str]:
    if len(exercise.hints) < MIN_HINTS:
        yield f"it needs at least {MIN_HINTS} hints"
    if not exercise.cases():
        yield "it has no visible case"
    visible = {case.to_bytes() for case in exercise.cases()}
    if not {case.to_bytes() for case in key.hidden_cases()} - visible:
        yield "it has no hidden case that differs from the visible ones"
    if len(key.right_answers) < MIN_RIGHT_ANSWERS:
        yield f"its key needs at least {MIN_RIGHT_ANSWERS} other right answers"
    if len({mistake for _, mistake in key.wrong_answers if mistake}) < MIN_NAMED_MISTAKES:
        yield f"its key needs wrong answers for at least {MIN_NAMED_MISTAKES} named mistakes"
