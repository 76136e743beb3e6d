"""Checks for lesson 15: what runs in a branch, and a layer with two behaviours."""

from typing import Any

import numpy as np

from graphmode.checking.toolkit import (
    Answer,
    Case,
    Evidence,
    Exercise,
    Failed,
    RunnableGraph,
    expect_close,
    gradients,
    is_close,
    placeholder_like,
    random_floats,
    require_op,
    require_parts,
    require_tensor,
    say,
    tf,
)

EPSILON = 0.001


class MeanOrDefault(Exercise):
    points = 1

    def cases(self) -> list[Case]:
        inputs = [[1.0, 2.0, 6.0], [], [0.0, 0.0], [4.0]]
        return [
            Case(say("the default -1.5, and x = each of {}", inputs), inputs=inputs, default=-1.5)
        ]

    def probe(self, answer: Answer, case: Case) -> Evidence:
        x = tf.placeholder(tf.float32, [None], "x")
        return Evidence(x=x, output=require_tensor(answer(x, case.default)))

    def judge(self, graph: RunnableGraph, case: Case) -> None:
        on_empty = graph.run("output", x=[])
        is_nan = np.asarray(on_empty).dtype.kind == "f" and np.isnan(on_empty).any()
        for x in case.inputs:
            result = graph.run("output", x=x)
            if not x:
                if is_nan and not graph.find("Size", "Shape"):
                    raise Failed("decided_while_building", mark=graph.find("Mean"))
                expect_close(result, case.default, "your result for an empty x")
            elif is_nan or not np.mean(x):
                mistake = "swapped_branches" if is_nan else "values_for_size"
                expect_close(result, np.mean(x), unless={mistake: case.default})
            else:
                expect_close(result, np.mean(x))
        if is_close(graph.run("output", x=[1.0, np.nan]), case.default):
            raise Failed("nan_hidden", "x = [1.0, nan] gave the default")


class GuardedStep(Exercise):
    points = 2

    def cases(self) -> list[Case]:
        good, nan, inf = [[1.0, 2], [0, -4]], [[1.0, np.nan], [3, 4]], [[1.0, 2], [-np.inf, 4]]
        return [
            Case(
                "five gradients in turn: good, with a NaN, good, with an infinity, huge but finite",
                start=[[1.0, 1], [2, 2]],
                gradients=[good, nan, good, inf, np.full((2, 2), 3e38)],
                rate=0.5,
            )
        ]

    def probe(self, answer: Answer, case: Case) -> Evidence:
        weights = tf.get_variable("weights", initializer=np.float32(case.start))
        skipped = tf.get_variable("skipped", initializer=0, trainable=False)
        gradient = placeholder_like(case.start, "gradient")
        step = require_op(answer(weights, gradient, case.rate, skipped))
        return Evidence(weights=weights, skipped=skipped, gradient=gradient, step=step)

    def judge(self, graph: RunnableGraph, case: Case) -> None:
        weights, skipped = np.array(case.start), 0
        for gradient in map(np.array, case.gradients):
            graph.run("step", gradient=gradient)
            after, count = graph.run(["weights", "skipped"])
            sound = bool(np.isfinite(gradient).all())
            kind = "a good" if sound else "a bad"
            if after.shape == weights.shape and count.shape == ():
                moved = weights - case.rate * gradient
                self._diagnose(graph, weights, moved, after, counted=bool(count != skipped))
            weights = weights - case.rate * gradient if sound else weights
            skipped += not sound
            expect_close(after, weights, say("the weight array after {} gradient", kind))
            unless = {} if sound else {"count_not_added": 1}
            expect_close(count, skipped, say("the count after {} gradient", kind), unless=unless)

    @staticmethod
    def _diagnose(graph: RunnableGraph, before: Any, moved: Any, after: Any, counted: bool) -> None:
        finite = np.isfinite(moved)
        stepped = np.allclose(after, moved, atol=1e-5, equal_nan=True)
        stayed = is_close(after, before)
        if stepped and counted and graph.find("If", "StatelessIf", "Switch"):
            outside = graph.find("AssignSubVariableOp", "AssignAddVariableOp", needed_by="step")
            if outside:
                raise Failed("outside_the_branch", "one run both stepped and counted", mark=outside)
        if finite.all():
            if stayed and counted and abs(moved).max() > 1e30:
                raise Failed("total_overflows")
            if stayed:
                raise Failed("swapped_branches" if counted else "nothing_assigned")
        elif stepped and not counted:
            if not np.isnan(moved).any():
                raise Failed("infinity_passes")
            graph.run("step", gradient=np.full(before.shape, np.nan))
            if graph.run("skipped").any():
                raise Failed("one_good_entry")
        elif finite.any() and not stayed:
            if is_close(after[finite], before[finite]) and np.isnan(after[~finite]).all():
                raise Failed("zero_times_nan")
            if is_close(after, np.where(finite, moved, before)):
                raise Failed("partial_step")


