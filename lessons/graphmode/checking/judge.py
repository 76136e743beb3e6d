"""The second half of a check: run the evidence and give a verdict. No student Python runs here."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeAlias

import numpy as np

from graphmode.base.errors import GraphmodeError
from graphmode.base.runtime import tf
from graphmode.checking.diagnosis import from_error, from_failure, from_mistake
from graphmode.checking.evidence import SealedEvidence
from graphmode.checking.exercise import Case, Exercise
from graphmode.checking.mistakes import Failed, Mistake
from graphmode.checking.probe import Observation
from graphmode.checking.runnable import RUN_SECONDS, GraphError, RunnableGraph
from graphmode.checking.verdict import Outcome, Verdict

OnMark: TypeAlias = Callable[[RunnableGraph, list[str]], None]
"""Receives the graph and the nodes that a failure marks."""

_HIDDEN_DETAIL = (
    "The visible cases pass, and a hidden one with other data does not. "
    "Look for a size or a value that your code takes for granted."
)


class BrokenCheck(Exception):
    """A judge raised an error of its own. That is never the student's fault."""


def judge_case(
    exercise: Exercise,
    case: Case,
    observation: Observation,
    *,
    hidden: bool = False,
    on_mark: OnMark | None = None,
) -> Verdict:
    if isinstance(observation, SealedEvidence):
        verdict = _judge_evidence(exercise, case, observation, on_mark)
        if hidden and not verdict.passed:
            # TensorFlow's messages, and so their explanations, quote shapes and values.
            explanation = verdict.explanation if verdict.mistake else ""
            return _concealed(replace(verdict, explanation=explanation))
        return verdict
    # The student's process wrote this verdict, so it is believed only when it admits a fault.
    outcome = Outcome.ERROR if observation.passed else observation.outcome
    mistake = exercise.mistakes().get(observation.mistake or "")
    if not hidden:
        name = mistake.name if mistake else None
        return replace(observation, exercise=exercise.id, outcome=outcome, mistake=name)
    if mistake:
        return _concealed(from_mistake(exercise, mistake))
    if outcome is Outcome.ERROR:
        return _concealed(Verdict(exercise.id, outcome, "your function raised an error"))
    return _concealed(Verdict(exercise.id, Outcome.FAILED, "your result is not as described"))


def _concealed(verdict: Verdict) -> Verdict:
    return replace(verdict, detail=_HIDDEN_DETAIL, expected="", actual="", hidden=True)


def _judge_evidence(
    exercise: Exercise, case: Case, evidence: SealedEvidence, on_mark: OnMark | None
) -> Verdict:
    graph = None
    try:
        graph = RunnableGraph(evidence, exercise.cpu_devices)
        with np.errstate(all="ignore"):
            exercise.judge(graph, case)
    except Failed as failure:
        if graph and on_mark and failure.mark and isinstance(failure.why, Mistake):
            on_mark(graph, failure.mark)
        return from_failure(exercise, failure, case)
    except GraphError as error:
        cause = error.__cause__ or error
        if isinstance(cause, tf.errors.DeadlineExceededError):
            summary = f"your graph was still running after {RUN_SECONDS} seconds"
            advice = "Look for a loop whose condition never turns false."
            return Verdict(exercise.id, Outcome.TIMED_OUT, summary, explanation=advice)
        return from_error(exercise, cause, case, "your graph was built, but it fails when it runs")
    except GraphmodeError:
        raise
    except MemoryError:
        return Verdict(exercise.id, Outcome.ERROR, "your graph's result needs too much memory")
    except Exception as error:
        raise BrokenCheck(f"the check of {exercise.id} failed: {error!r:.300}") from error
    finally:
        if graph:
            graph.close()
    return Verdict(exercise.id, Outcome.PASSED)
