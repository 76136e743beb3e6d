"""Keys for lesson 17."""

from typing import Any

import numpy as np

from graphmode.checking.toolkit import Case, Tensor, random_floats, tf, tf2
from graphmode_autograde.key import Key

FULL = [[6, 6, 6, 1, 0], [5, 2, -1, -1, -1], [3, -1, -1, -1, -1]]
EMPTY_AT_BOTH_ENDS = [[-1, -1], [-1, -1], [0, 5], [-1, 0], [-1, -1]]


sparse_from_padded = Key("sparse_from_padded")


@sparse_from_padded.hidden
def other_batches() -> list[Case]:
    return [Case("other batches", batches=[FULL, EMPTY_AT_BOTH_ENDS, [[2**40, 0]]])]


@sparse_from_padded.right
def shifted_by_one(padded: Tensor) -> Tensor:
    shifted = tf.sparse.from_dense(padded + 1)
    return tf.SparseTensor(shifted.indices, shifted.values - 1, shifted.dense_shape)


@sparse_from_padded.right
def with_a_mask(padded: Tensor) -> Tensor:
    mask = tf.not_equal(padded, -1)
    return tf.SparseTensor(
        tf2.where(mask), tf.boolean_mask(padded, mask), tf.cast(tf.shape(padded), tf.int64)
    )


@sparse_from_padded.wrong("zero_id_lost")
def positive_only(padded: Tensor) -> Tensor:
    at = tf.where(padded > 0)
    return tf.SparseTensor(at, tf.gather_nd(padded, at), tf.shape(padded, out_type=tf.int64))


@sparse_from_padded.wrong("zero_id_lost")
def from_dense(padded: Tensor) -> Tensor:
    return tf.sparse.from_dense(padded)


@sparse_from_padded.wrong("size_while_building")
def static_shape(padded: Tensor) -> Tensor:
    at = tf.where(padded >= 0)
    return tf.SparseTensor(at, tf.gather_nd(padded, at), padded.shape)


@sparse_from_padded.wrong("mixed_integers")
def int32_shape(padded: Tensor) -> Tensor:
    at = tf.where(padded >= 0)
    return tf.SparseTensor(at, tf.gather_nd(padded, at), tf.shape(padded))


@sparse_from_padded.wrong("ids_as_columns")
def as_a_count_matrix(padded: Tensor) -> Tensor:
    at = tf.where(padded >= 0)
    ids = tf.gather_nd(padded, at)
    return tf.SparseTensor(
        tf.stack([at[:, 0], ids], 1), tf.ones_like(ids), tf.shape(padded, out_type=tf.int64)
    )


@sparse_from_padded.wrong("shape_from_entries")
def tight_shape(padded: Tensor) -> Tensor:
    at = tf.where(padded >= 0)
    return tf.SparseTensor(at, tf.gather_nd(padded, at), tf.reduce_max(at, 0) + 1)


@sparse_from_padded.wrong("padding_kept")
def everything(padded: Tensor) -> Tensor:
    at = tf.where(padded >= -1)
    return tf.SparseTensor(at, tf.gather_nd(padded, at), tf.shape(padded, out_type=tf.int64))


@sparse_from_padded.wrong("mask_is_python")
def not_equal_in_python(padded: Tensor) -> Any:
    at = tf.where(padded != -1)
    return tf.SparseTensor(at, tf.gather_nd(padded, at), tf.shape(padded, out_type=tf.int64))


@sparse_from_padded.wrong("slots_packed")
def through_a_ragged_tensor(padded: Tensor) -> Any:
    return tf.ragged.boolean_mask(padded, padded >= 0).to_sparse()


embed_bags = Key("embed_bags")


@embed_bags.hidden
def other_tables() -> list[Case]:
    table, batches = random_floats(1, 7, 3), [EMPTY_AT_BOTH_ENDS, FULL]
    return [Case("another table", table=table, batches=batches, combiner="sqrtn", gradient=False)]


@embed_bags.right
def safe_lookup(table: Tensor, ids: Tensor, combiner: str) -> Tensor:
    return tf.nn.safe_embedding_lookup_sparse(table, ids, combiner=combiner)


