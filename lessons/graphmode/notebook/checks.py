"""`check` and `hint`, as a student calls them."""

import sys
from collections import Counter
from pathlib import Path
from typing import Any

from graphmode.base.environment import under_nbgrader
from graphmode.base.errors import GraphmodeError
from graphmode.checking.check import check_visible
from graphmode.checking.exercise import Exercise
from graphmode.checking.instruments import PROBE_SCOPE
from graphmode.checking.judge import BrokenCheck
from graphmode.checking.runnable import GraphError, RunnableGraph
from graphmode.checking.verdict import Outcome, Verdict
from graphmode.exercises.registry import course_exercises_in, find_exercise
from graphmode.views.verdict_view import show_hints, show_verdict
from graphmode.workspace.progress import points_of, record
from graphmode.workspace.running import current_lesson

_hints_seen: Counter[str] = Counter()


def check(exercise: Any) -> None:
    """Check your function on the visible cases. Give the exercise's name, or the function."""
    name = _name_of(exercise)
    answer = exercise if callable(exercise) else sys._getframe(1).f_globals.get(name)
    watched = not under_nbgrader()
    pictures: list[Any] = []

    def on_mark(graph: RunnableGraph, marks: list[str]) -> None:
        pictures.append(_marked_picture(graph, marks))

    try:
        found = exercise_here(name)
        verdict = check_visible(found, answer, echo=watched, on_mark=on_mark if watched else None)
    except (BrokenCheck, GraphmodeError) as error:
        show_verdict(Verdict(name, Outcome.ERROR, "the check could not run", detail=str(error)))
        return
    lesson = current_lesson()
    points = None
    if watched and lesson:
        record(lesson, verdict, answer)
        points = points_of(lesson, name)
    show_verdict(verdict, found.points if points is None else points, next(iter(pictures), None))


def hint(exercise: Any) -> None:
    """Show one more hint for an exercise each time you call this."""
    name = _name_of(exercise)
    try:
        hints = exercise_here(name).hints
    except GraphmodeError as error:
        print(error)
        return
    _hints_seen[name] += 1
    show_hints(name, list(hints[: _hints_seen[name]]), len(hints))


def exercise_here(exercise_id: str) -> Exercise:
    """The exercise as this notebook sees it, an instructor's own included."""
    return find_exercise(exercise_id, current_lesson(), course_exercises_in(Path.cwd()))


def _name_of(exercise: Any) -> str:
    return getattr(exercise, "__name__", str(exercise))


def _marked_picture(graph: RunnableGraph, marks: list[str]) -> Any:
    # Imported late, because most checks draw nothing.
    from graphmode.pictures.drawing import draw

    try:
        imported = graph.imported()
    except GraphError:
        return None
    names = [ref.node for ref in graph.named() if not ref.node.startswith(PROBE_SCOPE)]
    ops = [imported.get_operation_by_name(name) for name in dict.fromkeys(names + marks)]
    return draw(ops, mark=marks)
