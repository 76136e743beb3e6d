"""Keys for lesson 20."""

from typing import TYPE_CHECKING, Any

import numpy as np

from graphmode.checking.toolkit import Case, Tensor, random_floats, tf, tf2
from graphmode_autograde.key import Key

if TYPE_CHECKING:
    # The answers run with the lesson's names. A grader that loads this key needs no Tensorpack.
    import tensorpack as tp
    from tensorpack.utils import logger


open_run_folder = Key("open_run_folder")


@open_run_folder.hidden
def other_open_run_folder_cases() -> list[Case]:
    return [
        Case(
            "a fresh start, nested",
            name="logs/wide net",
            old=["a.index", "stats.json"],
            resume=False,
        ),
        Case("resuming, nested", name="logs/deep", old=["a.index", "stats.json"], resume=True),
        Case("a first start", name="logs/new", old=[], resume=False),
    ]


@open_run_folder.right
def with_keywords(folder: str, resume: bool) -> None:
    if resume:
        logger.set_logger_dir(folder, action="k")
    else:
        tp.logger.set_logger_dir(dirname=folder, action="b")


@open_run_folder.right
def moved_by_hand(folder: str, resume: bool) -> None:
    import os

    if not resume and os.path.isdir(folder):
        os.rename(folder, folder + ".old")
    logger.set_logger_dir(folder, "k")


@open_run_folder.wrong("old_run_deleted")
def deletes(folder: str, resume: bool) -> None:
    logger.set_logger_dir(folder, "k" if resume else "d")


@open_run_folder.wrong("renamed_new_run")
def new_name(folder: str, resume: bool) -> None:
    logger.set_logger_dir(folder, "k" if resume else "n")


@open_run_folder.wrong("asks_at_the_keyboard")
def no_action(folder: str, resume: bool) -> None:
    logger.set_logger_dir(folder)


@open_run_folder.wrong("runs_mixed")
def always_keeps(folder: str, resume: bool) -> None:
    logger.set_logger_dir(folder, "k")


@open_run_folder.wrong("nothing_to_resume")
def always_backs_up(folder: str, resume: bool) -> None:
    logger.set_logger_dir(folder, "b")


@open_run_folder.wrong("automatic_directory")
def as_in_a_script(folder: str, resume: bool) -> None:
    logger.auto_set_dir("k" if resume else "b", folder)


@open_run_folder.wrong("no_log_directory")
def only_makes_the_folder(folder: str, resume: bool) -> None:
    tf.gfile.MakeDirs(folder)


@open_run_folder.wrong("unknown_action")
def actions_spelled_out(folder: str, resume: bool) -> None:
    logger.set_logger_dir(folder, "keep" if resume else "backup")


batched_flow = Key("batched_flow")


@batched_flow.hidden
def other_batched_flow_cases() -> list[Case]:
    return [
        Case("square images", images=random_floats(11, 38, 2, 2), size=8, training=True),
        Case("an exact multiple", images=random_floats(12, 12, 5), size=4, training=False),
        Case("one left over", images=random_floats(13, 15, 2, 3), size=7, training=False),
    ]


@batched_flow.right
def own_source(images: Any, labels: Any, batch_size: int, training: bool) -> Any:
    class Examples(tp.RNGDataFlow):
        def __len__(self) -> int:
            return len(labels)

        def __iter__(self) -> Any:
            for i in self.rng.permutation(len(self)) if training else range(len(self)):
                yield [images[i], int(labels[i])]

    return tp.BatchData(Examples(), batch_size, not training)


@batched_flow.right
def batches_of_row_numbers(images: Any, labels: Any, batch_size: int, training: bool) -> Any:
    rows = tp.DataFromList([[i] for i in range(len(labels))], training)
    batches = tp.BatchData(rows, batch_size, remainder=not training)
    batches.reset_state()
    return tp.MapData(batches, lambda batch: (images[batch[0]], labels[batch[0]]))


@batched_flow.wrong("remainder_dropped")
def default_batches(images: Any, labels: Any, batch_size: int, training: bool) -> Any:
    pairs = list(zip(images, labels, strict=True))
    return tp.BatchData(tp.DataFromList(pairs, shuffle=training), batch_size)


