"""Keys for lesson 16."""

import os
from typing import Any

import numpy as np

from graphmode.checking.toolkit import Case, Tensor, random_floats, tf, tf2
from graphmode_autograde.key import Key

print_range = Key("print_range")


@print_range.hidden
def other_tensors() -> list[Case]:
    return [
        Case("a vector", name="logits", runs=[[-2.5, -8.75, -3.25], [6.5], [20.25, 41.5, 30.5]]),
        Case("three axes", name="images", runs=[np.arange(12.0).reshape(2, 3, 2) + 10.25]),
    ]


@print_range.right
def passing_through(x: Tensor, label: str) -> Tensor:
    return tf.Print(x, [tf.reduce_min(x), tf.reduce_max(x)], message=label + ": ")


@print_range.right
def formatted_by_an_op(x: Tensor, label: str) -> Tensor:
    text = tf.strings.format(label + " from {} to {}", [tf.reduce_min(x), tf.reduce_max(x)])
    with tf.control_dependencies([tf2.print(text)]):
        return x + 0.0


@print_range.right
def in_a_function(x: Tensor, label: str) -> Tensor:
    @tf2.function(autograph=False)
    def show(t: Tensor) -> Tensor:
        tf2.print(label, tf.stack([tf.reduce_min(t), tf.reduce_max(t)]))
        return t

    return show(x)


@print_range.wrong("print_pruned")
def result_dropped(x: Tensor, label: str) -> Tensor:
    tf.Print(x, [tf.reduce_min(x), tf.reduce_max(x)], label)
    return x


@print_range.wrong("print_pruned")
def no_new_op(x: Tensor, label: str) -> Tensor:
    with tf.control_dependencies([tf.print(label, tf.reduce_min(x), tf.reduce_max(x))]):
        return x


@print_range.wrong("python_print")
def pythons_own(x: Tensor, label: str) -> Tensor:
    print(label, tf.reduce_min(x), tf.reduce_max(x))
    return x


@print_range.wrong("entries_printed")
def whole_tensor(x: Tensor, label: str) -> Tensor:
    return tf.Print(x, [x], label)


@print_range.wrong("formatted_while_building")
def f_string(x: Tensor, label: str) -> Tensor:
    return tf.Print(x, [], f"{label} {tf.reduce_min(x)} {tf.reduce_max(x)}")


@print_range.wrong("prints_once")
def first_run_only(x: Tensor, label: str) -> Tensor:
    return tf.Print(x, [tf.reduce_min(x), tf.reduce_max(x)], label, first_n=1)


@print_range.wrong("returns_the_print")
def the_op_itself(x: Tensor, label: str) -> Tensor:
    return tf.print(label, tf.reduce_min(x), tf.reduce_max(x))


@print_range.wrong("gradient_cut")
def gradient_cut(x: Tensor, label: str) -> Tensor:
    return tf.stop_gradient(tf.Print(x, [tf.reduce_min(x), tf.reduce_max(x)], label))


@print_range.wrong("end_missing label_missing")
def smallest_alone_without_label(x: Tensor, label: str) -> Tensor:
    return tf.Print(x, [tf.reduce_min(x)])


@print_range.wrong("list_needed")
def waits_for_a_bare_op(x: Tensor, label: str) -> Tensor:
    with tf.control_dependencies(tf.print(label, tf.reduce_min(x), tf.reduce_max(x))):
        return x


first_non_finite = Key("first_non_finite")


@first_non_finite.hidden
def other_faults() -> list[Case]:
    return [
        Case("a bad input", x=[2.0, np.nan, 1.0], scale=1.0, scope="model", end="output"),
        Case("an overflow", x=[3.0], scale=50.0, scope="a/b", end="output"),
    ]


@first_non_finite.right
def by_a_subgraph(sess: Any, output: Tensor, feeds: Any) -> Any:
    kept = tf.graph_util.extract_sub_graph(sess.graph.as_graph_def(), [output.op.name])
    names = {node.name for node in kept.node}
    for op in sess.graph.get_operations():
        for t in op.outputs if op.name in names else ():
            if t.dtype.is_floating and not np.all(np.isfinite(sess.run(t, feed_dict=feeds))):
                return op.name
    return None


