"""Checks for lesson 17: pooling bags of ids, the empty ones included.

A case gives each batch of bags as padded rows, in which -1 is an unused slot.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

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
    gradients,
    is_close,
    placeholder_like,
    require_parts,
    require_tensor,
    say,
    tf,
)

TABLE = [[1.0, -2.0], [-3.0, -0.5], [2.5, 4.0], [-1.5, -6.0], [0.5, 3.0]]
BAGS = [[2, 0, 2, -1], [-1] * 4, [-1, 3, -1, 1], [4, -1, -1, -1], [-1] * 4, [-1] * 4]
NO_IDS = [[-1], [-1]]
_BAGS_LABEL = "the bags [2, 0, 2], [], [3, 1], [4], [], [], and then a batch of empty bags"


class SparseFromPadded(Exercise):
    points = 1

    def cases(self) -> list[Case]:
        return [Case(_BAGS_LABEL, batches=[BAGS, NO_IDS])]

    def probe(self, answer: Answer, case: Case) -> Evidence:
        padded = tf.placeholder(tf.int64, [None, None], "padded")
        result = answer(padded)
        if result is None:
            raise Failed("no_return")
        if not isinstance(result, tf.SparseTensor):
            raise Failed(
                "your result is not a SparseTensor", say("it is a {}", type(result).__name__)
            )
        return Evidence(padded=padded, result=result)

    def judge(self, graph: RunnableGraph, case: Case) -> None:
        for padded in map(np.array, case.batches):
            got, expected = graph.run("result", padded=padded), _sparse(padded, padded >= 0)
            indices, ids = expected["indices"], expected["values"]
            if ids.size and is_close(got["indices"], np.stack([indices[:, 0], ids], axis=1)):
                raise Failed("ids_as_columns")
            unless: dict[str, Any] = {
                "zero_id_lost": (padded[padded > 0], padded[padded != 0]),
                "padding_kept": padded.ravel(),
            }
            expect_close(got["values"], ids, "your array of values", unless=unless, rtol=0)
            packed = np.argwhere(np.sort(padded >= 0)[:, ::-1])
            expect_close(
                got["indices"], indices, "your array of indices", unless={"slots_packed": packed}
            )
            unless = {"shape_from_entries": indices.max(axis=0, initial=-1) + 1}
            expect_close(got["dense_shape"], padded.shape, "your dense shape", unless=unless)
            if got["values"].dtype.kind != "i":
                raise Failed("your values are not integers")


def _sparse(dense: np.ndarray, present: np.ndarray) -> dict[str, Any]:
    return {"indices": np.argwhere(present), "values": dense[present], "dense_shape": dense.shape}


def _sparse_input(dtype: Any, name: str) -> Tensor:
    with tf.name_scope(name):
        return tf.SparseTensor(
            tf.placeholder(tf.int64, [None, 2], "indices"),
            tf.placeholder(dtype, [None], "values"),
            tf.placeholder(tf.int64, [2], "dense_shape"),
        )


Pooling = Callable[[np.ndarray], Any]


def _pooled(table: Any, bags: Sequence[Any], pool: Pooling) -> np.ndarray:
    table = np.asarray(table, float)
    return np.array([pool(table[bag]) if len(bag) else np.zeros_like(table[0]) for bag in bags])


def _bags(padded: np.ndarray) -> list[np.ndarray]:
    return [row[row >= 0] for row in padded]


def _expect_rows(
    result: Any,
    expected: np.ndarray,
    occupied: Any,
    unless: Mapping[str, Any],
    what: str = "your result",
) -> None:
    """Compare, and name what became of the empty rows if the others are right."""
    result = np.asarray(result)
    if result.shape == expected.shape and is_close(result[occupied], expected[occupied]):
        for mistake, symptom in (
            ("empty_row_nan", np.isnan),
            ("lowest_float", lambda x: abs(x) > 1e37),
        ):
            if symptom(result[~occupied].astype(float)).any():
                raise Failed(mistake, say("got {}", result[~occupied][0]))
    end = np.flatnonzero(occupied).max(initial=-1) + 1
    if result.shape == expected[:end].shape != expected.shape:
        # Wrong values are the better clue when the rows are missing as well.
        for mistake, values in unless.items():
            candidates = values if isinstance(values, tuple) else (values,)
            if not is_close(result, expected[:end]) and any(
                is_close(result, value[:end]) for value in candidates
            ):
                raise Failed(mistake)
        raise Failed("trailing_rows_dropped", say("expected {} rows, got {}", len(expected), end))
    moved = {
        "empty_rows_skipped": expected[occupied],
        "padded_in_front": np.roll(expected, -end, 0),
    }
    expect_close(result, expected, what, unless={**unless, **moved})


def _expect_pooling(
    result: Any,
    table: Any,
    padded: np.ndarray,
    pool: Pooling,
    unless: Mapping[str, Any],
    what: str = "your result",
) -> None:
    bags = _bags(padded)
    columns = [np.flatnonzero(row >= 0) % len(table) for row in padded]
    shared = {
        "columns_as_ids": _pooled(table, columns, pool),
        "repeats_counted_once": _pooled(table, [np.unique(bag) for bag in bags], pool),
        "empty_row_as_id_zero": _pooled(table, [bag if len(bag) else [0] for bag in bags], pool),
    }
    occupied = (padded >= 0).any(axis=1)
    _expect_rows(result, _pooled(table, bags, pool), occupied, {**unless, **shared}, what)


_POWERS = {"sum": 0.0, "mean": 1.0, "sqrtn": 0.5}


def _combined(vectors: np.ndarray, power: float) -> np.ndarray:
    return vectors.sum(axis=0) / len(vectors) ** power


class EmbedBags(Exercise):
    points = 3

    def cases(self) -> list[Case]:
        return [
            Case(
                say("{} on {}", name, _BAGS_LABEL),
                table=TABLE,
                batches=[BAGS, NO_IDS],
                combiner=name,
            )
            for name in _POWERS
        ]

    def probe(self, answer: Answer, case: Case) -> Evidence:
        table, ids = placeholder_like(case.table, "table"), _sparse_input(tf.int64, "ids")
        output = require_tensor(answer(table, ids, case.combiner))
        return Evidence(table=table, ids=ids, output=output, slope=gradients(output, [table])[0])

    def judge(self, graph: RunnableGraph, case: Case) -> None:
        table, power = np.array(case.table), _POWERS[case.combiner]
        pool = partial(_combined, power=power)
        for padded in map(np.array, case.batches):
            bags = _bags(padded)
            pooled = {p: _pooled(table, bags, partial(_combined, power=p)) for p in (0, 0.5, 1)}
            unless = {
                "combiner_ignored": tuple(pooled[p] for p in _POWERS.values() if p != power),
                "divided_by_width": pooled[0] / padded.shape[1] ** power,
                "padding_looked_up": _pooled(table, list(padded.clip(0)), pool),
            }
            result = graph.run("output", table=table, ids=_sparse(padded, padded >= 0))
            _expect_pooling(result, table, padded, pool, unless)
        padded = np.array(case.batches[0])
        expect_close(
            graph.run("slope", table=table, ids=_sparse(padded, padded >= 0)),
            numeric_gradient(lambda t: _pooled(t, _bags(padded), pool), table, step=1e-6),
            "the gradient for the table",
        )


class BagExtremes(Exercise):
    points = 2

    def cases(self) -> list[Case]:
        full = [[0, 1, -1], [4, 3, -1], [0, -1, -1], [0, 0, 2]]
        label = say("{}, and then [0, 1], [4, 3], [0], [0, 0, 2]", _BAGS_LABEL)
        return [Case(label, table=TABLE, batches=[BAGS, NO_IDS, full])]

    def probe(self, answer: Answer, case: Case) -> Evidence:
        table, ids = placeholder_like(case.table, "table"), _sparse_input(tf.int64, "ids")
        parts = require_parts(answer(table, ids), "largest", "smallest")
        return Evidence(table=table, ids=ids, pair=[require_tensor(p, "a part") for p in parts])

    def judge(self, graph: RunnableGraph, case: Case) -> None:
        table = np.array(case.table)
        for padded in map(np.array, case.batches):
            bags = _bags(padded)
            pair = graph.run("pair", table=table, ids=_sparse(padded, padded >= 0))
            sides: Any = ((np.max, np.min, "your maximum"), (np.min, np.max, "your minimum"))
            for result, (extreme, other, what) in zip(pair, sides, strict=True):
                by_id = [[extreme(bag)] if len(bag) else [] for bag in bags]
                expected = _pooled(table, bags, partial(extreme, axis=0))
                unless = {
                    "taken_for_empty": (
                        expected * [[bag.any()] for bag in bags],
                        expected * (_pooled(table, bags, partial(np.sum, axis=0)) != 0),
                    ),
                    "zero_competes": _pooled(table, bags, partial(extreme, axis=0, initial=0)),
                    "extremes_swapped": _pooled(table, bags, partial(other, axis=0)),
                    "extreme_id": _pooled(table, by_id, partial(extreme, axis=0)),
                }
                _expect_pooling(result, table, padded, partial(extreme, axis=0), unless, what)


def _attended(vectors: np.ndarray, query: Any, over: Any = None) -> np.ndarray:
    """`over` has the vectors whose scores make the denominator, if they are not the bag's own."""
    total = np.logaddexp.reduce((vectors if over is None else over) @ query)
    return np.exp(vectors @ query - total) @ vectors