@batched_flow.wrong("evaluation_shuffled")
def default_order(images: Any, labels: Any, batch_size: int, training: bool) -> Any:
    pairs = list(zip(images, labels, strict=True))
    return tp.BatchData(tp.DataFromList(pairs), batch_size, remainder=not training)


@batched_flow.wrong("short_training_batch")
def always_the_remainder(images: Any, labels: Any, batch_size: int, training: bool) -> Any:
    pairs = list(zip(images, labels, strict=True))
    return tp.BatchData(tp.DataFromList(pairs, training), batch_size, remainder=True)


@batched_flow.wrong("same_batches")
def shuffled_once(images: Any, labels: Any, batch_size: int, training: bool) -> Any:
    pairs = list(zip(images, labels, strict=True))
    if training:
        pairs = [pairs[i] for i in np.random.permutation(len(pairs))]
    return tp.BatchData(tp.DataFromList(pairs, False), batch_size, remainder=not training)


@batched_flow.wrong("same_batches")
def shuffled_after_batching(images: Any, labels: Any, batch_size: int, training: bool) -> Any:
    pairs = list(zip(images, labels, strict=True))
    batches = tp.BatchData(tp.DataFromList(pairs, False), batch_size, remainder=not training)
    return tp.DataFromList(list(batches), shuffle=training)


@batched_flow.wrong("not_datapoints")
def two_long_datapoints(images: Any, labels: Any, batch_size: int, training: bool) -> Any:
    return tp.BatchData(tp.DataFromList([images, labels], training), batch_size, not training)


@batched_flow.wrong("not_datapoints")
def never_batched(images: Any, labels: Any, batch_size: int, training: bool) -> Any:
    pairs = list(zip(images, labels, strict=True))
    return tp.DataFromList(pairs, training)


@batched_flow.wrong("labels_adrift")
def images_shuffled_alone(images: Any, labels: Any, batch_size: int, training: bool) -> Any:
    if training:
        images = np.random.permutation(images)
    pairs = list(zip(images, labels, strict=True))
    return tp.BatchData(tp.DataFromList(pairs, training), batch_size, not training)


@batched_flow.wrong("source_not_a_list")
def bare_zip(images: np.ndarray, labels: np.ndarray, batch_size: int, training: bool) -> Any:
    source = tp.DataFromList(zip(images, labels, strict=True), shuffle=training)
    return tp.BatchData(source, batch_size, remainder=not training)


@batched_flow.wrong("evaluation_shuffled remainder_dropped")
def both_defaults(images: Any, labels: Any, batch_size: int, training: bool) -> Any:
    pairs = list(zip(images, labels, strict=True))
    return tp.BatchData(tp.DataFromList(pairs), batch_size)


unwrapped_encoder = Key("unwrapped_encoder")


@unwrapped_encoder.hidden
def other_unwrapped_encoder_cases() -> list[Case]:
    return [Case("4×2 images and a wide code", x=random_floats(14, 3, 4, 2), sizes=[3, 7])]


@unwrapped_encoder.right
def with_variable_objects(images: Tensor, width: int, code: int) -> Tensor:
    start = tf.random_normal([*images.shape[1:], width])
    w0 = tf.Variable(tf.reshape(start, [-1, width]), name="fc0/W")
    w1 = tf.Variable(tf.eye(width), name="fc1/W")
    b1 = tf.Variable(tf.ones([width]), name="fc1/b")
    w2 = tf.Variable(tf.ones([width, code]), name="fc2/W")
    first = tf.tanh(tf.reshape(images, [tf.shape(images)[0], -1]) @ w0)
    return tf.maximum(tf.nn.relu_layer(first, w1, b1) @ w2, 0.0)


@unwrapped_encoder.right
def from_a_table(images: Tensor, width: int, code: int) -> Tensor:
    x = tf.layers.flatten(images)
    layers = [("fc0", width, tf.tanh), ("fc1", width, tf.nn.relu), ("fc2", code, tf.nn.relu)]
    for name, units, activation in layers:
        x = x @ tf.get_variable(f"{name}/W", [x.shape[-1], units])
        x = activation(x + tf.get_variable(f"{name}/b", [units]) if name == "fc1" else x)
    return x


