"""Runs an exercise in two cells, and records what its solution and its wrong answers give."""

import ast
import inspect
import io
import random
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout, suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from graphmode.base.errors import GraphmodeError
from graphmode.base.runtime import tf
from graphmode.checking import recorded
from graphmode.checking.codec import Opaque, decode, encode
from graphmode.checking.comparison import agree
from graphmode.checking.evidence import SealedEvidence
from graphmode.checking.exercise import Answer, Case
from graphmode.checking.mistakes import Failed
from graphmode.checking.probe import observe
from graphmode.checking.recorded import SOLUTION, Recorded, exercise_from
from graphmode.checking.runnable import GraphError, RunnableGraph
from graphmode.explanations.origin import short_message, students_line
from graphmode.ipynb import layout
from graphmode.ipynb.names import parse_cell
from graphmode_autograde.authoring.answers import run_source
from graphmode_autograde.course.two_cells import Pair

_LARGEST_MB = 5
_RANDOM = (
    "The solution is random, or changes from run to run, so no answer could be compared with it. "
    "Pass the random numbers in as an array, or write the check in the long form."
)
_OPTIONS = ("points", "hints", "wrong", "fresh")


class _Fault(GraphmodeError):
    """A sentence on what is wrong in the two cells."""


@dataclass(frozen=True)
class Recording:
    exercise: Recorded
    points_given: bool
    students_lines: list[str]
    judges_lines: list[str]


def record_exercise(pair: Pair) -> Recording:
    tree = parse_cell(pair.answer["source"])
    functions = [node for node in tree.body if isinstance(node, ast.FunctionDef)] if tree else []
    wanted = layout.exercise_of(layout.grade_id(pair.answer) or "")
    function = next((node for node in functions[::-1] if wanted in ("", node.name)), None)
    if function is None:
        start = pair.answer["source"].strip().partition("\n")[0]
        needs = f"the function {wanted}, whose name is its id" if wanted else "a function"
        raise GraphmodeError(f"The exercise cell {start!r} must be Python that defines {needs}.")
    try:
        return _recording(pair, function)
    except _Fault as fault:
        raise GraphmodeError(f"The exercise {function.name} cannot be built. {fault}") from None


def namespace_of(sources: Sequence[str]) -> dict[str, Any]:
    namespace: dict[str, Any] = {}
    for source in sources:
        with _running(source):
            namespace = run_source(_python(source), namespace)
    return namespace


def _recording(pair: Pair, function: ast.FunctionDef) -> Recording:
    name = function.name
    solution, listed, options = _run_cells(pair, name)
    visible, hidden = _sorted_cases(listed, solution)
    wrong = _wrong_answers(options.get("wrong", {}))
    everything = [*visible, *hidden]
    record = {
        "id": name,
        "points": options.get("points", 1),
        "hints": options.get("hints", []),
        "fresh": bool(options.get("fresh", True)),
        "parameters": [
            argument.arg for argument in (*function.args.posonlyargs, *function.args.args)
        ],
        "fed": _fed_names(everything),
        "mistakes": {mistake: [message, ""] for mistake, (message, _) in wrong.items()},
        "parts": 0,
    }
    _check_options(record)
    exercise, chance = exercise_from(record)(), np.random.default_rng(0)
    answers = {SOLUTION: solution, **{mistake: answer for mistake, (_, answer) in wrong.items()}}
    observe(exercise, _counting_parts(solution, record), visible[0])
    graphs: dict[str, dict[bytes, SealedEvidence]] = {each: {} for each in answers}
    results: dict[str, dict[bytes, Any]] = {each: {} for each in answers}
    for case in everything:
        graphs[SOLUTION][exercise.blueprint(case)] = _solved(exercise, solution, case)
    _require_inputs_used(exercise, function, graphs[SOLUTION], everything)
    record["graphs"] = graphs
    for case in [*visible]:
        # So that a constant fails in the notebook already, and not first in grading.
        if inputs := exercise.fresh(case, chance):
            label = f"other values like {case.label}"
            visible.append(Case(label, **{**case.inputs_by_name, **inputs}))
    for each, answer in answers.items():
        for case in visible:
            with suppress(_Fault):
                evidence, results[each][case.to_bytes()] = _tried(exercise, answer, case)
                graphs[each][exercise.blueprint(case)] = evidence
    _require_distinct(results, record["mistakes"])
    record["cases"] = [case.to_bytes() for case in visible]
    students = {**{k: v for k, v in record.items() if k != "graphs"}, "results": results}
    judges = {**record, "hidden": [case.to_bytes() for case in hidden]}
    if len(encode(judges)) + len(encode(results)) > _LARGEST_MB << 20:
        raise _Fault(f"Its cases and results take over {_LARGEST_MB} MB. Use smaller arrays.")
    return Recording(
        exercise,
        "points" in options,
        _call(name, "recorded_exercise", students),
        _call(name, "recorded_key", judges),
    )