@first_non_finite.right
def with_check_numerics(sess: Any, output: Tensor, feeds: Any) -> Any:
    def behind(op: Any) -> set[Any]:
        return {op}.union(*(behind(t.op) for t in op.inputs))

    for op in sorted(behind(output.op), key=sess.graph.get_operations().index):
        try:
            sess.run([tf.check_numerics(t, "") for t in op.outputs if t.dtype.is_floating], feeds)
        except tf.errors.InvalidArgumentError:
            return op.name
    return None


@first_non_finite.wrong("unrelated_op")
def whole_graph(sess: Any, output: Tensor, feeds: Any) -> Any:
    for op in sess.graph.get_operations():
        for t in op.outputs:
            if t.dtype.is_floating and not np.isfinite(sess.run(t, feeds)).all():
                return op.name
    return None


@first_non_finite.wrong("only_nan")
def isnan(sess: Any, output: Tensor, feeds: Any) -> Any:
    def behind(op: Any) -> set[Any]:
        return {op}.union(*(behind(t.op) for t in op.inputs))

    for op in sorted(behind(output.op), key=sess.graph.get_operations().index):
        if op.outputs[0].dtype.is_floating and np.isnan(sess.run(op.outputs[0], feeds)).any():
            return op.name
    return None


@first_non_finite.wrong("symptom_not_cause")
def depth_first(sess: Any, output: Tensor, feeds: Any) -> Any:
    def search(t: Tensor) -> Any:
        for source in t.op.inputs:
            if source.dtype.is_floating and (found := search(source)):
                return found
        return None if np.isfinite(sess.run(t, feeds)).all() else t.op.name

    return search(output)


@first_non_finite.wrong("tensor_for_op")
def tensors_name(sess: Any, output: Tensor, feeds: Any) -> Any:
    def behind(op: Any) -> set[Any]:
        return {op}.union(*(behind(t.op) for t in op.inputs))

    for op in sorted(behind(output.op), key=sess.graph.get_operations().index):
        if (
            op.outputs[0].dtype.is_floating
            and not np.isfinite(sess.run(op.outputs[0], feeds)).all()
        ):
            return op.outputs[0].name
    return None


@first_non_finite.wrong("not_floats first_output_only")
def every_dtype(sess: Any, output: Tensor, feeds: Any) -> Any:
    def behind(op: Any) -> set[Any]:
        return {op}.union(*(behind(t.op) for t in op.inputs))

    for op in sorted(behind(output.op), key=sess.graph.get_operations().index):
        if not sess.run(tf.is_finite(op.outputs[0]), feeds).all():
            return op.name
    return None


@first_non_finite.wrong("stops_at_finite first_output_only")
def trusts_the_output(sess: Any, output: Tensor, feeds: Any) -> Any:
    def behind(op: Any) -> set[Any]:
        return {op}.union(*(behind(t.op) for t in op.inputs))

    if np.isfinite(sess.run(output, feeds)):
        return None
    ops = sorted(behind(output.op), key=sess.graph.get_operations().index)
    floats = [op.outputs[0] for op in ops if op.outputs[0].dtype.is_floating]
    return next(t.op.name for t in floats if not np.isfinite(sess.run(t, feeds)).all())


@first_non_finite.wrong("output_skipped")
def inputs_only(sess: Any, output: Tensor, feeds: Any) -> Any:
    seen, todo = set(), [output.op]
    while todo:
        op = todo.pop()
        if op not in seen:
            seen.add(op)
            todo += [t.op for t in op.inputs]
    for op in sess.graph.get_operations():
        if op in seen and op is not output.op:
            for t in op.outputs:
                if t.dtype.is_floating and not np.isfinite(sess.run(t, feeds)).all():
                    return op.name
    return None