@unwrapped_encoder.wrong("default_on_the_last_layer")
def linear_code(images: Tensor, width: int, code: int) -> Tensor:
    x = tf.layers.flatten(images)
    layers = [("fc0", width, tf.tanh), ("fc1", width, tf.nn.relu), ("fc2", code, tf.identity)]
    for name, units, activation in layers:
        x = x @ tf.get_variable(f"{name}/W", [x.shape[-1], units])
        x = activation(x + tf.get_variable(f"{name}/b", [units]) if name == "fc1" else x)
    return x


@unwrapped_encoder.wrong("biases_misread")
def inner_scope_replaces_outer(images: Tensor, width: int, code: int) -> Tensor:
    x = tf.layers.flatten(images)
    layers = [("fc0", width, tf.tanh), ("fc1", width, tf.nn.relu), ("fc2", code, tf.nn.relu)]
    for name, units, activation in layers:
        x = x @ tf.get_variable(f"{name}/W", [x.shape[-1], units])
        x = activation(x + tf.get_variable(f"{name}/b", [units]) if name != "fc2" else x)
    return x


@unwrapped_encoder.wrong("inner_scope_misread")
def inner_scope_lasts(images: Tensor, width: int, code: int) -> Tensor:
    x = tf.layers.flatten(images)
    layers = [("fc0", width, tf.tanh), ("fc1", width, tf.tanh), ("fc2", code, tf.nn.relu)]
    for name, units, activation in layers:
        x = x @ tf.get_variable(f"{name}/W", [x.shape[-1], units])
        x = activation(x + tf.get_variable(f"{name}/b", [units]) if name == "fc1" else x)
    return x


@unwrapped_encoder.wrong("not_flattened")
def rows_of_pixels(images: Tensor, width: int, code: int) -> Tensor:
    x = images
    layers = [("fc0", width, tf.tanh), ("fc1", width, tf.nn.relu), ("fc2", code, tf.nn.relu)]
    for name, units, activation in layers:
        x = x @ tf.get_variable(f"{name}/W", [x.shape[-1], units])
        x = activation(x + tf.get_variable(f"{name}/b", [units]) if name == "fc1" else x)
    return x


@unwrapped_encoder.wrong("static_batch_size")
def batch_size_from_the_shape(images: Tensor, width: int, code: int) -> Tensor:
    x = tf.reshape(images, [images.shape[0], -1])
    layers = [("fc0", width, tf.tanh), ("fc1", width, tf.nn.relu), ("fc2", code, tf.nn.relu)]
    for name, units, activation in layers:
        x = x @ tf.get_variable(f"{name}/W", [x.shape[-1], units])
        x = activation(x + tf.get_variable(f"{name}/b", [units]) if name == "fc1" else x)
    return x


@unwrapped_encoder.wrong("other_variable_names")
def keras_names(images: Tensor, width: int, code: int) -> Tensor:
    x = tf.layers.flatten(images)
    layers = [("fc0", width, tf.tanh), ("fc1", width, tf.nn.relu), ("fc2", code, tf.nn.relu)]
    for name, units, activation in layers:
        x = x @ tf.get_variable(f"{name}/kernel", [x.shape[-1], units])
        x = activation(x + tf.get_variable(f"{name}/b", [units]) if name == "fc1" else x)
    return x


@unwrapped_encoder.wrong("still_tensorpack")
def only_the_wrap_removed(images: Tensor, width: int, code: int) -> Tensor:
    x = tp.FullyConnected("fc0", images, width, activation=tf.tanh, use_bias=False)
    x = tp.FullyConnected("fc1", x, width, activation=tf.nn.relu)
    return tp.FullyConnected("fc2", x, code, activation=tf.nn.relu, use_bias=False)


@unwrapped_encoder.wrong("bias_after_activation")
def bias_outside_the_relu(images: Tensor, width: int, code: int) -> Tensor:
    x = tf.reshape(images, [-1, images.shape[1] * images.shape[2]])
    x = tf.tanh(x @ tf.get_variable("fc0/W", [x.shape[1], width]))
    x = tf.nn.relu(x @ tf.get_variable("fc1/W", [width, width])) + tf.get_variable("fc1/b", [width])
    return tf.nn.relu(x @ tf.get_variable("fc2/W", [width, code]))


