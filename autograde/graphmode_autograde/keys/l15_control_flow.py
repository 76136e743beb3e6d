"""Keys for lesson 15."""

from typing import Any

import numpy as np

from graphmode.checking.toolkit import Answer, Case, Tensor, random_floats, tf, tf2
from graphmode_autograde.key import Key

mean_or_default = Key("mean_or_default")


@mean_or_default.hidden
def other_defaults() -> list[Case]:
    return [Case("another default", inputs=[[-3.0, 3.0], [-2.5, 1.0, 0.5, -7.0], []], default=12.0)]


@mean_or_default.right
def by_the_dynamic_shape(x: Tensor, default: float) -> Tensor:
    return tf2.cond(tf.equal(tf.shape(x)[0], 0), lambda: default, lambda: tf.reduce_mean(x))


@mean_or_default.right
def with_where(x: Tensor, default: float) -> Tensor:
    return tf.where(tf.size(x) > 0, tf.reduce_mean(x), default)


@mean_or_default.wrong("decided_while_building")
def double_equals(x: Tensor, default: float) -> Tensor:
    return tf.constant(default) if tf.size(x) == 0 else tf.reduce_mean(x)


@mean_or_default.wrong("decided_while_building")
def static_size(x: Tensor, default: float) -> Tensor:
    return tf.cond(tf.constant(x.shape[0] == 0), lambda: default, lambda: tf.reduce_mean(x))


@mean_or_default.wrong("branch_not_a_function")
def values_as_branches(x: Tensor, default: float) -> Tensor:
    return tf.cond(tf.size(x) > 0, tf.reduce_mean(x), tf.constant(default))


@mean_or_default.wrong("python_if")
def with_if(x: Tensor, default: float) -> Tensor:
    return tf.reduce_mean(x) if tf.size(x) > 0 else default


@mean_or_default.wrong("swapped_branches")
def true_branch_last(x: Tensor, default: float) -> Tensor:
    return tf.cond(tf.size(x) > 0, lambda: default, lambda: tf.reduce_mean(x))


@mean_or_default.wrong("values_for_size")
def by_the_sum(x: Tensor, default: float) -> Tensor:
    return tf.cond(tf.equal(tf.reduce_sum(x), 0.0), lambda: default, lambda: tf.reduce_mean(x))


@mean_or_default.wrong("branches_disagree")
def integer_default(x: Tensor, default: float) -> Tensor:
    return tf.cond(tf.size(x) > 0, lambda: tf.reduce_mean(x), lambda: 0)


@mean_or_default.wrong("condition_is_python")
def double_equals_in_a_cond(x: Tensor, default: float) -> Any:
    return tf.cond(tf.size(x) == 0, lambda: default, lambda: tf.reduce_mean(x))


@mean_or_default.wrong("nan_hidden")
def by_the_nan(x: Tensor, default: float) -> Any:
    m = tf.reduce_mean(x)
    return tf.cond(tf.is_nan(m), lambda: default, lambda: m)


@mean_or_default.wrong("sum_for_mean")
def adds_up(x: Tensor, default: float) -> Tensor:
    return tf.where(tf.size(x) > 0, tf.reduce_sum(x), default)


@mean_or_default.wrong("size_test_off")
def more_than_one(x: Tensor, default: float) -> Tensor:
    return tf.where(tf.size(x) > 1, tf.reduce_mean(x), default)


@mean_or_default.wrong("size_test_off")
def at_least_none(x: Tensor, default: float) -> Tensor:
    return tf.where(tf.size(x) >= 0, tf.reduce_mean(x), default)


@mean_or_default.wrong("default_ignored")
def zero_for_empty(x: Tensor, default: float) -> Tensor:
    return tf.where(tf.size(x) > 0, tf.reduce_mean(x), 0.0)


@mean_or_default.wrong("default_ignored size_test_off")
def zero_for_one_too(x: Tensor, default: float) -> Tensor:
    return tf.where(tf.size(x) > 1, tf.reduce_mean(x), 0.0)


guarded_step = Key("guarded_step")


@guarded_step.hidden
def other_gradients() -> list[Case]:
    good, bad = [0.5, -1.0, 2.0], [np.inf, 0.0, 1.0]
    return [
        Case("a vector", start=[1.0, 2, 3], gradients=[bad, [np.nan] * 3, good, bad], rate=0.1),
        Case("a scalar", start=2.0, gradients=[1.0, np.nan, -np.inf, -3.0], rate=0.25),
    ]


