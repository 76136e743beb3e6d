"""Checks for lesson 02: graphs, tensor names and sessions."""

from contextlib import closing
from typing import Any

import numpy as np

from graphmode.base.tensorflow_private import default_session, eager_mode
from graphmode.checking.subjects.session_use import (
    require_still_open,
    require_values,
)
from graphmode.checking.toolkit import (
    Answer,
    Case,
    Evidence,
    Exercise,
    Failed,
    RunnableGraph,
    Tensor,
    as_numbers,
    expect_close,
    is_close,
    say,
    tf,
    watch_sessions,
)


class ProductGraph(Exercise):
    points = 2

    def cases(self) -> list[Case]:
        return [
            Case("two 2×2 lists of integers", left=[[1, 2], [3, 4]], right=[[0, 1], [2, -1]]),
            Case(
                "a float64 array of shape [1, 3] and an integer one of shape [3, 2]",
                left=np.array([[0.5, 2, -1]]),
                right=np.arange(6).reshape(3, 2),
            ),
            Case("two lists of floats", left=[[0.5], [2.0]], right=[[4.0, -1.0]]),
        ]

    def probe(self, answer: Answer, case: Case) -> Evidence:
        callers = tf.get_default_graph()
        made = answer(case.left, case.right)
        if callers.get_operations():
            raise Failed("built_in_default_graph")
        if made is callers:
            raise Failed("callers_graph_returned")
        if made is None:
            raise Failed("no_return")
        if not isinstance(made, tf.Graph):
            raise Failed("graph_not_returned", say("its type is {}", type(made).__name__))
        outputs = {op.name: op.outputs[0] for op in made.get_operations() if op.outputs}
        wanted = ("left", "right", "product")
        if missing := [name for name in wanted if name not in outputs]:
            raise Failed(
                "op_not_named", say("there is no {!r} among {}", missing[0], list(outputs))
            )
        return Evidence(**{name: outputs[name] for name in wanted})

    def judge(self, graph: RunnableGraph, case: Case) -> None:
        left, right = np.array(case.left), np.array(case.right)
        for name in ("left", "right"):
            if graph[name].dtype != "float32":
                raise Failed("dtype_inferred", say("{} is {}", name, graph[name].dtype))
            if not graph.depends_on("product", name):
                raise Failed("multiplied_in_numpy", mark=[graph["product"]])
        got = graph.run(["left", "right", "product"])
        expect_close(got[0], left, "the constant `left`")
        expect_close(got[1], right, "the constant `right`")
        unless = {"entrywise_product": left * right} if left.shape == right.shape else {}
        expect_close(got[2], np.einsum("nd,dk->nk", left, right), "`product`", unless=unless)


class OpOutputs(Exercise):
    points = 2

    def cases(self) -> list[Case]:
        numbers = [3.0, 1, 4, 1, 5, 9]
        return [
            Case("the op 'halves', with 2 outputs", numbers=numbers, name="halves", parts=2),
            Case("the op 'whole', with 1 output", numbers=numbers, name="whole", parts=1),
            Case("the op 'thirds', with 3 outputs", numbers=numbers, name="thirds", parts=3),
        ]

    def probe(self, answer: Answer, case: Case) -> Evidence:
        with tf.Graph().as_default() as strangers:
            doubled = 2.0 * tf.constant(case.numbers)
            tf.add_n(tf.split(doubled, case.parts, name=case.name), name=f"{case.name}_sum")
            op = strangers.get_operation_by_name(case.name)
        with watch_sessions() as log:
            result = answer(strangers, case.name)
        # Tells the None of a fetched op from the None of a missing `return`.
        fetches = [call.fetches for call in log.calls]
        if result is None and any(fetch is op or str(fetch) == case.name for fetch in fetches):
            raise Failed("op_name_for_tensor")
        return Evidence(result=require_values(result), left_open=log.left_open)

    def judge(self, graph: RunnableGraph, case: Case) -> None:
        result, expected = graph["result"], np.split(2 * np.array(case.numbers), case.parts)
        is_list = isinstance(result, list | tuple)
        if is_list and any(value is None for value in result):
            raise Failed("op_name_for_tensor")
        if case.parts > 1 and (is_close(result, expected[0]) or is_close(result, expected[:1])):
            raise Failed("first_output_only")
        if not is_list:
            raise Failed("your result is not a list", say("its type is {}", type(result).__name__))
        if len(result) != case.parts:
            raise Failed(
                "your list does not have one entry for each output",
                say("expected {}, got {}", case.parts, len(result)),
            )
        for index, (value, wanted) in enumerate(zip(result, expected, strict=True)):
            expect_close(value, wanted, say("entry {} of your list", index))
        if graph["left_open"]:
            raise Failed("session_left_open")