@unwrapped_encoder.wrong("default_on_the_last_layer activation_missing")
def only_the_first_activated(images: Tensor, width: int, code: int) -> Tensor:
    x = tf.layers.flatten(images)
    layers = [("fc0", width, tf.tanh), ("fc1", width, tf.identity), ("fc2", code, tf.identity)]
    for name, units, activation in layers:
        x = x @ tf.get_variable(f"{name}/W", [x.shape[-1], units])
        x = activation(x + tf.get_variable(f"{name}/b", [units]) if name == "fc1" else x)
    return x


ridge_model = Key("ridge_model")


@ridge_model.hidden
def other_ridge_model_cases() -> list[Case]:
    x, y = random_floats(15, 4, 6), random_floats(16, 4)
    return [Case("six features", x=x, y=y, scale=1.5, rate=0.03)]


@ridge_model.right
def with_regularize_cost(features: int, scale: float, learning_rate: float) -> Any:
    class Ridge(tp.ModelDesc):
        def inputs(self) -> Any:
            return [tf.TensorSpec([None, features], name="x"), tf.TensorSpec([None], name="y")]

        def build_graph(self, x: Tensor, y: Tensor) -> Tensor:
            line = tp.FullyConnected("line", x, 1)
            mse = tf.reduce_mean((line[:, 0] - y) ** 2, name="mse")
            return mse + scale * tp.regularize_cost(".*/W", tf.nn.l2_loss)

        def optimizer(self) -> Any:
            return tf.train.GradientDescentOptimizer(learning_rate)

    return Ridge()


@ridge_model.right
def with_plain_variables(features: int, scale: float, learning_rate: float) -> Any:
    class Ridge(tp.ModelDesc):
        def inputs(self) -> Any:
            return [
                tf.placeholder(tf.float32, [None, features]),
                tf.placeholder(tf.float32, [None]),
            ]

        def build_graph(self, x: Tensor, y: Tensor) -> Tensor:
            w, b = tf.get_variable("line/W", [features, 1]), tf.get_variable("line/b", [1])
            mse = tf.identity(tf.losses.mean_squared_error(y[:, None], x @ w + b), "mse")
            return mse + scale * tf.reduce_sum(w * w) / 2

        def optimizer(self) -> Any:
            return tf.train.GradientDescentOptimizer(tf.Variable(learning_rate, trainable=False))

    return Ridge()


@ridge_model.wrong("column_minus_vector")
def broadcast(features: int, scale: float, learning_rate: float) -> Any:
    class Ridge(tp.ModelDesc):
        def inputs(self) -> Any:
            return [tf.TensorSpec([None, features], name="x"), tf.TensorSpec([None], name="y")]

        def build_graph(self, x: Tensor, y: Tensor) -> Tensor:
            line = tp.FullyConnected("line", x, 1)
            mse = tf.reduce_mean((line - y) ** 2, name="mse")
            return mse + scale * tf.nn.l2_loss(line.variables.W)

        def optimizer(self) -> Any:
            return tf.train.GradientDescentOptimizer(learning_rate)

    return Ridge()


@ridge_model.wrong("metric_not_named")
def python_name_only(features: int, scale: float, learning_rate: float) -> Any:
    class Ridge(tp.ModelDesc):
        def inputs(self) -> Any:
            return [tf.TensorSpec([None, features], name="x"), tf.TensorSpec([None], name="y")]

        def build_graph(self, x: Tensor, y: Tensor) -> Tensor:
            line = tp.FullyConnected("line", x, 1)
            mse = tf.reduce_mean((line[:, 0] - y) ** 2)
            return mse + scale * tf.nn.l2_loss(line.variables.W)

        def optimizer(self) -> Any:
            return tf.train.GradientDescentOptimizer(learning_rate)

    return Ridge()


@ridge_model.wrong("penalty_left_out")
def only_collected(features: int, scale: float, learning_rate: float) -> Any:
    class Ridge(tp.ModelDesc):
        def inputs(self) -> Any:
            return [tf.TensorSpec([None, features], name="x"), tf.TensorSpec([None], name="y")]

        def build_graph(self, x: Tensor, y: Tensor) -> Tensor:
            penalty = tf2.keras.regularizers.L2(scale / 2)
            line = tp.FullyConnected("line", x, 1, kernel_regularizer=penalty)
            return tf.reduce_mean((line[:, 0] - y) ** 2, name="mse")

        def optimizer(self) -> Any:
            return tf.train.GradientDescentOptimizer(learning_rate)

    return Ridge()


