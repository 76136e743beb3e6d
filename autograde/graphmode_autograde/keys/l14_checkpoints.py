"""Keys for lesson 14."""

import os
from pathlib import Path
from typing import Any

from graphmode.checking.toolkit import Case, Tensor, tf
from graphmode_autograde.key import Key

train_and_save = Key("train_and_save")


@train_and_save.hidden
def other_intervals() -> list[Case]:
    return [Case("a long interval", steps=29, every=10, start=[0.5, 3.0, -1.0])]


@train_and_save.right
def by_the_global_step(
    sess: Any, loss: Tensor, optimizer: Any, steps: int, every: int, folder: Path
) -> None:
    train_op = optimizer.minimize(loss, tf.train.get_global_step())
    sess.run(tf.global_variables_initializer())
    saver = tf.train.Saver(tf.global_variables(), max_to_keep=steps)
    step = tf.train.get_global_step()
    while sess.run(step) < steps:
        sess.run(train_op)
        if sess.run(step) % every == 0:
            saver.save(sess, os.path.join(folder, "model"), step)


@train_and_save.right
def naming_by_hand(
    sess: Any, loss: Tensor, optimizer: Any, steps: int, every: int, folder: Path
) -> None:
    train_op = optimizer.minimize(loss, tf.train.get_global_step())
    sess.run(tf.global_variables_initializer())
    saver = tf.train.Saver(max_to_keep=0, sharded=True)
    for i in range(steps):
        sess.run(train_op)
        if (i + 1) % every == 0:
            saver.save(sess, f"{folder}/model-{i + 1}", write_meta_graph=False)


@train_and_save.right
def a_saver_for_each_checkpoint(
    sess: Any, loss: Tensor, optimizer: Any, steps: int, every: int, folder: Path
) -> None:
    train_op = optimizer.minimize(loss, tf.train.get_global_step())
    sess.run(tf.global_variables_initializer())
    for i in range(1, steps + 1):
        sess.run(train_op)
        if i % every == 0:
            tf.train.Saver().save(sess, str(folder / "model"), global_step=i)


@train_and_save.wrong("old_ones_deleted")
def default_saver(
    sess: Any, loss: Tensor, optimizer: Any, steps: int, every: int, folder: Path
) -> None:
    train_op = optimizer.minimize(loss, tf.train.get_global_step())
    sess.run(tf.global_variables_initializer())
    saver = tf.train.Saver()
    for i in range(1, steps + 1):
        sess.run(train_op)
        if i % every == 0:
            saver.save(sess, str(folder / "model"), global_step=i)


@train_and_save.wrong("saver_too_early")
def saver_first(
    sess: Any, loss: Tensor, optimizer: Any, steps: int, every: int, folder: Path
) -> None:
    saver = tf.train.Saver(max_to_keep=None)
    train_op = optimizer.minimize(loss, tf.train.get_global_step())
    sess.run(tf.global_variables_initializer())
    for i in range(1, steps + 1):
        sess.run(train_op)
        if i % every == 0:
            saver.save(sess, str(folder / "model"), global_step=i)


@train_and_save.wrong("step_not_advanced")
def minimize_alone(
    sess: Any, loss: Tensor, optimizer: Any, steps: int, every: int, folder: Path
) -> None:
    train_op = optimizer.minimize(loss)
    sess.run(tf.global_variables_initializer())
    saver = tf.train.Saver(max_to_keep=None)
    for i in range(1, steps + 1):
        sess.run(train_op)
        if i % every == 0:
            saver.save(sess, str(folder / "model"), global_step=i)


@train_and_save.wrong("counted_from_zero")
def from_zero(
    sess: Any, loss: Tensor, optimizer: Any, steps: int, every: int, folder: Path
) -> None:
    train_op = optimizer.minimize(loss, tf.train.get_global_step())
    sess.run(tf.global_variables_initializer())
    saver = tf.train.Saver(max_to_keep=None)
    for i in range(steps):
        sess.run(train_op)
        if i % every == 0:
            saver.save(sess, str(folder / "model"), global_step=i)


@train_and_save.wrong("path_object")
def with_a_path(
    sess: Any, loss: Tensor, optimizer: Any, steps: int, every: int, folder: Path
) -> None:
    train_op = optimizer.minimize(loss, tf.train.get_global_step())
    sess.run(tf.global_variables_initializer())
    sess.run(train_op)
    tf.train.Saver().save(sess, folder / "model", global_step=every)


