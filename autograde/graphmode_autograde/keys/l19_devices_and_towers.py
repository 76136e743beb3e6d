"""Keys for lesson 19."""

from typing import Any, TypeAlias

from graphmode.checking.toolkit import Answer, Case, Tensor, tf
from graphmode.exercises.l19_devices_and_towers import losses_case, towers_case
from graphmode_autograde.key import Key

Pairs: TypeAlias = list[tuple[Tensor, Tensor]]

shared_machine_config = Key("shared_machine_config")


@shared_machine_config.hidden
def other_gpus() -> list[Case]:
    return [
        Case("three GPUs", gpus=[2, 10, 5], fraction=0.25),
        Case("none at all", gpus=[], fraction=1.0),
    ]


@shared_machine_config.right
def always_counted(gpus: list[int], fraction: float) -> Any:
    options = tf.GPUOptions(
        visible_device_list=",".join(map(str, gpus)),
        allow_growth=True,
        per_process_gpu_memory_fraction=fraction,
    )
    return tf.ConfigProto(
        gpu_options=options, allow_soft_placement=True, device_count={"GPU": len(gpus)}
    )


@shared_machine_config.right
def field_by_field(gpus: list[int], fraction: float) -> Any:
    config = tf.ConfigProto(allow_soft_placement=True)
    if not gpus:
        config.device_count["GPU"] = 0
        return config
    config.gpu_options.visible_device_list = str(gpus)[1:-1]
    config.gpu_options.allow_growth = True
    config.gpu_options.per_process_gpu_memory_fraction = fraction
    return config


@shared_machine_config.wrong("empty_means_all")
def empty_string(gpus: list[int], fraction: float) -> Any:
    options = tf.GPUOptions(
        visible_device_list=",".join(map(str, gpus)),
        allow_growth=True,
        per_process_gpu_memory_fraction=fraction,
    )
    return tf.ConfigProto(gpu_options=options, allow_soft_placement=True)


@shared_machine_config.wrong("device_list_format")
def with_brackets(gpus: list[int], fraction: float) -> Any:
    options = tf.GPUOptions(
        visible_device_list=str(gpus), allow_growth=True, per_process_gpu_memory_fraction=fraction
    )
    return tf.ConfigProto(
        gpu_options=options, allow_soft_placement=True, device_count={"GPU": len(gpus)}
    )


@shared_machine_config.wrong("device_list_format")
def a_real_list(gpus: list[int], fraction: float) -> Any:
    options = tf.GPUOptions(
        visible_device_list=gpus, allow_growth=True, per_process_gpu_memory_fraction=fraction
    )
    return tf.ConfigProto(
        gpu_options=options, allow_soft_placement=True, device_count={"GPU": len(gpus)}
    )


@shared_machine_config.wrong("options_alone")
def no_config(gpus: list[int], fraction: float) -> Any:
    return tf.GPUOptions(
        visible_device_list=",".join(map(str, gpus)),
        allow_growth=True,
        per_process_gpu_memory_fraction=fraction,
    )


@shared_machine_config.wrong("gpus_not_chosen")
def only_counted(gpus: list[int], fraction: float) -> Any:
    return tf.ConfigProto(allow_soft_placement=True, device_count={"GPU": len(gpus)})


@shared_machine_config.wrong("memory_grabbed")
def no_growth(gpus: list[int], fraction: float) -> Any:
    options = tf.GPUOptions(
        visible_device_list=",".join(map(str, gpus)), per_process_gpu_memory_fraction=fraction
    )
    return tf.ConfigProto(
        gpu_options=options, allow_soft_placement=True, device_count={"GPU": len(gpus)}
    )


@shared_machine_config.wrong("strict_placement")
def no_soft_placement(gpus: list[int], fraction: float) -> Any:
    options = tf.GPUOptions(
        visible_device_list=",".join(map(str, gpus)),
        allow_growth=True,
        per_process_gpu_memory_fraction=fraction,
    )
    return tf.ConfigProto(gpu_options=options, device_count={"GPU": len(gpus)})


