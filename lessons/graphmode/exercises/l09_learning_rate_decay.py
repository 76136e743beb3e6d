"""Checks for lesson 09: a schedule at many steps, and whether training really follows it."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from graphmode.checking.subjects.ordering import ASSIGNMENTS, racing_writes
from graphmode.checking.subjects.training import (
    MODEL_VARIABLES,
    build_regression,
    descended,
    flattened,
    model_values,
    regression_case,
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
    describe_shape,
    expect_close,
    is_close,
    require_op,
    require_parts,
    require_tensor,
    say,
    tf,
)

# A rate may be tiny, so only its relative error counts.
_RTOL, _ATOL = 2e-4, 1e-12


def _step() -> Tensor:
    return tf.placeholder(tf.int64, [], "step")


def _scalar_rate(value: Any) -> Any:
    rate = as_numbers(value, "your rate")
    if rate.ndim:
        raise Failed("your rate is not a scalar", say("it has {}", describe_shape(rate.shape)))
    return rate


def _expect_schedule(
    graph: RunnableGraph, steps: list[int], expected: np.ndarray, unless: Mapping[str, Any]
) -> None:
    rates = np.array([_scalar_rate(graph.run("rate", step=step)) for step in steps])
    try:
        expect_close(rates, expected, "your schedule", unless=unless, rtol=_RTOL, atol=_ATOL)
    except Failed as failure:
        at = int(np.argmin(np.isclose(rates, expected, rtol=_RTOL, atol=_ATOL)))
        detail = say(
            "at step {}, expected {:.6g}, got {:.6g}", steps[at], expected[at], float(rates[at])
        )
        why = failure.why if graph.depends_on("rate", "step") else "step_ignored"
        wanted, got = _by_step(steps, expected), _by_step(steps, rates)
        raise Failed(why, detail, expected=wanted, actual=got) from None


def _by_step(steps: list[int], rates: np.ndarray) -> str:
    return "\n".join(
        say("step {:>4}: {:.5g}", t, float(rate)) for t, rate in zip(steps, rates, strict=True)
    )


class DecayedRate(Exercise):
    points = 2

    def cases(self) -> list[Case]:
        settings = {"base": 0.1, "period": 100, "keep": 0.8, "steps": [0, 30, 99, 100, 270, 3000]}
        label = "base 0.1, decay_steps 100, decay_rate 0.8 and staircase"
        return [Case(f"{label} {flag}", staircase=flag, **settings) for flag in (False, True)]

    def probe(self, answer: Answer, case: Case) -> Evidence:
        step = _step()
        rate = answer(case.base, step, case.period, case.keep, case.staircase)
        return Evidence(step=step, rate=require_tensor(rate))

    def judge(self, graph: RunnableGraph, case: Case) -> None:
        def after(periods: np.ndarray, keep: float = case.keep) -> np.ndarray:
            return case.base * np.power(keep, periods)

        steps = np.array(case.steps)
        smooth, whole = steps / case.period, steps // case.period
        periods = whole if case.staircase else smooth
        unless = {
            "integer_division": after(whole),
            "staircase_ignored": after(smooth),
            "decay_steps_ignored": after(steps),
            "divided_after_the_power": after(steps) / case.period,
            "product_for_power": case.base * case.keep * periods,
            "kept_and_lost_swapped": after(periods, 1 - case.keep),
            "base_misplaced": (
                after(periods) / case.base,
                np.power(case.base * case.keep, periods),
            ),
        }
        if case.staircase:
            unless["stairs_early"] = (after(np.ceil(smooth)), after(np.round(smooth)))
        _expect_schedule(graph, case.steps, after(periods), unless)


class EpochsToSteps(Exercise):
    points = 1

    def cases(self) -> list[Case]:
        return [
            Case(
                say("{} epochs of {} examples in batches of {}", k, n, size),
                epochs=k,
                n=n,
                size=size,
            )
            for k, n, size in ((5, 1000, 300), (2, 600, 100), (3, 10, 64))
        ]

    def probe(self, answer: Answer, case: Case) -> Evidence:
        return Evidence(steps=answer(case.epochs, case.n, case.size))

    def judge(self, graph: RunnableGraph, case: Case) -> None:
        steps = as_numbers(graph["steps"])
        if steps.ndim == 0 and np.isfinite(steps) and float(steps) % 1:
            raise Failed("fractional_steps", say("got {}", steps))
        # The batch that each example lands in, epoch by epoch.
        batches = {(epoch, i // case.size) for epoch in range(case.epochs) for i in range(case.n)}
        full, pooled = case.n // case.size, case.epochs * case.n / case.size
        unless = {
            "remainder_dropped": case.epochs * full,
            "rounded_too_late": (np.ceil(pooled), np.floor(pooled)),
            "extra_batch": case.epochs * (full + 1),
            "one_epoch_only": len(batches) / case.epochs,
        }
        expect_close(steps, len(batches), unless=unless, rtol=0)


class PortedRate(Exercise):
    points = 2

    def cases(self) -> list[Case]:
        return [
            Case(
                say("base 0.5, decay 0.01, torch_batch {} and batch_size {}", theirs, ours),
                base=0.5,
                decay=0.01,
                theirs=theirs,
                ours=ours,
                steps=[0, 1, 7, 100, 2001],
            )
            for theirs, ours in ((32, 80), (100, 30))
        ]

    def probe(self, answer: Answer, case: Case) -> Evidence:
        step = _step()
        rate = answer(case.base, case.decay, step, case.theirs, case.ours)
        return Evidence(step=step, rate=require_tensor(rate))

    def judge(self, graph: RunnableGraph, case: Case) -> None:
        def at(time: np.ndarray) -> np.ndarray:
            return case.base * np.reciprocal(1 + case.decay * time)

        steps, ratio = np.array(case.steps), case.ours / case.theirs
        time = steps * ratio
        factors = (1 - case.decay, 1 / (1 + case.decay), np.exp(-case.decay))
        unless = {
            "exponential_for_inverse_time": tuple(
                case.base * factor**clock for factor in factors for clock in (time, steps)
            ),
            "batch_sizes_ignored": at(steps),
            "examples_for_steps": at(steps * case.ours),
            "ratio_inverted": at(steps / ratio),
            "integer_division": (at(steps * case.ours // case.theirs), at(steps * int(ratio))),
        }
        _expect_schedule(graph, case.steps, at(time), unless)


class WarmupRate(Exercise):
    points = 3

    def cases(self) -> list[Case]:
        label = "peak {peak}, warmup_steps {warmup} and half_life {half}"
        settings = [
            {"peak": 0.1, "warmup": 10, "half": 100, "steps": [0, 5, 9, 10, 11, 110, 460]},
            {"peak": 0.3, "warmup": 400, "half": 2, "steps": [0, 100, 399, 400, 403]},
        ]
        return [Case(label.format(**each), **each) for each in settings]

    def probe(self, answer: Answer, case: Case) -> Evidence:
        step = _step()
        rate = answer(case.peak, step, case.warmup, case.half)
        return Evidence(step=step, rate=require_tensor(rate))

    def judge(self, graph: RunnableGraph, case: Case) -> None:
        steps = np.array(case.steps)
        early, halvings = steps < case.warmup, (steps - case.warmup) / case.half
        climb, fall = steps / case.warmup, np.exp2(-halvings)
        from_zero = np.exp2(-steps / case.half)

        def joined(before: Any, after: Any) -> np.ndarray:
            return case.peak * np.where(early, before, after)

        stairs = np.exp2(-np.floor(halvings))
        unless = {
            "decay_starts_at_zero": (
                joined(climb, from_zero),
                case.peak * np.where(steps <= case.warmup, climb, from_zero),
                joined(climb * from_zero, from_zero),
            ),
            "no_warmup": (joined(fall, fall), joined(1, fall)),
            "climb_one_ahead": joined(climb + 1 / case.warmup, fall),
            "pieces_swapped": joined(fall, climb),
            "integer_division": (joined(0, fall), joined(climb, stairs), joined(0, stairs)),
            "not_a_half_life": joined(climb, np.exp(-halvings)),
        }
        _expect_schedule(graph, case.steps, joined(climb, fall), unless)


class ScheduledStep(Exercise):
    points = 2

    def cases(self) -> list[Case]:
        label = "base 0.05, decay_steps 2 and decay_rate 0.4"
        return [regression_case(label, 1, (4, 2, 1), base=0.05, period=2, keep=0.4)]

    def probe(self, answer: Answer, case: Case) -> Evidence:
        model = build_regression(case)
        result = answer(model.loss(), case.base, case.period, case.keep)
        step, rate = require_parts(result, "train_op", "rate")
        step, rate = require_op(step, "train_op"), require_tensor(rate, "rate")
        return Evidence(**model.feeds, step=step, rate=rate)

    def judge(self, graph: RunnableGraph, case: Case) -> None:
        if found := graph.find(*ASSIGNMENTS, needed_by="rate"):
            raise Failed("rate_counts", mark=found)
        if racing := racing_writes(graph, "step"):
            raise Failed("count_unordered", mark=racing[:1])
        steps, rates = np.arange(2 * case.period + 1), []
        start = graph.values()
        for _ in steps:
            rates.append(_scalar_rate(graph.run("rate", x=case.x, y=case.y)))
            graph.run("step", x=case.x, y=case.y)
        end, model = graph.values(), model_values(graph)
        if is_close(model, flattened(case.start)):
            raise Failed("not_a_step")
        counters = sorted(graph.ancestors("rate") & graph.variables.keys())
        if not counters:
            raise Failed("step_ignored")
        if all(is_close(end[name], start[name]) for name in counters):
            raise Failed("step_not_counted", mark=counters)

        expected = case.base * np.power(case.keep, steps // case.period)
        unless = {"staircase_ignored": case.base * np.power(case.keep, steps / case.period)}
        expect_close(rates, expected, "the list of your rates, step by step,", unless=unless)
        expect_close(
            model,
            descended(case, list(expected)),
            say("the model after {} steps", len(steps)),
            unless={"rate_not_used": descended(case, [case.base] * len(steps))},
        )
        if any(v.trainable and v.name not in MODEL_VARIABLES for v in graph.variables.values()):
            raise Failed("trainable_step")