@guarded_step.right
def without_a_cond(weights: Tensor, gradient: Tensor, rate: float, skipped: Tensor) -> Tensor:
    sound = tf.reduce_all(tf.is_finite(gradient))
    safe = tf2.where(sound, gradient, 0.0)
    return [weights.assign_sub(rate * safe), skipped.assign_add(1 - tf.cast(sound, tf.int32))]


@guarded_step.right
def returning_a_flag(weights: Tensor, gradient: Tensor, rate: float, skipped: Tensor) -> Tensor:
    def skip() -> Tensor:
        with tf.control_dependencies([tf.assign(skipped, skipped + 1)]):
            return tf.constant(False)

    def descend() -> Tensor:
        with tf.control_dependencies([tf.assign(weights, weights - rate * gradient)]):
            return tf.constant(True)

    return tf.cond(tf.reduce_any(tf.is_nan(gradient) | tf.is_inf(gradient)), skip, descend)


@guarded_step.right
def choosing_the_values(weights: Tensor, gradient: Tensor, rate: float, skipped: Tensor) -> Tensor:
    new_weights, new_count = tf.cond(
        tf.reduce_all(tf.is_finite(gradient)),
        lambda: (weights - rate * gradient, skipped + 0),
        lambda: (weights + 0.0, skipped + 1),
    )
    return tf.group(tf.assign(weights, new_weights), tf.assign(skipped, new_count))


@guarded_step.wrong("outside_the_branch")
def as_in_the_statement(weights: Tensor, gradient: Tensor, rate: float, skipped: Tensor) -> Tensor:
    descend = tf.assign_sub(weights, rate * gradient)
    count = tf.assign_add(skipped, 1)
    is_bad = tf.reduce_any(tf.is_nan(gradient))
    return tf.cond(is_bad, lambda: tf.group(count), lambda: tf.group(descend))


@guarded_step.wrong("outside_the_branch")
def half_repaired(weights: Tensor, gradient: Tensor, rate: float, skipped: Tensor) -> Tensor:
    descend = tf.assign_sub(weights, rate * gradient)
    sound = tf.reduce_all(tf.is_finite(gradient))
    return tf.cond(sound, lambda: tf.group(descend), lambda: tf.group(skipped.assign_add(1)))


@guarded_step.wrong("infinity_passes")
def nan_alone(weights: Tensor, gradient: Tensor, rate: float, skipped: Tensor) -> Tensor:
    return tf.cond(
        tf.reduce_any(tf.is_nan(gradient)),
        lambda: tf.group(skipped.assign_add(1)),
        lambda: tf.group(weights.assign_sub(rate * gradient)),
    )


@guarded_step.wrong("one_good_entry")
def any_finite(weights: Tensor, gradient: Tensor, rate: float, skipped: Tensor) -> Tensor:
    return tf.cond(
        tf.reduce_any(tf.is_finite(gradient)),
        lambda: tf.group(weights.assign_sub(rate * gradient)),
        lambda: tf.group(skipped.assign_add(1)),
    )


@guarded_step.wrong("swapped_branches")
def condition_turned_round(
    weights: Tensor, gradient: Tensor, rate: float, skipped: Tensor
) -> Tensor:
    return tf.cond(
        tf.reduce_all(tf.is_finite(gradient)),
        lambda: tf.group(skipped.assign_add(1)),
        lambda: tf.group(weights.assign_sub(rate * gradient)),
    )


@guarded_step.wrong("branches_disagree")
def ungrouped(weights: Tensor, gradient: Tensor, rate: float, skipped: Tensor) -> Tensor:
    return tf.cond(
        tf.reduce_all(tf.is_finite(gradient)),
        lambda: weights.assign_sub(rate * gradient),
        lambda: skipped.assign_add(1),
    )


@guarded_step.wrong("condition_not_scalar")
def unreduced(weights: Tensor, gradient: Tensor, rate: float, skipped: Tensor) -> Tensor:
    return tf.cond(
        tf.is_finite(gradient),
        lambda: tf.group(weights.assign_sub(rate * gradient)),
        lambda: tf.group(skipped.assign_add(1)),
    )