@embed_bags.right
def padded_afterwards(table: Tensor, ids: Tensor, combiner: str) -> Tensor:
    found = tf.nn.embedding_lookup_sparse(table, ids, None, combiner=combiner)
    return tf.pad(found, [[0, tf.cast(ids.dense_shape[0], tf.int32) - tf.shape(found)[0]], [0, 0]])


@embed_bags.right
def sparse_segments(table: Tensor, ids: Tensor, combiner: str) -> Tensor:
    reduce = {
        "sum": tf.sparse.segment_sum,
        "mean": tf.sparse.segment_mean,
        "sqrtn": tf.sparse.segment_sqrt_n,
    }[combiner]
    return reduce(table, ids.values, ids.indices[:, 0], num_segments=ids.dense_shape[0])


@embed_bags.right
def through_counts(table: Tensor, ids: Tensor, combiner: str) -> Tensor:
    counts = tf.reduce_sum(tf.one_hot(tf.sparse.to_dense(ids, -1), table.shape[0]), axis=1)
    sizes = tf.reduce_sum(counts, axis=1, keepdims=True)
    divisor = {"sum": 1.0, "mean": sizes, "sqrtn": tf.sqrt(sizes)}[combiner]
    return tf.div_no_nan(counts @ table, divisor)


@embed_bags.wrong("trailing_rows_dropped")
def plain_lookup(table: Tensor, ids: Tensor, combiner: str) -> Tensor:
    return tf.nn.embedding_lookup_sparse(table, ids, None, combiner=combiner)


@embed_bags.wrong("columns_as_ids")
def by_column(table: Tensor, ids: Tensor, combiner: str) -> Tensor:
    columns = tf.SparseTensor(ids.indices, ids.indices[:, 1], ids.dense_shape)
    return tf.nn.safe_embedding_lookup_sparse(table, columns, combiner=combiner)


@embed_bags.wrong("combiner_ignored")
def default_combiner(table: Tensor, ids: Tensor, combiner: str) -> Tensor:
    return tf.nn.safe_embedding_lookup_sparse(table, ids)


@embed_bags.wrong("empty_row_nan")
def unguarded(table: Tensor, ids: Tensor, combiner: str) -> Tensor:
    rows, found = ids.indices[:, 0], tf.gather(table, ids.values)
    sums = tf.unsorted_segment_sum(found, rows, ids.dense_shape[0])
    sizes = tf.unsorted_segment_sum(tf.ones_like(found), rows, ids.dense_shape[0])
    return {"sum": sums, "mean": sums / sizes, "sqrtn": sums / tf.sqrt(sizes)}[combiner]


@embed_bags.wrong("empty_row_as_id_zero")
def filled_with_zero(table: Tensor, ids: Tensor, combiner: str) -> Tensor:
    filled, _ = tf.sparse.fill_empty_rows(ids, 0)
    return tf.nn.embedding_lookup_sparse(table, filled, None, combiner=combiner)


@embed_bags.wrong("padding_looked_up combiner_ignored")
def made_dense(table: Tensor, ids: Tensor, combiner: str) -> Tensor:
    return tf.reduce_sum(tf.gather(table, tf.sparse.to_dense(ids)), axis=1)


@embed_bags.wrong("divided_by_width")
def over_the_width(table: Tensor, ids: Tensor, combiner: str) -> Tensor:
    sums = tf.nn.safe_embedding_lookup_sparse(table, ids, combiner="sum")
    width = tf.cast(ids.dense_shape[1], tf.float32)
    return sums / {"sum": 1.0, "mean": width, "sqrtn": tf.sqrt(width)}[combiner]


@embed_bags.wrong("repeats_counted_once combiner_ignored")
def with_an_indicator(table: Tensor, ids: Tensor, combiner: str) -> Tensor:
    return tf.reduce_max(tf.one_hot(tf.sparse.to_dense(ids, -1), table.shape[0]), axis=1) @ table


@embed_bags.wrong("empty_rows_skipped combiner_ignored")
def rows_renumbered(table: Tensor, ids: Tensor, combiner: str) -> Tensor:
    return tf.segment_sum(tf.gather(table, ids.values), tf.unique(ids.indices[:, 0]).idx)