class AttendToBags(Exercise):
    points = 2

    def cases(self) -> list[Case]:
        queries = [[0.5, -0.25], [10.0, 120.0]]
        label = say("{}, with the queries {} and {}", _BAGS_LABEL, queries[0], queries[1])
        return [Case(label, table=TABLE, batches=[BAGS, NO_IDS], queries=queries)]

    def probe(self, answer: Answer, case: Case) -> Evidence:
        table, ids = placeholder_like(case.table, "table"), _sparse_input(tf.int64, "ids")
        query = placeholder_like(case.queries[0], "query")
        output = require_tensor(answer(table, ids, query))
        (slope,) = gradients(output, [query])
        return Evidence(table=table, ids=ids, query=query, output=output, slope=slope)

    def judge(self, graph: RunnableGraph, case: Case) -> None:
        table, (query, large) = np.array(case.table), np.array(case.queries)
        pool = partial(_attended, query=query)
        for padded in map(np.array, case.batches):
            bags, ids = _bags(padded), _sparse(padded, padded >= 0)
            unless = {
                "softmax_over_batch": _pooled(
                    table, bags, partial(pool, over=table[ids["values"]])
                ),
                "not_normalised": (
                    _pooled(table, bags, lambda v: np.exp(v @ query) @ v),
                    _pooled(table, bags, lambda v: np.exp(v @ query - max(v @ query)) @ v),
                ),
                "averaged_twice": _pooled(table, bags, lambda v: pool(v) / len(v)),
            }
            result = graph.run("output", table=table, ids=ids, query=query)
            _expect_pooling(result, table, padded, pool, unless)

        padded = np.array(case.batches[0])
        bags, ids = _bags(padded), _sparse(padded, padded >= 0)
        result = graph.run("output", table=table, ids=ids, query=large)
        if not is_close(result, _pooled(table, bags, partial(_attended, query=large)), atol=1e-3):
            raise Failed("exp_out_of_range")
        expect_close(
            graph.run("slope", table=table, ids=ids, query=query),
            numeric_gradient(
                lambda q: _pooled(table, bags, partial(_attended, query=q)), query, step=1e-6
            ),
            "the gradient for the query",
            atol=1e-4,
        )


