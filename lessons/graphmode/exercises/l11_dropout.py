"""Checks for lesson 11: the statistics of a mask, its scaling, and the switch that ends it."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from graphmode.checking.toolkit import (
    Answer,
    Case,
    Evidence,
    Exercise,
    Failed,
    RunnableGraph,
    as_numbers,
    describe_shape,
    expect_close,
    gradients,
    is_close,
    placeholder_like,
    random_floats,
    require_tensor,
    say,
    tf,
)

# For one comparison. A whole check makes fewer than a hundred.
FALSE_ALARM = 1e-9


def _inputs(shape: Sequence[int]) -> np.ndarray:
    """Entries of both signs and never near 0, so that a 0 in the output means dropped."""
    values = random_floats(0, *shape)
    return values + np.copysign(np.float32(0.5), values)


def _near(events: np.ndarray, chance: float) -> bool:
    """Whether independent events fit this chance, by Hoeffding's inequality."""
    margin = math.sqrt(math.log(2 / FALSE_ALARM) / (2 * events.size))
    return abs(events.mean() - chance) <= margin


def _expect_like(output: Any, x: np.ndarray) -> None:
    if np.shape(output) != x.shape:
        detail = say(
            "expected {}, got {}", describe_shape(x.shape), describe_shape(np.shape(output))
        )
        raise Failed("your result does not have the shape of x", detail)
    if output.dtype.kind != "f":
        raise Failed("your result does not hold floats", say("its dtype is {}", output.dtype))
    if not np.isfinite(output).all():
        raise Failed("your result contains NaN or an infinity")


def _expect_fresh_draws(runs: np.ndarray, keep: float) -> None:
    """`runs` says which entries each run kept. They must look independent, with this chance."""
    if keep in (0, 1):
        return
    if runs.all():
        raise Failed("nothing_dropped")
    first, second = runs
    if first.any() and not first.all() and (first == second).all():
        raise Failed("frozen_mask")
    for axis in range(first.ndim):
        if runs.any() and first.shape[axis] > 1 and not np.diff(runs, axis=axis + 1).any():
            raise Failed("shared_mask", say("the mask is the same all along axis {}", axis))
    if not _near(first, keep):
        normal = (1 + math.erf(keep / math.sqrt(2))) / 2
        suspects = {"rate_for_keep": 1 - keep, "dropped_twice": keep**2, "normal_draws": normal}
        nearest = min(suspects, key=lambda mistake: abs(suspects[mistake] - first.mean()))
        why = nearest if _near(first, suspects[nearest]) else "you keep the wrong share of entries"
        raise Failed(why, say("expected about {:.0%} to be kept, got {:.0%}", keep, first.mean()))
    alike = keep**2 + (1 - keep) ** 2
    if not _near(first == second, alike):
        raise Failed("the masks of two runs are not independent")
    for axis, size in enumerate(first.shape):
        # Pairs that share no entry, so that the comparisons are independent too.
        slices = np.moveaxis(first, axis, 0)[: size - size % 2]
        if size > 1 and not _near(slices[::2] == slices[1::2], alike):
            raise Failed(say("neighbours along axis {} are not dropped independently", axis))


def _wrong_scalings(masked: np.ndarray, keep: float) -> Mapping[str, Any]:
    kept = masked != 0
    return {
        "no_rescaling": masked,
        "shrunk_survivors": masked * keep,
        "scaled_by_rate": masked / (1 - keep),
        "scaled_twice": masked / keep**2,
        "scaled_by_count": (masked / kept.mean(), masked / kept.mean(axis=-1, keepdims=True)),
    }


def _expect_scaled(output: np.ndarray, slope: np.ndarray, x: np.ndarray, keep: float) -> None:
    kept = output != 0
    # With nothing kept the factor is never used, and the chance may be 0.
    factor = np.where(kept, 1 / max(keep, 1e-30), 0)
    expect_close(output, x * factor, unless=_wrong_scalings(x * kept, keep))
    try:
        expect_close(slope, factor)
    except Failed as failure:
        raise Failed("wrong_gradient", failure.detail) from None


def _two_runs(graph: RunnableGraph, x: np.ndarray, **feeds: Any) -> tuple[Any, Any, Any]:
    """An output, its gradient, and the next run's output."""
    (first, slope), (second, _) = (graph.run(["output", "slope"], x=x, **feeds) for _ in range(2))
    for output in (first, second):
        _expect_like(output, x)
    return first, slope, second


def _dropout_evidence(x: Any, result: Any, **more: Any) -> Evidence:
    output = require_tensor(result)
    return Evidence(x=x, output=output, slope=gradients(output, [x])[0], **more)


class KeepMask(Exercise):
    points = 2

    def cases(self) -> list[Case]:
        return [
            Case("x of shape [400, 100] and keep_prob 0.9", shape=(400, 100), keep_prob=0.9),
            Case("x of shape [50, 20, 40] and keep_prob 0.3", shape=(50, 20, 40), keep_prob=0.3),
            Case("a vector and keep_prob 1", shape=(1000,), keep_prob=1.0),
        ]

    def probe(self, answer: Answer, case: Case) -> Evidence:
        x = tf.placeholder(tf.float32, [None, *case.shape[1:]], "x")
        return Evidence(x=x, output=require_tensor(answer(x, case.keep_prob)))

    def judge(self, graph: RunnableGraph, case: Case) -> None:
        if graph["output"].dtype == "bool":
            raise Failed("boolean_mask")
        # Half of the entries are 0, which must make no difference to the mask.
        x = _inputs(case.shape).clip(min=0)
        first, second = (graph.run("output", x=x) for _ in range(2))
        for mask in (first, second):
            _expect_like(mask, x)
        if (strays := first[~np.isclose(first, first > 0.5, atol=1e-5)]).size:
            raise Failed("not_zero_or_one", say("one entry is {:.4g}", strays[0]))
        if case.keep_prob == 1:
            expect_close(first, np.ones_like(x))
        if first.any() and not first[x == 0].any():
            raise Failed("your mask depends on the values of x", "it is 0 wherever x is 0")
        _expect_fresh_draws(np.stack([first, second]) != 0, case.keep_prob)


