"""Checks for lesson 07: the state of a model after several steps, and how the loop was run."""

from collections.abc import Iterable
from itertools import islice, pairwise, product
from typing import Any

import numpy as np

from graphmode.checking.subjects.ordering import ASSIGNMENTS, racing_writes, variable_of
from graphmode.checking.subjects.session_use import require_values
from graphmode.checking.subjects.training import (
    MODEL_VARIABLES,
    Adam,
    build_regression,
    descended,
    flattened,
    model_values,
    moved,
    regression_case,
    slopes_at,
    starting_values,
)
from graphmode.checking.toolkit import (
    Answer,
    Case,
    Evidence,
    Exercise,
    Failed,
    RunnableGraph,
    as_numbers,
    expect_close,
    is_close,
    random_floats,
    require_op,
    require_parts,
    say,
    tf2,
    watch_sessions,
)

_STEPS = 3
_AFTER_STEPS = say("the model after {} steps", _STEPS)


class DescentStep(Exercise):
    points = 2

    def cases(self) -> list[Case]:
        label = "two of a model's three variables, and rate 0.05"
        return [regression_case(label, 1, (4, 2, 2), rate=0.05, chosen=["b", "w1"])]

    def probe(self, answer: Answer, case: Case) -> Evidence:
        model = build_regression(case)
        chosen = [model.variables[name] for name in case.chosen]
        return Evidence(**model.feeds, step=require_op(answer(model.loss(), chosen, case.rate)))

    def judge(self, graph: RunnableGraph, case: Case) -> None:
        def trained(steps: int, names: Iterable[str], rate: float, kept: float = 1.0) -> np.ndarray:
            values = starting_values(case)
            for _ in range(steps):
                slopes = slopes_at(values, case.x, case.y)
                values |= {name: kept * values[name] - rate * slopes[name] for name in names}
            return flattened(values)

        chosen, rate = case.chosen, case.rate
        unless = {
            "not_a_step": flattened(case.start),
            "uphill": trained(1, chosen, -rate),
            "rate_ignored": trained(1, chosen, 1.0),
            "one_variable_only": tuple(trained(1, [name], rate) for name in chosen),
            "list_ignored": trained(1, MODEL_VARIABLES, rate),
            "value_replaced": (trained(1, chosen, rate, 0.0), trained(1, chosen, -rate, 0.0)),
        }
        graph.run("step", x=case.x, y=case.y)
        what = "the model after one step"
        expect_close(model_values(graph), trained(1, chosen, rate), what, unless=unless)
        for _ in range(_STEPS - 1):
            graph.run("step", x=case.x, y=case.y)
        expect_close(model_values(graph), trained(_STEPS, chosen, rate), _AFTER_STEPS)


class CountedStep(Exercise):
    points = 2

    def cases(self) -> list[Case]:
        return [regression_case("batches of 5, 2 and 4 examples", 6, (5, 2, 1), rate=0.04)]

    def probe(self, answer: Answer, case: Case) -> Evidence:
        model = build_regression(case)
        step, counter = require_parts(answer(model.losses(), case.rate), "train_op", "global_step")
        if not isinstance(counter, tf2.Variable):
            why = (
                "pair_swapped"
                if isinstance(step, tf2.Variable)
                else "global_step is not a variable"
            )
            raise Failed(why, say("the second part is of type {}", type(counter).__name__))
        # What `assign_add` returns is a variable too, but one with no initialiser.
        if counter.initializer is None and hasattr(counter, "op"):
            raise Failed("count_returned")
        return Evidence(**model.feeds, step=require_op(step, "train_op"), counter=counter)

    def judge(self, graph: RunnableGraph, case: Case) -> None:
        values = starting_values(case)
        expect_close(graph.run("counter"), 0, "the global step before training")
        for count, size in enumerate((len(case.x), 2, len(case.x) - 1), 1):
            x, y = case.x[:size], case.y[:size]
            graph.run("step", x=x, y=y)
            slopes = slopes_at(values, x, y)
            unless = {
                "not_a_step": flattened(values),
                "vector_loss": flattened(moved(values, slopes, 2 * case.rate)),
            }
            values = moved(values, slopes, 2 * case.rate / size)
            what = say("the model after step {}", count)
            expect_close(model_values(graph), flattened(values), what, unless=unless)
        counts = {"step_not_counted": 0, "counted_twice": 6}
        expect_close(graph.run("counter"), 3, "the global step after 3 steps", unless=counts)
        if graph["counter"].trainable:
            raise Failed("trainable_step")
        if "int" not in graph["counter"].dtype:
            raise Failed("float_step", say("its type is {}", graph["counter"].dtype))