@embed_bags.wrong("no_gradient")
def table_frozen(table: Tensor, ids: Tensor, combiner: str) -> Tensor:
    return tf.nn.safe_embedding_lookup_sparse(tf.stop_gradient(table), ids, combiner=combiner)


@embed_bags.wrong("padded_in_front")
def zeros_first(table: Tensor, ids: Tensor, combiner: str) -> Any:
    p = tf.nn.embedding_lookup_sparse(table, ids, None, combiner=combiner)
    return tf.pad(p, [[tf.cast(ids.dense_shape[0], tf.int32) - tf.shape(p)[0], 0], [0, 0]])


bag_extremes = Key("bag_extremes")


@bag_extremes.hidden
def other_extremes() -> list[Case]:
    return [
        Case("another table", table=9 * random_floats(2, 7, 3), batches=[EMPTY_AT_BOTH_ENDS, FULL])
    ]


@bag_extremes.right
def sorted_and_padded(table: Tensor, ids: Tensor) -> Any:
    rows, found = ids.indices[:, 0], tf.gather(table, ids.values)
    both = tf.segment_max(found, rows), tf.segment_min(found, rows)
    missing = tf.cast(ids.dense_shape[0], tf.int32) - tf.shape(both[0])[0]
    return [tf.pad(part, [[0, missing], [0, 0]]) for part in both]


@bag_extremes.right
def filled_and_masked(table: Tensor, ids: Tensor) -> Any:
    filled, empty = tf.sparse.fill_empty_rows(ids, 0)
    rows, found = filled.indices[:, 0], tf.nn.embedding_lookup(table, filled.values)
    keep = 1.0 - tf.cast(empty, tf.float32)[:, None]
    return keep * tf.segment_max(found, rows), -keep * tf.segment_max(-found, rows)


@bag_extremes.wrong("trailing_rows_dropped")
def sorted_segments(table: Tensor, ids: Tensor) -> Any:
    rows, found = ids.indices[:, 0], tf.gather(table, ids.values)
    return tf.segment_max(found, rows), tf.segment_min(found, rows)


@bag_extremes.wrong("lowest_float")
def unsorted_segments(table: Tensor, ids: Tensor) -> Any:
    parts = tf.gather(table, ids.values), ids.indices[:, 0], ids.dense_shape[0]
    return tf.unsorted_segment_max(*parts), tf.unsorted_segment_min(*parts)


@bag_extremes.wrong("zero_competes")
def clipped(table: Tensor, ids: Tensor) -> Any:
    parts = tf.gather(table, ids.values), ids.indices[:, 0], ids.dense_shape[0]
    return tf.maximum(tf.unsorted_segment_max(*parts), 0.0), tf.minimum(
        tf.unsorted_segment_min(*parts), 0.0
    )


@bag_extremes.wrong("extremes_swapped trailing_rows_dropped")
def smallest_first(table: Tensor, ids: Tensor) -> Any:
    rows, found = ids.indices[:, 0], tf.gather(table, ids.values)
    return tf.segment_min(found, rows), tf.segment_max(found, rows)


@bag_extremes.wrong("taken_for_empty")
def empty_by_the_vectors(table: Tensor, ids: Tensor) -> Any:
    e, rows, n = tf.gather(table, ids.values), ids.indices[:, 0], ids.dense_shape[0]
    used = tf.not_equal(tf.unsorted_segment_sum(e, rows, n), 0)
    hi, lo = tf.unsorted_segment_max(e, rows, n), tf.unsorted_segment_min(e, rows, n)
    return tf2.where(used, hi, 0.0), tf2.where(used, lo, 0.0)


@bag_extremes.wrong("taken_for_empty")
def empty_by_the_ids(table: Tensor, ids: Tensor) -> Any:
    e, rows, n = tf.gather(table, ids.values), ids.indices[:, 0], ids.dense_shape[0]
    used = tf.unsorted_segment_sum(ids.values, rows, n)[:, None] > 0
    hi, lo = tf.unsorted_segment_max(e, rows, n), tf.unsorted_segment_min(e, rows, n)
    return tf2.where(used, hi, 0.0), tf2.where(used, lo, 0.0)