@ridge_model.wrong("cost_not_returned")
def stored_cost(features: int, scale: float, learning_rate: float) -> Any:
    class Ridge(tp.ModelDesc):
        def inputs(self) -> Any:
            return [tf.TensorSpec([None, features], name="x"), tf.TensorSpec([None], name="y")]

        def build_graph(self, x: Tensor, y: Tensor) -> Tensor:
            line = tp.FullyConnected("line", x, 1)
            mse = tf.reduce_mean((line[:, 0] - y) ** 2, name="mse")
            self.cost = mse + scale * tf.nn.l2_loss(line.variables.W)

        def optimizer(self) -> Any:
            return tf.train.GradientDescentOptimizer(learning_rate)

    return Ridge()


@ridge_model.wrong("bias_penalised")
def every_variable(features: int, scale: float, learning_rate: float) -> Any:
    class Ridge(tp.ModelDesc):
        def inputs(self) -> Any:
            return [tf.TensorSpec([None, features], name="x"), tf.TensorSpec([None], name="y")]

        def build_graph(self, x: Tensor, y: Tensor) -> Tensor:
            line = tp.FullyConnected("line", x, 1)
            mse = tf.reduce_mean((line[:, 0] - y) ** 2, name="mse")
            return mse + scale * tp.regularize_cost(".*", tf.nn.l2_loss)

        def optimizer(self) -> Any:
            return tf.train.GradientDescentOptimizer(learning_rate)

    return Ridge()


@ridge_model.wrong("class_for_instance")
def class_returned(features: int, scale: float, learning_rate: float) -> Any:
    class Ridge(tp.ModelDesc):
        def inputs(self) -> Any:
            return [tf.TensorSpec([None, features], name="x"), tf.TensorSpec([None], name="y")]

        def build_graph(self, x: Tensor, y: Tensor) -> Tensor:
            line = tp.FullyConnected("line", x, 1)
            mse = tf.reduce_mean((line[:, 0] - y) ** 2, name="mse")
            return mse + scale * tf.nn.l2_loss(line.variables.W)

        def optimizer(self) -> Any:
            return tf.train.GradientDescentOptimizer(learning_rate)

    return Ridge


@ridge_model.wrong("keras_optimizer")
def keras_descent(features: int, scale: float, learning_rate: float) -> Any:
    class Ridge(tp.ModelDesc):
        def inputs(self) -> Any:
            return [tf.TensorSpec([None, features], name="x"), tf.TensorSpec([None], name="y")]

        def build_graph(self, x: Tensor, y: Tensor) -> Tensor:
            line = tp.FullyConnected("line", x, 1)
            mse = tf.reduce_mean((line[:, 0] - y) ** 2, name="mse")
            return mse + scale * tf.nn.l2_loss(line.variables.W)

        def optimizer(self) -> Any:
            return tf2.keras.optimizers.legacy.SGD(learning_rate)

    return Ridge()


@ridge_model.wrong("fixed_batch_size")
def batches_of_128(features: int, scale: float, learning_rate: float) -> Any:
    class Ridge(tp.ModelDesc):
        def inputs(self) -> Any:
            return [tf.TensorSpec([128, features], name="x"), tf.TensorSpec([128], name="y")]

        def build_graph(self, x: Tensor, y: Tensor) -> Tensor:
            line = tp.FullyConnected("line", x, 1)
            mse = tf.reduce_mean((line[:, 0] - y) ** 2, name="mse")
            return mse + scale * tf.nn.l2_loss(line.variables.W)

        def optimizer(self) -> Any:
            return tf.train.GradientDescentOptimizer(learning_rate)

    return Ridge()


@ridge_model.wrong("not_plain_descent")
def adam(features: int, scale: float, learning_rate: float) -> Any:
    class Ridge(tp.ModelDesc):
        def inputs(self) -> Any:
            return [tf.TensorSpec([None, features], name="x"), tf.TensorSpec([None], name="y")]

        def build_graph(self, x: Tensor, y: Tensor) -> Tensor:
            line = tp.FullyConnected("line", x, 1)
            mse = tf.reduce_mean((line[:, 0] - y) ** 2, name="mse")
            return mse + scale * tf.nn.l2_loss(line.variables.W)

        def optimizer(self) -> Any:
            return tf.train.AdamOptimizer(learning_rate)

    return Ridge()