@guarded_step.wrong("zero_times_nan")
def masked(weights: Tensor, gradient: Tensor, rate: float, skipped: Tensor) -> Tensor:
    sound = tf.cast(tf.reduce_all(tf.is_finite(gradient)), tf.int32)
    step = tf.cast(sound, tf.float32) * rate * gradient
    return tf.group(weights.assign_sub(step), skipped.assign_add(1 - sound))


@guarded_step.wrong("partial_step")
def entry_by_entry(weights: Tensor, gradient: Tensor, rate: float, skipped: Tensor) -> Tensor:
    finite = tf.is_finite(gradient)
    count = skipped.assign_add(1 - tf.cast(tf.reduce_all(finite), tf.int32))
    return tf.group(weights.assign_sub(rate * tf2.where(finite, gradient, 0.0)), count)


@guarded_step.wrong("nothing_assigned")
def only_arithmetic(weights: Tensor, gradient: Tensor, rate: float, skipped: Tensor) -> Tensor:
    sound = tf.reduce_all(tf.is_finite(gradient))
    return tf.cond(
        sound, lambda: tf.group(weights - rate * gradient), lambda: tf.group(skipped + 1)
    )


@guarded_step.wrong("total_overflows")
def tests_the_sum(weights: Tensor, gradient: Tensor, rate: float, skipped: Tensor) -> Any:
    ok = tf.is_finite(tf.reduce_sum(gradient))
    return tf.cond(
        ok,
        lambda: tf.group(tf.assign_sub(weights, rate * gradient)),
        lambda: tf.group(tf.assign_add(skipped, 1)),
    )


@guarded_step.wrong("count_not_added")
def count_set_to_one(weights: Tensor, gradient: Tensor, rate: float, skipped: Tensor) -> Any:
    ok = tf.reduce_all(tf.is_finite(gradient))
    return tf.cond(
        ok,
        lambda: tf.group(tf.assign_sub(weights, rate * gradient)),
        lambda: tf.group(tf.assign(skipped, 1)),
    )


@guarded_step.wrong("nan_passes")
def infinity_alone(weights: Tensor, gradient: Tensor, rate: float, skipped: Tensor) -> Tensor:
    return tf.cond(
        tf.reduce_any(tf.is_inf(gradient)),
        lambda: tf.group(skipped.assign_add(1)),
        lambda: tf.group(weights.assign_sub(rate * gradient)),
    )


@guarded_step.wrong("infinity_passes uphill")
def nan_alone_and_uphill(weights: Tensor, gradient: Tensor, rate: float, skipped: Tensor) -> Tensor:
    return tf.cond(
        tf.reduce_any(tf.is_nan(gradient)),
        lambda: tf.group(skipped.assign_add(1)),
        lambda: tf.group(weights.assign_add(rate * gradient)),
    )


@guarded_step.wrong("never_counted")
def count_only_computed(weights: Tensor, gradient: Tensor, rate: float, skipped: Tensor) -> Any:
    ok = tf.reduce_all(tf.is_finite(gradient))
    return tf.cond(
        ok,
        lambda: tf.group(tf.assign_sub(weights, rate * gradient)),
        lambda: tf.group(skipped + 1),
    )


@guarded_step.wrong("rate_left_out")
def whole_gradient(weights: Tensor, gradient: Tensor, rate: float, skipped: Tensor) -> Any:
    ok = tf.reduce_all(tf.is_finite(gradient))
    return tf.cond(
        ok,
        lambda: tf.group(tf.assign_sub(weights, gradient)),
        lambda: tf.group(tf.assign_add(skipped, 1)),
    )


staged_rate = Key("staged_rate")


@staged_rate.hidden
def other_schedules() -> list[Case]:
    return [
        Case("one boundary", boundaries=[7], rates=[0.001, 0.0001]),
        Case("a warm-up", boundaries=[1, 2, 50, 4000], rates=[0.01, 0.1, 1.0, 0.1, 0.0]),
    ]


@staged_rate.right
def counting_boundaries(step: Tensor, boundaries: list[int], rates: list[float]) -> Tensor:
    return tf.gather(rates, tf.reduce_sum(tf.cast(step >= boundaries, tf.int32)))


@staged_rate.right
def latest_first(step: Tensor, boundaries: list[int], rates: list[float]) -> Tensor:
    pairs = [
        (step >= b, lambda r=r: tf.constant(r)) for b, r in zip(boundaries, rates[1:], strict=True)
    ]
    return tf.case(pairs[::-1], default=lambda: tf.constant(rates[0]))