@first_non_finite.wrong("feed_skipped")
def trusts_the_feeds(sess: Any, output: Tensor, feeds: Any) -> Any:
    seen, todo = set(), [output.op]
    while todo:
        op = todo.pop()
        if op not in seen:
            seen.add(op)
            todo += [t.op for t in op.inputs]
    for op in sess.graph.get_operations():
        if op in seen:
            for t in op.outputs:
                if (
                    t not in feeds
                    and t.dtype.is_floating
                    and not np.isfinite(sess.run(t, feeds)).all()
                ):
                    return op.name
    return None


@first_non_finite.wrong("first_output_only")
def one_output_each(sess: Any, output: Tensor, feeds: Any) -> Any:
    def behind(op: Any) -> set[Any]:
        return {op}.union(*(behind(t.op) for t in op.inputs))

    for op in sorted(behind(output.op), key=sess.graph.get_operations().index):
        t = op.outputs[0]
        if t.dtype.is_floating and not np.isfinite(sess.run(t, feeds)).all():
            return op.name
    return None


@first_non_finite.wrong("only_inf")
def isinf(sess: Any, output: Tensor, feeds: Any) -> Any:
    seen, todo = set(), [output.op]
    while todo:
        op = todo.pop()
        if op not in seen:
            seen.add(op)
            todo += [t.op for t in op.inputs]
    for op in sess.graph.get_operations():
        if op in seen:
            for t in op.outputs:
                if t.dtype.is_floating and np.isinf(sess.run(t, feeds)).any():
                    return op.name
    return None


log_curves = Key("log_curves")


@log_curves.hidden
def other_runs() -> list[Case]:
    return [Case("three runs", targets={"test": 3.0, "train": -2.0, "validation": 0.5}, steps=7)]


@log_curves.right
def summaries_made_in_python(
    sess: Any, train_op: Tensor, loss: Tensor, feeds: Any, steps: int, folder: str
) -> None:
    for step in range(steps):
        sess.run(train_op, feeds["train"])
        for name, feed in feeds.items():
            value = tf.Summary.Value(tag="loss", simple_value=sess.run(loss, feed))
            with tf.summary.FileWriter(f"{folder}/{name}", filename_suffix=f".{step}") as writer:
                writer.add_summary(tf.Summary(value=[value]), step + 1)


@log_curves.right
def merged_and_flushed(
    sess: Any, train_op: Tensor, loss: Tensor, feeds: Any, steps: int, folder: str
) -> None:
    tf.summary.scalar("loss", loss)
    merged = tf.summary.merge_all()
    writers = [tf.summary.FileWriter(os.path.join(folder, name), sess.graph) for name in feeds]
    for step in range(1, steps + 1):
        sess.run(train_op, feeds["train"])
        for writer, feed in zip(writers, feeds.values(), strict=True):
            writer.add_summary(sess.run(merged, feed), global_step=step)
            writer.flush()
    for writer in writers:
        writer.close()


@log_curves.right
def with_version_two_writers(
    sess: Any, train_op: Tensor, loss: Tensor, feeds: Any, steps: int, folder: str
) -> None:
    step = tf.placeholder(tf.int64, [])
    writers = {name: tf2.summary.create_file_writer(f"{folder}/{name}") for name in feeds}
    writes = {}
    for name, writer in writers.items():
        with writer.as_default():
            writes[name] = tf2.summary.scalar("loss", loss, step=step)
        sess.run(writer.init())
    for number in range(1, steps + 1):
        sess.run(train_op, feeds["train"])
        for name, feed in feeds.items():
            sess.run(writes[name], {**feed, step: number})
    sess.run([writer.close() for writer in writers.values()])


@log_curves.wrong("tag_renumbered")
def an_op_for_each_run(
    sess: Any, train_op: Tensor, loss: Tensor, feeds: Any, steps: int, folder: str
) -> None:
    runs = {
        n: (tf.summary.scalar("loss", loss), tf.summary.FileWriter(f"{folder}/{n}")) for n in feeds
    }
    for step in range(1, steps + 1):
        sess.run(train_op, feeds["train"])
        for name, (summary, writer) in runs.items():
            writer.add_summary(sess.run(summary, feeds[name]), step)
    for _, writer in runs.values():
        writer.close()