@ridge_model.wrong("penalty_halved")
def halved_again(features: int, scale: float, learning_rate: float) -> Any:
    class Ridge(tp.ModelDesc):
        def inputs(self) -> Any:
            return [tf.TensorSpec([None, features], name="x"), tf.TensorSpec([None], name="y")]

        def build_graph(self, x: Tensor, y: Tensor) -> Tensor:
            line = tp.FullyConnected("line", x, 1)
            mse = tf.reduce_mean((line[:, 0] - y) ** 2, name="mse")
            return mse + scale * tf.nn.l2_loss(line.variables.W) / 2

        def optimizer(self) -> Any:
            return tf.train.GradientDescentOptimizer(learning_rate)

    return Ridge()


@ridge_model.wrong("variables_lost")
def sliced_too_soon(features: int, scale: float, learning_rate: float) -> Any:
    class Ridge(tp.ModelDesc):
        def inputs(self) -> Any:
            return [tf.TensorSpec([None, features], name="x"), tf.TensorSpec([None], name="y")]

        def build_graph(self, x: Tensor, y: Tensor) -> Tensor:
            line = tp.FullyConnected("line", x, 1)[:, 0]
            mse = tf.reduce_mean((line - y) ** 2, name="mse")
            return mse + scale * tf.nn.l2_loss(line.variables.W)

        def optimizer(self) -> Any:
            return tf.train.GradientDescentOptimizer(learning_rate)

    return Ridge()


@ridge_model.wrong("scale_ignored")
def scale_left_out(features: int, scale: float, learning_rate: float) -> Any:
    class Ridge(tp.ModelDesc):
        def inputs(self) -> Any:
            return [tf.TensorSpec([None, features], name="x"), tf.TensorSpec([None], name="y")]

        def build_graph(self, x: Tensor, y: Tensor) -> Tensor:
            line = tp.FullyConnected("line", x, 1)
            mse = tf.reduce_mean((line[:, 0] - y) ** 2, name="mse")
            return mse + tp.regularize_cost(".*/W", tf.nn.l2_loss)

        def optimizer(self) -> Any:
            return tf.train.GradientDescentOptimizer(learning_rate)

    return Ridge()


@ridge_model.wrong("column_minus_vector summed_loss")
def broadcast_and_summed(features: int, scale: float, learning_rate: float) -> Any:
    class Ridge(tp.ModelDesc):
        def inputs(self) -> Any:
            return [tf.TensorSpec([None, features], name="x"), tf.TensorSpec([None], name="y")]

        def build_graph(self, x: Tensor, y: Tensor) -> Tensor:
            line = tp.FullyConnected("line", x, 1)
            mse = tf.reduce_sum((line - y) ** 2, name="mse")
            return mse + scale * tf.nn.l2_loss(line.variables.W)

        def optimizer(self) -> Any:
            return tf.train.GradientDescentOptimizer(learning_rate)

    return Ridge()


@ridge_model.wrong("penalty_doubled")
def half_forgotten(features: int, scale: float, learning_rate: float) -> Any:
    class Ridge(tp.ModelDesc):
        def inputs(self) -> Any:
            return [tf.TensorSpec([None, features], name="x"), tf.TensorSpec([None], name="y")]

        def build_graph(self, x: Tensor, y: Tensor) -> Tensor:
            line = tp.FullyConnected("line", x, 1)
            mse = tf.reduce_mean((line[:, 0] - y) ** 2, name="mse")
            return mse + scale * tf.reduce_sum(line.variables.W**2)

        def optimizer(self) -> Any:
            return tf.train.GradientDescentOptimizer(learning_rate)

    return Ridge()


