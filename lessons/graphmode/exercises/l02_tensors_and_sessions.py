"""Checks for lesson 02: graphs, tensor names and sessions."""

from contextlib import closing
from typing import Any

import numpy as np

from graphmode.base.tensorflow_private import default_session, eager_mode
from graphmode.checking.subjects.session_use import (
    CLOSED_BORROWED_SESSION,
    SESSION_LEFT_OPEN,
    VALUE_FETCHED,
    VALUE_FETCHED_PATTERN,
    require_still_open,
    require_values,
)
from graphmode.checking.toolkit import (
    NO_RETURN,
    Answer,
    Case,
    Evidence,
    Exercise,
    Failed,
    Mistake,
    RunnableGraph,
    Tensor,
    as_numbers,
    expect_close,
    is_close,
    tf,
    watch_sessions,
)

BUILT_IN_DEFAULT_GRAPH = Mistake(
    "built_in_default_graph",
    "your ops went into the caller's default graph",
    "Making a `tf.Graph()` does not make it the default. Ops join it only inside a block that "
    "does.",
)
GRAPH_NOT_RETURNED = Mistake(
    "graph_not_returned",
    "your function returns something other than the graph",
    "Return the `tf.Graph` object itself. The caller finds the tensors in it by name.",
)
OP_NOT_NAMED = Mistake(
    "op_not_named",
    "your graph lacks one of the three names",
    "The graph never sees a Python name. An op gets its name from `name=`, and an operator such "
    "as `@` has no place for one. A `tf.cast` with nothing to convert makes no op, so its name "
    "is lost.",
)
TENSOR_NAME_FOR_OP = Mistake(
    "tensor_name_for_op",
    "your function gives a tensor's name where an op's is needed",
    "An op's name has no colon. TensorFlow adds `:0`, `:1` and so on to name the op's outputs.",
)
DTYPE_INFERRED = Mistake(
    "dtype_inferred",
    "your constants are not both float32",
    "Left to itself, `tf.constant` makes int32 from Python integers, and keeps a NumPy array's "
    "type. Tell it which type you want.",
)
MULTIPLIED_IN_NUMPY = Mistake(
    "multiplied_in_numpy",
    "the op `product` does not depend on both of the ops `left` and `right`",
    "Multiply the tensors that `tf.constant` returned, and not the arrays that you gave it.",
)
ENTRYWISE_PRODUCT = Mistake(
    "entrywise_product",
    "the matrices are multiplied entry by entry",
    "That is what `*` and `multiply` do, in TensorFlow and in NumPy. Use the matrix product.",
)
CALLERS_GRAPH_RETURNED = Mistake(
    "callers_graph_returned",
    "you return the caller's default graph",
    "Your graph is the default only until its `with` block ends. Keep it in a Python name, and "
    "return that.",
)


class ProductGraph(Exercise):
    points = 2
    hints = (
        "Make the graph first and keep it in a Python name. How did `flour` get into `kitchen`?",
        "`tf.constant` takes `dtype=` and `name=`, and `tf.matmul` takes `name=` too.",
    )
    errors = {
        DTYPE_INFERRED: r"does not match type|expected to be a \w+ tensor",
        TENSOR_NAME_FOR_OP: r":\d+. is not a valid",
    }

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
            raise Failed(BUILT_IN_DEFAULT_GRAPH)
        if made is callers:
            raise Failed(CALLERS_GRAPH_RETURNED)
        if made is None:
            raise Failed(NO_RETURN)
        if not isinstance(made, tf.Graph):
            raise Failed(GRAPH_NOT_RETURNED, f"its type is {type(made).__name__}")
        outputs = {op.name: op.outputs[0] for op in made.get_operations() if op.outputs}
        wanted = ("left", "right", "product")
        if missing := [name for name in wanted if name not in outputs]:
            raise Failed(OP_NOT_NAMED, f"there is no {missing[0]!r} among {list(outputs)}")
        return Evidence(**{name: outputs[name] for name in wanted})

    def judge(self, graph: RunnableGraph, case: Case) -> None:
        left, right = np.array(case.left), np.array(case.right)
        for name in ("left", "right"):
            if graph[name].dtype != "float32":
                raise Failed(DTYPE_INFERRED, f"{name} is {graph[name].dtype}")
            if not graph.depends_on("product", name):
                raise Failed(MULTIPLIED_IN_NUMPY, mark=[graph["product"]])
        got = graph.run(["left", "right", "product"])
        expect_close(got[0], left, "the constant `left`")
        expect_close(got[1], right, "the constant `right`")
        unless = {ENTRYWISE_PRODUCT: left * right} if left.shape == right.shape else {}
        expect_close(got[2], np.einsum("nd,dk->nk", left, right), "`product`", unless=unless)


