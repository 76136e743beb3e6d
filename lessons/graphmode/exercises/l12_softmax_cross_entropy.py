"""Checks for lesson 12: values and gradients, on gentle logits and on extreme ones."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from graphmode.checking.instruments import PROBE_SCOPE
from graphmode.checking.subjects.differences import numeric_gradient
from graphmode.checking.toolkit import (
    Answer,
    Case,
    Evidence,
    Exercise,
    Failed,
    RunnableGraph,
    Tensor,
    expect_close,
    placeholder_like,
    random_floats,
    require_tensor,
    say,
    tf,
)

Reference: TypeAlias = Callable[[np.ndarray], np.ndarray]


def _log_total(scores: np.ndarray, axis: Any = 1) -> np.ndarray:
    return np.logaddexp.reduce(scores, axis=axis, keepdims=True)


def _log_shares(scores: np.ndarray, axis: Any = 1) -> np.ndarray:
    return scores - _log_total(scores, axis)


def _shares(scores: np.ndarray, axis: Any = 1) -> np.ndarray:
    return np.exp(_log_shares(scores, axis))


def _wrong_axes(logits: np.ndarray) -> list[np.ndarray]:
    """Log-probabilities that are normalised over columns, and over everything."""
    lowered = logits - logits.max(axis=1, keepdims=True)
    return [_log_shares(z, axis) for z in (logits, lowered) for axis in (0, (0, 1))]


def _row_totals_as_a_row(logits: np.ndarray) -> list[np.ndarray]:
    """What goes wrong silently without `keepdims`, if the batch is square."""
    if logits.shape[0] != logits.shape[1]:
        return []
    tops = (0, logits.max(axis=1, keepdims=True), logits.max(axis=1))
    lowered = [logits - top for top in tops]
    return [*(z - _log_total(z).T for z in lowered), _log_shares(lowered[-1])]


def _entry_weights(shape: tuple[int, ...]) -> np.ndarray:
    """Unequal weights for the entries of a result. The plain sum of a softmax has no gradient."""
    return np.cos(np.arange(np.prod(shape, dtype=int))).reshape(shape).astype(np.float32)


def _logit_evidence(logits: Tensor, result: Any, **more: Any) -> Evidence:
    output = require_tensor(result)
    if not output.dtype.is_floating:
        raise Failed("your result does not hold floats", say("its dtype is {}", output.dtype.name))
    with tf.name_scope(PROBE_SCOPE):
        weights = tf.placeholder(output.dtype, output.shape, "weights")
        (slope,) = tf.gradients(output, [logits], grad_ys=weights)
        slope = tf.zeros_like(logits) if slope is None else tf.convert_to_tensor(slope)
    return Evidence(logits=logits, output=output, weights=weights, slope=slope, **more)


def _expect_stable(
    graph: RunnableGraph,
    batch: np.ndarray,
    reference: Reference,
    unless: Mapping[str, Any],
    **feeds: Any,
) -> None:
    """Gentle logits come first, so that only a right formula is blamed for its rounding."""
    gentle = np.array(batch, np.float64)
    expected = reference(gentle)
    expect_close(graph.run("output", logits=gentle, **feeds), expected, unless=unless)
    weights = _entry_weights(np.shape(expected))
    rows = np.resize([990.0, -990.0, 0.0], (len(gentle), 1))
    stretched = gentle / np.abs(gentle).max() * 1000
    for values, broken, where in (
        (gentle, None, "the case's own logits"),
        (gentle + rows, "exp_overflows", "rows shifted by ±990"),
        (stretched, "log_of_softmax", "logits stretched to ±1000"),
        (-stretched, "log_of_softmax", "logits stretched to ±1000 and negated"),
    ):
        logits = values.astype(np.float32).astype(np.float64)
        output, slope = graph.run(["output", "slope"], logits=logits, weights=weights, **feeds)
        # Near 1,000, float32 numbers lie 6e-5 apart.
        atol = 2e-3 if broken else 1e-4
        for what, got, wanted in (
            ("your result", output, reference(logits)),
            (
                "its gradient",
                slope,
                numeric_gradient(reference, logits, step=1e-4, weights=weights),
            ),
        ):
            try:
                expect_close(got, wanted, atol=atol)
            except Failed as failure:
                why = "gradient_cut"
                if broken:
                    why = "clipped" if np.isfinite(got).all() else broken
                raise Failed(why, say("{}, with {}: {}", what, where, failure.detail)) from None


class TemperedSoftmax(Exercise):
    points = 2

    def cases(self) -> list[Case]:
        return [
            Case("3×3 logits and temperature 2", logits=random_floats(0, 3, 3), temperature=2.0),
            Case("2×5 logits and temperature 0.5", logits=random_floats(1, 2, 5), temperature=0.5),
        ]

    def probe(self, answer: Answer, case: Case) -> Evidence:
        logits = placeholder_like(case.logits, "logits", batch=True)
        return _logit_evidence(logits, answer(logits, case.temperature))

    def judge(self, graph: RunnableGraph, case: Case) -> None:
        logits, heat = np.array(case.logits), case.temperature
        unless = {
            "temperature_multiplied": _shares(logits * heat),
            "temperature_unused": (_shares(logits), _shares(logits) / heat),
            "wrong_axis": tuple(np.exp(_wrong_axes(logits / heat))),
            "axis_dropped": tuple(np.exp(_row_totals_as_a_row(logits / heat))),
        }
        try:
            _expect_stable(graph, logits, lambda z: _shares(z / heat), unless)
        except Failed as failure:
            # There is no logarithm in this exercise, so only the exponential can have broken.
            if failure.why == "log_of_softmax":
                raise Failed("exp_overflows", failure.detail) from None
            raise


class GroupLogProbability(Exercise):
    points = 2

    def cases(self) -> list[Case]:
        return [
            Case(
                "3×5 logits and classes [3, 0, 2]", logits=random_floats(2, 3, 5), classes=[3, 0, 2]
            ),
            Case("one row and both of its classes", logits=random_floats(3, 1, 2), classes=[0, 1]),
        ]

    def probe(self, answer: Answer, case: Case) -> Evidence:
        logits = placeholder_like(case.logits, "logits", batch=True)
        return _logit_evidence(logits, answer(logits, list(case.classes)))

    def judge(self, graph: RunnableGraph, case: Case) -> None:
        def of_group(table: np.ndarray) -> np.ndarray:
            return _log_total(table[:, case.classes])[:, 0]

        logits = np.array(case.logits)
        members = _log_shares(logits)[:, case.classes]
        unless = {
            "logs_added": members.sum(axis=1),
            "best_class_only": members.max(axis=1),
            "not_normalised": (of_group(logits), np.zeros(len(logits))),
            "no_logarithm": np.exp(members).sum(axis=1),
            "wrong_axis": tuple(map(of_group, _wrong_axes(logits))),
        }
        _expect_stable(graph, logits, lambda z: of_group(_log_shares(z)), unless)


def _loss(targets: np.ndarray, log_shares: np.ndarray) -> np.ndarray:
    return -np.einsum("nc,nc", targets, log_shares) / len(targets)


def _loss_of_logits(targets: np.ndarray, logits: np.ndarray) -> np.ndarray:
    return _loss(targets, _log_shares(logits))


def _wrong_losses(logits: np.ndarray, targets: np.ndarray) -> dict[str, Any]:
    loss = _loss_of_logits(targets, logits)
    return {
        "softmax_twice": _loss(targets, _log_shares(_shares(logits))),
        "summed_loss": loss * len(logits),
        "loss_per_example": -(targets * _log_shares(logits)).sum(axis=1),
        "mean_over_classes": loss / logits.shape[1],
        "loss_negated": -loss,
        "labels_for_logits": _loss(logits, _log_shares(targets)),
        "logits_as_probabilities": _loss_of_logits(targets, np.log(logits.clip(1e-7, 1 - 1e-7))),
        "wrong_axis": tuple(_loss(targets, wrong) for wrong in _wrong_axes(logits)),
    }


def _labelled(case: Case) -> tuple[Tensor, Tensor]:
    logits = placeholder_like(case.logits, "logits", batch=True)
    return logits, tf.placeholder(tf.int64, [None], "labels")


def _batches(case: Case) -> list[tuple[np.ndarray, np.ndarray]]:
    """The first so many rows, for each of the case's sizes. One graph has to serve them all."""
    return [(np.array(case.logits[:size]), np.array(case.labels[:size])) for size in case.sizes]