class Minibatches(Exercise):
    points = 2

    def cases(self) -> list[Case]:
        return [
            Case(say("{} examples in batches of {}", n, size), x=random_floats(n, n, 3), size=size)
            for n, size in ((23, 5), (24, 8), (12, 50))
        ]

    def probe(self, answer: Answer, case: Case) -> Evidence:
        x, y = case.x.copy(), np.arange(len(case.x))
        first, twin = np.random.default_rng(0), np.random.default_rng(0)
        epochs = []
        for rng in (first, first, twin):
            result = answer(x, y, case.size, rng)
            if not isinstance(result, Iterable) or isinstance(result, str | dict):
                raise Failed(
                    "no_return" if result is None else "your result is not a list of pairs"
                )
            # A generator may never end.
            epochs.append(list(islice(result, len(x) + 2)))
        return Evidence(epochs=epochs, x=x, y=y)

    def judge(self, graph: RunnableGraph, case: Case) -> None:
        count = len(case.x)
        if not (is_close(graph["x"], case.x) and is_close(graph["y"], np.arange(count))):
            raise Failed("data_changed")
        first, second, again = (self._rows(epoch, case) for epoch in graph["epochs"])
        for batches in (first, second):
            rows, sizes = sum(batches, []), [len(batch) for batch in batches]
            detail = say("the sizes of your batches are {}", sizes)
            if 0 in sizes:
                raise Failed("empty_batch", detail)
            if len(rows) > len(set(rows)):
                raise Failed(
                    "drawn_independently", say("{} of {} rows differ", len(set(rows)), len(rows))
                )
            if len(rows) < count:
                dropped = len(rows) == count - count % case.size
                raise Failed("remainder_dropped" if dropped else "examples are missing", detail)
            if set(sizes[:-1]) - {case.size} or sizes[-1] > case.size:
                even = len(set(sizes)) == 2 and 0 <= sizes[0] - sizes[-1] <= 1
                raise Failed(
                    "spread_evenly" if even else "your batches have the wrong sizes", detail
                )
        same_company = sorted(map(sorted, first)) == sorted(map(sorted, second))
        if first == second or (same_company and 1 < case.size <= count / 2):
            raise Failed("not_shuffled")
        if first != again:
            raise Failed("rng_ignored")

    def _rows(self, epoch: list[Any], case: Case) -> list[list[int]]:
        """Which examples each batch holds. The probe's y is the row number."""
        batches = []
        for pair in epoch:
            if not isinstance(pair, list | tuple) or len(pair) != 2:
                raise Failed("an item of your list is not a pair (x_batch, y_batch)")
            x, y = as_numbers(pair[0], "x_batch"), as_numbers(pair[1], "y_batch")
            if y.ndim != 1 or x.shape != (len(y), *case.x.shape[1:]):
                detail = say("x_batch has shape {} and y_batch {}", list(x.shape), list(y.shape))
                raise Failed("a batch is not made of whole rows of x and y", detail)
            if not np.isin(y, np.arange(len(case.x))).all():
                raise Failed("y_batch holds values that are not in y")
            if not is_close(x, case.x[y.astype(int)]):
                raise Failed("shuffled_apart")
            batches.append(y.astype(int).tolist())
        return batches