@shared_machine_config.wrong("other_gpus")
def put_in_order(gpus: list[int], fraction: float) -> Any:
    options = tf.GPUOptions(
        visible_device_list=",".join(map(str, sorted(gpus))),
        allow_growth=True,
        per_process_gpu_memory_fraction=fraction,
    )
    return tf.ConfigProto(
        gpu_options=options, allow_soft_placement=True, device_count={"GPU": len(gpus)}
    )


@shared_machine_config.wrong("no_such_card")
def minus_one_for_none(gpus: list[int], fraction: float) -> Any:
    cards = ",".join(map(str, gpus)) or "-1"
    options = tf.GPUOptions(
        visible_device_list=cards, allow_growth=True, per_process_gpu_memory_fraction=fraction
    )
    return tf.ConfigProto(gpu_options=options, allow_soft_placement=True)


@shared_machine_config.wrong("no_such_field")
def options_at_the_top(gpus: list[int], fraction: float) -> Any:
    return tf.ConfigProto(allow_soft_placement=True, allow_growth=True)


@shared_machine_config.wrong("count_too_low")
def never_any_gpu(gpus: list[int], fraction: float) -> Any:
    options = tf.GPUOptions(
        visible_device_list=",".join(map(str, gpus)),
        allow_growth=True,
        per_process_gpu_memory_fraction=fraction,
    )
    return tf.ConfigProto(gpu_options=options, allow_soft_placement=True, device_count={"GPU": 0})


@shared_machine_config.wrong("memory_grabbed strict_placement")
def neither_growth_nor_soft(gpus: list[int], fraction: float) -> Any:
    options = tf.GPUOptions(
        visible_device_list=",".join(map(str, gpus)), per_process_gpu_memory_fraction=fraction
    )
    return tf.ConfigProto(gpu_options=options, device_count={"GPU": len(gpus)})


variables_on_cpu = Key("variables_on_cpu")


@variables_on_cpu.hidden
def other_workers() -> list[Case]:
    return [
        Case(
            "a long name",
            worker="/job:localhost/replica:0/task:0/device:CPU:1",
            own="/gpu:2",
            names=["table", "scale", "weights"],
        ),
        Case("the first GPU", worker="/device:GPU:0", own="/cpu:0", names=["u", "v", "uv"]),
    ]


@variables_on_cpu.right
def parameter_server_style(worker: str) -> Any:
    return tf.train.replica_device_setter(
        ps_tasks=1, ps_device="/cpu:0", worker_device=worker, ps_ops=["VarHandleOp", "VariableV2"]
    )


@variables_on_cpu.right
def every_variable_op(worker: str) -> Any:
    return lambda op: op.device or ("/device:CPU:0" if "Var" in op.type else worker)


@variables_on_cpu.right
def with_device_specs(worker: str) -> Any:
    def place(op: Tensor) -> Any:
        if op.type in ("VarHandleOp", "VariableV2"):
            return tf.DeviceSpec(job="localhost", device_type="CPU", device_index=0)
        return tf.DeviceSpec.from_string(op.device or worker)

    return place


@variables_on_cpu.wrong("request_overridden")
def two_cases(worker: str) -> Any:
    return lambda op: "/cpu:0" if op.type in ("VarHandleOp", "VariableV2") else worker


@variables_on_cpu.wrong("variable_type_missed")
def old_types(worker: str) -> Any:
    return lambda op: op.device or ("/cpu:0" if op.type in ("Variable", "VariableV2") else worker)


@variables_on_cpu.wrong("variable_type_missed")
def new_type(worker: str) -> Any:
    return lambda op: op.device or ("/cpu:0" if op.type == "VarHandleOp" else worker)


@variables_on_cpu.wrong("work_off_the_worker")
def fixed_worker(worker: str) -> Any:
    return lambda op: (
        op.device or ("/cpu:0" if op.type in ("VarHandleOp", "VariableV2") else "/gpu:0")
    )


@variables_on_cpu.wrong("work_off_the_worker")
def worker_forgotten(worker: str) -> Any:
    return lambda op: "/cpu:0" if op.type in ("VarHandleOp", "VariableV2") else op.device