@log_curves.wrong("writer_left_open")
def never_closed(
    sess: Any, train_op: Tensor, loss: Tensor, feeds: Any, steps: int, folder: str
) -> None:
    summary = tf.summary.scalar("loss", loss)
    writers = {name: tf.summary.FileWriter(f"{folder}/{name}") for name in feeds}
    for step in range(1, steps + 1):
        sess.run(train_op, feeds["train"])
        for name, writer in writers.items():
            writer.add_summary(sess.run(summary, feeds[name]), step)


@log_curves.wrong("no_step")
def step_left_out(
    sess: Any, train_op: Tensor, loss: Tensor, feeds: Any, steps: int, folder: str
) -> None:
    summary = tf.summary.scalar("loss", loss)
    writers = {name: tf.summary.FileWriter(f"{folder}/{name}") for name in feeds}
    for _ in range(steps):
        sess.run(train_op, feeds["train"])
        for name, writer in writers.items():
            writer.add_summary(sess.run(summary, feeds[name]))
    for writer in writers.values():
        writer.close()


@log_curves.wrong("logged_before_step")
def as_in_the_demonstration(
    sess: Any, train_op: Tensor, loss: Tensor, feeds: Any, steps: int, folder: str
) -> None:
    summary = tf.summary.scalar("loss", loss)
    writers = {name: tf.summary.FileWriter(f"{folder}/{name}") for name in feeds}
    for step in range(1, steps + 1):
        for name, writer in writers.items():
            writer.add_summary(sess.run(summary, feeds[name]), step)
        sess.run(train_op, feeds["train"])
    for writer in writers.values():
        writer.close()


@log_curves.wrong("trained_too_often")
def trains_on_every_feed(
    sess: Any, train_op: Tensor, loss: Tensor, feeds: Any, steps: int, folder: str
) -> None:
    summary = tf.summary.scalar("loss", loss)
    for name, feed in feeds.items():
        with tf.summary.FileWriter(f"{folder}/{name}") as writer:
            for step in range(1, steps + 1):
                writer.add_summary(sess.run([summary, train_op], feed)[0], step)


@log_curves.wrong("one_folder")
def one_writer(
    sess: Any, train_op: Tensor, loss: Tensor, feeds: Any, steps: int, folder: str
) -> None:
    summary = tf.summary.scalar("loss", loss)
    with tf.summary.FileWriter(folder) as writer:
        for step in range(1, steps + 1):
            sess.run(train_op, feeds["train"])
            for feed in feeds.values():
                writer.add_summary(sess.run(summary, feed), step)


@log_curves.wrong("not_a_summary")
def a_plain_number(
    sess: Any, train_op: Tensor, loss: Tensor, feeds: Any, steps: int, folder: str
) -> None:
    with tf.summary.FileWriter(f"{folder}/train") as writer:
        writer.add_summary(sess.run(loss, feeds["train"]), 1)


@log_curves.wrong("fixed_run_names")
def two_known_runs(
    sess: Any, train_op: Tensor, loss: Tensor, feeds: Any, steps: int, folder: str
) -> Any:
    summary = tf.summary.scalar("loss", loss)
    writers = {
        name: tf.summary.FileWriter(os.path.join(folder, name)) for name in ("train", "validation")
    }
    for step in range(1, steps + 1):
        sess.run(train_op, feeds["train"])
        for name in ("train", "validation"):
            writers[name].add_summary(sess.run(summary, feeds[name]), step)
    for w in writers.values():
        w.close()


@log_curves.wrong("steps_from_zero")
def counted_from_zero(
    sess: Any, train_op: Tensor, loss: Tensor, feeds: Any, steps: int, folder: str
) -> None:
    summary = tf.summary.scalar("loss", loss)
    writers = {name: tf.summary.FileWriter(f"{folder}/{name}") for name in feeds}
    for step in range(steps):
        sess.run(train_op, feeds["train"])
        for name, writer in writers.items():
            writer.add_summary(sess.run(summary, feeds[name]), step)
    for writer in writers.values():
        writer.close()


