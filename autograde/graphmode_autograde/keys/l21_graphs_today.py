"""Keys for lesson 21."""

from typing import Any

import numpy as np

from graphmode.checking.toolkit import Case, Tensor, random_floats, tf, tf2
from graphmode_autograde.key import Key

make_differencer = Key("make_differencer")


@make_differencer.hidden
def other_differencer_cases() -> list[Case]:
    return [
        Case("one sensor", readings=random_floats(11, 5, 1)),
        Case("four sensors", readings=random_floats(12, 3, 4)),
    ]


@make_differencer.right
def by_adding_the_change(size: int) -> Any:
    last = tf.Variable(np.zeros(size, np.float32), trainable=False)

    @tf.function(input_signature=[tf.TensorSpec([size])])
    def traced(x: Tensor) -> Tensor:
        change = x - last
        last.assign_add(change)
        return change

    return traced


@make_differencer.right
def made_on_the_first_call(size: int) -> Any:
    class Differencer(tf2.Module):
        last = None

        @tf2.function
        def change(self, x: Tensor) -> Tensor:
            if self.last is None:
                self.last = tf2.Variable(tf.zeros([size]))
            before = self.last.read_value()
            return self.last.assign(x) - before

    module = Differencer()
    return tf2.function(lambda x: module.change(x))


@make_differencer.wrong("state_in_python")
def name_rebound(size: int) -> Any:
    last = tf2.Variable(tf.zeros([size]))

    @tf2.function
    def traced(x: Tensor) -> Tensor:
        nonlocal last
        change = x - last
        last = x
        return change

    return traced


@make_differencer.wrong("state_in_python")
def list_of_readings(size: int) -> Any:
    seen = [tf.zeros([size])]

    @tf2.function
    def traced(x: Tensor) -> Tensor:
        seen.append(x)
        return seen[-1] - seen[-2]

    return traced


@make_differencer.wrong("variable_in_trace")
def variable_inside(size: int) -> Any:
    @tf2.function
    def traced(x: Tensor) -> Tensor:
        last = tf2.Variable(tf.zeros([size]))
        change = x - last
        last.assign(x)
        return change

    return traced


@make_differencer.wrong("overwritten_too_soon")
def alias_of_the_variable(size: int) -> Any:
    last = tf2.Variable(tf.zeros([size]))

    @tf2.function
    def traced(x: Tensor) -> Tensor:
        before = last
        last.assign(x)
        return x - before

    return traced


@make_differencer.wrong("not_a_tf_function")
def decorator_removed(size: int) -> Any:
    last = tf2.Variable(tf.zeros([size]))

    def traced(x: Tensor) -> Tensor:
        change = x - last
        last.assign(x)
        return change

    return traced


@make_differencer.wrong("wrong_thing_remembered")
def change_remembered(size: int) -> Any:
    last = tf2.Variable(tf.zeros([size]))

    @tf2.function
    def traced(x: Tensor) -> Tensor:
        return last.assign(x - last)

    return traced


@make_differencer.wrong("value_while_tracing")
def numpy_state(size: int) -> Any:
    last = np.zeros(size)

    @tf2.function
    def traced(x: Tensor) -> Tensor:
        change = x - last
        last[:] = x.numpy()
        return change

    return traced


@make_differencer.wrong("owner_gone")
def method_of_a_lost_object(size: int) -> Any:
    class Differencer(tf2.Module):
        def __init__(self) -> None:
            self.last = tf2.Variable([0.0] * size)

        @tf2.function
        def change(self, x: Tensor) -> Tensor:
            change = x - self.last
            self.last.assign(x)
            return change

    return Differencer().change


@make_differencer.wrong("memory_shared")
def one_variable_for_all(size: int) -> Any:
    shared = globals()
    shared["last"] = tf2.Variable(tf.zeros([size]))

    @tf2.function
    def traced(x: Tensor) -> Tensor:
        change = x - shared["last"]
        shared["last"].assign(x)
        return change

    return traced