@variables_on_cpu.wrong("not_a_device_function")
def a_block(worker: str) -> Any:
    return tf.device(worker)


@variables_on_cpu.wrong("malformed_device")
def no_slash(worker: str) -> Any:
    return lambda op: op.device or ("cpu:0" if op.type in ("VarHandleOp", "VariableV2") else worker)


@variables_on_cpu.wrong("nothing_placed")
def compared_with_none(worker: str) -> Any:
    def place(op: Tensor) -> str:
        if op.device is not None:
            return op.device
        return "/cpu:0" if op.type in ("VarHandleOp", "VariableV2") else worker

    return place


@variables_on_cpu.wrong("variable_type_missed request_overridden")
def two_cases_and_one_type(worker: str) -> Any:
    return lambda op: "/cpu:0" if op.type == "VariableV2" else worker


split_batch = Key("split_batch")


@split_batch.hidden
def other_batches() -> list[Case]:
    return [
        Case("5 shards", count=5, example=[3, 1], batches=[5, 9, 23]),
        Case("2 shards", count=2, example=[1], batches=[2, 13]),
    ]


@split_batch.right
def by_sizes(x: Tensor, count: int) -> Any:
    size = tf.shape(x)[0]
    extra = tf.cast(tf.range(count) < size % count, tf.int32)
    return tf.split(x, size // count + extra, num=count)


@split_batch.right
def by_owner(x: Tensor, count: int) -> Any:
    size = tf.shape(x)[0]
    return tuple(tf.dynamic_partition(x, tf.range(size) * count // size, count))


@split_batch.wrong("even_split_only")
def plain_split(x: Tensor, count: int) -> Any:
    return tf.split(x, count)


@split_batch.wrong("examples_dropped")
def rounded_down(x: Tensor, count: int) -> Any:
    size = tf.shape(x)[0] // count
    return [x[i * size : (i + 1) * size] for i in range(count)]


@split_batch.wrong("lopsided_shards")
def remainder_to_the_last(x: Tensor, count: int) -> Any:
    size = tf.shape(x)[0] // count
    return [x[i * size : (i + 1) * size if i < count - 1 else None] for i in range(count)]


@split_batch.wrong("lopsided_shards")
def rounded_up(x: Tensor, count: int) -> Any:
    size = (tf.shape(x)[0] + count - 1) // count
    return [x[i * size : (i + 1) * size] for i in range(count)]


@split_batch.wrong("static_batch")
def from_the_static_shape(x: Tensor, count: int) -> Any:
    size = x.shape[0]
    return [x[i * size // count : (i + 1) * size // count] for i in range(count)]


@split_batch.wrong("shards_out_of_order")
def dealt_like_cards(x: Tensor, count: int) -> Any:
    return [x[i::count] for i in range(count)]


@split_batch.wrong("fractional_cut")
def true_division(x: Tensor, count: int) -> Any:
    size = tf.shape(x)[0]
    return [x[i * size / count : (i + 1) * size / count] for i in range(count)]


@split_batch.wrong("rank_assumed")
def rows_of_a_matrix(x: Tensor, count: int) -> Any:
    size = tf.shape(x)[0]
    return [x[i * size // count : (i + 1) * size // count, :] for i in range(count)]


@split_batch.wrong("examples_repeated")
def ends_included(x: Tensor, count: int) -> Any:
    size = tf.shape(x)[0] // count
    return [x[i * size : (i + 1) * size + 1] for i in range(count)]


average_towers = Key("average_towers")


@average_towers.hidden
def other_shards() -> list[Case]:
    return [towers_case(20, [1, 7, 2, 4]), towers_case(24, [5])]


@average_towers.right
def without_a_dense_shape(towers: list[Pairs], sizes: list[Tensor]) -> Pairs:
    shares = tf.unstack(tf.cast(tf.stack(sizes) / tf.reduce_sum(sizes), tf.float32))
    averaged = []
    for pairs in zip(*towers, strict=True):
        first, variable = pairs[0]
        weighted = [(share, pair[0]) for share, pair in zip(shares, pairs, strict=True)]
        if first is None:
            mean = None
        elif isinstance(first, tf.IndexedSlices):
            mean = tf.IndexedSlices(
                tf.concat([share * slope.values for share, slope in weighted], 0),
                tf.concat([slope.indices for _, slope in weighted], 0),
            )
        else:
            mean = tf.add_n([share * slope for share, slope in weighted])
        averaged.append((mean, variable))
    return averaged


@average_towers.right
def repeated_rows_merged(towers: list[Pairs], sizes: list[Tensor]) -> Pairs:
    counts = tf.cast(tf.stack(sizes), tf.float32)
    shares = tf.unstack(counts / tf.reduce_sum(counts))

    def mean(slopes: list[Tensor]) -> Tensor:
        if slopes[0] is None:
            return None
        scaled = list(map(tf.scalar_mul, shares, slopes))
        if not isinstance(slopes[0], tf.IndexedSlices):
            return sum(scaled)
        rows, places = tf.unique(tf.concat([slope.indices for slope in scaled], 0))
        values = tf.concat([slope.values for slope in scaled], 0)
        merged = tf.unsorted_segment_sum(values, places, tf.size(rows))
        return tf.IndexedSlices(merged, rows, slopes[0].dense_shape)

    return [(mean([tower[i][0] for tower in towers]), v) for i, (_, v) in enumerate(towers[0])]


@average_towers.wrong("unequal_shards")
def plain_mean(towers: list[Pairs], sizes: list[Tensor]) -> Pairs:
    shares = [1 / len(towers)] * len(towers)
    averaged = []
    for index, (first, variable) in enumerate(towers[0]):
        terms = zip(shares, (tower[index][0] for tower in towers), strict=True)
        mean = (
            None
            if first is None
            else tf.add_n([share * tf.convert_to_tensor(slope) for share, slope in terms])
        )
        averaged.append((mean, variable))
    return averaged


@average_towers.wrong("summed_gradients")
def plain_sum(towers: list[Pairs], sizes: list[Tensor]) -> Pairs:
    shares = [1.0] * len(towers)
    averaged = []
    for index, (first, variable) in enumerate(towers[0]):
        terms = zip(shares, (tower[index][0] for tower in towers), strict=True)
        mean = (
            None
            if first is None
            else tf.add_n([share * tf.convert_to_tensor(slope) for share, slope in terms])
        )
        averaged.append((mean, variable))
    return averaged


@average_towers.wrong("sparse_made_dense")
def all_dense(towers: list[Pairs], sizes: list[Tensor]) -> Pairs:
    shares = [tf.cast(size / sum(sizes), tf.float32) for size in sizes]
    averaged = []
    for index, (first, variable) in enumerate(towers[0]):
        terms = zip(shares, (tower[index][0] for tower in towers), strict=True)
        mean = (
            None
            if first is None
            else tf.add_n([share * tf.convert_to_tensor(slope) for share, slope in terms])
        )
        averaged.append((mean, variable))
    return averaged


@average_towers.wrong("divided_twice")
def mean_of_weighted(towers: list[Pairs], sizes: list[Tensor]) -> Pairs:
    shares = [tf.cast(size / sum(sizes), tf.float32) for size in sizes]
    averaged = []
    for index, (first, variable) in enumerate(towers[0]):
        terms = zip(shares, (tower[index][0] for tower in towers), strict=True)
        mean = (
            None if first is None else tf.reduce_mean([share * slope for share, slope in terms], 0)
        )
        averaged.append((mean, variable))
    return averaged


@average_towers.wrong("sparse_as_tensor")
def float_times_slices(towers: list[Pairs], sizes: list[Tensor]) -> Pairs:
    shares = [1 / len(towers)] * len(towers)
    averaged = []
    for index, (first, variable) in enumerate(towers[0]):
        terms = zip(shares, (tower[index][0] for tower in towers), strict=True)
        mean = None if first is None else sum(share * slope for share, slope in terms)
        averaged.append((mean, variable))
    return averaged


@average_towers.wrong("integer_sizes")
def shares_not_cast(towers: list[Pairs], sizes: list[Tensor]) -> Pairs:
    shares = [size / sum(sizes) for size in sizes]
    averaged = []
    for index, (first, variable) in enumerate(towers[0]):
        terms = zip(shares, (tower[index][0] for tower in towers), strict=True)
        mean = (
            None
            if first is None
            else tf.add_n([share * tf.convert_to_tensor(slope) for share, slope in terms])
        )
        averaged.append((mean, variable))
    return averaged


@average_towers.wrong("none_gradient")
def every_gradient_stacked(towers: list[Pairs], sizes: list[Tensor]) -> Pairs:
    return [
        (tf.reduce_mean([tf.expand_dims(slope, 0) for slope, _ in pairs], [0, 1]), pairs[0][1])
        for pairs in zip(*towers, strict=True)
    ]


@average_towers.wrong("none_gradient")
def unused_variable_dropped(towers: list[Pairs], sizes: list[Tensor]) -> Pairs:
    shares = tf.unstack(tf.cast(tf.stack(sizes) / tf.reduce_sum(sizes), tf.float32))
    averaged = []
    for pairs in zip(*towers, strict=True):
        first, variable = pairs[0]
        weighted = [(share, pair[0]) for share, pair in zip(shares, pairs, strict=True)]
        if first is None:
            continue
        if isinstance(first, tf.IndexedSlices):
            mean = tf.IndexedSlices(
                tf.concat([share * slope.values for share, slope in weighted], 0),
                tf.concat([slope.indices for _, slope in weighted], 0),
            )
        else:
            mean = tf.add_n([share * slope for share, slope in weighted])
        averaged.append((mean, variable))
    return averaged


@average_towers.wrong("sparse_rows_mixed")
def values_added(towers: list[Pairs], sizes: list[Tensor]) -> Pairs:
    shares = tf.unstack(tf.cast(tf.stack(sizes) / tf.reduce_sum(sizes), tf.float32))
    averaged = []
    for pairs in zip(*towers, strict=True):
        first, variable = pairs[0]
        weighted = [(share, pair[0]) for share, pair in zip(shares, pairs, strict=True)]
        if first is None:
            mean = None
        elif isinstance(first, tf.IndexedSlices):
            mean = tf.IndexedSlices(
                sum(share * slope.values for share, slope in weighted), first.indices
            )
        else:
            mean = tf.add_n([share * slope for share, slope in weighted])
        averaged.append((mean, variable))
    return averaged


@average_towers.wrong("one_tower_only")
def first_tower(towers: list[Pairs], sizes: list[Tensor]) -> Pairs:
    return towers[0]


@average_towers.wrong("sparse_not_weighted")
def rows_only_joined(towers: list[Pairs], sizes: list[Tensor]) -> Pairs:
    shares = tf.unstack(tf.cast(tf.stack(sizes) / tf.reduce_sum(sizes), tf.float32))
    averaged = []
    for pairs in zip(*towers, strict=True):
        first, variable = pairs[0]
        weighted = [(share, pair[0]) for share, pair in zip(shares, pairs, strict=True)]
        if first is None:
            mean = None
        elif isinstance(first, tf.IndexedSlices):
            mean = tf.IndexedSlices(
                tf.concat([slope.values for _, slope in weighted], 0),
                tf.concat([slope.indices for _, slope in weighted], 0),
            )
        else:
            mean = tf.add_n([share * slope for share, slope in weighted])
        averaged.append((mean, variable))
    return averaged


@average_towers.wrong("unequal_shards sparse_not_weighted")
def equal_shares_and_rows_only_joined(towers: list[Pairs], sizes: list[Tensor]) -> Pairs:
    shares = [1 / len(towers)] * len(towers)
    averaged = []
    for pairs in zip(*towers, strict=True):
        first, variable = pairs[0]
        weighted = [(share, pair[0]) for share, pair in zip(shares, pairs, strict=True)]
        if first is None:
            mean = None
        elif isinstance(first, tf.IndexedSlices):
            mean = tf.IndexedSlices(
                tf.concat([slope.values for _, slope in weighted], 0),
                tf.concat([slope.indices for _, slope in weighted], 0),
            )
        else:
            mean = tf.add_n([share * slope for share, slope in weighted])
        averaged.append((mean, variable))
    return averaged


@average_towers.wrong("variables_left_out")
def bare_gradients(towers: list[Pairs], sizes: list[Tensor]) -> Any:
    shares = tf.unstack(tf.cast(tf.stack(sizes) / tf.reduce_sum(sizes), tf.float32))
    averaged = []
    for pairs in zip(*towers, strict=True):
        first, _ = pairs[0]
        weighted = [(share, pair[0]) for share, pair in zip(shares, pairs, strict=True)]
        if first is None:
            mean = None
        elif isinstance(first, tf.IndexedSlices):
            mean = tf.IndexedSlices(
                tf.concat([share * slope.values for share, slope in weighted], 0),
                tf.concat([slope.indices for _, slope in weighted], 0),
            )
        else:
            mean = tf.add_n([share * slope for share, slope in weighted])
        averaged.append(mean)
    return averaged


tower_losses = Key("tower_losses")


@tower_losses.hidden
def other_devices() -> list[Case]:
    return [losses_case(30, ["/device:GPU:1", "/device:CPU:1"]), losses_case(31, ["/gpu:2"])]


@tower_losses.right
def by_counting_entries(model: Answer, shards: list[Tensor], devices: list[str]) -> list[Tensor]:
    losses = []
    template = tf.make_template("model", model)
    for shard, device in zip(shards, devices, strict=True):
        before = len(tf.get_collection("losses"))
        with tf.device(device):
            template(shard)
        losses.append(sum(tf.get_collection("losses")[before:]))
    penalty = tf.add_n(tf.get_collection(tf.GraphKeys.REGULARIZATION_LOSSES))
    return [loss + penalty for loss in losses]


@tower_losses.right
def reuse_inside_a_scope(model: Answer, shards: list[Tensor], devices: list[str]) -> list[Tensor]:
    with tf.variable_scope(tf.get_variable_scope()) as scope:
        for index, shard in enumerate(shards):
            with tf.device(devices[index]), tf.name_scope(f"t{index}"):
                model(tf.identity(shard))
            scope.reuse_variables()
    penalty = tf.losses.get_regularization_loss()
    return [tf.add_n(tf.get_collection("losses", f"t{i}/")) + penalty for i in range(len(shards))]


@tower_losses.wrong("all_towers_collected")
def as_in_the_statement(model: Answer, shards: list[Tensor], devices: list[str]) -> list[Tensor]:
    losses = []
    for shard, device in zip(shards, devices, strict=True):
        with tf.device(device):
            model(shard)
            losses.append(tf.add_n(tf.get_collection("losses")))
        tf.get_variable_scope().reuse_variables()
    return losses


@tower_losses.wrong("penalty_missing")
def terms_only(model: Answer, shards: list[Tensor], devices: list[str]) -> list[Tensor]:
    losses = []
    for index, (shard, device) in enumerate(zip(shards, devices, strict=True)):
        with (
            tf.device(device),
            tf.variable_scope("model", reuse=tf.AUTO_REUSE),
            tf.name_scope(f"tower_{index}") as prefix,
        ):
            model(shard)
            losses.append(tf.add_n(tf.get_collection("losses", prefix)))
    return losses


@tower_losses.wrong("penalty_missing")
def penalty_shared_out(model: Answer, shards: list[Tensor], devices: list[str]) -> list[Tensor]:
    losses = []
    for index, (shard, device) in enumerate(zip(shards, devices, strict=True)):
        with (
            tf.device(device),
            tf.variable_scope("model", reuse=tf.AUTO_REUSE),
            tf.name_scope(f"tower_{index}") as prefix,
        ):
            model(shard)
            losses.append(
                tf.add_n(tf.get_collection("losses", prefix))
                + tf.losses.get_regularization_loss() / len(shards)
            )
    return losses


@tower_losses.wrong("reuse_leaked")
def switched_on_for_good(model: Answer, shards: list[Tensor], devices: list[str]) -> list[Tensor]:
    losses = []
    for index, (shard, device) in enumerate(zip(shards, devices, strict=True)):
        with tf.device(device), tf.name_scope(f"tower_{index}") as prefix:
            model(shard)
            losses.append(
                tf.add_n(tf.get_collection("losses", prefix)) + tf.losses.get_regularization_loss()
            )
        tf.get_variable_scope().reuse_variables()
    return losses


@tower_losses.wrong("variables_not_shared")
def a_variable_scope_each(model: Answer, shards: list[Tensor], devices: list[str]) -> list[Tensor]:
    losses = []
    for index, (shard, device) in enumerate(zip(shards, devices, strict=True)):
        with tf.device(device), tf.variable_scope(f"tower_{index}"):
            model(shard)
            losses.append(
                tf.add_n(tf.get_collection("losses", f"tower_{index}/"))
                + tf.losses.get_regularization_loss()
            )
    return losses


@tower_losses.wrong("variables_not_shared")
def no_reuse(model: Answer, shards: list[Tensor], devices: list[str]) -> list[Tensor]:
    losses = []
    for index, (shard, device) in enumerate(zip(shards, devices, strict=True)):
        with tf.device(device), tf.name_scope(f"tower_{index}") as prefix:
            model(shard)
            losses.append(
                tf.add_n(tf.get_collection("losses", prefix)) + tf.losses.get_regularization_loss()
            )
    return losses


@tower_losses.wrong("tower_misplaced")
def numbered_gpus(model: Answer, shards: list[Tensor], devices: list[str]) -> list[Tensor]:
    losses = []
    for index, shard in enumerate(shards):
        with (
            tf.device(f"/gpu:{index}"),
            tf.variable_scope("model", reuse=tf.AUTO_REUSE),
            tf.name_scope(f"tower_{index}") as prefix,
        ):
            model(shard)
            losses.append(
                tf.add_n(tf.get_collection("losses", prefix)) + tf.losses.get_regularization_loss()
            )
    return losses


@tower_losses.wrong("nothing_collected")
def outer_scope_forgotten(model: Answer, shards: list[Tensor], devices: list[str]) -> list[Tensor]:
    losses = []
    for index, (shard, device) in enumerate(zip(shards, devices, strict=True)):
        with (
            tf.device(device),
            tf.variable_scope("model", reuse=tf.AUTO_REUSE),
            tf.name_scope(f"tower_{index}"),
        ):
            model(shard)
            losses.append(
                tf.add_n(tf.get_collection("losses", f"tower_{index}"))
                + tf.losses.get_regularization_loss()
            )
    return losses


@tower_losses.wrong("scope_prefix")
def no_slash_in_the_filter(model: Answer, shards: list[Tensor], devices: list[str]) -> list[Tensor]:
    with tf.variable_scope(tf.get_variable_scope(), reuse=tf.AUTO_REUSE):
        for index, shard in enumerate(shards):
            with tf.device(devices[index]), tf.name_scope(f"tower_{index}"):
                model(shard)
    penalty = tf.losses.get_regularization_loss()
    return [sum(tf.get_collection("losses", f"tower_{i}")) + penalty for i in range(len(shards))]


@tower_losses.wrong("one_term_only")
def newest_entry(model: Answer, shards: list[Tensor], devices: list[str]) -> list[Tensor]:
    losses = []
    for shard, device in zip(shards, devices, strict=True):
        with tf.device(device), tf.variable_scope("model", reuse=tf.AUTO_REUSE):
            model(shard)
            losses.append(tf.get_collection("losses")[-1] + tf.losses.get_regularization_loss())
    return losses


@tower_losses.wrong("reuse_leaked penalty_missing")
def only_the_terms_mended(model: Answer, shards: list[Tensor], devices: list[str]) -> list[Tensor]:
    losses = []
    for index, (shard, device) in enumerate(zip(shards, devices, strict=True)):
        with tf.device(device), tf.name_scope(f"tower_{index}") as prefix:
            model(shard)
            losses.append(tf.add_n(tf.get_collection("losses", prefix)))
        tf.get_variable_scope().reuse_variables()
    return losses