@train_and_save.wrong("no_step_in_name")
def one_name(sess: Any, loss: Tensor, optimizer: Any, steps: int, every: int, folder: Path) -> None:
    train_op = optimizer.minimize(loss, tf.train.get_global_step())
    sess.run(tf.global_variables_initializer())
    saver = tf.train.Saver(max_to_keep=None)
    for i in range(1, steps + 1):
        sess.run(train_op)
        if i % every == 0:
            saver.save(sess, str(folder / "model"))


@train_and_save.wrong("only_trainable")
def saves_weights_alone(
    sess: Any, loss: Tensor, optimizer: Any, steps: int, every: int, folder: Path
) -> None:
    train_op = optimizer.minimize(loss, tf.train.get_global_step())
    sess.run(tf.global_variables_initializer())
    saver = tf.train.Saver(tf.trainable_variables(), max_to_keep=None)
    for i in range(1, steps + 1):
        sess.run(train_op)
        if i % every == 0:
            saver.save(sess, str(folder / "model"), global_step=i)


@train_and_save.wrong("saved_before_step")
def save_then_step(
    sess: Any, loss: Tensor, optimizer: Any, steps: int, every: int, folder: Path
) -> None:
    train_op = optimizer.minimize(loss, tf.train.get_global_step())
    sess.run(tf.global_variables_initializer())
    saver = tf.train.Saver(max_to_keep=None)
    for i in range(1, steps + 1):
        if i % every == 0:
            saver.save(sess, str(folder / "model"), global_step=i)
        sess.run(train_op)


@train_and_save.wrong("beside_the_folder")
def folder_as_prefix(
    sess: Any, loss: Tensor, optimizer: Any, steps: int, every: int, folder: Path
) -> None:
    train_op = optimizer.minimize(loss, tf.train.get_global_step())
    sess.run(tf.global_variables_initializer())
    sess.run(train_op)
    tf.train.Saver().save(sess, str(folder), global_step=every)