def _run_cells(pair: Pair, name: str) -> tuple[Answer, Any, dict[str, Any]]:
    """The solution, the value of the cell of cases, and the options that it sets."""
    namespace = namespace_of([*pair.above, pair.answer["source"]])
    with _running(pair.cases["source"]):
        *statements, last = ast.parse(_python(pair.cases["source"])).body or [ast.Pass()]
        value = ast.unparse(last) if isinstance(last, ast.Expr) else "None"
        source = "\n".join([*map(ast.unparse, statements), f"__cases__ = {value}"])
        given = {key: item for key, item in namespace.items() if key not in _OPTIONS}
        found = run_source(source, {"Case": Case, **given})
    return (
        namespace[name],
        found["__cases__"],
        {key: found[key] for key in _OPTIONS if key in found},
    )


def _python(source: str) -> str:
    """Without magics, which need a kernel."""
    tree = parse_cell(source) or ast.parse(source)
    if "get_ipython" not in (text := ast.unparse(tree)):
        return source
    return re.sub(r"get_ipython\(\)\.\w+", "(lambda *_: None)", text)


@contextmanager
def _running(source: str) -> Iterator[None]:
    try:
        with redirect_stdout(io.StringIO()):
            yield
    except Exception as error:
        start = source.strip().partition("\n")[0]
        where = students_line(error)
        raise _Fault(f"The cell {start!r} raises {short_message(error)}\n{where}".strip()) from None


def _sorted_cases(listed: Any, solution: Answer) -> tuple[list[Case], list[Case]]:
    if not (
        isinstance(listed, list | tuple) and listed and all(isinstance(c, Case) for c in listed)
    ):
        raise _Fault(
            'It has no cases. End the cell tagged `cases` with a list, such as [Case("two rows", '
            "x=np.ones((2, 3)))]."
        )
    visible: list[Case] = []
    hidden: list[Case] = []
    for given in listed:
        inputs = dict(given.inputs_by_name)
        (hidden if inputs.pop("hidden", False) else visible).append(Case(given.label, **inputs))
        try:
            inspect.signature(solution).bind(**inputs)
        except TypeError as error:
            raise _Fault(f"The case {given.label!r} does not fit the function: {error}.") from None
        for name, value in inputs.items():
            if any(isinstance(part, Opaque) for part in tf.nest.flatten(decode(encode(value)))):
                raise _Fault(
                    f"In the case {given.label!r}, {name} is a {type(value).__name__}. Give NumPy "
                    "arrays, numbers, text, and lists of these."
                )
    if not visible:
        raise _Fault("Every case is hidden, so students could check nothing. Leave one visible.")
    return visible, hidden


def _fed_names(cases: list[Case]) -> list[str]:
    kinds: dict[str, set[bool]] = {}
    for case in cases:
        for name, value in case.inputs_by_name.items():
            parts = value if isinstance(value, list | tuple) and value else [value]
            kinds.setdefault(name, set()).add(all(isinstance(p, np.ndarray) for p in parts))
    for name in (name for name, kind in kinds.items() if len(kind) > 1):
        raise _Fault(f"{name} is a NumPy array in some cases and not in others. Choose one.")
    return [name for name, kind in kinds.items() if True in kind]


def _wrong_answers(wrong: Any) -> dict[str, tuple[str, Answer]]:
    if not isinstance(wrong, dict) or not all(
        isinstance(message, str) and callable(answer) for message, answer in wrong.items()
    ):
        raise _Fault('Write `wrong` as {"your result is the square of x": lambda x: x * x}.')
    found = {}
    for message, answer in wrong.items():
        own = getattr(answer, "__name__", "")
        name = own if own.isidentifier() else "_".join(re.findall(r"\w+", message.lower()))
        found[name + "_" * (name in found or not name)] = (message.rstrip("."), answer)
    return found