@make_differencer.wrong("difference_reversed")
def old_minus_new(size: int) -> Any:
    last = tf2.Variable(tf.zeros([size]))

    @tf2.function
    def traced(x: Tensor) -> Tensor:
        change = last - x
        last.assign(x)
        return change

    return traced


make_centerer = Key("make_centerer")


@make_centerer.hidden
def other_centerer_cases() -> list[Case]:
    return [Case("six features", x=random_floats(13, 7, 6))]


@make_centerer.right
def with_a_lambda(features: int) -> Any:
    specs = (tf.TensorSpec([None, None], name="rows"), tf.TensorSpec(None, name="g"))
    return tf.function(lambda x, g: g * x - g * tf.reduce_mean(x, 0, True), input_signature=specs)


@make_centerer.right
def with_the_dynamic_size(features: int) -> Any:
    specs = [tf.TensorSpec([None, features]), tf.TensorSpec([])]

    @tf2.function(input_signature=specs)
    def traced(x: Tensor, gain: Tensor) -> Tensor:
        return gain * (x - tf.reduce_sum(x, 0) / tf.cast(tf.shape(x)[0], tf.float32))

    return traced


@make_centerer.wrong("retraced_for_number")
def converted_too_late(features: int) -> Any:
    @tf2.function
    def traced(x: Tensor, gain: Tensor) -> Tensor:
        gain = tf.convert_to_tensor(gain)
        return gain * (x - tf.reduce_mean(x, axis=0))

    return traced


@make_centerer.wrong("retraced_for_number")
def only_relaxed(features: int) -> Any:
    @tf2.function(reduce_retracing=True)
    def traced(x: Tensor, gain: Tensor) -> Tensor:
        return gain * (x - tf.reduce_mean(x, axis=0))

    return traced


@make_centerer.wrong("fixed_batch_size")
def static_size(features: int) -> Any:
    specs = [tf.TensorSpec([None, features]), tf.TensorSpec([])]

    @tf2.function(input_signature=specs)
    def traced(x: Tensor, gain: Tensor) -> Tensor:
        return gain * (x - tf.reduce_sum(x, 0) / x.shape[0])

    return traced


@make_centerer.wrong("fixed_batch_size")
def batches_of_32(features: int) -> Any:
    specs = [tf.TensorSpec([32, features]), tf.TensorSpec([])]

    @tf2.function(input_signature=specs)
    def traced(x: Tensor, gain: Tensor) -> Tensor:
        return gain * (x - tf.reduce_mean(x, axis=0))

    return traced


@make_centerer.wrong("wrong_axis")
def one_mean(features: int) -> Any:
    specs = [tf.TensorSpec([None, features]), tf.TensorSpec([])]

    @tf2.function(input_signature=specs)
    def traced(x: Tensor, gain: Tensor) -> Tensor:
        return gain * (x - tf.reduce_mean(x))

    return traced


@make_centerer.wrong("not_a_tf_function")
def undecorated(features: int) -> Any:
    def traced(x: Tensor, gain: Tensor) -> Tensor:
        return gain * (x - tf.reduce_mean(x, axis=0))

    return traced


@make_centerer.right
def already_concrete(features: int) -> Any:
    centre = tf2.function(lambda x, gain: gain * (x - tf.reduce_mean(x, 0)))
    return centre.get_concrete_function(tf.TensorSpec([None, features]), tf.TensorSpec([]))


@make_centerer.wrong("signature_misfit")
def gain_as_a_vector(features: int) -> Any:
    specs = [tf.TensorSpec([None, features]), tf.TensorSpec([None])]
    return tf2.function(lambda x, gain: gain * (x - tf.reduce_mean(x, 0)), input_signature=specs)


@make_centerer.wrong("value_while_tracing")
def mean_by_numpy(features: int) -> Any:
    specs = [tf.TensorSpec([None, features]), tf.TensorSpec([])]
    return tf2.function(lambda x, gain: gain * (x - np.mean(x, 0)), input_signature=specs)