@log_curves.wrong("no_step same_feed")
def no_step_and_one_feed(
    sess: Any, train_op: Tensor, loss: Tensor, feeds: Any, steps: int, folder: str
) -> None:
    summary = tf.summary.scalar("loss", loss)
    writers = {name: tf.summary.FileWriter(f"{folder}/{name}") for name in feeds}
    for _ in range(steps):
        sess.run(train_op, feeds["train"])
        for writer in writers.values():
            writer.add_summary(sess.run(summary, feeds["train"]))
    for writer in writers.values():
        writer.close()


@log_curves.wrong("steps_miscounted")
def last_step_left_out(
    sess: Any, train_op: Tensor, loss: Tensor, feeds: Any, steps: int, folder: str
) -> None:
    summary = tf.summary.scalar("loss", loss)
    writers = {name: tf.summary.FileWriter(f"{folder}/{name}") for name in feeds}
    for step in range(1, steps):
        sess.run(train_op, feeds["train"])
        for name, writer in writers.items():
            writer.add_summary(sess.run(summary, feeds[name]), step)
    for writer in writers.values():
        writer.close()


@log_curves.wrong("logged_once")
def logged_after_the_loop(
    sess: Any, train_op: Tensor, loss: Tensor, feeds: Any, steps: int, folder: str
) -> None:
    summary = tf.summary.scalar("loss", loss)
    writers = {name: tf.summary.FileWriter(f"{folder}/{name}") for name in feeds}
    for _ in range(steps):
        sess.run(train_op, feeds["train"])
    for name, writer in writers.items():
        writer.add_summary(sess.run(summary, feeds[name]), steps)
    for writer in writers.values():
        writer.close()


@log_curves.wrong("other_tag")
def tagged_as_cost(
    sess: Any, train_op: Tensor, loss: Tensor, feeds: Any, steps: int, folder: str
) -> None:
    summary = tf.summary.scalar("cost", loss)
    writers = {name: tf.summary.FileWriter(f"{folder}/{name}") for name in feeds}
    for _ in range(steps):
        sess.run(train_op, feeds["train"])
        for name, writer in writers.items():
            writer.add_summary(sess.run(summary, feeds[name]))
    for writer in writers.values():
        writer.close()


@log_curves.wrong("run_missing")
def folders_renamed(
    sess: Any, train_op: Tensor, loss: Tensor, feeds: Any, steps: int, folder: str
) -> None:
    summary = tf.summary.scalar("loss", loss)
    writers = {name: tf.summary.FileWriter(f"{folder}/run_{name}") for name in feeds}
    for step in range(1, steps + 1):
        for name, writer in writers.items():
            writer.add_summary(sess.run(summary, feeds[name]), step)
        sess.run(train_op, feeds["train"])
    for writer in writers.values():
        writer.close()


gated_loss = Key("gated_loss")


@gated_loss.hidden
def other_shapes() -> list[Case]:
    return [
        Case("three rows of six", x=random_floats(2, 3, 6), classes=[5, 1, 2]),
        Case("one row of two", x=random_floats(3, 1, 2), classes=[1]),
    ]


@gated_loss.right
def with_operators(x: Tensor, labels: Tensor) -> Tensor:
    signal, gate = tf.split(x, 2, 1)
    logits = tf.concat([signal * tf.sigmoid(gate), signal * tf.sigmoid(-gate)], -1)
    return tf.reduce_mean(tf2.nn.softmax_cross_entropy_with_logits(labels, logits))


@gated_loss.right
def by_slicing(x: Tensor, labels: Tensor) -> Tensor:
    half = tf.shape(x)[1] // 2
    passed = x[:, :half] * tf.sigmoid(x[:, half:])
    return tf.losses.softmax_cross_entropy(labels, tf.concat([passed, x[:, :half] - passed], 1))