OP_NAME_FOR_TENSOR = Mistake(
    "op_name_for_tensor",
    "your function uses the op, or its name, where a tensor is needed",
    "Running an op gives None. The values belong to its outputs, whose names end in `:0`, `:1` "
    "and so on.",
)
SESSION_FOR_OTHER_GRAPH = Mistake(
    "session_for_other_graph",
    "your session runs a different graph from the one that holds the tensor",
    "A session serves one graph: the one given as `graph=`, or else the default. Every tensor "
    "knows its own, as `tensor.graph`.",
)
FIRST_OUTPUT_ONLY = Mistake(
    "first_output_only",
    "you return only the op's first output",
    "`:0` is one output among several. The op itself can tell you all of them.",
)
NO_DEFAULT_SESSION = Mistake(
    "no_default_session",
    "`eval` is called while there is no default session",
    "Having an open session is not enough. It is the default only inside a `with` block that "
    "makes it so.",
)
_RUNNING_ERRORS = {
    OP_NAME_FOR_TENSOR: r"refers to an Operation, not a Tensor|looks like an \(invalid\) Operation"
    r"|'Operation' object has no attribute 'eval'",
    TENSOR_NAME_FOR_OP: r"appears to refer to a Tensor, not an? Operation",
    SESSION_FOR_OTHER_GRAPH: r"Session graph is empty|not an element of this graph"
    r"|different from the session's graph",
    NO_DEFAULT_SESSION: r"No default session",
    VALUE_FETCHED: VALUE_FETCHED_PATTERN,
}


class OpOutputs(Exercise):
    points = 2
    hints = (
        "Find the op first. Which of its attributes lists the tensors that it makes?",
        "Open a session for `graph` in a `with` block, and run those tensors, not the op.",
    )
    errors = _RUNNING_ERRORS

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
            raise Failed(OP_NAME_FOR_TENSOR)
        return Evidence(result=require_values(result), left_open=log.left_open)

    def judge(self, graph: RunnableGraph, case: Case) -> None:
        result, expected = graph["result"], np.split(2 * np.array(case.numbers), case.parts)
        is_list = isinstance(result, list | tuple)
        if is_list and any(value is None for value in result):
            raise Failed(OP_NAME_FOR_TENSOR)
        if case.parts > 1 and (is_close(result, expected[0]) or is_close(result, expected[:1])):
            raise Failed(FIRST_OUTPUT_ONLY)
        if not is_list:
            raise Failed("your result is not a list", f"its type is {type(result).__name__}")
        if len(result) != case.parts:
            raise Failed(
                "your list does not have one entry for each output",
                f"expected {case.parts}, got {len(result)}",
            )
        for index, (value, wanted) in enumerate(zip(result, expected, strict=True)):
            expect_close(value, wanted, f"entry {index} of your list")
        if graph["left_open"]:
            raise Failed(SESSION_LEFT_OPEN)


OTHER_SESSION_USED = Mistake(
    "other_session_used",
    "the work is done by another session than the one you were given",
    "A new session for the same graph starts everything again, its random numbers included. "
    "Use `sess` itself.",
)
DEFAULT_NOT_RESTORED = Mistake(
    "default_not_restored",
    "the default session is a different one after your function returns",
    "Other code would now run in it by surprise. A `with` block puts the old default back.",
)
REPORT_NOT_CALLED = Mistake(
    "report_not_called",
    "`report` is never called",
    "`report` is a Python function and no part of the graph, so a session cannot run it. "
    "It takes parentheses to call it.",
)


class CallWithSession(Exercise):
    points = 1
    hints = (
        "You cannot reach the `eval` calls to give them `session=`. What do they use without it?",
        "Look at the last column of the table above.",
    )
    errors = {**_RUNNING_ERRORS, REPORT_NOT_CALLED: r'invalid type "function"'}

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
            raise Failed(REPORT_NOT_CALLED)
        if not restored:
            raise Failed(DEFAULT_NOT_RESTORED)
        if any(session is not lent for session in used):
            raise Failed(OTHER_SESSION_USED)
        return Evidence(result=require_values(result), calls=len(used))

    def judge(self, graph: RunnableGraph, case: Case) -> None:
        expect_close(graph["result"], sum(case.numbers))
        if graph["calls"] != 1:
            raise Failed("`report` is called more than once")