@bag_extremes.wrong("extreme_id trailing_rows_dropped")
def ids_compared(table: Tensor, ids: Tensor) -> Any:
    rows = ids.indices[:, 0]
    occupied = tf.segment_max(tf.ones_like(ids.values, tf.float32), rows)[:, None]
    found = tf.segment_max(ids.values, rows), tf.segment_min(ids.values, rows)
    return [occupied * tf.gather(table, extreme) for extreme in found]


attend_to_bags = Key("attend_to_bags")


@attend_to_bags.hidden
def other_queries() -> list[Case]:
    queries = np.array([[1.0, -0.5, 0.25], [200.0, -100.0, 50.0]])
    return [
        Case(
            "another table",
            table=random_floats(3, 7, 3),
            batches=[FULL, EMPTY_AT_BOTH_ENDS],
            queries=queries,
            gradient=False,
        )
    ]


@attend_to_bags.right
def sparse_softmax(table: Tensor, ids: Tensor, query: Tensor) -> Tensor:
    found = tf.gather(table, ids.values)
    scores = tf.SparseTensor(ids.indices, tf.tensordot(found, query, 1), ids.dense_shape)
    shares = tf.sparse.softmax(scores).values
    return tf.unsorted_segment_sum(found * shares[:, None], ids.indices[:, 0], ids.dense_shape[0])


@attend_to_bags.right
def as_weights_of_a_mean(table: Tensor, ids: Tensor, query: Tensor) -> Tensor:
    rows, scores = ids.indices[:, 0], tf.gather(tf.linalg.matvec(table, query), ids.values)
    raised = tf.exp(scores - tf.gather(tf.segment_max(scores, rows), rows))
    weights = tf.SparseTensor(ids.indices, raised, ids.dense_shape)
    return tf.nn.safe_embedding_lookup_sparse(table, ids, weights, combiner="mean")


@attend_to_bags.right
def dense_and_masked(table: Tensor, ids: Tensor, query: Tensor) -> Tensor:
    padded = tf.sparse.to_dense(ids, -1)
    used, found = tf.cast(padded >= 0, tf.float32), tf.gather(table, tf.maximum(padded, 0))
    shares = used * tf.nn.softmax(tf.reduce_sum(found * query, 2) - 1e9 * (1 - used))
    return tf.reduce_sum(shares[:, :, None] * found, 1)


@attend_to_bags.wrong("exp_out_of_range")
def unshifted(table: Tensor, ids: Tensor, query: Tensor) -> Tensor:
    rows, found = ids.indices[:, 0], tf.gather(table, ids.values)
    raised = tf.exp(found @ query[:, None])
    shares = raised / tf.gather(tf.segment_sum(raised, rows), rows)
    return tf.unsorted_segment_sum(found * shares, rows, ids.dense_shape[0])


@attend_to_bags.wrong("exp_out_of_range")
def one_shift_for_all(table: Tensor, ids: Tensor, query: Tensor) -> Tensor:
    rows, found = ids.indices[:, 0], tf.gather(table, ids.values)
    raised = tf.nn.softmax(found @ query[:, None], axis=0)
    shares = raised / tf.gather(tf.segment_sum(raised, rows), rows)
    return tf.unsorted_segment_sum(found * shares, rows, ids.dense_shape[0])


@attend_to_bags.wrong("softmax_over_batch")
def one_softmax(table: Tensor, ids: Tensor, query: Tensor) -> Tensor:
    found = tf.gather(table, ids.values)
    shares = tf.nn.softmax(found @ query[:, None], axis=0)
    return tf.unsorted_segment_sum(found * shares, ids.indices[:, 0], ids.dense_shape[0])


@attend_to_bags.wrong("not_normalised")
def no_denominator(table: Tensor, ids: Tensor, query: Tensor) -> Tensor:
    found = tf.gather(table, ids.values)
    return tf.unsorted_segment_sum(
        found * tf.exp(found @ query[:, None]), ids.indices[:, 0], ids.dense_shape[0]
    )


@attend_to_bags.wrong("averaged_twice trailing_rows_dropped")
def mean_of_shares(table: Tensor, ids: Tensor, query: Tensor) -> Tensor:
    rows, found = ids.indices[:, 0], tf.gather(table, ids.values)
    scores = tf.SparseTensor(ids.indices, tf.tensordot(found, query, 1), ids.dense_shape)
    return tf.segment_mean(found * tf.sparse.softmax(scores).values[:, None], rows)