@train_and_save.wrong("steps_miscounted")
def last_steps_dropped(
    sess: Any, loss: Tensor, optimizer: Any, steps: int, every: int, folder: Path
) -> None:
    train_op = optimizer.minimize(loss, tf.train.get_global_step())
    sess.run(tf.global_variables_initializer())
    saver = tf.train.Saver(max_to_keep=None)
    for part in range(1, steps // every + 1):
        for _ in range(every):
            sess.run(train_op)
        saver.save(sess, str(folder / "model"), global_step=part * every)


@train_and_save.wrong("old_ones_deleted")
def keeps_ten(sess: Any, loss: Tensor, optimizer: Any, steps: int, every: int, folder: Path) -> Any:
    step = tf.train.get_global_step()
    op = optimizer.minimize(loss, global_step=step)
    saver = tf.train.Saver(max_to_keep=10)
    sess.run(tf.global_variables_initializer())
    for i in range(1, steps + 1):
        sess.run(op)
        if i % every == 0:
            saver.save(sess, str(folder / "model"), global_step=i)


@train_and_save.wrong("dash_doubled")
def own_dash(sess: Any, loss: Tensor, optimizer: Any, steps: int, every: int, folder: Path) -> Any:
    step = tf.train.get_global_step()
    op = optimizer.minimize(loss, global_step=step)
    saver = tf.train.Saver(max_to_keep=None)
    sess.run(tf.global_variables_initializer())
    for i in range(1, steps + 1):
        sess.run(op)
        if i % every == 0:
            saver.save(sess, str(folder / "model-"), global_step=i)


@train_and_save.wrong("extra_last_save")
def saves_at_the_end_too(
    sess: Any, loss: Tensor, optimizer: Any, steps: int, every: int, folder: Path
) -> Any:
    step = tf.train.get_global_step()
    op = optimizer.minimize(loss, global_step=step)
    saver = tf.train.Saver(max_to_keep=None)
    sess.run(tf.global_variables_initializer())
    for i in range(1, steps + 1):
        sess.run(op)
        if i % every == 0 or i == steps:
            saver.save(sess, str(folder / "model"), global_step=i)


@train_and_save.wrong("old_ones_deleted")
def keeps_a_thousand(
    sess: Any, loss: Tensor, optimizer: Any, steps: int, every: int, folder: Path
) -> Any:
    step = tf.train.get_global_step()
    op = optimizer.minimize(loss, global_step=step)
    saver = tf.train.Saver(max_to_keep=1000)
    sess.run(tf.global_variables_initializer())
    for i in range(1, steps + 1):
        sess.run(op)
        if i % every == 0:
            saver.save(sess, str(folder / "model"), global_step=i)


@train_and_save.wrong("saver_too_early old_ones_deleted")
def default_saver_first(
    sess: Any, loss: Tensor, optimizer: Any, steps: int, every: int, folder: Path
) -> None:
    saver = tf.train.Saver()
    train_op = optimizer.minimize(loss, tf.train.get_global_step())
    sess.run(tf.global_variables_initializer())
    for i in range(1, steps + 1):
        sess.run(train_op)
        if i % every == 0:
            saver.save(sess, str(folder / "model"), global_step=i)


resume_or_start = Key("resume_or_start")


@resume_or_start.hidden
def other_histories() -> list[Case]:
    return [
        Case("three checkpoints", steps=[8, 16, 24], size=3),
        Case("one checkpoint", steps=[41], size=1),
    ]


@resume_or_start.right
def initialise_first(sess: Any, folder: str) -> Any:
    sess.run(tf.global_variables_initializer())
    state = tf.train.get_checkpoint_state(folder)
    if state:
        tf.train.Saver().restore(sess, state.model_checkpoint_path)
    return int(tf.train.get_or_create_global_step().eval(sess))


@resume_or_start.right
def by_the_largest_number(sess: Any, folder: str) -> Any:
    steps = [int(name[6:-6]) for name in os.listdir(folder) if name.endswith(".index")]
    if not steps:
        sess.run(tf.global_variables_initializer())
        return 0
    tf.train.Saver().restore(sess, f"{folder}/model-{max(steps)}")
    return max(steps)


@resume_or_start.wrong("initialised_after_restore")
def initialiser_kept_last(sess: Any, folder: str) -> Any:
    if tf.train.latest_checkpoint(folder):
        tf.train.Saver().restore(sess, tf.train.latest_checkpoint(folder))
    sess.run(tf.global_variables_initializer())
    return sess.run(tf.train.get_global_step())


@resume_or_start.wrong("only_trainable")
def resumes_weights_alone(sess: Any, folder: str) -> Any:
    sess.run(tf.global_variables_initializer())
    if tf.train.latest_checkpoint(folder):
        tf.train.Saver(tf.trainable_variables()).restore(sess, tf.train.latest_checkpoint(folder))
    return sess.run(tf.train.get_global_step())


@resume_or_start.wrong("older_checkpoint")
def sorted_as_text(sess: Any, folder: str) -> Any:
    sess.run(tf.global_variables_initializer())
    names = sorted(name for name in os.listdir(folder) if name.endswith(".index"))
    if names:
        tf.train.Saver().restore(sess, os.path.join(folder, names[-1].removesuffix(".index")))
    return sess.run(tf.train.get_global_step())


@resume_or_start.wrong("empty_folder")
def always_restores(sess: Any, folder: str) -> Any:
    tf.train.Saver().restore(sess, tf.train.latest_checkpoint(folder))
    return sess.run(tf.train.get_global_step())


@resume_or_start.wrong("not_a_prefix")
def restores_the_folder(sess: Any, folder: str) -> Any:
    tf.train.Saver().restore(sess, folder)
    return sess.run(tf.train.get_global_step())


@resume_or_start.wrong("left_without_value")
def never_initialises(sess: Any, folder: str) -> Any:
    if not tf.train.latest_checkpoint(folder):
        return 0
    tf.train.Saver().restore(sess, tf.train.latest_checkpoint(folder))
    return sess.run(tf.train.get_global_step())


@resume_or_start.wrong("session_closed")
def closes_it(sess: Any, folder: str) -> Any:
    with sess:
        sess.run(tf.global_variables_initializer())
        return 0


@resume_or_start.wrong("older_checkpoint only_trainable")
def two_faults_left(sess: Any, folder: str) -> Any:
    sess.run(tf.global_variables_initializer())
    names = sorted(name for name in os.listdir(folder) if name.endswith(".index"))
    if names:
        tf.train.Saver(tf.trainable_variables()).restore(
            sess, os.path.join(folder, names[-1].removesuffix(".index"))
        )
    return sess.run(tf.train.get_global_step())


restore_matching = Key("restore_matching")


@restore_matching.hidden
def other_models() -> list[Case]:
    return [
        Case("a model that fits whole", saved={"a": [3], "b/c": []}, model={"b/c": [], "a": [3]}),
        Case(
            "shapes that differ in rank",
            saved={"w": [4, 1], "w_1": [4], "input/mean": [3], "gain": []},
            model={"w": [4], "w_1": [4], "input/mean": [3], "gain": [1]},
        ),
    ]


@restore_matching.right
def through_a_reader(sess: Any, prefix: str) -> Any:
    reader = tf.train.load_checkpoint(prefix)
    names = []
    for v in tf.global_variables():
        name = v.name.split(":")[0]
        if reader.has_tensor(name) and reader.get_tensor(name).shape == tuple(v.shape):
            v.load(reader.get_tensor(name), sess)
            names.append(name)
        else:
            sess.run(v.initializer)
    return names


@restore_matching.right
def initialising_the_rest(sess: Any, prefix: str) -> Any:
    shapes = tf.train.NewCheckpointReader(prefix).get_variable_to_shape_map()
    variables = {v.op.name: v for v in tf.global_variables()}
    fit = {n: v for n, v in variables.items() if n in shapes and v.shape == shapes[n]}
    if fit:
        tf.train.Saver(fit).restore(sess, prefix)
    sess.run(tf.variables_initializer([v for n, v in variables.items() if n not in fit]))
    return sorted(fit)


@restore_matching.wrong("shape_ignored")
def by_name_alone(sess: Any, prefix: str) -> Any:
    saved = dict(tf.train.list_variables(prefix))
    fit = [v for v in tf.global_variables() if v.op.name in saved]
    sess.run(tf.global_variables_initializer())
    if fit:
        tf.train.Saver(fit).restore(sess, prefix)
    return [v.op.name for v in fit]


@restore_matching.wrong("empty_saver")
def no_guard(sess: Any, prefix: str) -> Any:
    saved = dict(tf.train.list_variables(prefix))
    fit = [v for v in tf.global_variables() if saved.get(v.op.name) == v.shape.as_list()]
    sess.run(tf.global_variables_initializer())
    tf.train.Saver(fit).restore(sess, prefix)
    return [v.op.name for v in fit]


@restore_matching.wrong("initialised_after_restore")
def initialises_last(sess: Any, prefix: str) -> Any:
    saved = dict(tf.train.list_variables(prefix))
    fit = [v for v in tf.global_variables() if saved.get(v.op.name) == v.shape.as_list()]
    if fit:
        tf.train.Saver(fit).restore(sess, prefix)
    sess.run(tf.global_variables_initializer())
    return [v.op.name for v in fit]


@restore_matching.wrong("left_without_value")
def rest_forgotten(sess: Any, prefix: str) -> Any:
    saved = dict(tf.train.list_variables(prefix))
    fit = [v for v in tf.global_variables() if saved.get(v.op.name) == v.shape.as_list()]
    if fit:
        tf.train.Saver(fit).restore(sess, prefix)
    return [v.op.name for v in fit]


@restore_matching.wrong("only_trainable")
def matches_weights_alone(sess: Any, prefix: str) -> Any:
    saved = dict(tf.train.list_variables(prefix))
    fit = [v for v in tf.trainable_variables() if saved.get(v.op.name) == v.shape.as_list()]
    sess.run(tf.global_variables_initializer())
    if fit:
        tf.train.Saver(fit).restore(sess, prefix)
    return [v.op.name for v in fit]


@restore_matching.wrong("not_in_checkpoint")
def whole_saver(sess: Any, prefix: str) -> Any:
    tf.train.Saver().restore(sess, prefix)
    return [v.op.name for v in tf.global_variables()]


@restore_matching.wrong("fitting_one_skipped")
def strips_characters(sess: Any, prefix: str) -> Any:
    saved = dict(tf.train.list_variables(prefix))
    fit = [v for v in tf.global_variables() if saved.get(v.name.rstrip(":0")) == v.shape.as_list()]
    sess.run(tf.global_variables_initializer())
    if fit:
        tf.train.Saver(fit).restore(sess, prefix)
    return [v.name.rstrip(":0") for v in fit]


@restore_matching.wrong("fitting_one_skipped")
def shape_as_a_condition(sess: Any, prefix: str) -> Any:
    saved = dict(tf.train.list_variables(prefix))
    fit = [
        v
        for v in tf.global_variables()
        if saved.get(v.op.name) and saved.get(v.op.name) == v.shape.as_list()
    ]
    sess.run(tf.global_variables_initializer())
    if fit:
        tf.train.Saver(fit).restore(sess, prefix)
    return [v.op.name for v in fit]


@restore_matching.wrong("initialised_after_restore name_with_output")
def tensor_names_too(sess: Any, prefix: str) -> Any:
    saved = dict(tf.train.list_variables(prefix))
    fit = [v for v in tf.global_variables() if saved.get(v.op.name) == v.shape.as_list()]
    if fit:
        tf.train.Saver(fit).restore(sess, prefix)
    sess.run(tf.global_variables_initializer())
    return [v.name for v in fit]


@restore_matching.wrong("other_names_listed empty_saver")
def lists_every_variable(sess: Any, prefix: str) -> Any:
    saved = dict(tf.train.list_variables(prefix))
    fit = [v for v in tf.global_variables() if saved.get(v.op.name) == v.shape.as_list()]
    sess.run(tf.global_variables_initializer())
    tf.train.Saver(fit).restore(sess, prefix)
    return [v.op.name for v in tf.global_variables()]


load_averages = Key("load_averages")


@load_averages.hidden
def other_scopes() -> list[Case]:
    return [
        Case(
            "a nested scope",
            scope="models/b",
            model={"input/mean": [4], "output/weights": [4, 2], "output/biases": [2]},
            others={"models/a/output/biases": [2], "models/b2/output/biases": [2]},
        ),
        Case("a single variable", scope="w", model={"w": []}, others={"x/w/w": []}),
    ]


@load_averages.right
def renaming_the_librarys_dict(sess: Any, prefix: str, scope: str) -> None:
    names = tf.train.ExponentialMovingAverage(0.5).variables_to_restore()
    mine = {n[len(scope) + 1 :]: v for n, v in names.items() if n.startswith(scope + "/")}
    tf.train.Saver(mine).restore(sess, prefix)


@load_averages.right
def by_assignment(sess: Any, prefix: str, scope: str) -> None:
    reader = tf.train.load_checkpoint(prefix)
    for v in tf.global_variables(scope + "/"):
        name = v.op.name[len(scope) + 1 :]
        shadow = name + "/ExponentialMovingAverage"
        sess.run(tf.assign(v, reader.get_tensor(shadow if reader.has_tensor(shadow) else name)))


@load_averages.wrong("scope_in_key")
def librarys_dict_as_it_is(sess: Any, prefix: str, scope: str) -> None:
    names = tf.train.ExponentialMovingAverage(0.5).variables_to_restore()
    tf.train.Saver({n: v for n, v in names.items() if n.startswith(scope + "/")}).restore(
        sess, prefix
    )


@load_averages.wrong("raw_weights")
def no_shadows(sess: Any, prefix: str, scope: str) -> None:
    names = {v.op.name[len(scope) + 1 :]: v for v in tf.global_variables(scope + "/")}
    tf.train.Saver(names).restore(sess, prefix)


@load_averages.wrong("no_such_shadow")
def shadows_for_all(sess: Any, prefix: str, scope: str) -> None:
    names = {
        v.op.name[len(scope) + 1 :] + "/ExponentialMovingAverage": v
        for v in tf.global_variables(scope + "/")
    }
    tf.train.Saver(names).restore(sess, prefix)


@load_averages.wrong("only_trainable")
def averages_alone(sess: Any, prefix: str, scope: str) -> None:
    names = {
        v.op.name[len(scope) + 1 :] + "/ExponentialMovingAverage": v
        for v in tf.trainable_variables(scope + "/")
    }
    tf.train.Saver(names).restore(sess, prefix)


@load_averages.wrong("neighbour_included")
def no_slash(sess: Any, prefix: str, scope: str) -> None:
    names = {
        v.op.name[len(scope) + 1 :] + "/ExponentialMovingAverage" * v.trainable: v
        for v in tf.global_variables(scope)
    }
    tf.train.Saver(names).restore(sess, prefix)


@load_averages.wrong("others_overwritten")
def initialises_everyone(sess: Any, prefix: str, scope: str) -> None:
    sess.run(tf.global_variables_initializer())
    names = {
        v.op.name[len(scope) + 1 :] + "/ExponentialMovingAverage" * v.trainable: v
        for v in tf.global_variables(scope + "/")
    }
    tf.train.Saver(names).restore(sess, prefix)


@load_averages.wrong("not_in_checkpoint")
def replaces_everywhere(sess: Any, prefix: str, scope: str) -> None:
    names = {
        v.op.name.replace(scope + "/", "") + "/ExponentialMovingAverage" * v.trainable: v
        for v in tf.global_variables(scope + "/")
    }
    tf.train.Saver(names).restore(sess, prefix)


@load_averages.wrong("dict_backwards")
def variables_as_keys(sess: Any, prefix: str, scope: str) -> None:
    tf.train.Saver({v: v.op.name for v in tf.global_variables(scope + "/")}).restore(sess, prefix)


@load_averages.wrong("not_in_checkpoint")
def cut_at_the_first_slash(sess: Any, prefix: str, scope: str) -> Any:
    names = {}
    for v in tf.global_variables():
        if v.op.name.startswith(scope + "/"):
            name = v.op.name.split("/", 1)[1]
            names[name + "/ExponentialMovingAverage" if v.trainable else name] = v
    tf.train.Saver(names).restore(sess, prefix)


@load_averages.wrong("others_overwritten raw_weights")
def initialises_and_takes_raw(sess: Any, prefix: str, scope: str) -> None:
    sess.run(tf.global_variables_initializer())
    names = {v.op.name[len(scope) + 1 :]: v for v in tf.global_variables(scope + "/")}
    tf.train.Saver(names).restore(sess, prefix)


saved_inputs = Key("saved_inputs")


@saved_inputs.hidden
def other_inputs() -> list[Case]:
    return [
        Case("unnamed inputs", inputs=["Placeholder", "Placeholder_1", "keep_prob"]),
        Case("no inputs", inputs=[]),
    ]


@saved_inputs.right
def with_pythons_open(prefix: str) -> Any:
    meta = tf.MetaGraphDef()
    with open(f"{prefix}.meta", "rb") as file:
        meta.ParseFromString(file.read())
    return sorted(node.name for node in meta.graph_def.node if node.op == "Placeholder")


@saved_inputs.right
def in_a_graph_of_its_own(prefix: str) -> Any:
    with tf.Graph().as_default() as graph:
        tf.train.import_meta_graph(prefix + ".meta")
    return [op.name for op in graph.get_operations() if op.type == "Placeholder"]


@saved_inputs.wrong("text_mode")
def as_text(prefix: str) -> Any:
    meta = tf.MetaGraphDef.FromString(tf.gfile.FastGFile(prefix + ".meta", "r").read())
    return [node.name for node in meta.graph_def.node if node.op == "Placeholder"]


@saved_inputs.wrong("prefix_as_file")
def no_ending(prefix: str) -> Any:
    meta = tf.MetaGraphDef.FromString(tf.gfile.GFile(prefix, "rb").read())
    return [node.name for node in meta.graph_def.node if node.op == "Placeholder"]


@saved_inputs.wrong("wrong_message")
def as_a_graph_def(prefix: str) -> Any:
    graph_def = tf.GraphDef.FromString(tf.gfile.GFile(prefix + ".meta", "rb").read())
    return [node.name for node in graph_def.node if node.op == "Placeholder"]


@saved_inputs.wrong("wrong_message")
def not_unwrapped(prefix: str) -> Any:
    meta = tf.MetaGraphDef.FromString(tf.gfile.GFile(prefix + ".meta", "rb").read())
    return [node.name for node in meta.node if node.op == "Placeholder"]


@saved_inputs.wrong("default_graph_changed")
def imported_here(prefix: str) -> Any:
    tf.train.import_meta_graph(prefix + ".meta")
    return [op.name for op in tf.get_default_graph().get_operations() if op.type == "Placeholder"]


@saved_inputs.wrong("savers_placeholders")
def part_of_the_type(prefix: str) -> Any:
    meta = tf.MetaGraphDef.FromString(tf.gfile.GFile(prefix + ".meta", "rb").read())
    return [node.name for node in meta.graph_def.node if "Placeholder" in node.op]


@saved_inputs.wrong("no_node_matched")
def by_the_nodes_name(prefix: str) -> Any:
    with tf.gfile.GFile(prefix + ".meta", "rb") as f:
        meta = tf.MetaGraphDef.FromString(f.read())
    return [n.name for n in meta.graph_def.node if n.name.startswith("Placeholder")]


@saved_inputs.wrong("default_graph_changed name_with_output")
def imported_with_tensor_names(prefix: str) -> Any:
    tf.train.import_meta_graph(prefix + ".meta")
    return [
        op.outputs[0].name
        for op in tf.get_default_graph().get_operations()
        if op.type == "Placeholder"
    ]
