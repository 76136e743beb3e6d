"""Checks for lesson 05: which variables a function makes, and which it shares."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from typing import Any

import numpy as np

from graphmode.checking.toolkit import (
    Answer,
    Case,
    Evidence,
    Exercise,
    Failed,
    Ref,
    RunnableGraph,
    Tensor,
    describe_shape,
    expect_close,
    expect_equal,
    gradients,
    placeholder_like,
    random_floats,
    require_tensor,
    say,
    tf,
    tf2,
)


def _path(*parts: str) -> str:
    return "/".join(filter(None, parts))


def _variables() -> dict[str, Tensor]:
    return {variable.op.name: variable for variable in tf.global_variables()}


def _callers_scope(case: Case) -> Any:
    return tf.variable_scope(case.outer) if case.outer else nullcontext()


def _where(outer: str) -> str:
    return say(", called inside the scope {!r}", outer) if outer else ""


@contextmanager
def _guarding_reuse() -> Iterator[None]:
    before = tf.get_variable_scope().reuse
    yield
    if tf.get_variable_scope().reuse != before:
        raise Failed("reuse_leaks")


def _is_registered(variable: Tensor) -> bool:
    try:
        with tf.variable_scope(tf.VariableScope(reuse=True), auxiliary_name_scope=False):
            return tf.get_variable(variable.op.name, dtype=variable.dtype) is variable
    except ValueError:
        return False


def _require_made(outer: str, scope: str, names: Sequence[str]) -> None:
    """Fail unless the variables exist. Done at once, since the next call would hide the cause."""
    made = _variables()
    missing = [name for name in names if _path(outer, scope, name) not in made]
    if not missing:
        return
    why: str = "a variable does not have the name asked for"
    if not all(map(_is_registered, made.values())):
        why = "plain_variable"
    elif _path(outer, missing[0]) in made:
        ops = tf.get_default_graph().get_operations()
        opened = any(op.name.startswith(_path(outer, scope) + "/") for op in ops)
        why = "name_scope_for_variable_scope" if opened else "scope_not_opened"
    elif _path(scope, missing[0]) in made:
        why = "scope_not_relative"
    raise Failed(why, say("expected {}, found {}", _path(outer, scope, missing[0]), list(made)))


def _is_refused(answer: Answer, *arguments: Any) -> bool:
    try:
        answer(*arguments)
    except ValueError:
        return True
    except (LookupError, StopIteration) as error:
        raise Failed(
            say("a call that should raise ValueError raises {}", type(error).__name__)
        ) from error
    return False


def _expect_variables(graph: RunnableGraph, shapes: Mapping[str, tuple[int, ...]]) -> None:
    for name, shape in shapes.items():
        if name not in graph.variables:
            raise Failed(
                "a variable is missing", say("no {} among {}", name, list(graph.variables))
            )
        if (got := graph.variables[name].shape) != shape:
            raise Failed(
                "a variable has the wrong shape",
                say(
                    "{} should have {}, and has {}",
                    name,
                    describe_shape(shape),
                    describe_shape(got),
                ),
            )


def _assign_random(graph: RunnableGraph, shapes: Mapping[str, tuple[int, ...]]) -> list[np.ndarray]:
    """Give the variables known values, all different, and return those in order."""
    _expect_variables(graph, shapes)
    values = [random_floats(100 + seed, *shape) for seed, shape in enumerate(shapes.values())]
    graph.assign(dict(zip(shapes, values, strict=True)))
    return values


class ScopedOffset(Exercise):
    points = 1

    def cases(self) -> list[Case]:
        return [
            Case(say("the scope 'shift'{}", _where(outer)), x=x, scope="shift", outer=outer)
            for outer, x in (("", random_floats(1, 2, 3)), ("model", random_floats(2, 4, 2)))
        ]

    def probe(self, answer: Answer, case: Case) -> Evidence:
        x = placeholder_like(case.x, "x", batch=True)
        with _callers_scope(case):
            with _guarding_reuse():
                output = require_tensor(answer(x, case.scope))
            _require_made(case.outer, case.scope, ["offset"])
            refused = _is_refused(answer, x, case.scope)
        registered = all(map(_is_registered, tf.global_variables()))
        return Evidence(x=x, output=output, refused=refused, registered=registered)

    def judge(self, graph: RunnableGraph, case: Case) -> None:
        if not graph["refused"]:
            raise Failed("silently_shared" if graph["registered"] else "plain_variable")
        name = _path(case.outer, case.scope, "offset")
        shapes = {name: case.x.shape[1:]}
        _expect_variables(graph, shapes)
        start = graph.run(graph.variables[name])
        if len(np.unique(start)) > 1 and graph.find("RandomUniform"):
            raise Failed("default_initialiser")
        expect_close(start, np.zeros(shapes[name]), "the starting value of the offset")
        (offset,) = _assign_random(graph, shapes)
        expect_close(graph.run("output", x=case.x), case.x + offset)


class ExistingVariable(Exercise):
    points = 2

    def cases(self) -> list[Case]:
        return [
            Case(f"{scope}/{name}{_where(outer)}", scope=scope, name=name, outer=outer, shape=shape)
            for outer, scope, name, shape in (
                ("", "amp", "gain", []),
                ("model", "top", "biases", [4]),
            )
        ]

    def probe(self, answer: Answer, case: Case) -> Evidence:
        # Namesakes, which a search that is too loose would find first.
        tf.get_variable(_path("other", case.scope, case.name), [2])
        tf.get_variable(_path(case.outer, case.scope, f"{case.name}_old"), [2])
        if case.outer:
            tf.get_variable(_path(case.scope, case.name), [2])
        tf.get_variable(_path(case.outer, case.scope, case.name), case.shape)
        before = _variables()
        with _callers_scope(case), _guarding_reuse():
            found = self._look_up(answer, case)
        if found is None:
            raise Failed("no_return")
        if isinstance(found, tf.Tensor | tf.Operation):
            raise Failed("tensor_for_variable")
        names = [name for name, variable in before.items() if variable is found]
        if not names:
            is_plain = isinstance(found, tf2.Variable) and not _is_registered(found)
            raise Failed(
                "plain_variable" if is_plain else "your result is not an existing variable"
            )
        with _callers_scope(case):
            refused = _is_refused(answer, case.scope, "absent")
        return Evidence(name=names[0], refused=refused, made=len(_variables()) - len(before))

    def _look_up(self, answer: Answer, case: Case) -> Any:
        try:
            return answer(case.scope, case.name)
        except ValueError as error:
            if say("Variable {} ", _path(case.outer, case.name)) in str(error):
                raise Failed("looked_outside_scope", str(error).partition(",")[0]) from error
            raise

    def judge(self, graph: RunnableGraph, case: Case) -> None:
        expect_equal(
            graph["name"],
            _path(case.outer, case.scope, case.name),
            "the variable that you return",
            unless={"scope_not_relative": _path(case.scope, case.name)},
        )
        if not graph["refused"]:
            raise Failed("missing_not_refused")
        if graph["made"]:
            raise Failed("your function makes a variable")


class SharedDense(Exercise):
    points = 3

    def cases(self) -> list[Case]:
        return [
            Case(
                say(
                    "{} columns, {} units and the scopes 'fc12' and 'fc1'{}",
                    columns,
                    units,
                    _where(outer),
                ),
                first=random_floats(3, 4, columns),
                second=random_floats(4, 2, columns),
                units=units,
                scope="fc12",
                other="fc1",
                outer=outer,
            )
            for outer, columns, units in (("", 3, 2), ("model", 2, 5))
        ]

    def probe(self, answer: Answer, case: Case) -> Evidence:
        first = placeholder_like(case.first, "first", batch=True)
        second = placeholder_like(case.second, "second", batch=True)

        def call(x: Tensor, scope: str) -> Tensor:
            with _guarding_reuse():
                output = require_tensor(answer(x, case.units, scope))
            _require_made(case.outer, scope, ["weights", "biases"])
            return output

        with _callers_scope(case):
            outputs = [call(first, case.scope)]
            made = _variables()
            outputs.append(call(second, case.scope))
            copies = [variable for name, variable in _variables().items() if name not in made]
            outputs.append(call(first, case.other))
        weights = made[_path(case.outer, case.scope, "weights")]
        return Evidence(
            first=first,
            second=second,
            outputs=outputs,
            copies=copies,
            registered=all(map(_is_registered, copies)),
            slopes=gradients(outputs[1], [weights])[0],
        )

    def judge(self, graph: RunnableGraph, case: Case) -> None:
        if copies := [
            copy for copy in graph["copies"] if graph.depends_on(graph["outputs"][1], copy)
        ]:
            raise Failed(
                "not_shared" if graph["registered"] else "plain_variable",
                say("the second call made {}", ", ".join(copy.name for copy in copies)),
                mark=copies,
            )
        sizes = {"weights": (case.first.shape[1], case.units), "biases": (case.units,)}
        shapes = {
            _path(case.outer, scope, name): shape
            for scope in (case.scope, case.other)
            for name, shape in sizes.items()
        }
        weights, biases, other_weights, other_biases = _assign_random(graph, shapes)
        if not all(graph.variables[name].trainable for name in shapes):
            raise Failed("not_trainable")
        outputs, slopes = graph.run(["outputs", "slopes"], first=case.first, second=case.second)
        calls = (
            ("the result of the first call", case.first, weights, biases),
            ("the result of the second call", case.second, weights, biases),
            ("the result for another scope", case.first, other_weights, other_biases),
        )
        for output, (what, x, w, b) in zip(outputs, calls, strict=True):
            product = np.einsum("nd,dk->nk", x, w)
            unless = {"biases_unused": product, "activation_added": np.maximum(product + b, 0)}
            expect_close(output, product + b, what, unless=unless)
        expected = np.outer(case.second.sum(axis=0), np.ones(case.units))
        expect_close(slopes, expected, "the gradient of the second call for the shared weights")


def _tanh_layer(name: str, units: int) -> Answer:
    """A function as the statements describe it: it calls `get_variable`, and opens no scope."""

    def layer(x: Tensor) -> Tensor:
        return tf.tanh(tf.matmul(x, tf.get_variable(name, [x.shape[1], units])))

    return layer


def _require_one_copy(name: str) -> None:
    copies = [full for full in _variables() if full.rpartition("/")[2] == name]
    if len(copies) > 1:
        raise Failed("not_shared", say("found {}", copies))


class TwinDistance(Exercise):
    points = 2

    def cases(self) -> list[Case]:
        return [
            Case(
                say("{} pairs{}", rows, _where(outer)),
                left=random_floats(5, rows, 3),
                right=random_floats(6, rows, 3),
                units=2,
                outer=outer,
            )
            for outer, rows in (("", 4), ("model", 1))
        ]

    def probe(self, answer: Answer, case: Case) -> Evidence:
        left = placeholder_like(case.left, "left", batch=True)
        right = placeholder_like(case.right, "right", batch=True)
        with _callers_scope(case), _guarding_reuse():
            output = require_tensor(answer(left, right, _tanh_layer("weights", case.units)))
        _require_one_copy("weights")
        _require_made(case.outer, "encoder", ["weights"])
        return Evidence(left=left, right=right, output=output)

    def judge(self, graph: RunnableGraph, case: Case) -> None:
        name = _path(case.outer, "encoder", "weights")
        (weights,) = _assign_random(graph, {name: (case.left.shape[1], case.units)})
        gaps = np.tanh(case.left @ weights) - np.tanh(case.right @ weights)
        result = graph.run("output", left=case.left, right=case.right)
        expected = np.einsum("nk,nk->n", gaps, gaps)
        unless = {
            "difference_encoded": np.square(np.tanh((case.left - case.right) @ weights)).sum(
                axis=1
            ),
            "other_distance": (expected.sum(), np.sqrt(expected), np.square(gaps).mean(axis=1)),
        }
        expect_close(result, expected, unless=unless)


class AddTaskHead(Exercise):
    points = 2

    def cases(self) -> list[Case]:
        label = "the tasks 'colour' and 'size'"
        return [Case(label, x=random_floats(7, 2, 3), tasks=["colour", "size"], outer="")]

    def probe(self, answer: Answer, case: Case) -> Evidence:
        x = placeholder_like(case.x, "x", batch=True)
        body, head = _tanh_layer("body_weights", 4), _tanh_layer("head_weights", 2)
        outputs = []
        with _callers_scope(case):
            with tf.variable_scope("model/body"):
                body(x)
            for task in case.tasks:
                with _guarding_reuse():
                    outputs.append(require_tensor(answer(x, body, head, task)))
                _require_one_copy("body_weights")
                if (name := _path(case.outer, task, "head_weights")) in _variables():
                    raise Failed("head_outside_model", say("found {}", name))
                _require_made(_path(case.outer, "model"), task, ["head_weights"])
            refused = _is_refused(answer, x, body, head, case.tasks[0])
        return Evidence(x=x, outputs=outputs, refused=refused)

    def judge(self, graph: RunnableGraph, case: Case) -> None:
        model = _path(case.outer, "model")
        shapes = {f"{model}/body/body_weights": (case.x.shape[1], 4)}
        if not graph.depends_on(graph["outputs"][0], Ref(f"{model}/body/body_weights")):
            raise Failed("body_skipped")
        shapes |= {f"{model}/{task}/head_weights": (4, 2) for task in case.tasks}
        body, *heads = _assign_random(graph, shapes)
        for output, head in zip(graph.run("outputs", x=case.x), heads, strict=True):
            expect_close(output, np.tanh(np.tanh(case.x @ body) @ head))
        if not graph["refused"]:
            raise Failed("silently_shared")