class SoftmaxCrossEntropy(Exercise):
    points = 3

    def cases(self) -> list[Case]:
        return [
            Case(
                "3 classes and batches of 4, 3 and 1",
                logits=random_floats(4, 4, 3),
                labels=[1, 1, 0, 2],
                sizes=[4, 3, 1],
            ),
            Case("one row of 12 logits", logits=random_floats(6, 1, 12), labels=[10], sizes=[1]),
        ]

    def probe(self, answer: Answer, case: Case) -> Evidence:
        logits, labels = _labelled(case)
        return _logit_evidence(logits, answer(logits, labels), labels=labels)

    def judge(self, graph: RunnableGraph, case: Case) -> None:
        for logits, labels in _batches(case):
            targets = np.eye(logits.shape[1])[labels]
            separate = np.logaddexp(0, logits) - targets * logits
            unless = {
                **_wrong_losses(logits, targets),
                "sigmoid_loss": (separate.mean(), separate.sum(axis=1).mean()),
                "every_label": -_log_shares(logits)[:, labels].mean(),
            }
            _expect_stable(graph, logits, partial(_loss_of_logits, targets), unless, labels=labels)


class SmoothedCrossEntropy(Exercise):
    points = 2

    def cases(self) -> list[Case]:
        return [
            Case(
                say("{}×{} logits and smoothing {}", len(labels), classes, smoothing),
                logits=random_floats(7, len(labels), classes),
                labels=labels,
                smoothing=smoothing,
            )
            for labels, classes, smoothing in (([4, 0, 1], 5, 0.3), ([1, 0], 2, 0.0))
        ]

    def probe(self, answer: Answer, case: Case) -> Evidence:
        logits, labels = _labelled(case)
        return _logit_evidence(logits, answer(logits, labels, case.smoothing), labels=labels)

    def judge(self, graph: RunnableGraph, case: Case) -> None:
        logits, share = np.array(case.logits), case.smoothing
        classes = logits.shape[1]
        hard = np.eye(classes)[case.labels]
        targets = hard + share * (1 / classes - hard)
        logs = _log_shares(logits)
        unbalanced = (
            hard + share / classes,
            (1 - share) * hard,
            *((1 - share) * hard + share / parts for parts in (1, 4, len(logits))),
            np.where(hard, 1 - share, share / classes),
        )
        unless = {
            **_wrong_losses(logits, targets),
            "smoothing_ignored": _loss(hard, logs),
            "others_only": _loss(np.where(hard, 1 - share, share / (classes - 1)), logs),
            "targets_do_not_sum_to_one": tuple(_loss(wrong, logs) for wrong in unbalanced),
        }
        _expect_stable(graph, logits, partial(_loss_of_logits, targets), unless, labels=case.labels)