class CallWithSession(Exercise):
    points = 1

    def cases(self) -> list[Case]:
        return [
            Case("a report that adds up [2, 3]", numbers=[2.0, 3.0], other_default=False),
            Case("a caller with a default session of its own", numbers=[7.0], other_default=True),
        ]

    def probe(self, answer: Answer, case: Case) -> Evidence:
        total = tf.reduce_sum(tf.constant(case.numbers))
        used = []

        def report() -> Any:
            used.append(tf.get_default_session())
            return total.eval()

        with (
            closing(tf.Session()) as lent,
            closing(tf.Session()) as callers,
            default_session(callers if case.other_default else None),
            watch_sessions(),
        ):
            before = tf.get_default_session()
            result = answer(lent, report)
            restored = tf.get_default_session() is before
            require_still_open(lent)
        if not used:
            raise Failed("report_not_called")
        if not restored:
            raise Failed("default_not_restored")
        if any(session is not lent for session in used):
            raise Failed("other_session_used")
        return Evidence(result=require_values(result), calls=len(used))

    def judge(self, graph: RunnableGraph, case: Case) -> None:
        expect_close(graph["result"], sum(case.numbers))
        if graph["calls"] != 1:
            raise Failed("`report` is called more than once")


class RecordRuns(Exercise):
    points = 3

    def cases(self) -> list[Case]:
        return [
            Case("a draw, its double and 4 rounds", factors={"x": 1, "2x": 2}, shape=[], rounds=4),
            Case(
                "three multiples of a random vector and 2 rounds",
                factors={"up": 3, "down": -1, "far": 10},
                shape=[5],
                rounds=2,
            ),
        ]

    def probe(self, answer: Answer, case: Case) -> Evidence:
        draws: list[Any] = []

        def note_draw(value: Any) -> Any:
            draws.append(value)
            return value

        # Counted inside the graph, because `make_callable` runs it without `Session.run`.
        noted = tf.py_func(note_draw, [tf.random_uniform(case.shape, 1.0, 2.0)], tf.float32)
        draw = tf.ensure_shape(noted, case.shape)
        tensors = {label: float(factor) * draw for label, factor in case.factors.items()}
        with closing(tf.Session()) as session:
            with watch_sessions() as log:
                result = answer(session, tensors, case.rounds)
            require_still_open(session)
        if log.opened:
            raise Failed("other_session_used")
        return Evidence(result=require_values(result), runs=len(draws))

    def judge(self, graph: RunnableGraph, case: Case) -> None:
        record = graph["result"]
        if isinstance(record, list) and record and all(isinstance(row, dict) for row in record):
            raise Failed("list_of_rounds")
        if not isinstance(record, dict) or record.keys() != case.factors.keys():
            raise Failed("your result is not a dict with the same labels as `tensors`")
        first, *others = (self._draws(record[label], label, case) for label in case.factors)
        shown = {label: np.asarray(record[label], float).round(2).tolist() for label in record}
        if not all(is_close(other, first) for other in others):
            separate = graph["runs"] > case.rounds
            why = "separate_runs" if separate else "the values of one round do not belong together"
            raise Failed(why, say("got {}", shown))
        if not graph["runs"] or not np.all((first > 0.999) & (first < 2.001)):
            raise Failed("your record holds values that the session did not compute")
        distinct = len(np.unique(first, axis=0))
        if distinct < case.rounds:
            why = "one_draw_repeated" if distinct == 1 else "some rounds repeat an earlier draw"
            raise Failed(why, say("got {}", shown))

    def _draws(self, values: Any, label: str, case: Case) -> np.ndarray:
        """The random draws that a label's values imply."""
        wanted = (case.rounds, *case.shape)
        if (
            isinstance(values, list)
            and len(values) == case.rounds * len(case.factors) > case.rounds
        ):
            raise Failed("one_list_for_all", say("{!r} has {} values", label, len(values)))
        array = as_numbers(values, "a label's list")
        if array.shape == tuple(case.shape):
            raise Failed("last_round_only")
        if array.shape != wanted:
            raise Failed(
                "a label does not have one value for each round",
                say(
                    "the values of {!r} make shape {}, not {}",
                    label,
                    list(array.shape),
                    list(wanted),
                ),
            )
        return array / case.factors[label]


class ProductAcrossGraphs(Exercise):
    points = 2

    def cases(self) -> list[Case]:
        return [
            Case("two 2×2 matrices", a=[[1.0, 2], [3, 4]], b=[[0.0, 1], [2, -1]]),
            Case("shapes [1, 3] and [3, 2]", a=[[1.0, 2, 3]], b=[[1.0, 0], [0, 1], [2, 2]]),
        ]

    def probe(self, answer: Answer, case: Case) -> Evidence:
        a, b = _in_a_graph_of_its_own(case.a), _in_a_graph_of_its_own(case.b)
        with watch_sessions() as log:
            try:
                result = answer(a, b)
            except AttributeError as error:
                if "'numpy'" not in str(error):
                    raise
                # The statement names no default graph, so the values may be multiplied eagerly.
                with eager_mode():
                    result = answer(a, b)
        return Evidence(result=require_values(result), left_open=log.left_open)

    def judge(self, graph: RunnableGraph, case: Case) -> None:
        a, b = np.array(case.a), np.array(case.b)
        unless: dict[str, Any] = {}
        if a.shape == b.shape == b.T.shape:
            unless = {"entrywise_product": a * b, "session_for_other_graph": (a @ a, b @ b)}
        expect_close(graph["result"], np.einsum("nd,dk->nk", a, b), unless=unless)
        if graph["left_open"]:
            raise Failed("session_left_open")


def _in_a_graph_of_its_own(matrix: Any) -> Tensor:
    with tf.Graph().as_default():
        return tf.negative(tf.constant(np.negative(matrix), tf.float32), name="matrix")
