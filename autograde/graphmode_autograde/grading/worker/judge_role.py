"""What runs in a judge's process: the keys and the student's graph, never the student's Python."""

from functools import cache
from importlib import import_module
from typing import Any

from graphmode.base.errors import GraphmodeError
from graphmode.base.runtime import chosen_device
from graphmode.checking.codec import Undecodable, decode
from graphmode.checking.evidence import SealedEvidence
from graphmode.checking.exercise import Case, Exercise
from graphmode.checking.judge import BrokenCheck, judge_case
from graphmode.checking.probe import Observation
from graphmode.checking.verdict import Outcome, Verdict
from graphmode.exercises.registry import find_exercise
from graphmode_autograde.sandbox.confinement import Confinement, confine

_LONGEST_TEXT = 2000

Source = tuple[str, str, str]
"""A lesson's name, and the text of the course's own exercises and keys for it."""


class JudgeRole:
    def __init__(self, confinement: Confinement) -> None:
        self.greeting = {"device": chosen_device()}
        # CUDA needs device files, sockets and far more address space than it uses.
        if self.greeting["device"] == "cpu":
            confine(confinement)

    def cases(self, source: Source, name: str) -> list[list[bytes]] | str:
        """The visible and the hidden cases, or what is wrong with the exercise."""
        try:
            return [[case.to_bytes() for case in cases] for cases in _load(source, name)[1:]]
        except Exception as error:
            return str(error) if isinstance(error, GraphmodeError) else f"{name}: {error!r}"

    def judge(
        self, source: Source, name: str, hidden: bool, number: int, sealed: Any
    ) -> Verdict | str:
        """The verdict on one case, or how the check itself failed."""
        exercise, visible_cases, hidden_cases = _load(source, name)
        case = (hidden_cases if hidden else visible_cases)[number]
        try:
            return judge_case(exercise, case, _observation(name, sealed), hidden=hidden)
        except BrokenCheck as error:
            return str(error)


@cache
def _load(source: Source, name: str) -> tuple[Exercise, list[Case], list[Case]]:
    lesson, course_exercises, course_keys = source
    # Imported after the fork, so that no key is ever in the memory that a student inherits.
    key = import_module("graphmode_autograde.key").find_key(name, lesson, course_keys)
    exercise = find_exercise(name, lesson, course_exercises)
    return exercise, list(exercise.cases()), list(key.hidden_cases())


def _observation(name: str, data: Any) -> Observation:
    try:
        observation = decode(data)
    except Undecodable:
        observation = None
    if isinstance(observation, SealedEvidence):
        return observation
    if isinstance(observation, Verdict):
        texts: dict[str, Any] = {
            field: str(getattr(observation, field))[:_LONGEST_TEXT]
            for field in ("summary", "mistake", "detail", "explanation", "expected", "actual")
        }
        return Verdict(name, observation.outcome, **texts)
    return Verdict(name, Outcome.ERROR, "your code interfered with the check")