@staged_rate.right
def library_call_shifted(step: Tensor, boundaries: list[int], rates: list[float]) -> Tensor:
    return tf.train.piecewise_constant(step + 1, boundaries, rates)


@staged_rate.wrong("late_binding")
def lambdas_in_a_loop(step: Tensor, boundaries: list[int], rates: list[float]) -> Tensor:
    pairs = [(step < b, lambda: rates[i]) for i, b in enumerate(boundaries)]  # noqa: B023
    return tf.case(pairs, default=lambda: rates[-1])


@staged_rate.wrong("first_true_wins")
def earliest_first(step: Tensor, boundaries: list[int], rates: list[float]) -> Tensor:
    pairs = [(step >= b, lambda i=i: rates[i + 1]) for i, b in enumerate(boundaries)]
    return tf.case(pairs, default=lambda: rates[0])


@staged_rate.wrong("first_true_wins")
def widest_first(step: Tensor, boundaries: list[int], rates: list[float]) -> Tensor:
    pairs = [(step < b, lambda i=i: rates[i]) for i, b in enumerate(boundaries)]
    return tf.case(pairs[::-1], default=lambda: rates[-1])


@staged_rate.wrong("boundary_late")
def library_call(step: Tensor, boundaries: list[int], rates: list[float]) -> Tensor:
    return tf.train.piecewise_constant(step, boundaries, rates)


@staged_rate.wrong("case_as_switch")
def by_equality(step: Tensor, boundaries: list[int], rates: list[float]) -> Tensor:
    pairs = [(tf.equal(step, b), lambda i=i: rates[i + 1]) for i, b in enumerate(boundaries)]
    return tf.case(pairs, default=lambda: rates[0])


@staged_rate.wrong("overlap_forbidden")
def exclusive(step: Tensor, boundaries: list[int], rates: list[float]) -> Tensor:
    pairs = [(step < b, lambda i=i: rates[i]) for i, b in enumerate(boundaries)]
    return tf.case(pairs, default=lambda: rates[-1], exclusive=True)


@staged_rate.wrong("no_default")
def last_stage_forgotten(step: Tensor, boundaries: list[int], rates: list[float]) -> Any:
    return tf.case(
        [(step < b, lambda r=r: tf.constant(r)) for b, r in zip(boundaries, rates, strict=False)]
    )


@staged_rate.wrong("late_binding boundary_late")
def late_in_two_ways(step: Tensor, boundaries: list[int], rates: list[float]) -> Tensor:
    pairs = [(step <= b, lambda: rates[i]) for i, b in enumerate(boundaries)]  # noqa: B023
    return tf.case(pairs, default=lambda: rates[-1])


@staged_rate.wrong("rates_shifted")
def next_rate(step: Tensor, boundaries: list[int], rates: list[float]) -> Tensor:
    pairs = [(step < b, lambda i=i: rates[i + 1]) for i, b in enumerate(boundaries)]
    return tf.case(pairs, default=lambda: rates[-1])


@staged_rate.wrong("wrong_last_rate")
def first_rate_as_default(step: Tensor, boundaries: list[int], rates: list[float]) -> Tensor:
    pairs = [(step < b, lambda i=i: rates[i]) for i, b in enumerate(boundaries)]
    return tf.case(pairs, default=lambda: rates[0])


normalize_batch = Key("normalize_batch")


@normalize_batch.hidden
def other_features() -> list[Case]:
    return [
        Case(
            "two features and a batch of one",
            batches=[random_floats(n, n, 2) * [1, 2] + [3, 0] for n in (6, 1)],
            moving=[[0.0, 0.0], [1.0, 1.0]],
            momentum=0.6,
        )
    ]


@normalize_batch.right
def a_cond_for_the_updates(
    x: Tensor, training: Tensor, moving_mean: Tensor, moving_variance: Tensor, momentum: float
) -> Tensor:
    mean, variance = tf.nn.moments(x, [0])

    def update() -> Tensor:
        return tf.group(
            moving_mean.assign(momentum * moving_mean + (1 - momentum) * mean),
            moving_variance.assign(momentum * moving_variance + (1 - momentum) * variance),
        )

    tf.add_to_collection(tf.GraphKeys.UPDATE_OPS, tf.cond(training, update, tf.no_op))
    return tf.cond(
        training,
        lambda: tf.nn.batch_normalization(x, mean, variance, None, None, 1e-3),
        lambda: tf.nn.batch_normalization(x, moving_mean, moving_variance, None, None, 1e-3),
    )