class MomentumStep(Exercise):
    points = 2

    def cases(self) -> list[Case]:
        return [regression_case("rate 0.03 and momentum 0.8", 11, (4, 2, 2), rate=0.03, keep=0.8)]

    def probe(self, answer: Answer, case: Case) -> Evidence:
        model = build_regression(case)
        return Evidence(**model.feeds, step=require_op(answer(model.loss(), case.rate, case.keep)))

    def judge(self, graph: RunnableGraph, case: Case) -> None:
        def trained(rate: float, late: bool = False, keep: float = case.keep) -> np.ndarray:
            values = starting_values(case)
            speeds = {name: 0 * value for name, value in values.items()}
            for _ in range(_STEPS):
                slopes, before = slopes_at(values, case.x, case.y), speeds
                speeds = {name: keep * before[name] + slopes[name] for name in values}
                values = moved(values, before if late else speeds, rate)
            return flattened(values)

        if racing := racing_writes(graph, "step"):
            velocities = [op for op in racing if variable_of(graph, op) not in MODEL_VARIABLES]
            # An update of the model that need not wait for the loss cannot hold its gradient.
            why = "updates_unordered" if velocities else "stale_velocity"
            raise Failed(why, mark=(velocities or racing)[:1])
        for _ in range(_STEPS):
            graph.run("step", x=case.x, y=case.y)
        written = {variable_of(graph, op) for op in graph.find(*ASSIGNMENTS, needed_by="step")}
        why_still = "velocity_never_run" if written == set(MODEL_VARIABLES) else "not_a_step"
        unless = {
            why_still: flattened(case.start),
            "velocity_added_to": trained(case.rate, keep=1 + case.keep),
            "no_memory": descended(case, [case.rate] * _STEPS),
            "uphill": trained(-case.rate),
            "stale_velocity": trained(case.rate, late=True),
            "averaged_velocity": trained(case.rate * (1 - case.keep)),
        }
        expect_close(model_values(graph), trained(case.rate), _AFTER_STEPS, unless=unless)
        if any(v.trainable and v.name not in MODEL_VARIABLES for v in graph.variables.values()):
            raise Failed("trainable_velocity")


class FitLine(Exercise):
    points = 2

    def cases(self) -> list[Case]:
        x, y = np.array([[-1, 0, 1, 3], [-3.5, -1, 0.5, 5]], np.float32)
        return [Case("4 points, 8 steps and rate 0.3", x=x, y=y, steps=8, rate=0.3)]

    def probe(self, answer: Answer, case: Case) -> Evidence:
        with watch_sessions() as log:
            result = answer(case.x, case.y, case.steps, case.rate)
        return Evidence(line=require_values(result), sizes=log.graph_sizes, left_open=log.left_open)

    def judge(self, graph: RunnableGraph, case: Case) -> None:
        sizes = graph["sizes"]
        # A few ops before or after the loop, such as the initialiser, are no leak.
        if sum(later > earlier for earlier, later in pairwise(sizes)) >= max(case.steps - 1, 4):
            raise Failed("ops_in_loop", say("it went from {} to {} ops", sizes[0], sizes[-1]))
        path = self._path(case, Adam())
        unless = {
            "restarted_each_step": path[1],
            "one_step_short": tuple(product(*zip(path[-2], path[-1], strict=True))),
            "not_adam": self._path(case, None)[-1],
        }
        expect_close(graph["line"], path[-1], "your line", unless=unless, atol=1e-4)
        if not sizes:
            raise Failed("your function never runs a session")
        if graph["left_open"]:
            raise Failed("session_left_open")

    def _path(self, case: Case, adam: Adam | None) -> list[np.ndarray]:
        inputs = np.stack([case.x, np.ones(len(case.x))], axis=1)
        path = [np.zeros(2)]
        for _ in range(case.steps):
            slopes = {"line": 2 * inputs.T @ (inputs @ path[-1] - case.y) / len(inputs)}
            path.append(path[-1] - case.rate * (adam.direction(slopes) if adam else slopes)["line"])
        return path