weighted_bags = Key("weighted_bags")


@weighted_bags.hidden
def other_counts() -> list[Case]:
    return [
        Case(
            "a full matrix", table=random_floats(4, 3, 4), counts=[[1, 0.5, 40], [0.01, 0.02, 0.03]]
        ),
        Case(
            "empty at both ends",
            table=random_floats(5, 2, 1),
            counts=[[0, 0], [7, 1], [0, 0], [0, 0]],
        ),
    ]


@weighted_bags.right
def as_a_product(table: Tensor, counts: Tensor) -> Tensor:
    totals = tf.sparse.reduce_sum(counts, axis=1)[:, None]
    return tf.div_no_nan(tf.sparse.sparse_dense_matmul(counts, table), totals)


@weighted_bags.right
def by_segments(table: Tensor, counts: Tensor) -> Tensor:
    rows, weights = counts.indices[:, 0], counts.values
    shares = weights / tf.gather(tf.segment_sum(weights, rows), rows)
    found = tf.gather(table, counts.indices[:, 1])
    return tf.unsorted_segment_sum(shares[:, None] * found, rows, counts.dense_shape[0])


@weighted_bags.wrong("weights_as_ids trailing_rows_dropped")
def as_in_the_statement(table: Tensor, counts: Tensor) -> Tensor:
    return tf.nn.embedding_lookup_sparse(table, tf.cast(counts, tf.int64), None, combiner="mean")


@weighted_bags.wrong("trailing_rows_dropped")
def unsafe_lookup(table: Tensor, counts: Tensor) -> Tensor:
    ids = tf.SparseTensor(counts.indices, counts.indices[:, 1], counts.dense_shape)
    return tf.nn.embedding_lookup_sparse(table, ids, counts, combiner="mean")


@weighted_bags.wrong("weights_ignored")
def no_weights(table: Tensor, counts: Tensor) -> Tensor:
    ids = tf.SparseTensor(counts.indices, counts.indices[:, 1], counts.dense_shape)
    return tf.nn.safe_embedding_lookup_sparse(table, ids, combiner="mean")


@weighted_bags.wrong("not_normalised")
def product_alone(table: Tensor, counts: Tensor) -> Tensor:
    return tf.sparse.sparse_dense_matmul(counts, table)


@weighted_bags.wrong("empty_row_nan")
def zero_by_zero(table: Tensor, counts: Tensor) -> Tensor:
    return (
        tf.sparse.sparse_dense_matmul(counts, table) / tf.sparse.reduce_sum(counts, axis=1)[:, None]
    )


@weighted_bags.wrong("small_totals_raised")
def at_least_one(table: Tensor, counts: Tensor) -> Tensor:
    totals = tf.maximum(tf.sparse.reduce_sum(counts, axis=1), 1.0)[:, None]
    return tf.sparse.sparse_dense_matmul(counts, table) / totals


@weighted_bags.wrong("divided_by_count")
def segment_mean(table: Tensor, counts: Tensor) -> Tensor:
    found = counts.values[:, None] * tf.gather(table, counts.indices[:, 1])
    return tf.math.unsorted_segment_mean(found, counts.indices[:, 0], counts.dense_shape[0])


@weighted_bags.wrong("weights_as_ids")
def weights_as_both(table: Tensor, counts: Tensor) -> Any:
    ids = tf.SparseTensor(counts.indices, tf.cast(counts.values, tf.int64), counts.dense_shape)
    return tf.nn.safe_embedding_lookup_sparse(table, ids, counts, combiner="mean")


@weighted_bags.wrong("column_needed")
def totals_as_a_row(table: Tensor, counts: Tensor) -> Tensor:
    return tf.sparse.sparse_dense_matmul(counts, table) / tf.sparse.reduce_sum(counts, axis=1)


@weighted_bags.wrong("weights_as_ids")
def floats_looked_up(table: Tensor, counts: Tensor) -> Tensor:
    return tf.nn.embedding_lookup_sparse(table, counts, None, combiner="mean")