@normalize_batch.right
def by_blending(
    x: Tensor, training: Tensor, moving_mean: Tensor, moving_variance: Tensor, momentum: float
) -> Tensor:
    on = tf.cast(training, tf.float32)
    mean = on * tf.reduce_mean(x, 0) + (1 - on) * moving_mean
    variance = on * tf.math.reduce_variance(x, 0) + (1 - on) * moving_variance
    for moving, new in ((moving_mean, mean), (moving_variance, variance)):
        tf.add_to_collection(
            "update_ops", moving.assign(momentum * moving + (1 - momentum) * new).op
        )
    return (x - mean) * tf.rsqrt(variance + 1e-3)


@normalize_batch.wrong("update_inside_branch")
def collected_in_the_branch(
    x: Tensor, training: Tensor, moving_mean: Tensor, moving_variance: Tensor, momentum: float
) -> Tensor:
    def in_training() -> Any:
        mean, variance = tf.nn.moments(x, [0])
        for old, new in ((moving_mean, mean), (moving_variance, variance)):
            tf.add_to_collection("update_ops", old.assign_sub((1 - momentum) * (old - new)))
        return mean, variance

    mean, variance = tf.cond(training, in_training, lambda: (moving_mean, moving_variance))
    return (x - mean) / tf.sqrt(variance + 1e-3)


@normalize_batch.wrong("updates_in_use")
def updates_ignore_the_switch(
    x: Tensor, training: Tensor, moving_mean: Tensor, moving_variance: Tensor, momentum: float
) -> Tensor:
    batch, moving = tf.nn.moments(x, [0]), (moving_mean, moving_variance)
    for old, new in zip(moving, batch, strict=True):
        tf.add_to_collection("update_ops", old.assign_sub((1 - momentum) * (old - new)))
    mean, variance = tf.cond(training, lambda: batch, lambda: moving)
    return (x - mean) / tf.sqrt(variance + 1e-3)


@normalize_batch.wrong("updates_not_collected")
def no_collection(
    x: Tensor, training: Tensor, moving_mean: Tensor, moving_variance: Tensor, momentum: float
) -> Tensor:
    mean, variance = tf.cond(
        training, lambda: tf.nn.moments(x, [0]), lambda: (moving_mean, moving_variance)
    )
    return (x - mean) / tf.sqrt(variance + 1e-3)


@normalize_batch.wrong("momentum_swapped")
def as_pytorch_does(
    x: Tensor, training: Tensor, moving_mean: Tensor, moving_variance: Tensor, momentum: float
) -> Tensor:
    mean, variance = tf.cond(
        training, lambda: tf.nn.moments(x, [0]), lambda: (moving_mean, moving_variance)
    )
    for old, new in ((moving_mean, mean), (moving_variance, variance)):
        tf.add_to_collection("update_ops", old.assign_sub(momentum * (old - new)))
    return (x - mean) / tf.sqrt(variance + 1e-3)


@normalize_batch.wrong("output_updates")
def output_waits(
    x: Tensor, training: Tensor, moving_mean: Tensor, moving_variance: Tensor, momentum: float
) -> Tensor:
    mean, variance = tf.cond(
        training, lambda: tf.nn.moments(x, [0]), lambda: (moving_mean, moving_variance)
    )
    for old, new in ((moving_mean, mean), (moving_variance, variance)):
        tf.add_to_collection("update_ops", old.assign_sub((1 - momentum) * (old - new)))
    with tf.control_dependencies(tf.get_collection("update_ops")):
        return (x - mean) / tf.sqrt(variance + 1e-3)


@normalize_batch.wrong("always_batch_statistics")
def no_switch(
    x: Tensor, training: Tensor, moving_mean: Tensor, moving_variance: Tensor, momentum: float
) -> Tensor:
    mean, variance = tf.nn.moments(x, [0])
    return (x - mean) / tf.sqrt(variance + 1e-3)


@normalize_batch.wrong("wrong_axis")
def along_the_rows(
    x: Tensor, training: Tensor, moving_mean: Tensor, moving_variance: Tensor, momentum: float
) -> Tensor:
    mean, variance = tf.cond(
        training, lambda: tf.nn.moments(x, [1]), lambda: (moving_mean, moving_variance)
    )
    return (x - mean) / tf.sqrt(variance + 1e-3)