SEPARATE_RUNS = Mistake(
    "separate_runs",
    "the values of one round come from different draws",
    "Each `run` or `eval` executes the random ops again. Values agree only if one run fetched "
    "them all.",
)
ONE_DRAW_REPEATED = Mistake(
    "one_draw_repeated",
    "every round has the same values",
    "An op executes once in a run, however often you list its tensor. A new draw takes a new run.",
)
LIST_OF_ROUNDS = Mistake(
    "list_of_rounds",
    "you return a list of dicts, one for each round",
    "That is how the runs deliver them. The record is the other way round: one dict, with a list "
    "for each label.",
)
LAST_ROUND_ONLY = Mistake(
    "last_round_only",
    "each label has a single value instead of a list of them",
    "Every round has to add to the label's list, and not replace what is there.",
)
ONE_LIST_FOR_ALL = Mistake(
    "one_list_for_all",
    "every label has the values of all the labels",
    "`dict.fromkeys(labels, [])` gives each label the very same list. Make a new one for each.",
)


class RecordRuns(Exercise):
    points = 3
    hints = (
        "How many calls of `sess.run` should one round take?",
        "`sess.run` accepts the whole dict, and returns a dict with the same labels.",
        "Start with an empty list for each label, and add one value to each after every run.",
    )
    errors = {**_RUNNING_ERRORS, CLOSED_BORROWED_SESSION: r"use a closed Session"}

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
            raise Failed(OTHER_SESSION_USED)
        return Evidence(result=require_values(result), runs=len(draws))

    def judge(self, graph: RunnableGraph, case: Case) -> None:
        record = graph["result"]
        if isinstance(record, list) and record and all(isinstance(row, dict) for row in record):
            raise Failed(LIST_OF_ROUNDS)
        if not isinstance(record, dict) or record.keys() != case.factors.keys():
            raise Failed("your result is not a dict with the same labels as `tensors`")
        first, *others = (self._draws(record[label], label, case) for label in case.factors)
        shown = {label: np.asarray(record[label], float).round(2).tolist() for label in record}
        if not all(is_close(other, first) for other in others):
            separate = graph["runs"] > case.rounds
            why = SEPARATE_RUNS if separate else "the values of one round do not belong together"
            raise Failed(why, f"got {shown}")
        if not graph["runs"] or not np.all((first > 0.999) & (first < 2.001)):
            raise Failed("your record holds values that the session did not compute")
        distinct = len(np.unique(first, axis=0))
        if distinct < case.rounds:
            why = ONE_DRAW_REPEATED if distinct == 1 else "some rounds repeat an earlier draw"
            raise Failed(why, f"got {shown}")

    def _draws(self, values: Any, label: str, case: Case) -> np.ndarray:
        """The random draws that a label's values imply."""
        wanted = (case.rounds, *case.shape)
        if (
            isinstance(values, list)
            and len(values) == case.rounds * len(case.factors) > case.rounds
        ):
            raise Failed(ONE_LIST_FOR_ALL, f"{label!r} has {len(values)} values")
        array = as_numbers(values, "a label's list")
        if array.shape == tuple(case.shape):
            raise Failed(LAST_ROUND_ONLY)
        if array.shape != wanted:
            raise Failed(
                "a label does not have one value for each round",
                f"the values of {label!r} make shape {list(array.shape)}, not {list(wanted)}",
            )
        return array / case.factors[label]


MIXED_GRAPHS = Mistake(
    "mixed_graphs",
    "your function builds an op on tensors from two graphs",
    "No op can join two graphs, whichever of them is the default. Only values can travel.",
)
CONSTANT_OF_TENSOR = Mistake(
    "constant_of_tensor",
    "your function gives a tensor to tf.constant",
    "A constant is made from numbers, and a tensor has none until a session of its own graph runs "
    "it.",
)


class ProductAcrossGraphs(Exercise):
    points = 2
    hints = (
        "`a.graph` is the graph that holds `a`. How many graphs can one session run?",
        "Get each tensor's value first. After that you no longer need TensorFlow.",
    )
    errors = {
        MIXED_GRAPHS: r"must be from the same graph",
        CONSTANT_OF_TENSOR: r"Expected any non-tensor type",
        **_RUNNING_ERRORS,
    }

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
        unless: dict[Mistake, Any] = {}
        if a.shape == b.shape == b.T.shape:
            unless = {ENTRYWISE_PRODUCT: a * b, SESSION_FOR_OTHER_GRAPH: (a @ a, b @ b)}
        expect_close(graph["result"], np.einsum("nd,dk->nk", a, b), unless=unless)
        if graph["left_open"]:
            raise Failed(SESSION_LEFT_OPEN)


def _in_a_graph_of_its_own(matrix: Any) -> Tensor:
    with tf.Graph().as_default():
        return tf.negative(tf.constant(np.negative(matrix), tf.float32), name="matrix")