@make_centerer.wrong("gain_frozen")
def gain_forgotten(features: int) -> Any:
    specs = [tf.TensorSpec([None, features]), tf.TensorSpec([])]

    @tf2.function(input_signature=specs)
    def traced(x: Tensor, gain: Tensor) -> Tensor:
        return x - tf.reduce_mean(x, 0)

    return traced


@make_centerer.wrong("gain_before_centring")
def no_brackets(features: int) -> Any:
    specs = [tf.TensorSpec([None, features]), tf.TensorSpec([])]

    @tf2.function(input_signature=specs)
    def traced(x: Tensor, gain: Tensor) -> Tensor:
        return gain * x - tf.reduce_mean(x, 0)

    return traced


@make_centerer.wrong("wrong_axis")
def means_of_rows(features: int) -> Any:
    specs = [tf.TensorSpec([None, features]), tf.TensorSpec([])]

    @tf2.function(input_signature=specs)
    def traced(x: Tensor, gain: Tensor) -> Tensor:
        return gain * (x - tf.reduce_mean(x, 1))

    return traced


@make_centerer.wrong("retraced_for_number wrong_axis")
def relaxed_with_one_mean(features: int) -> Any:
    @tf2.function(reduce_retracing=True)
    def traced(x: Tensor, gain: Tensor) -> Tensor:
        return gain * (x - tf.reduce_mean(x))

    return traced


hailstone_journey = Key("hailstone_journey")


@hailstone_journey.hidden
def other_hailstone_journey_cases() -> list[Case]:
    return [Case("other starts", starts=[2, 97, 7, 1024, 703])]