@normalize_batch.wrong("no_square_root")
def over_the_variance(
    x: Tensor, training: Tensor, moving_mean: Tensor, moving_variance: Tensor, momentum: float
) -> Tensor:
    mean, variance = tf.cond(
        training, lambda: tf.nn.moments(x, [0]), lambda: (moving_mean, moving_variance)
    )
    return (x - mean) / (variance + 1e-3)


@normalize_batch.wrong("epsilon_misplaced")
def epsilon_outside(
    x: Tensor, training: Tensor, moving_mean: Tensor, moving_variance: Tensor, momentum: float
) -> Tensor:
    mean, variance = tf.cond(
        training, lambda: tf.nn.moments(x, [0]), lambda: (moving_mean, moving_variance)
    )
    return (x - mean) / (tf.sqrt(variance) + 1e-3)


@normalize_batch.wrong("statistics_as_constants")
def gradient_stopped(
    x: Tensor, training: Tensor, moving_mean: Tensor, moving_variance: Tensor, momentum: float
) -> Tensor:
    mean, variance = tf.cond(
        training,
        lambda: tf.nn.moments(tf.stop_gradient(x), [0]),
        lambda: (moving_mean, moving_variance),
    )
    return (x - mean) / tf.sqrt(variance + 1e-3)


@normalize_batch.wrong("statistic_not_updated")
def variance_forgotten(
    x: Tensor, training: Tensor, moving_mean: Tensor, moving_variance: Tensor, momentum: float
) -> Any:
    mean, var = tf.nn.moments(x, [0])
    m, v = tf.cond(
        training,
        lambda: (mean, var),
        lambda: (tf.identity(moving_mean), tf.identity(moving_variance)),
    )
    moving, new = moving_mean, m
    tf.add_to_collection(
        tf.GraphKeys.UPDATE_OPS, moving.assign_sub((1 - momentum) * (moving - new))
    )
    return (x - m) / tf.sqrt(v + 0.001)


@normalize_batch.wrong("epsilon_misplaced")
def pytorchs_epsilon(
    x: Tensor, training: Tensor, moving_mean: Tensor, moving_variance: Tensor, momentum: float
) -> Any:
    mean, var = tf.nn.moments(x, [0])
    m, v = tf.cond(
        training,
        lambda: (mean, var),
        lambda: (tf.identity(moving_mean), tf.identity(moving_variance)),
    )
    for moving, new in ((moving_mean, m), (moving_variance, v)):
        tf.add_to_collection(
            tf.GraphKeys.UPDATE_OPS, moving.assign_sub((1 - momentum) * (moving - new))
        )
    return (x - m) / tf.sqrt(v + 1e-5)


@normalize_batch.wrong("momentum_swapped epsilon_misplaced")
def all_as_in_pytorch(
    x: Tensor, training: Tensor, moving_mean: Tensor, moving_variance: Tensor, momentum: float
) -> Tensor:
    mean, variance = tf.cond(
        training, lambda: tf.nn.moments(x, [0]), lambda: (moving_mean, moving_variance)
    )
    for old, new in ((moving_mean, mean), (moving_variance, variance)):
        tf.add_to_collection("update_ops", old.assign_sub(momentum * (old - new)))
    return (x - mean) / tf.sqrt(variance + 1e-5)


train_normalized = Key("train_normalized")


@train_normalized.hidden
def other_widths() -> list[Case]:
    batches = [random_floats(n, n, 3) + [1, 0, -4] for n in (6, 3, 8)]
    return [Case("three features", batches=batches, target=[0.5, 2.0, -1.0], rate=0.1)]


@train_normalized.right
def grouped(x: Tensor, training: Tensor, loss_of: Answer, learning_rate: float) -> Any:
    y = tf.layers.batch_normalization(x, momentum=0.9, training=training, name="norm")
    step = tf.train.GradientDescentOptimizer(learning_rate).minimize(loss_of(y))
    return y, tf.group(step, tf.get_collection(tf.GraphKeys.UPDATE_OPS))