class ApplyMask(Exercise):
    points = 1

    def cases(self) -> list[Case]:
        return [
            Case(
                "a 2×3 input and keep_prob 0.8",
                x=[[1.0, -2, 3], [4, 5, -6]],
                mask=[[1.0, 0, 1], [0, 1, 1]],
                keep_prob=0.8,
            ),
            Case(
                "a 2×1×3 input and keep_prob 0.25",
                x=[[[2.0, 7, -1]], [[-3, 5, 4]]],
                mask=[[[0.0, 0, 1]], [[1, 0, 0]]],
                keep_prob=0.25,
            ),
        ]

    def probe(self, answer: Answer, case: Case) -> Evidence:
        x = placeholder_like(case.x, "x", batch=True)
        mask = placeholder_like(case.mask, "mask", batch=True)
        return _dropout_evidence(x, answer(x, mask, case.keep_prob), mask=mask)

    def judge(self, graph: RunnableGraph, case: Case) -> None:
        x, mask = np.array(case.x), np.array(case.mask)
        output, slope = graph.run(["output", "slope"], x=x, mask=mask)
        _expect_like(output, x)
        if not np.array_equal(output != 0, mask != 0):
            raise Failed("mask_ignored")
        _expect_scaled(output, slope, x, case.keep_prob)


class TorchDropout(Exercise):
    points = 2

    def cases(self) -> list[Case]:
        return [
            Case("x of shape [50, 20, 40] and p = 0.1", shape=(50, 20, 40), p=0.1),
            Case("p = 0", shape=(40, 100), p=0.0),
            Case("p = 1", shape=(4, 10, 10, 10), p=1.0),
        ]

    def probe(self, answer: Answer, case: Case) -> Evidence:
        x = tf.placeholder(tf.float32, [None, *case.shape[1:]], "x")
        return _dropout_evidence(x, answer(x, case.p))

    def judge(self, graph: RunnableGraph, case: Case) -> None:
        x = _inputs(case.shape)
        if case.p == 1 and not np.isfinite(as_numbers(graph.run("output", x=x))).all():
            raise Failed("zero_over_zero")
        first, slope, second = _two_runs(graph, x)
        if case.p in (0, 1):
            expect_close(first, x * (1 - case.p))
        _expect_fresh_draws(np.stack([first, second]) != 0, 1 - case.p)
        _expect_scaled(first, slope, x, 1 - case.p)


class SequenceDropout(Exercise):
    points = 2

    def cases(self) -> list[Case]:
        return [
            Case(
                "x of shape [200, 3, 80], then [150, 2, 80], and keep_prob 0.75",
                shapes=[(200, 3, 80), (150, 2, 80)],
                keep_prob=0.75,
            )
        ]

    def probe(self, answer: Answer, case: Case) -> Evidence:
        x = tf.placeholder(tf.float32, [None, None, case.shapes[0][2]], "x")
        return _dropout_evidence(x, answer(x, case.keep_prob))

    def judge(self, graph: RunnableGraph, case: Case) -> None:
        for x in map(_inputs, case.shapes):
            first, slope, second = _two_runs(graph, x)
            kept = np.stack([first, second]) != 0
            if np.diff(kept, axis=2).any():
                raise Failed("mask_changes_in_time")
            _expect_fresh_draws(kept[:, :, :1], case.keep_prob)
            _expect_scaled(first, slope, x, case.keep_prob)


class DropoutLayer(Exercise):
    points = 3

    def cases(self) -> list[Case]:
        return [
            Case("x of shape [400, 100] and keep_prob 0.8", shape=(400, 100), keep_prob=0.8),
            Case(
                "x of shape [80, 5, 10, 10] and keep_prob 0.35",
                shape=(80, 5, 10, 10),
                keep_prob=0.35,
            ),
            Case("a batch of one and keep_prob 1", shape=(1, 40, 100), keep_prob=1.0),
        ]

    def probe(self, answer: Answer, case: Case) -> Evidence:
        x = tf.placeholder(tf.float32, [None, *case.shape[1:]], "x")
        training = tf.placeholder(tf.bool, [], "training")
        # A graph seeds its random ops by counting from 0, and so does each branch. Without
        # this gap, a mask outside a branch could equal one inside, and hide a double dropout.
        for _ in range(20):
            tf.random.get_seed(None)
        return _dropout_evidence(x, answer(x, case.keep_prob, training), training=training)

    def judge(self, graph: RunnableGraph, case: Case) -> None:
        x, keep = _inputs(case.shape), case.keep_prob
        first, slope, second = _two_runs(graph, x, training=True)
        tested, test_slope = graph.run(["output", "slope"], x=x, training=False)
        _expect_like(tested, x)
        if keep < 1 and is_close(first, x) and not graph.depends_on("output", "training"):
            raise Failed("switch_ignored")
        if keep == 1:
            expect_close(first, x, "your result when training is true")
        if not tested.all():
            raise Failed("switch_reversed" if first.all() else "dropout_at_test")
        _expect_fresh_draws(np.stack([first, second]) != 0, keep)
        _expect_scaled(first, slope, x, keep)
        unless = {"scaled_at_test": (x * keep, x / keep)}
        expect_close(tested, x, "your result when training is false", unless=unless)
        expect_close(test_slope, np.ones_like(x), "the gradient when training is false")