@hailstone_journey.right
def with_while_loop(n: Tensor) -> Any:
    def move(n: Tensor, steps: Tensor, peak: Tensor) -> Any:
        n = tf.where(tf.equal(n % 2, 0), n // 2, 3 * n + 1)
        return n, steps + 1, tf.maximum(peak, n)

    return tf.while_loop(lambda n, steps, peak: n > 1, move, [n, 0, n])[1:]


@hailstone_journey.right
def with_a_tensor_array(n: Tensor) -> Any:
    seen = tf.TensorArray(tf.int32, size=0, dynamic_size=True).write(0, n)
    while n != 1:
        n = 3 * n + 1 if n % 2 == 1 else n // 2
        seen = seen.write(seen.size(), n)
    return [seen.size() - 1, tf.reduce_max(seen.stack())]


@hailstone_journey.wrong("type_changes")
def true_division(n: Tensor) -> Any:
    steps, peak = 0, n
    while n > 1:
        n = n / 2 if n % 2 == 0 else 3 * n + 1
        steps, peak = steps + 1, tf.maximum(peak, n)
    return steps, peak


@hailstone_journey.wrong("list_in_loop")
def list_of_numbers(n: Tensor) -> Any:
    seen = [n]
    while n > 1:
        n = n // 2 if n % 2 == 0 else 3 * n + 1
        seen.append(n)
    return len(seen) - 1, tf.reduce_max(seen)


@hailstone_journey.wrong("python_decides")
def builtin_max(n: Tensor) -> Any:
    steps, peak = 0, n
    while n > 1:
        n = n // 2 if n % 2 == 0 else 3 * n + 1
        steps, peak = steps + 1, max(peak, n)
    return steps, peak


@hailstone_journey.wrong("start_not_a_peak")
def peak_from_zero(n: Tensor) -> Any:
    steps, peak = 0, 0
    while n > 1:
        n = n // 2 if n % 2 == 0 else 3 * n + 1
        steps, peak = steps + 1, tf.maximum(peak, n)
    return steps, peak


@hailstone_journey.wrong("start_counted")
def count_from_one(n: Tensor) -> Any:
    steps, peak = 1, n
    while n > 1:
        n = n // 2 if n % 2 == 0 else 3 * n + 1
        steps, peak = steps + 1, tf.maximum(peak, n)
    return steps, peak


@hailstone_journey.wrong("counted_while_tracing")
def length_of_a_list(n: Tensor) -> Any:
    moves, peak = [], n
    while n > 1:
        n = n // 2 if n % 2 == 0 else 3 * n + 1
        moves.append(1)
        peak = tf.maximum(peak, n)
    return len(moves), peak


@hailstone_journey.wrong("value_while_tracing")
def as_a_python_int(n: Tensor) -> Any:
    n = n.numpy()
    steps, peak = 0, n
    while n > 1:
        n = n // 2 if n % 2 == 0 else 3 * n + 1
        steps, peak = steps + 1, tf.maximum(peak, n)
    return steps, peak


@hailstone_journey.wrong("gave_up")
def a_hundred_turns_at_most(n: Tensor) -> Any:
    steps, peak = 0, n
    while n != 1 and steps < 100:
        n = n // 2 if n % 2 == 0 else 3 * n + 1
        steps, peak = steps + 1, tf.maximum(peak, n)
    return steps, peak


@hailstone_journey.wrong("start_counted start_not_a_peak")
def both_start_wrongly(n: Tensor) -> Any:
    steps, peak = 1, 0
    while n > 1:
        n = n // 2 if n % 2 == 0 else 3 * n + 1
        steps, peak = steps + 1, tf.maximum(peak, n)
    return steps, peak


@hailstone_journey.wrong("pair_swapped")
def peak_first(n: Tensor) -> Any:
    steps, peak = 0, n
    while n > 1:
        n = n // 2 if n % 2 == 0 else 3 * n + 1
        steps, peak = steps + 1, tf.maximum(peak, n)
    return peak, steps


@hailstone_journey.wrong("peak_not_kept")
def peak_left_alone(n: Tensor) -> Any:
    steps, peak = 0, n
    while n > 1:
        n = n // 2 if n % 2 == 0 else 3 * n + 1
        steps += 1
    return steps, peak


make_train_step = Key("make_train_step")


@make_train_step.hidden
def other_train_step_cases() -> list[Case]:
    data = {"x": random_floats(14, 7, 2), "y": random_floats(15, 7)}
    return [Case("two features", **data, weights=random_floats(16, 2), rate=0.02)]


@make_train_step.right
def with_keras(model: Any, learning_rate: float) -> Any:
    optimizer = tf2.keras.optimizers.SGD(learning_rate)

    @tf2.function
    def traced(x: Tensor, y: Tensor) -> Tensor:
        with tf2.GradientTape() as tape:
            loss = tf2.keras.losses.mse(y, model(x))
        optimizer.minimize(loss, model.trainable_variables, tape=tape)
        return loss

    return traced


@make_train_step.right
def with_graph_gradients(model: Any, learning_rate: float) -> Any:
    @tf2.function
    def traced(x: Tensor, y: Tensor) -> Tensor:
        loss = tf.losses.mean_squared_error(y, model(x))
        tf.train.GradientDescentOptimizer(learning_rate).minimize(
            loss, var_list=model.trainable_variables
        )
        return loss

    return traced


@make_train_step.wrong("no_gradient")
def called_outside_the_tape(model: Any, learning_rate: float) -> Any:
    @tf2.function
    def traced(x: Tensor, y: Tensor) -> Tensor:
        guess = model(x)
        with tf2.GradientTape() as tape:
            loss = tf.reduce_mean((guess - y) ** 2)
        variables = model.trainable_variables
        for v, slope in zip(variables, tape.gradient(loss, variables), strict=True):
            v.assign_sub(learning_rate * slope)
        return loss

    return traced


@make_train_step.wrong("no_gradient")
def every_variable(model: Any, learning_rate: float) -> Any:
    @tf2.function
    def traced(x: Tensor, y: Tensor) -> Tensor:
        with tf2.GradientTape() as tape:
            loss = tf.reduce_mean((model(x) - y) ** 2)
        variables = model.variables
        for v, slope in zip(variables, tape.gradient(loss, variables), strict=True):
            v.assign_sub(learning_rate * slope)
        return loss

    return traced


@make_train_step.wrong("nothing_assigned")
def python_assignment(model: Any, learning_rate: float) -> Any:
    @tf2.function
    def traced(x: Tensor, y: Tensor) -> Tensor:
        with tf2.GradientTape() as tape:
            loss = tf.reduce_mean((model(x) - y) ** 2)
        variables = model.trainable_variables
        for v, slope in zip(variables, tape.gradient(loss, variables), strict=True):
            v = v - learning_rate * slope
        return loss

    return traced


@make_train_step.wrong("nothing_assigned")
def minus_equals(model: Any, learning_rate: float) -> Any:
    @tf2.function
    def traced(x: Tensor, y: Tensor) -> Tensor:
        with tf2.GradientTape() as tape:
            loss = tf.reduce_mean((model(x) - y) ** 2)
        variables = model.trainable_variables
        for v, slope in zip(variables, tape.gradient(loss, variables), strict=True):
            v -= learning_rate * slope
        return loss

    return traced


@make_train_step.wrong("loss_after_step")
def loss_computed_again(model: Any, learning_rate: float) -> Any:
    @tf2.function
    def traced(x: Tensor, y: Tensor) -> Tensor:
        with tf2.GradientTape() as tape:
            loss = tf.reduce_mean((model(x) - y) ** 2)
        variables = model.trainable_variables
        for v, slope in zip(variables, tape.gradient(loss, variables), strict=True):
            v.assign_sub(learning_rate * slope)
        return tf.reduce_mean((model(x) - y) ** 2)

    return traced


@make_train_step.wrong("summed_loss")
def mean_taken_late(model: Any, learning_rate: float) -> Any:
    @tf2.function
    def traced(x: Tensor, y: Tensor) -> Tensor:
        with tf2.GradientTape() as tape:
            loss = (model(x) - y) ** 2
        variables = model.trainable_variables
        for v, slope in zip(variables, tape.gradient(loss, variables), strict=True):
            v.assign_sub(learning_rate * slope)
        return tf.reduce_mean(loss)

    return traced


@make_train_step.wrong("uphill")
def gradient_added(model: Any, learning_rate: float) -> Any:
    @tf2.function
    def traced(x: Tensor, y: Tensor) -> Tensor:
        with tf2.GradientTape() as tape:
            loss = tf.reduce_mean((model(x) - y) ** 2)
        variables = model.trainable_variables
        for v, slope in zip(variables, tape.gradient(loss, variables), strict=True):
            v.assign_add(learning_rate * slope)
        return loss

    return traced


@make_train_step.right
def traced_for_each_batch_size(model: Any, learning_rate: float) -> Any:
    @tf2.function
    def step(x: Tensor, targets: Tensor) -> Tensor:
        with tf2.GradientTape() as tape:
            loss = tf.reduce_sum((model(x) - targets) ** 2) / x.shape[0]
        variables = model.trainable_variables
        for variable, slope in zip(variables, tape.gradient(loss, variables), strict=False):
            variable.assign_sub(learning_rate * slope)
        return loss

    return step


@make_train_step.wrong("tape_used_twice")
def one_question_for_each_variable(model: Any, learning_rate: float) -> Any:
    @tf2.function
    def step(x: Tensor, targets: Tensor) -> Tensor:
        with tf2.GradientTape() as tape:
            loss = tf.reduce_mean((model(x) - targets) ** 2)
        for variable in model.trainable_variables:
            variable.assign_sub(learning_rate * tape.gradient(loss, variable))
        return loss

    return step


@make_train_step.wrong("updated_in_turn")
def one_tape_for_each_variable(model: Any, learning_rate: float) -> Any:
    @tf2.function
    def step(x: Tensor, targets: Tensor) -> Tensor:
        loss = tf.reduce_mean((model(x) - targets) ** 2)
        for variable in model.trainable_variables:
            with tf2.GradientTape() as tape:
                latest = tf.reduce_mean((model(x) - targets) ** 2)
            variable.assign_sub(learning_rate * tape.gradient(latest, variable))
        return loss

    return step


@make_train_step.wrong("uphill rate_left_out")
def whole_gradient_added(model: Any, learning_rate: float) -> Any:
    @tf2.function
    def traced(x: Tensor, y: Tensor) -> Tensor:
        with tf2.GradientTape() as tape:
            loss = tf.reduce_mean((model(x) - y) ** 2)
        variables = model.trainable_variables
        for v, slope in zip(variables, tape.gradient(loss, variables), strict=True):
            v.assign_add(slope)
        return loss

    return traced


@make_train_step.wrong("one_variable")
def update_after_the_loop(model: Any, learning_rate: float) -> Any:
    @tf2.function
    def traced(x: Tensor, y: Tensor) -> Tensor:
        with tf2.GradientTape() as tape:
            loss = tf.reduce_mean((model(x) - y) ** 2)
        variables = model.trainable_variables
        variables[-1].assign_sub(learning_rate * tape.gradient(loss, variables)[-1])
        return loss

    return traced


migrate_classifier = Key("migrate_classifier")


@migrate_classifier.hidden
def other_migrate_classifier_cases() -> list[Case]:
    return [Case("a narrower network", units=24, seed=40, averaged=True)]


@migrate_classifier.right
def with_keras_layers(prefix: str, averaged: bool) -> Any:
    names = ["hidden/weights", "hidden/biases", "output/weights", "output/biases"]
    end = "/ExponentialMovingAverage" if averaged else ""
    arrays = [tf.train.load_variable(prefix, name + end) for name in names]

    class Classifier(tf2.Module):
        def __init__(self) -> None:
            super().__init__()
            dense = tf2.keras.layers.Dense
            self.network = tf2.keras.Sequential([dense(len(arrays[1]), "relu"), dense(10)])
            self.network.build([None, 784])
            self.network.set_weights(arrays)

        @tf2.function(input_signature=[tf.TensorSpec([None, 784])])
        def logits(self, images: Tensor) -> Tensor:
            return self.network(images)

    return Classifier()


@migrate_classifier.right
def with_a_saver(prefix: str, averaged: bool) -> Any:
    names = ["hidden/weights", "hidden/biases", "output/weights", "output/biases"]
    end = "/ExponentialMovingAverage" if averaged else ""
    module = tf2.Module()
    module.parts = [
        tf2.Variable(tf.zeros(dict(tf.train.list_variables(prefix))[name])) for name in names
    ]
    pairs = zip(names, module.parts, strict=True)
    tf.train.Saver({name + end: part for name, part in pairs}).restore(None, prefix)

    def logits(x: Tensor) -> Tensor:
        w1, b1, w2, b2 = module.parts
        return tf.nn.relu(x @ w1 + b1) @ w2 + b2

    module.logits = tf2.function(logits)
    return module


@migrate_classifier.wrong("wrong_set_of_values")
def always_raw(prefix: str, averaged: bool) -> Any:
    names = ["hidden/weights", "hidden/biases", "output/weights", "output/biases"]
    end = ""
    module = tf2.Module()
    module.parts = [tf2.Variable(tf.train.load_variable(prefix, name + end)) for name in names]

    def logits(x: Tensor) -> Tensor:
        w1, b1, w2, b2 = module.parts
        return tf.nn.relu(x @ w1 + b1) @ w2 + b2

    module.logits = tf2.function(logits)
    return module


@migrate_classifier.wrong("not_restored")
def restored_by_attribute(prefix: str, averaged: bool) -> Any:
    names = ["hidden/weights", "hidden/biases", "output/weights", "output/biases"]
    module = tf2.Module()
    module.parts = [
        tf2.Variable(tf.zeros(dict(tf.train.list_variables(prefix))[name])) for name in names
    ]
    tf2.train.Checkpoint(model=module).restore(prefix).expect_partial()

    def logits(x: Tensor) -> Tensor:
        w1, b1, w2, b2 = module.parts
        return tf.nn.relu(x @ w1 + b1) @ w2 + b2

    module.logits = tf2.function(logits)
    return module


@migrate_classifier.wrong("not_trainable")
def arrays_as_constants(prefix: str, averaged: bool) -> Any:
    names = ["hidden/weights", "hidden/biases", "output/weights", "output/biases"]
    end = "/ExponentialMovingAverage" if averaged else ""
    module = tf2.Module()
    module.parts = [tf.train.load_variable(prefix, name + end) for name in names]

    def logits(x: Tensor) -> Tensor:
        w1, b1, w2, b2 = module.parts
        return tf.nn.relu(x @ w1 + b1) @ w2 + b2

    module.logits = tf2.function(logits)
    return module


@migrate_classifier.wrong("activations_misplaced")
def no_rectifier(prefix: str, averaged: bool) -> Any:
    names = ["hidden/weights", "hidden/biases", "output/weights", "output/biases"]
    end = "/ExponentialMovingAverage" if averaged else ""
    module = tf2.Module()
    module.parts = [tf2.Variable(tf.train.load_variable(prefix, name + end)) for name in names]

    def logits(x: Tensor) -> Tensor:
        w1, b1, w2, b2 = module.parts
        return (x @ w1 + b1) @ w2 + b2

    module.logits = tf2.function(logits)
    return module


@migrate_classifier.wrong("activations_misplaced")
def probabilities(prefix: str, averaged: bool) -> Any:
    names = ["hidden/weights", "hidden/biases", "output/weights", "output/biases"]
    end = "/ExponentialMovingAverage" if averaged else ""
    module = tf2.Module()
    module.parts = [tf2.Variable(tf.train.load_variable(prefix, name + end)) for name in names]

    def logits(x: Tensor) -> Tensor:
        w1, b1, w2, b2 = module.parts
        return tf.nn.softmax(tf.nn.relu(x @ w1 + b1) @ w2 + b2)

    module.logits = tf2.function(logits)
    return module


@migrate_classifier.wrong("half_averaged")
def raw_biases(prefix: str, averaged: bool) -> Any:
    names = ["hidden/weights", "hidden/biases", "output/weights", "output/biases"]
    end = "/ExponentialMovingAverage" if averaged else ""
    module = tf2.Module()
    module.parts = [
        tf2.Variable(tf.train.load_variable(prefix, name + end * ("weights" in name)))
        for name in names
    ]

    def logits(x: Tensor) -> Tensor:
        w1, b1, w2, b2 = module.parts
        return tf.nn.relu(x @ w1 + b1) @ w2 + b2

    module.logits = tf2.function(logits)
    return module


@migrate_classifier.wrong("not_a_tf_function")
def eager_method(prefix: str, averaged: bool) -> Any:
    names = ["hidden/weights", "hidden/biases", "output/weights", "output/biases"]
    end = "/ExponentialMovingAverage" if averaged else ""
    module = tf2.Module()
    module.parts = [tf2.Variable(tf.train.load_variable(prefix, name + end)) for name in names]

    def logits(x: Tensor) -> Tensor:
        w1, b1, w2, b2 = module.parts
        return tf.nn.relu(x @ w1 + b1) @ w2 + b2

    module.logits = logits
    return module


@migrate_classifier.wrong("fixed_batch_size")
def batches_of_100(prefix: str, averaged: bool) -> Any:
    names = ["hidden/weights", "hidden/biases", "output/weights", "output/biases"]
    end = "/ExponentialMovingAverage" if averaged else ""
    module = tf2.Module()
    module.parts = [tf2.Variable(tf.train.load_variable(prefix, name + end)) for name in names]

    def logits(x: Tensor) -> Tensor:
        w1, b1, w2, b2 = module.parts
        return tf.nn.relu(x @ w1 + b1) @ w2 + b2

    module.logits = tf2.function(logits, input_signature=[tf.TensorSpec([100, 784])])
    return module


@migrate_classifier.right
def logits_already_traced(prefix: str, averaged: bool) -> Any:
    end = "/ExponentialMovingAverage" if averaged else ""
    names = ["hidden/weights", "hidden/biases", "output/weights", "output/biases"]
    arrays = [tf.train.load_variable(prefix, name + end) for name in names]
    module = tf2.Module()
    module.parts = [tf2.Variable(array) for array in arrays]
    w, b, v, c = module.parts
    module.logits = tf2.function(lambda x: tf.nn.relu(x @ w + b) @ v + c)
    module.logits = module.logits.get_concrete_function(tf.TensorSpec([None, 784]))
    return module


@migrate_classifier.wrong("variable_unused")
def arrays_in_the_trace(prefix: str, averaged: bool) -> Any:
    end = "/ExponentialMovingAverage" if averaged else ""
    names = ["hidden/weights", "hidden/biases", "output/weights", "output/biases"]
    arrays = [tf.train.load_variable(prefix, name + end) for name in names]
    module = tf2.Module()
    module.parts = [tf2.Variable(array) for array in arrays]
    w, b, v, c = arrays
    module.logits = tf2.function(lambda x: tf.nn.relu(x @ w + b) @ v + c)
    return module


@migrate_classifier.wrong("name_not_saved")
def suffix_misspelled(prefix: str, averaged: bool) -> Any:
    end = "_ExponentialMovingAverage" if averaged else ""
    names = ["hidden/weights", "hidden/biases", "output/weights", "output/biases"]
    arrays = [tf.train.load_variable(prefix, name + end) for name in names]
    module = tf2.Module()
    module.parts = [tf2.Variable(array) for array in arrays]
    w, b, v, c = module.parts
    module.logits = tf2.function(lambda x: tf.nn.relu(x @ w + b) @ v + c)
    return module


@migrate_classifier.wrong("random_logits")
def dropout_left_in(prefix: str, averaged: bool) -> Any:
    end = "/ExponentialMovingAverage" if averaged else ""
    names = ["hidden/weights", "hidden/biases", "output/weights", "output/biases"]
    arrays = [tf.train.load_variable(prefix, name + end) for name in names]
    module = tf2.Module()
    module.parts = [tf2.Variable(array) for array in arrays]
    w, b, v, c = module.parts
    module.logits = tf2.function(lambda x: tf2.nn.dropout(tf.nn.relu(x @ w + b), 0.2) @ v + c)
    return module


@migrate_classifier.wrong("wrong_set_of_values activations_misplaced")
def raw_probabilities(prefix: str, averaged: bool) -> Any:
    names = ["hidden/weights", "hidden/biases", "output/weights", "output/biases"]
    end = ""
    module = tf2.Module()
    module.parts = [tf2.Variable(tf.train.load_variable(prefix, name + end)) for name in names]

    def logits(x: Tensor) -> Tensor:
        w1, b1, w2, b2 = module.parts
        return tf.nn.softmax(tf.nn.relu(x @ w1 + b1) @ w2 + b2)

    module.logits = tf2.function(logits)
    return module


@migrate_classifier.wrong("class_for_instance")
def class_returned(prefix: str, averaged: bool) -> Any:
    names = ["hidden/weights", "hidden/biases", "output/weights", "output/biases"]
    end = ""
    module = tf2.Module()
    module.parts = [tf2.Variable(tf.train.load_variable(prefix, name + end)) for name in names]

    def logits(x: Tensor) -> Tensor:
        w1, b1, w2, b2 = module.parts
        return tf.nn.relu(x @ w1 + b1) @ w2 + b2

    module.logits = tf2.function(logits)
    return type(module)