class StagedRate(Exercise):
    points = 2

    def cases(self) -> list[Case]:
        return [
            Case(
                "boundaries [100, 200, 300] and the steps 0, 99, 100, 101, 199, 200, 201, 299, ...",
                boundaries=[100, 200, 300],
                rates=[0.4, 0.3, 0.2, 0.1],
            )
        ]

    def probe(self, answer: Answer, case: Case) -> Evidence:
        step = tf.placeholder(tf.int64, [], "step")
        return Evidence(step=step, rate=require_tensor(answer(step, case.boundaries, case.rates)))

    def judge(self, graph: RunnableGraph, case: Case) -> None:
        near = [boundary + offset for boundary in case.boundaries for offset in (-1, 0, 1)]
        steps = np.array([0, *near, 2 * near[-1]])
        results = [graph.run("rate", step=step) for step in steps]
        if any(np.ndim(result) for result in results):
            raise Failed("your result is not a scalar")
        rates = np.array(case.rates)
        stage = np.searchsorted(case.boundaries, steps, side="right")
        first, last = stage == 0, stage == len(case.boundaries)
        unless: dict[str, Any] = {
            "boundary_late": rates[np.searchsorted(case.boundaries, steps)],
            "case_as_switch": tuple(
                np.where(np.isin(steps, case.boundaries), rates[stage], rates[default])
                for default in (0, -1)
            ),
        }
        if len(rates) > 2:
            # Both mistakes flatten the same stages. Only a late lambda leaves rates out altogether.
            why = "first_true_wins" if _mentions_all(graph, rates) else "late_binding"
            unless[why] = tuple(
                np.where(kept, rates[stage], rate) for kept in (first, last) for rate in rates
            )
        expect_close(results, rates[stage], "the list of your rates", unless=unless, atol=1e-9)


def _mentions_all(graph: RunnableGraph, numbers: Any) -> bool:
    branches = [node for body in graph.graph_def.library.function for node in body.node_def]
    constants = [
        value
        for node in (*graph.nodes.values(), *branches)
        if node.op == "Const"
        for value in node.attr["value"].tensor.float_val
    ]
    return all(np.isclose(constants, number).any() for number in numbers)


def _standardised(x: Any, mean: Any, variance: Any) -> np.ndarray:
    return (x - mean) / np.sqrt(variance + EPSILON)


def _by_batch(x: np.ndarray, axis: int | None = 0) -> np.ndarray:
    return _standardised(x, x.mean(axis, keepdims=True), x.var(axis, keepdims=True))


def _averaged(moving: np.ndarray, x: np.ndarray, momentum: float) -> np.ndarray:
    """`moving` has the means in its first row, and the variances in its second."""
    return momentum * moving + (1 - momentum) * np.array([x.mean(0), x.var(0)])


def _collected_updates(inside_a_branch: str) -> list[Any]:
    updates = tf.nest.flatten(tf.get_collection(tf.GraphKeys.UPDATE_OPS))
    for update in updates:
        if hasattr(getattr(getattr(update, "op", update), "graph", None), "outer_graph"):
            raise Failed(inside_a_branch)
    return updates