@gated_loss.wrong("positional_loss")
def loss_by_position(x: Tensor, labels: Tensor) -> Tensor:
    signal, gate = tf.split(x, 2, 1)
    logits = tf.concat([signal * tf.sigmoid(gate), signal * tf.sigmoid(-gate)], 1)
    return tf.reduce_mean(tf.nn.softmax_cross_entropy_with_logits(logits, labels))


@gated_loss.wrong("positional_loss")
def loss_by_position_in_version_two(x: Tensor, labels: Tensor) -> Tensor:
    signal, gate = tf.split(x, 2, 1)
    logits = tf.concat([signal * tf.sigmoid(gate), signal * tf.sigmoid(-gate)], 1)
    return tf.reduce_mean(tf2.nn.softmax_cross_entropy_with_logits(logits, labels))


@gated_loss.wrong("old_argument_order")
def old_split(x: Tensor, labels: Tensor) -> Tensor:
    signal, gate = tf.split(1, 2, x)
    return tf.reduce_mean(signal * gate)


@gated_loss.wrong("old_argument_order")
def old_concat(x: Tensor, labels: Tensor) -> Tensor:
    signal, gate = tf.split(x, 2, 1)
    logits = tf.concat(1, [signal * tf.sigmoid(gate), signal * tf.sigmoid(-gate)])
    return tf.reduce_mean(tf.nn.softmax_cross_entropy_with_logits(labels=labels, logits=logits))


@gated_loss.wrong("removed_name")
def old_mul(x: Tensor, labels: Tensor) -> Tensor:
    signal, gate = tf.split(x, 2, 1)
    return tf.reduce_mean(tf.mul(signal, tf.sigmoid(gate)))


@gated_loss.wrong("axis_lost")
def split_without_an_axis(x: Tensor, labels: Tensor) -> Tensor:
    signal, gate = tf.split(x, 2)
    logits = tf.concat([signal * tf.sigmoid(gate), signal * tf.sigmoid(-gate)], 1)
    return tf.reduce_mean(tf.nn.softmax_cross_entropy_with_logits(labels=labels, logits=logits))


@gated_loss.wrong("axis_lost")
def both_along_the_rows(x: Tensor, labels: Tensor) -> Tensor:
    signal, gate = tf.split(x, 2)
    logits = tf.concat([signal * tf.sigmoid(gate), signal * tf.sigmoid(-gate)], 0)
    return tf.reduce_mean(tf.nn.softmax_cross_entropy_with_logits(labels=labels, logits=logits))


@gated_loss.wrong("split_numbers_swapped")
def value_moved_to_the_front(x: Tensor, labels: Tensor) -> Any:
    signal, gate = tf.split(x, 1, 2)
    passed = signal * tf.sigmoid(gate)
    logits = tf.concat([passed, signal - passed], 1)
    return tf.reduce_mean(tf.nn.softmax_cross_entropy_with_logits(labels=labels, logits=logits))


@gated_loss.wrong("halves_swapped mean_lost")
def gate_first_and_summed(x: Tensor, labels: Tensor) -> Tensor:
    gate, signal = tf.split(x, 2, 1)
    logits = tf.concat([signal * tf.sigmoid(gate), signal * tf.sigmoid(-gate)], -1)
    return tf.reduce_sum(tf2.nn.softmax_cross_entropy_with_logits(labels, logits))


sweep_knob = Key("sweep_knob")


@sweep_knob.hidden
def other_values() -> list[Case]:
    return [Case("the best comes first", values=[0.5, 2.0, -4.0, 7.0, 1.0], data=[-1.0, 1.5])]


@sweep_knob.right
def loading_and_numpy(
    sess: Any, knob: Tensor, errors: Tensor, values: list[float], prefix: str
) -> Any:
    saver, results = tf.train.Saver(), []
    sess.graph.finalize()
    for value in values:
        knob.load(value, sess)
        results.append(float(sess.run(errors).mean()))
        if results[-1] <= min(results):
            saver.save(sess, prefix)
    return results


