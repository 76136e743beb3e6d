"""Checks for lesson 21. A probe traces the student's function, and the judge runs that graph."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from graphmode.checking.subjects.checkpoints import temporary_folder, write_checkpoint
from graphmode.checking.subjects.tracing import Trace, as_graph, tensorflow_2_rules, trace_call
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
    expect_equal,
    is_close,
    random_floats,
    say,
    static_shape,
    tf,
    tf2,
)


def _is_concrete(value: Any) -> bool:
    return isinstance(value, tf2.types.experimental.ConcreteFunction)


def _require_function(value: Any, what: str = "your result") -> Any:
    if hasattr(value, "get_concrete_function") or _is_concrete(value):
        return value
    if value is None:
        raise Failed("no_return")
    if callable(value):
        raise Failed("not_a_tf_function")
    raise Failed(say("{} is not a function", what), say("its type is {}", type(value).__name__))


def _trace(function: Any, specs: Sequence[Any], results: int = 1) -> Trace:
    for ours, theirs in zip(specs, getattr(function, "input_signature", None) or (), strict=False):
        declared = static_shape(theirs) if isinstance(theirs, tf.TensorSpec) else None
        if (
            declared
            and len(declared) == ours.shape.rank
            and declared[0]
            and not ours.shape.as_list()[0]
        ):
            raise Failed("fixed_batch_size")
    concrete = trace_call(function, specs)
    returned = concrete.structured_outputs
    if returned is None:
        raise Failed("no_return", "it is the traced function that returns nothing")
    parts = returned if results > 1 and isinstance(returned, tuple | list) else [returned]
    if len(parts) != results or not all(isinstance(p, tf.Tensor | tf.TensorSpec) for p in parts):
        wanted = "one tensor" if results == 1 else say("a tuple of {} tensors", results)
        raise Failed(say("the traced function does not return {}", wanted))
    return as_graph(concrete)


def _floats(name: str, *shape: int | None) -> Any:
    return tf.TensorSpec(shape, tf.float32, name)


class MakeDifferencer(Exercise):
    points = 2
    eager = True

    def cases(self) -> list[Case]:
        readings = np.array([[1, 10], [4, 10], [9, 7], [9, 8]], np.float32)
        return [
            Case("the readings [1, 10], [4, 10], [9, 7] and [9, 8]", readings=readings),
            Case("two sets of three sensors", readings=random_floats(5, 3, 3), twice=True),
        ]

    def probe(self, answer: Answer, case: Case) -> Evidence:
        size = case.readings.shape[1]
        with tensorflow_2_rules():
            count = 2 if getattr(case, "twice", False) else 1
            functions = [_require_function(answer(size)) for _ in range(count)]
            trace, *others = (_trace(made, [_floats("reading", size)]) for made in functions)
        if any(trace.copies.keys() & other.copies.keys() for other in others):
            raise Failed("memory_shared")
        return Evidence(reading=trace.inputs[0], output=trace.outputs[0])

    def judge(self, graph: RunnableGraph, case: Case) -> None:
        readings = case.readings
        results = [graph.run("output", reading=reading) for reading in readings]
        changes = readings.copy()
        for i in range(1, len(changes)):
            changes[i] -= changes[i - 1]
        unless = {
            "state_in_python": readings,
            "overwritten_too_soon": 0 * readings,
            "wrong_thing_remembered": (changes, 2 * readings - readings.cumsum(axis=0)),
        }
        expected = np.diff(readings, axis=0, prepend=0)
        expect_close(results, expected, "the list of results", unless=unless)


class MakeCenterer(Exercise):
    points = 1
    eager = True

    def cases(self) -> list[Case]:
        return [
            Case("3 features and several batch sizes and gains", x=random_floats(1, 5, 3)),
            Case("2 features", x=random_floats(6, 4, 2)),
        ]

    def probe(self, answer: Answer, case: Case) -> Evidence:
        features = case.x.shape[1]
        with tensorflow_2_rules():
            function = _require_function(answer(features))
            counts = []
            for rows, gain in ((2, 0.5), (2, 1.5), (4, 1.5), (1, 3.0)):
                function(tf.constant(case.x[:rows]), gain)
                counts.append(
                    1 if _is_concrete(function) else function.experimental_get_tracing_count()
                )
            trace = _trace(function, [_floats("x", None, features), _floats("gain")])
        x, gain = trace.inputs
        return Evidence(x=x, gain=gain, output=trace.outputs[0], counts=counts)

    def judge(self, graph: RunnableGraph, case: Case) -> None:
        counts = graph["counts"]
        if counts[-1] != counts[0]:
            raise Failed(
                "retraced_for_number", say("after each of four calls, the traces were {}", counts)
            )
        x, gain = case.x, -2.5
        unless = {
            "wrong_axis": (gain * (x - x.mean()), gain * (x - x.mean(axis=1, keepdims=True))),
            "gain_frozen": x - x.mean(axis=0),
        }
        result = graph.run("output", x=x, gain=gain)
        expect_close(result, gain * (x - x.mean(axis=0)), unless=unless)


def _journey(start: int) -> list[int]:
    return [1] if start == 1 else [start, *_journey((start // 2, 3 * start + 1)[start % 2])]


class HailstoneJourney(Exercise):
    points = 2
    eager = True

    def cases(self) -> list[Case]:
        return [Case("the starts 6, 16, 1 and 27", starts=[6, 16, 1, 27])]

    def probe(self, answer: Answer, case: Case) -> Evidence:
        with tensorflow_2_rules():
            # A new wrapper each time, so that no trace of an earlier check is used.
            function = tf2.function(getattr(answer, "python_function", answer))
            trace = _trace(function, [tf.TensorSpec([], tf.int32, "n")], results=2)
        return Evidence(n=trace.inputs[0], steps=trace.outputs[0], peak=trace.outputs[1])

    def judge(self, graph: RunnableGraph, case: Case) -> None:
        journeys = [_journey(start) for start in case.starts]
        steps, peaks = zip(*(graph.run(["steps", "peak"], n=n) for n in case.starts), strict=True)
        lengths = np.array([len(journey) for journey in journeys])
        frozen = tuple(np.full_like(lengths, count) for count in (1, 2))
        limit = as_numbers(steps, "the list of step counts").max(initial=2)
        unless = {
            "start_counted": lengths,
            "counted_while_tracing": frozen,
            "gave_up": np.minimum(lengths - 1, limit),
        }
        expect_close(steps, lengths - 1, "the list of step counts", unless=unless, rtol=0)
        later = tuple([max(journey[1:], default=low) for journey in journeys] for low in (0, 1))
        highest = [max(journey) for journey in journeys]
        expect_close(
            peaks, highest, "the list of peaks", unless={"start_not_a_peak": later}, rtol=0
        )


class _Curve(tf2.Module):
    def __init__(self, case: Case) -> None:
        super().__init__()
        self.weights = tf2.Variable(case.weights)
        self.inner = tf2.Module()
        self.inner.bias = tf2.Variable(0.5)
        self.gain = tf2.Variable(2.0, trainable=False)

    def __call__(self, x: Tensor) -> Tensor:
        return self.gain * tf.linalg.matvec(x, self.weights) + self.inner.bias


def _in_turn(design: np.ndarray, before: np.ndarray, case: Case) -> np.ndarray:
    """The model after the weights have made their step, and only then the bias."""
    after = before.copy()
    for part in (slice(-1), slice(-1, None)):
        after[part] -= case.rate * 2 * design.T[part] @ (design @ after - case.y) / len(design)
    return after


class MakeTrainStep(Exercise):
    points = 2
    eager = True

    def cases(self) -> list[Case]:
        data = {"x": random_floats(2, 4, 3), "y": random_floats(3, 4)}
        label = "a model with a part inside it and a frozen gain, at rate 0.05"
        return [Case(label, **data, weights=random_floats(4, 3), rate=0.05)]

    def probe(self, answer: Answer, case: Case) -> Evidence:
        with tensorflow_2_rules():
            model = _Curve(case)
            step = _require_function(answer(model, case.rate))
            # The statement does not forbid a trace for each batch size.
            trace = _trace(step, [_floats("x", *case.x.shape), _floats("y", *case.y.shape)])
            state = [trace.copy_of(v) for v in (model.weights, model.inner.bias)]
        if any(variable is None for variable in state):
            raise Failed("your step does not use the model's own variables")
        x, y = trace.inputs
        return Evidence(x=x, y=y, loss=trace.outputs[0], state=state)

    def judge(self, graph: RunnableGraph, case: Case) -> None:
        # The bias is the weight of a column of ones.
        design = np.column_stack([2.0 * case.x, np.ones(len(case.x))])
        before = np.append(case.weights, 0.5)
        for turn in ("first", "second"):
            misses = design @ before - case.y
            move = case.rate * 2 * design.T @ misses / len(misses)
            unless = {
                "loss_after_step": np.mean((design @ (before - move) - case.y) ** 2),
                "summed_loss": np.sum(misses**2),
            }
            loss = graph.run("loss", x=case.x, y=case.y)
            expect_close(loss, np.mean(misses**2), say("the {} step's loss", turn), unless=unless)
            unless = {
                "nothing_assigned": before,
                "uphill": before + move,
                "summed_loss": before - len(misses) * move,
                "updated_in_turn": _in_turn(design, before, case),
            }
            after = np.append(*graph.run("state"))
            expect_close(
                after, before - move, say("the model after the {} step", turn), unless=unless
            )
            before = before - move


_NAMES = ("hidden/weights", "hidden/biases", "output/weights", "output/biases")
_SHADOW = "/ExponentialMovingAverage"


def _saved_values(case: Case) -> dict[str, np.ndarray]:
    shapes = 2 * [(784, case.units), (case.units,), (case.units, 10), (10,)]
    names = [*_NAMES, *(name + _SHADOW for name in _NAMES)]
    return {
        name: random_floats(case.seed + i, *shape) / 8
        for i, (name, shape) in enumerate(zip(names, shapes, strict=True))
    }


def _logits(images: np.ndarray, values: Sequence[np.ndarray], floor: float = 0.0) -> np.ndarray:
    return np.clip(images @ values[0] + values[1], floor, None) @ values[2] + values[3]


class MigrateClassifier(Exercise):
    points = 3
    eager = True

    def cases(self) -> list[Case]:
        return [
            Case(
                say("100 hidden units and averaged={}", averaged),
                units=100,
                seed=0,
                averaged=averaged,
            )
            for averaged in (False, True)
        ]

    def probe(self, answer: Answer, case: Case) -> Evidence:
        with temporary_folder() as folder, tensorflow_2_rules():
            saved = {**_saved_values(case), "global_step": np.int64(600)}
            module = answer(write_checkpoint(folder / "digits-600", saved), case.averaged)
            if isinstance(module, type):
                raise Failed("class_for_instance")
            if not isinstance(module, tf2.Module):
                raise Failed("no_return" if module is None else "your result is not a tf2.Module")
            if getattr(module, "logits", None) is None:
                raise Failed("your module has no method called logits")
            method = _require_function(module.logits, "your module's logits")
            trace = _trace(method, [_floats("images", None, 784)])
            owned = [trace.copy_of(variable) for variable in module.trainable_variables]
        return Evidence(images=trace.inputs[0], logits=trace.outputs[0], owned=owned)

    def judge(self, graph: RunnableGraph, case: Case) -> None:
        if len(graph["owned"]) != len(_NAMES):
            raise Failed("not_trainable", say("it has {}", len(graph["owned"])))
        if None in graph["owned"]:
            raise Failed("variable_unused")
        saved = _saved_values(case)
        raw, shadows = ([saved[name + end] for name in _NAMES] for end in ("", _SHADOW))
        wanted, other = (shadows, raw) if case.averaged else (raw, shadows)
        held = graph.run("owned")
        sizes = [sorted(np.size(array) for array in arrays) for arrays in (held, wanted)]
        expect_equal(sizes[0], sizes[1], "the list of your variables' sizes")

        images = np.abs(random_floats(9, 3, 784)).clip(0, 1)
        expected = _logits(images, wanted)
        exponentials = np.exp(expected)
        unless = {
            "wrong_set_of_values": _logits(images, other),
            "half_averaged": _logits(images, [shadows[0], raw[1], shadows[2], raw[3]]),
            "activations_misplaced": (
                _logits(images, wanted, floor=-np.inf),
                expected.clip(0),
                exponentials / exponentials.sum(axis=1, keepdims=True),
            ),
        }
        result = graph.run("logits", images=images)
        wrong = not is_close(result, expected, atol=1e-4) and np.isfinite(as_numbers(result)).all()
        if wrong and not is_close(result, graph.run("logits", images=images)):
            raise Failed("random_logits")
        known = np.concatenate([array.ravel() for array in saved.values()])
        if not all(np.any(array) and np.isin(array.flat[:10], known).all() for array in held):
            unless["not_restored"] = result
        expect_close(result, expected, "the tensor of logits", unless=unless, atol=1e-4)