@ridge_model.wrong("penalty_in_metric")
def cost_named_mse(features: int, scale: float, learning_rate: float) -> Any:
    class Ridge(tp.ModelDesc):
        def inputs(self) -> Any:
            return [tf.TensorSpec([None, features], name="x"), tf.TensorSpec([None], name="y")]

        def build_graph(self, x: Tensor, y: Tensor) -> Tensor:
            line = tp.FullyConnected("line", x, 1)
            mse = tf.reduce_mean((line[:, 0] - y) ** 2)
            return tf.add(mse, scale * tf.nn.l2_loss(line.variables.W), name="mse")

        def optimizer(self) -> Any:
            return tf.train.GradientDescentOptimizer(learning_rate)

    return Ridge()


train_keeping_best = Key("train_keeping_best")


@train_keeping_best.hidden
def other_train_keeping_best_cases() -> list[Case]:
    return [Case("the first epoch is best", epochs=3, steps=4, best=1)]


@train_keeping_best.right
def with_the_two_calls(
    model: Any, training: Any, validation: Any, epochs: int, folder: str
) -> None:
    with tf.Graph().as_default():
        trainer = tp.SimpleTrainer()
        signature = model.get_input_signature()
        trainer.setup_graph(
            signature, tp.FeedInput(training), model.build_graph, model.get_optimizer
        )
        callbacks = [
            tp.InferenceRunner(validation, [tp.ScalarStats(["loss"], prefix="held_out")]),
            tp.ModelSaver(2, checkpoint_dir=folder),
            tp.MinSaver("held_out_loss", filename="best", checkpoint_dir=folder),
        ]
        trainer.train_with_defaults(
            callbacks=callbacks, monitors=[], steps_per_epoch=len(training), max_epoch=epochs
        )


@train_keeping_best.right
def validation_first(model: Any, training: Any, validation: Any, epochs: int, folder: str) -> None:
    logger.set_logger_dir(folder, "k")
    callbacks = [
        tp.InferenceRunner(validation, tp.ScalarStats("loss")),
        tp.ModelSaver(max_to_keep=2),
        tp.MinSaver("validation_loss", filename="best"),
    ]
    config = tp.TrainConfig(training, model=model, callbacks=callbacks, max_epoch=epochs)
    tp.launch_train_with_config(config, tp.SimpleTrainer())


@train_keeping_best.wrong("callback_order")
def best_before_the_score(
    model: Any, training: Any, validation: Any, epochs: int, folder: str
) -> None:
    logger.set_logger_dir(folder, "k")
    callbacks = [
        tp.ModelSaver(max_to_keep=2),
        tp.MinSaver("validation_loss", filename="best"),
        tp.InferenceRunner(validation, tp.ScalarStats("loss")),
    ]
    config = tp.TrainConfig(training, model=model, callbacks=callbacks, max_epoch=epochs)
    tp.launch_train_with_config(config, tp.SimpleTrainer())


@train_keeping_best.wrong("unknown_statistic")
def tensor_name(model: Any, training: Any, validation: Any, epochs: int, folder: str) -> None:
    logger.set_logger_dir(folder, "k")
    callbacks = [
        tp.ModelSaver(max_to_keep=2),
        tp.InferenceRunner(validation, tp.ScalarStats("loss")),
        tp.MinSaver("loss", filename="best"),
    ]
    config = tp.TrainConfig(training, model=model, callbacks=callbacks, max_epoch=epochs)
    tp.launch_train_with_config(config, tp.SimpleTrainer())


@train_keeping_best.wrong("worst_kept")
def highest_loss(model: Any, training: Any, validation: Any, epochs: int, folder: str) -> None:
    logger.set_logger_dir(folder, "k")
    callbacks = [
        tp.ModelSaver(max_to_keep=2),
        tp.InferenceRunner(validation, tp.ScalarStats("loss")),
        tp.MaxSaver("validation_loss", filename="best"),
    ]
    config = tp.TrainConfig(training, model=model, callbacks=callbacks, max_epoch=epochs)
    tp.launch_train_with_config(config, tp.SimpleTrainer())


@train_keeping_best.wrong("no_log_directory")
def folder_set_late(model: Any, training: Any, validation: Any, epochs: int, folder: str) -> None:
    callbacks = [
        tp.ModelSaver(max_to_keep=2),
        tp.InferenceRunner(validation, tp.ScalarStats("loss")),
        tp.MinSaver("validation_loss", filename="best"),
    ]
    logger.set_logger_dir(folder, "k")
    config = tp.TrainConfig(training, model=model, callbacks=callbacks, max_epoch=epochs)
    tp.launch_train_with_config(config, tp.SimpleTrainer())