class NormalizeBatch(Exercise):
    points = 3

    def cases(self) -> list[Case]:
        return [
            Case(
                "batches of 3 and 4 rows whose last feature hardly varies, and momentum 0.9",
                batches=[random_floats(n, n, 3) * [4, 1, 0.03] + [5, -1, 0] for n in (3, 4)],
                moving=[[1.0, -2.0, 0.0], [4.0, 0.25, 0.002]],
                momentum=0.9,
            )
        ]

    def probe(self, answer: Answer, case: Case) -> Evidence:
        x = placeholder_like(case.batches[0], "x", batch=True)
        training = tf.placeholder(tf.bool, [], "training")
        moving = [
            tf.get_variable(name, initializer=np.float32(value), trainable=False)
            for name, value in zip(("moving_mean", "moving_variance"), case.moving, strict=True)
        ]
        output = require_tensor(answer(x, training, *moving, case.momentum))
        updates = _collected_updates("update_inside_branch")
        # The plain sum of a standardised column is 0, whatever x is.
        (slope,) = gradients(tf.sin(output) if output.dtype.is_floating else output, [x])
        update = require_op(updates, "an item in UPDATE_OPS") if updates else None
        return Evidence(
            x=x, training=training, moving=moving, output=output, slope=slope, update=update
        )

    def judge(self, graph: RunnableGraph, case: Case) -> None:
        moving = np.array(case.moving)
        for x in case.batches:
            self._judge_output(graph, x, moving)
            if graph["update"] is None:
                raise Failed("updates_not_collected")
            graph.run("update", x=x, training=False)
            self._expect_unchanged(graph, moving, "updates_in_use")
            graph.run("update", x=x, training=True)
            unmoved, swapped = moving, _averaged(moving, x, 1 - case.momentum)
            moving = _averaged(moving, x, case.momentum)
            for row, value in enumerate(graph.run("moving")):
                what = say("the moving {} after an update", ("mean", "variance")[row])
                unless = {"momentum_swapped": swapped[row], "statistic_not_updated": unmoved[row]}
                expect_close(value, moving[row], what, unless=unless)

    def _judge_output(self, graph: RunnableGraph, x: np.ndarray, moving: np.ndarray) -> None:
        trained, used = (graph.run("output", x=x, training=mode) for mode in (True, False))
        self._expect_unchanged(graph, moving, "output_updates")
        expected, centred, variance = _by_batch(x), x - x.mean(0), x.var(0)
        spread = np.sqrt(variance)
        unless = {
            "swapped_branches"
            if is_close(used, expected)
            else "always_moving_statistics": _standardised(x, *moving),
            "wrong_axis": (
                _by_batch(x, None),
                _by_batch(x, 1),
                *([_standardised(x, x.mean(1), x.var(1))] if len(x) == len(x.T) else []),
            ),
            "no_square_root": centred / (variance + EPSILON),
            "epsilon_misplaced": (
                centred / spread,
                centred / (spread + EPSILON),
                centred / np.sqrt(variance + 1e-5),
            ),
        }
        expect_close(trained, expected, "the output in training", unless=unless, atol=1e-4)
        unless = {"always_batch_statistics": expected}
        expect_close(used, _standardised(x, *moving), "the output in use", unless=unless, atol=1e-4)

        direct = np.cos(expected) / np.sqrt(variance + EPSILON)
        whole = direct - direct.mean(0) - expected * (direct * expected).mean(0)
        slope = graph.run("slope", x=x, training=True)
        unless = {"statistics_as_constants": direct}
        expect_close(slope, whole, "the gradient in training", unless=unless, atol=1e-3)

    @staticmethod
    def _expect_unchanged(graph: RunnableGraph, moving: np.ndarray, mistake: str) -> None:
        if not is_close(graph.run("moving"), moving):
            raise Failed(mistake)


class TrainNormalized(Exercise):
    points = 2

    def cases(self) -> list[Case]:
        batches = [random_floats(n, n, 2) * [3, 1] + [10, -2] for n in (4, 5)]
        return [Case("two steps on two features", batches=batches, target=[1.0, -2.0], rate=0.25)]

    def probe(self, answer: Answer, case: Case) -> Evidence:
        def loss_of(y: Any) -> Any:
            return tf.reduce_sum(tf.reduce_mean(tf.square(y - case.target), axis=0))

        x = placeholder_like(case.batches[0], "x", batch=True)
        training = tf.placeholder(tf.bool, [], "training")
        y, train_op = require_parts(answer(x, training, loss_of, case.rate), "y", "train_op")
        _collected_updates("layer_inside_cond")
        return Evidence(
            x=x,
            training=training,
            y=require_tensor(y, "y"),
            train_op=require_op(train_op, "train_op"),
        )

    def judge(self, graph: RunnableGraph, case: Case) -> None:
        layer = self._layer(graph)
        gamma, beta = np.ones(len(case.target)), np.zeros(len(case.target))
        moving = np.array([beta, gamma])
        x = case.batches[0]
        unless = {"always_moving_statistics": _standardised(x, *moving)}
        expect_close(
            graph.run("y", x=x, training=True), _by_batch(x), "y", unless=unless, atol=1e-4
        )
        graph.assign({layer["moving_mean"]: moving[0], layer["moving_variance"]: moving[1]})
        for x in case.batches:
            graph.run("train_op", x=x, training=True)
            state = graph.run(layer)
            normal = _by_batch(x)
            slope = 2 * (gamma * normal + beta - case.target)
            unmoved, slow = moving, _averaged(moving, x, 0.99)
            moving = _averaged(moving, x, 0.9)
            for row, name in enumerate(("moving_mean", "moving_variance")):
                unless = {"updates_never_run": unmoved[row], "default_momentum": slow[row]}
                expect_close(state[name], moving[row], say("{} after a step", name), unless=unless)
            unless = {"no_descent": beta}
            gamma = gamma - case.rate * (slope * normal).mean(0)
            beta = beta - case.rate * slope.mean(0)
            expect_close(state["beta"], beta, "β after a step", unless=unless, atol=1e-4)
            expect_close(state["gamma"], gamma, "γ after a step", atol=1e-4)
            expect_close(
                graph.run("y", x=x, training=False),
                gamma * _standardised(x, *moving) + beta,
                "y in use",
                unless={"always_batch_statistics": gamma * normal + beta},
                atol=1e-4,
            )

    @staticmethod
    def _layer(graph: RunnableGraph) -> dict[str, Any]:
        layer = {}
        for role in ("gamma", "beta", "moving_mean", "moving_variance"):
            found = [v for name, v in graph.variables.items() if name.rpartition("/")[2] == role]
            if len(found) != 1:
                raise Failed(
                    "your graph does not have the variables of one batch normalisation layer",
                    say("it has {} called {}", len(found), role),
                )
            layer[role] = found[0]
        return layer