@sweep_knob.right
def saving_once_at_the_end(
    sess: Any, knob: Tensor, errors: Tensor, values: list[float], prefix: str
) -> Any:
    slot = tf.placeholder(tf.float32)
    set_knob, mean, results = knob.assign(slot), tf.reduce_mean(errors), []
    for value in values:
        sess.run(set_knob, {slot: value})
        results.append(sess.run(mean))
    sess.run(set_knob, {slot: values[np.argmin(results)]})
    tf.train.Saver().save(sess, prefix)
    return results


@sweep_knob.wrong("saver_in_loop")
def saver_still_inside(
    sess: Any, knob: Tensor, errors: Tensor, values: list[float], prefix: str
) -> Any:
    results = []
    for value in values:
        knob.load(value, sess)
        results.append(sess.run(errors).mean())
        if results[-1] == min(results):
            tf.train.Saver().save(sess, prefix)
    return results


@sweep_knob.wrong("assign_in_loop saver_in_loop")
def unchanged(sess: Any, knob: Tensor, errors: Tensor, values: list[float], prefix: str) -> Any:
    results = []
    for value in values:
        sess.run(tf.assign(knob, value))
        results.append(sess.run(tf.reduce_mean(errors)))
        if results[-1] == min(results):
            tf.train.Saver().save(sess, prefix)
    return results


@sweep_knob.wrong("ops_in_loop")
def mean_still_inside(
    sess: Any, knob: Tensor, errors: Tensor, values: list[float], prefix: str
) -> Any:
    saver, results = tf.train.Saver(), []
    for value in values:
        knob.load(value, sess)
        results.append(sess.run(tf.reduce_mean(errors)))
        if results[-1] == min(results):
            saver.save(sess, prefix)
    return results


@sweep_knob.wrong("built_after_finalize")
def only_finalized(
    sess: Any, knob: Tensor, errors: Tensor, values: list[float], prefix: str
) -> Any:
    sess.graph.finalize()
    knob.load(values[0], sess)
    tf.train.Saver().save(sess, prefix)


@sweep_knob.wrong("knob_never_set")
def feeds_the_variable(
    sess: Any, knob: Tensor, errors: Tensor, values: list[float], prefix: str
) -> Any:
    tf.train.Saver().save(sess, prefix)
    return [sess.run(errors, {knob: value}).mean() for value in values]


@sweep_knob.wrong("last_one_saved")
def saves_every_time(
    sess: Any, knob: Tensor, errors: Tensor, values: list[float], prefix: str
) -> Any:
    saver, results = tf.train.Saver(), []
    for value in values:
        knob.load(value, sess)
        results.append(sess.run(errors).mean())
        saver.save(sess, prefix)
    return results


@sweep_knob.wrong("partly_saved")
def saves_the_knob_alone(
    sess: Any, knob: Tensor, errors: Tensor, values: list[float], prefix: str
) -> Any:
    mean = tf.reduce_mean(errors)
    saver = tf.train.Saver([knob])
    results: list[float] = []
    for value in values:
        knob.load(value, sess)
        results.append(sess.run(mean))
        if results[-1] == min(results):
            saver.save(sess, prefix)
    return results


@sweep_knob.wrong("saver_in_loop ops_in_loop")
def only_the_assignment_mended(
    sess: Any, knob: Tensor, errors: Tensor, values: list[float], prefix: str
) -> Any:
    results = []
    for value in values:
        knob.load(value, sess)
        results.append(sess.run(tf.reduce_mean(errors)))
        if results[-1] == min(results):
            tf.train.Saver().save(sess, prefix)
    return results


@sweep_knob.wrong("worst_one_saved")
def highest_error_saved(
    sess: Any, knob: Tensor, errors: Tensor, values: list[float], prefix: str
) -> Any:
    saver, results = tf.train.Saver(), []
    for value in values:
        knob.load(value, sess)
        results.append(sess.run(errors).mean())
        if results[-1] == max(results):
            saver.save(sess, prefix)
    return results