def _check_options(record: dict[str, Any]) -> None:
    points, hints = record["points"], record["hints"]
    if type(points) not in (int, float) or not 0 <= points < float("inf"):
        raise _Fault(f"`points` is {points!r}. Make it a number, 0 or more.")
    if not (isinstance(hints, list | tuple) and all(isinstance(hint, str) for hint in hints)):
        raise _Fault('Write `hints` as a list of texts, such as ["Which axis is summed?"].')


def _counting_parts(solution: Answer, record: dict[str, Any]) -> Answer:
    def call(*arguments: Any, **named: Any) -> None:
        result = solution(*arguments, **named)
        record["parts"] = len(result) if isinstance(result, list | tuple) else 0

    return call


def _tried(exercise: Recorded, answer: Answer, case: Case) -> tuple[SealedEvidence, list[Any]]:
    evidence = observe(exercise, answer, case)
    if not isinstance(evidence, SealedEvidence):
        cause = evidence.summary.replace("your function", "it").replace("your result", "its result")
        raise _Fault(
            f"The solution fails on the case {case.label!r}: {cause}. It must return a tensor, or "
            f"a tuple of them.\n{evidence.detail}".strip()
        )
    try:
        graph = RunnableGraph(evidence)
    except Failed as refusal:
        raise _Fault(f"The judge would not run the solution: {refusal.why}.") from None
    try:
        runs = [graph.run("outputs", inputs=exercise.feeds(case)) for _ in range(2)]
    except GraphError as error:
        cause = short_message(error.__cause__ or error)
        raise _Fault(f"The solution's graph fails on the case {case.label!r}: {cause}") from None
    finally:
        graph.close()
    draws = any("seed" in node.attr for node in graph.nodes.values())
    if draws or not agree(runs[0], runs[1], 0, 0, nan=True):
        raise _Fault(_RANDOM)
    return evidence, runs[0]


def _solved(exercise: Recorded, solution: Answer, case: Case) -> SealedEvidence:
    (evidence, first), (_, second) = (_tried(exercise, _seeded(solution, n), case) for n in (1, 2))
    if not all(map(recorded.is_finite, first)):
        raise _Fault(f"The solution gives NaN or an infinity on the case {case.label!r}.")
    if not agree(first, second, 0, 0):
        raise _Fault(_RANDOM)
    return evidence


def _seeded(answer: Answer, seed: int) -> Callable[..., Any]:
    def call(*arguments: Any, **named: Any) -> Any:
        random.seed(seed)
        np.random.seed(seed)
        return answer(*arguments, **named)

    return call


def _require_inputs_used(
    exercise: Recorded,
    function: ast.FunctionDef,
    graphs: dict[bytes, SealedEvidence],
    cases: list[Case],
) -> None:
    read = {node.id for node in ast.walk(function) if isinstance(node, ast.Name)}
    unused = sorted({name for case in cases for name in case.inputs_by_name} - read)
    built = [RunnableGraph(evidence) for evidence in graphs.values()]
    reached = (
        g.depends_on("outputs", slot) for g in built for slot in tf.nest.flatten(g["inputs"])
    )
    if unused or (exercise.fed and not any(reached)):
        raise _Fault(
            f"The solution ignores {', '.join(unused or exercise.fed)}, so an answer could too. "
            "Use it, or take it out of the function and the cases."
        )


def _require_distinct(results: dict[str, dict[bytes, Any]], mistakes: dict[str, Any]) -> None:
    def same(one: dict[bytes, Any], other: dict[bytes, Any]) -> bool:
        return one.keys() == other.keys() and agree(one, other, 1e-4, 1e-5, nan=True)

    for place, (name, own) in enumerate(results.items()):
        if not own:
            raise _Fault(
                f"The wrong answer {mistakes[name][0]!r} gives no result on a visible case."
            )
        for other in list(results)[:place]:
            if same(own, results[other]):
                twin = repr(mistakes[other][0]) if other else "the solution"
                raise _Fault(
                    f"The visible cases cannot tell the wrong answer {mistakes[name][0]!r} from "
                    f"{twin}. Add a case on which they differ."
                )


def _call(name: str, loader: str, record: dict[str, Any]) -> list[str]:
    text = recorded.packed(record)
    lines = (f'    "{text[start : start + 92]}"' for start in range(0, len(text), 92))
    return [f"built_{name} = {loader}(", *lines, ")"]