@train_normalized.right
def keras_layer(x: Tensor, training: Tensor, loss_of: Answer, learning_rate: float) -> Any:
    layer = tf.keras.layers.BatchNormalization(momentum=0.9)
    y = layer(x, training=training)
    return [
        y,
        [tf.train.GradientDescentOptimizer(learning_rate).minimize(loss_of(y)), *layer.updates],
    ]


@train_normalized.wrong("updates_never_run")
def updates_forgotten(x: Tensor, training: Tensor, loss_of: Answer, learning_rate: float) -> Any:
    y = tf.layers.batch_normalization(x, momentum=0.9, training=training)
    return y, tf.train.GradientDescentOptimizer(learning_rate).minimize(loss_of(y))


@train_normalized.wrong("updates_never_run")
def collection_read_too_soon(
    x: Tensor, training: Tensor, loss_of: Answer, learning_rate: float
) -> Any:
    updates = tf.get_collection(tf.GraphKeys.UPDATE_OPS)
    y = tf.layers.batch_normalization(x, momentum=0.9, training=training)
    return y, tf.group(
        tf.train.GradientDescentOptimizer(learning_rate).minimize(loss_of(y)), updates
    )


@train_normalized.wrong("layer_inside_cond")
def cond_kept(x: Tensor, training: Tensor, loss_of: Answer, learning_rate: float) -> Any:
    y = tf.cond(
        training,
        lambda: tf.layers.batch_normalization(x, momentum=0.9, training=True, name="norm"),
        lambda: tf.layers.batch_normalization(x, momentum=0.9, name="norm", reuse=True),
    )
    return y, tf.train.GradientDescentOptimizer(learning_rate).minimize(loss_of(y))


@train_normalized.wrong("layer_inside_cond")
def cond_kept_and_waited_for(
    x: Tensor, training: Tensor, loss_of: Answer, learning_rate: float
) -> Any:
    y = tf.cond(
        training,
        lambda: tf.layers.batch_normalization(x, momentum=0.9, training=True, name="norm"),
        lambda: tf.layers.batch_normalization(x, momentum=0.9, name="norm", reuse=True),
    )
    with tf.control_dependencies(tf.get_collection(tf.GraphKeys.UPDATE_OPS)):
        return y, tf.train.GradientDescentOptimizer(learning_rate).minimize(loss_of(y))


@train_normalized.wrong("always_moving_statistics")
def switch_not_passed(x: Tensor, training: Tensor, loss_of: Answer, learning_rate: float) -> Any:
    y = tf.layers.batch_normalization(x, momentum=0.9)
    step = tf.train.GradientDescentOptimizer(learning_rate).minimize(loss_of(y))
    return y, tf.group(step, tf.get_collection(tf.GraphKeys.UPDATE_OPS))


@train_normalized.wrong("always_batch_statistics")
def switch_stuck_on(x: Tensor, training: Tensor, loss_of: Answer, learning_rate: float) -> Any:
    y = tf.layers.batch_normalization(x, momentum=0.9, training=True)
    step = tf.train.GradientDescentOptimizer(learning_rate).minimize(loss_of(y))
    return y, tf.group(step, tf.get_collection(tf.GraphKeys.UPDATE_OPS))


@train_normalized.wrong("default_momentum")
def momentum_left_out(x: Tensor, training: Tensor, loss_of: Answer, learning_rate: float) -> Any:
    y = tf.layers.batch_normalization(x, training=training)
    step = tf.train.GradientDescentOptimizer(learning_rate).minimize(loss_of(y))
    return y, tf.group(step, tf.get_collection(tf.GraphKeys.UPDATE_OPS))


@train_normalized.wrong("no_descent")
def updates_alone(x: Tensor, training: Tensor, loss_of: Answer, learning_rate: float) -> Any:
    y = tf.layers.batch_normalization(x, momentum=0.9, training=training)
    tf.train.GradientDescentOptimizer(learning_rate).minimize(loss_of(y))
    return y, tf.group(tf.get_collection(tf.GraphKeys.UPDATE_OPS))


@train_normalized.wrong("always_batch_statistics default_momentum")
def stuck_on_and_slow(x: Tensor, training: Tensor, loss_of: Answer, learning_rate: float) -> Any:
    y = tf.layers.batch_normalization(x, training=True)
    step = tf.train.GradientDescentOptimizer(learning_rate).minimize(loss_of(y))
    return y, tf.group(step, tf.get_collection(tf.GraphKeys.UPDATE_OPS))