_WHOLE = (tf.int32.as_datatype_enum, tf.int64.as_datatype_enum)


class BatchAccuracy(Exercise):
    points = 1

    def cases(self) -> list[Case]:
        square = [[1.0, 5, 2, 0], [0, 7, 3, 1], [4, 6, 1, 2], [0, 8, 9, 3]]
        tall = [[-1.0, -2], [-4, -3], [300, 200], [0, 1], [5, 6]]
        return [
            Case(
                "4 classes and batches of 4 and 2", logits=square, labels=[1, 1, 3, 2], sizes=[4, 2]
            ),
            Case("5×2 logits with two hits", logits=tall, labels=[0, 0, 1, 1, 0], sizes=[5]),
        ]

    def probe(self, answer: Answer, case: Case) -> Evidence:
        logits, labels = _labelled(case)
        return Evidence(logits=logits, labels=labels, output=require_tensor(answer(logits, labels)))

    def judge(self, graph: RunnableGraph, case: Case) -> None:
        for logits, labels in _batches(case):
            result = graph.run("output", logits=logits, labels=labels)
            hits = logits[np.arange(len(labels)), labels] == logits.max(axis=1)
            unless: dict[str, Any] = {"hits_counted": (hits.sum(), 100 * hits.mean())}
            if graph.variables:
                unless["running_metric"] = result
            elif not graph.depends_on("output", "labels"):
                unless["python_equality"] = 0
            elif any(graph.depends_on(op, "labels") for op in graph.find("ArgMax")):
                unless["argmax_of_labels"] = np.mean(logits.argmax(axis=1) == labels.argmax())
            elif any(graph.nodes[op.node].attr["T"].type in _WHOLE for op in graph.find("Mean")):
                unless["whole_mean"] = 0
            if len(logits) == logits.shape[1]:
                unless["argmax_axis"] = np.mean(logits.argmax(axis=0) == labels)
            expect_close(result, hits.mean(), unless=unless)