@train_keeping_best.wrong("trains_on")
def no_last_epoch(model: Any, training: Any, validation: Any, epochs: int, folder: str) -> None:
    logger.set_logger_dir(folder, "k")
    callbacks = [
        tp.ModelSaver(max_to_keep=2),
        tp.InferenceRunner(validation, tp.ScalarStats("loss")),
        tp.MinSaver("validation_loss", filename="best"),
    ]
    config = tp.TrainConfig(training, model=model, callbacks=callbacks)
    tp.launch_train_with_config(config, tp.SimpleTrainer())


@train_keeping_best.wrong("callback_order")
def best_before_the_checkpoint(
    model: Any, training: Any, validation: Any, epochs: int, folder: str
) -> None:
    logger.set_logger_dir(folder, "k")
    callbacks = [
        tp.InferenceRunner(validation, tp.ScalarStats("loss")),
        tp.MinSaver("validation_loss", filename="best"),
        tp.ModelSaver(max_to_keep=2),
    ]
    config = tp.TrainConfig(training, model=model, callbacks=callbacks, max_epoch=epochs)
    tp.launch_train_with_config(config, tp.SimpleTrainer())


@train_keeping_best.wrong("judged_on_training_data")
def wrong_flow(model: Any, training: Any, validation: Any, epochs: int, folder: str) -> None:
    logger.set_logger_dir(folder, "k")
    callbacks = [
        tp.ModelSaver(max_to_keep=2),
        tp.InferenceRunner(tp.DataFromList(list(training)), tp.ScalarStats("loss")),
        tp.MinSaver("validation_loss", filename="best"),
    ]
    config = tp.TrainConfig(training, model=model, callbacks=callbacks, max_epoch=epochs)
    tp.launch_train_with_config(config, tp.SimpleTrainer())


@train_keeping_best.wrong("all_epochs_kept")
def default_saver(model: Any, training: Any, validation: Any, epochs: int, folder: str) -> None:
    logger.set_logger_dir(folder, "k")
    callbacks = [
        tp.ModelSaver(),
        tp.InferenceRunner(validation, tp.ScalarStats("loss")),
        tp.MinSaver("validation_loss", filename="best"),
    ]
    config = tp.TrainConfig(training, model=model, callbacks=callbacks, max_epoch=epochs)
    tp.launch_train_with_config(config, tp.SimpleTrainer())


@train_keeping_best.wrong("best_misnamed")
def default_name(model: Any, training: Any, validation: Any, epochs: int, folder: str) -> None:
    logger.set_logger_dir(folder, "k")
    callbacks = [
        tp.ModelSaver(max_to_keep=2),
        tp.InferenceRunner(validation, tp.ScalarStats("loss")),
        tp.MinSaver("validation_loss"),
    ]
    config = tp.TrainConfig(training, model=model, callbacks=callbacks, max_epoch=epochs)
    tp.launch_train_with_config(config, tp.SimpleTrainer())


@train_keeping_best.wrong("all_epochs_kept")
def best_counted_in_the_limit(
    model: Any, training: Any, validation: Any, epochs: int, folder: str
) -> None:
    logger.set_logger_dir(folder, "k")
    callbacks = [
        tp.ModelSaver(max_to_keep=3),
        tp.InferenceRunner(validation, tp.ScalarStats("loss")),
        tp.MinSaver("validation_loss", filename="best"),
    ]
    config = tp.TrainConfig(model=model, dataflow=training, callbacks=callbacks, max_epoch=epochs)
    tp.launch_train_with_config(config, tp.SimpleTrainer())


@train_keeping_best.wrong("worst_kept all_epochs_kept")
def highest_loss_and_all_kept(
    model: Any, training: Any, validation: Any, epochs: int, folder: str
) -> None:
    logger.set_logger_dir(folder, "k")
    callbacks = [
        tp.ModelSaver(),
        tp.InferenceRunner(validation, tp.ScalarStats("loss")),
        tp.MaxSaver("validation_loss", filename="best"),
    ]
    config = tp.TrainConfig(training, model=model, callbacks=callbacks, max_epoch=epochs)
    tp.launch_train_with_config(config, tp.SimpleTrainer())