class WeightedBags(Exercise):
    points = 2

    def cases(self) -> list[Case]:
        counts = [[2, 0, 0, 1, 0], [0] * 5, [0, 0.25, 0, 0, 0.5], [0, 0, 3, 0, 0], [0] * 5]
        label = "five rows: {0: 2, 3: 1}, {}, {1: 0.25, 4: 0.5}, {2: 3} and {}"
        return [Case(label, table=TABLE, counts=counts)]

    def probe(self, answer: Answer, case: Case) -> Evidence:
        table, counts = placeholder_like(case.table, "table"), _sparse_input(tf.float32, "counts")
        return Evidence(table=table, counts=counts, output=require_tensor(answer(table, counts)))

    def judge(self, graph: RunnableGraph, case: Case) -> None:
        table, counts = np.array(case.table), np.array(case.counts, float)
        present = counts > 0
        sums, totals = counts @ table, counts.sum(axis=1, keepdims=True)
        sizes = present.sum(axis=1, keepdims=True).clip(1)
        as_ids = counts.astype(int) % len(table)
        misread = [ids[used] for ids, used in zip(as_ids, present, strict=True)]
        unless = {
            "weights_as_ids": (
                _pooled(table, misread, partial(np.mean, axis=0)),
                np.nan_to_num(np.einsum("nv,nvd->nd", counts, table[as_ids]) / totals),
            ),
            "weights_ignored": present @ table / sizes,
            "divided_by_count": sums / sizes,
            "not_normalised": sums,
            "small_totals_raised": sums / totals.clip(1),
        }
        result = graph.run("output", table=table, counts=_sparse(counts, present))
        _expect_rows(result, np.nan_to_num(sums / totals), present.any(axis=1), unless)
