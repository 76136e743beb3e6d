"""Checks for lesson 19: where ops are placed, and whether towers add up to one device."""

import re
from typing import Any

import numpy as np

from graphmode.checking.toolkit import (
    Answer,
    Case,
    Evidence,
    Exercise,
    Failed,
    RunnableGraph,
    Tensor,
    describe_shape,
    expect_close,
    is_close,
    placeholder_like,
    random_floats,
    require_parts,
    require_tensor,
    say,
    tf,
    tf2,
)

CPU = "/cpu:0"
# What a session can read. Importing a graph tidies other spellings, so running it would not tell.
_SESSION_SPELLING = re.compile(r"(/\w+(:[\w*]+)+)*/?")


def same_device(name: str, other: str) -> bool:
    """Whether two spellings mean one device of this machine. No index means the first."""

    def meaning(spelling: str) -> tuple[Any, ...]:
        spec = tf.DeviceSpec.from_string(spelling)
        process = (spec.job or "localhost", spec.replica or 0, spec.task or 0)
        return (*process, (spec.device_type or "").upper(), spec.device_index or 0)

    try:
        return meaning(name) == meaning(other)
    except ValueError:
        return False


def _is_on(graph: RunnableGraph, place: Any, device: str) -> bool:
    return same_device(graph.nodes[place.node].device, device)


def _misplaced(graph: RunnableGraph, why: str, place: Any, device: str) -> Failed:
    found = graph.nodes[place.node].device or "no device"
    return Failed(
        why, say("{} asks for {}, and belongs on {}", place.node, found, device), mark=[place]
    )


def _require_list(value: Any, length: int, of: str) -> list[Any]:
    if value is None:
        raise Failed("no_return")
    if not isinstance(value, list | tuple):
        raise Failed(
            say("your result is not a list of {}", of), say("its type is {}", type(value).__name__)
        )
    if len(value) != length:
        raise Failed(
            say("your list has the wrong number of {}", of), say("{} for {}", len(value), length)
        )
    return list(value)


class SharedMachineConfig(Exercise):
    points = 1

    def cases(self) -> list[Case]:
        return [
            Case("GPUs [3, 1] and fraction 0.4", gpus=[3, 1], fraction=0.4),
            Case("GPU [0] and fraction 0.9", gpus=[0], fraction=0.9),
            Case("no GPUs", gpus=[], fraction=0.5),
        ]

    def probe(self, answer: Answer, case: Case) -> Evidence:
        config = answer(case.gpus, case.fraction)
        if config is None:
            raise Failed("no_return")
        if isinstance(config, tf.GPUOptions):
            raise Failed("options_alone")
        if not isinstance(config, tf.ConfigProto):
            raise Failed(
                "your result is not a ConfigProto", say("its type is {}", type(config).__name__)
            )
        return Evidence(
            limit=config.device_count.get("GPU"),
            soft=config.allow_soft_placement,
            visible=config.gpu_options.visible_device_list,
            grows=config.gpu_options.allow_growth,
            fraction=config.gpu_options.per_process_gpu_memory_fraction,
        )

    def judge(self, graph: RunnableGraph, case: Case) -> None:
        if case.gpus:
            self._judge_gpus(graph, case)
        elif graph["limit"] != 0:
            if graph["visible"]:
                raise Failed("no_such_card", say("it is {!r:.100}", graph["visible"]))
            raise Failed("empty_means_all")
        if not graph["soft"]:
            raise Failed("strict_placement")

    def _judge_gpus(self, graph: RunnableGraph, case: Case) -> None:
        if not graph["visible"]:
            raise Failed("gpus_not_chosen")
        detail = say("visible_device_list is {!r:.100}", graph["visible"])
        numbers = [part.strip() for part in graph["visible"].split(",")]
        if not all(number.isdigit() for number in numbers):
            raise Failed("device_list_format", detail)
        if numbers != [str(gpu) for gpu in case.gpus]:
            raise Failed("your configuration lists other GPUs, or another order", detail)
        if graph["limit"] is not None and graph["limit"] < len(case.gpus):
            raise Failed("your device_count leaves out some of the listed GPUs")
        if not graph["grows"]:
            raise Failed("memory_grabbed", "it takes its share all at once")
        if not graph["fraction"]:
            raise Failed("memory_grabbed", "it has no upper limit")
        expect_close(graph["fraction"], case.fraction, "the memory fraction")


class VariablesOnCpu(Exercise):
    points = 2
    cpu_devices = 3

    def cases(self) -> list[Case]:
        return [
            Case("the worker /gpu:1", worker="/gpu:1", own="/cpu:2", names=["w", "b", "product"]),
            Case("the worker /cpu:2", worker="/cpu:2", own="/cpu:1", names=["a", "c", "Variable"]),
        ]

    def probe(self, answer: Answer, case: Case) -> Evidence:
        place = answer(case.worker)
        if place is None:
            raise Failed("no_return")
        if not callable(place) or hasattr(place, "__enter__"):
            raise Failed("not_a_device_function", say("its type is {}", type(place).__name__))
        x = tf.placeholder(tf.float32, [None, 2], "x")
        with tf.device(place):
            weights = tf.get_variable(case.names[0], initializer=np.ones((2, 1), np.float32))
            bias = tf.Variable([1.0], name=case.names[1], use_resource=False)
            product = tf.matmul(x, weights, name=case.names[2])
            total = tf.add(product, bias, name="total")
            with tf.device(case.own):
                output = tf.square(total, name="output")
        return Evidence(x=x, stores=[weights, bias], work=[product, total], output=output)

    def judge(self, graph: RunnableGraph, case: Case) -> None:
        for node in graph.nodes.values():
            if not _SESSION_SPELLING.fullmatch(node.device):
                raise Failed(
                    "malformed_device", say("{} asks for {!r:.100}", node.name, node.device)
                )
        if not any(graph.nodes[place.node].device for place in graph["stores"] + graph["work"]):
            raise Failed("nothing_placed")
        for variable in graph["stores"]:
            if not _is_on(graph, variable, CPU):
                raise _misplaced(graph, "variable_type_missed", variable, CPU)
        for op in graph["work"]:
            if not _is_on(graph, op, case.worker):
                raise _misplaced(graph, "work_off_the_worker", op, case.worker)
        if not _is_on(graph, graph["output"], case.own):
            raise _misplaced(graph, "request_overridden", graph["output"], case.own)
        expect_close(graph.run("output", x=[[1.0, 2.0]]), [[16.0]], "the model's output")


class SplitBatch(Exercise):
    points = 2

    def cases(self) -> list[Case]:
        return [
            Case("3 shards", count=3, example=[2], batches=[6, 7, 11, 3]),
            Case("4 shards of a vector", count=4, example=[], batches=[5, 10]),
            Case("1 shard", count=1, example=[2, 2], batches=[3]),
        ]

    def probe(self, answer: Answer, case: Case) -> Evidence:
        x = tf.placeholder(tf.float32, [None, *case.example], "x")
        shards = _require_list(answer(x, case.count), case.count, "shards")
        return Evidence(x=x, shards=[require_tensor(shard, "a shard") for shard in shards])

    def judge(self, graph: RunnableGraph, case: Case) -> None:
        for size in case.batches:
            shape = (size, *case.example)
            batch = np.arange(np.prod(shape)).reshape(shape) + 0.5
            shards = graph.run("shards", x=batch)
            for shard in shards:
                if np.ndim(shard) != batch.ndim or shard.shape[1:] != shape[1:]:
                    found = say(
                        "got {} from {}", describe_shape(np.shape(shard)), describe_shape(shape)
                    )
                    raise Failed("a shard does not consist of whole examples", found)
                if shard.dtype.kind != "f":
                    raise Failed("a shard does not hold floats, as the batch does")
            sizes, joined = [len(shard) for shard in shards], np.concatenate(shards)
            detail = say("a batch of {} gives shards of {}", size, sizes)
            if len(joined) < size:
                raise Failed("examples_dropped", detail)
            if not is_close(joined, batch) and is_close(np.sort(joined, axis=0), batch):
                raise Failed("shards_out_of_order", detail)
            expect_close(joined, batch, "the batch that your shards add up to")
            if max(sizes) - min(sizes) > 1:
                raise Failed("lopsided_shards", detail)


_PARAMETERS = ("weights", "bias", "table")


def towers_case(seed: int, *splits: list[int]) -> Case:
    """Each split gives the sizes of the shards for one run of the same graph."""
    most = max(sum(split) for split in splits)
    return Case(
        "shards of " + ", then ".join(str(split) for split in splits),
        splits=list(splits),
        x=random_floats(seed, most, 3),
        ids=np.random.RandomState(seed).randint(0, 5, most, np.int64),
        weights=random_floats(seed + 1, 3, 2),
        bias=random_floats(seed + 2, 2),
        table=random_floats(seed + 3, 6, 2),
    )


def _pulls(case: Case, rows: slice) -> np.ndarray:
    """The gradient of the rows' mean loss with respect to the model's output."""
    output = case.x[rows] @ case.weights + case.bias + case.table[case.ids[rows]]
    return 2 * output / output.size


def _one_device(case: Case, rows: slice) -> list[np.ndarray]:
    pulls = _pulls(case, rows)
    return [case.x[rows].T @ pulls, pulls.sum(axis=0), _filled_in(case, pulls, case.ids[rows])]


def _filled_in(case: Case, values: Any, indices: Any) -> np.ndarray:
    values, indices = np.asarray(values), np.asarray(indices)
    if (
        values.dtype.kind != "f"
        or indices.dtype.kind != "i"
        or indices.ndim != 1
        or values.shape != (len(indices), *case.table.shape[1:])
        or not np.isin(indices, range(len(case.table))).all()
    ):
        detail = say("values {} and indices {}", list(values.shape), list(indices.shape))
        raise Failed("your sparse gradient does not pair each row of values with a row id", detail)
    table = np.zeros(case.table.shape)
    np.add.at(table, indices, values)
    return table


class AverageTowers(Exercise):
    points = 3
    cpu_devices = 3

    def cases(self) -> list[Case]:
        return [towers_case(1, [4, 4], [6, 1]), towers_case(5, [2, 2, 2], [2, 5, 3])]

    def probe(self, answer: Answer, case: Case) -> Evidence:
        with tf.device(CPU):
            made = [tf.get_variable(name, initializer=getattr(case, name)) for name in _PARAMETERS]
            unused = tf.get_variable("unused", initializer=[0.0])
        weights, bias, table = made
        variables = [weights, unused, bias, table]
        # The judge feeds each tower's gradients, which is far cheaper than building them.
        feeds, towers, sizes = [], [], []
        for index in range(len(case.splits[0])):
            with tf.device(f"/cpu:{1 + index % 2}"), tf.name_scope(f"tower_{index}"):
                dense = [placeholder_like(value, "slope") for value in (case.weights, case.bias)]
                values = placeholder_like(case.table, "values", batch=True)
                ids = placeholder_like(case.ids, "indices", batch=True)
                sparse = tf.IndexedSlices(values, ids, tf.constant(case.table.shape))
                towers.append(list(zip([dense[0], None, dense[1], sparse], variables, strict=True)))
                sizes.append(tf.placeholder(tf.int32, [], "size"))
                feeds.append([*dense, values, ids, sizes[-1]])
        result = answer(towers, sizes)
        if isinstance(result, list | tuple) and len(result) == len(made):
            raise Failed(
                "none_gradient", say("your list has {} pairs, not {}", len(made), len(variables))
            )
        pairs = _require_list(result, len(variables), "pairs")
        slopes = []
        for pair, variable in zip(pairs, variables, strict=True):
            if isinstance(pair, tf.Tensor | tf.IndexedSlices):
                raise Failed("your list holds gradients without their variables")
            slope, named = require_parts(pair, "gradient", "variable")
            if not isinstance(named, tf2.Variable) or named is not variable:
                raise Failed("your pairs do not end in the towers' variables, in the same order")
            if variable is unused:
                if slope is not None:
                    raise Failed("none_gradient", "the unused variable has got a gradient")
            elif variable is table and isinstance(slope, tf.IndexedSlices):
                slopes.append([require_tensor(part) for part in (slope.values, slope.indices)])
            else:
                slopes.append(require_tensor(slope, say("the gradient of {}", variable.op.name)))
        if any(part.dtype == tf.float64 for part in tf.nest.flatten(slopes)):
            raise Failed("a gradient is float64, which an optimizer cannot apply to its variable")
        return Evidence(feeds=feeds, slopes=slopes)

    def judge(self, graph: RunnableGraph, case: Case) -> None:
        is_sparse = isinstance(graph["slopes"][-1], list)
        for sizes in case.splits:
            ends = np.cumsum(sizes)
            shards = [slice(end - size, end) for size, end in zip(sizes, ends, strict=True)]
            feeds = [
                [*_one_device(case, rows)[:2], _pulls(case, rows), case.ids[rows], size]
                for rows, size in zip(shards, sizes, strict=True)
            ]
            results = graph.run("slopes", feeds=feeds)
            if is_sparse:
                results[-1] = _filled_in(case, *results[-1])
            wholes = _one_device(case, slice(0, ends[-1]))
            by_tower = zip(*(_one_device(case, rows) for rows in shards), strict=True)
            for name, got, whole, parts in zip(_PARAMETERS, results, wholes, by_tower, strict=True):
                unless = {
                    "summed_gradients": (np.sum(parts, axis=0), whole * ends[-1]),
                    "unequal_shards": np.mean(parts, axis=0),
                    "divided_twice": whole / len(sizes),
                    "one_tower_only": parts,
                }
                if name == "table" and len(set(sizes)) == 1:
                    mixed = np.mean([_pulls(case, rows) for rows in shards], axis=0)
                    unless["sparse_rows_mixed"] = tuple(
                        _filled_in(case, mixed, case.ids[rows]) for rows in shards
                    )
                expect_close(got, whole, say("the gradient of the {}", name), unless=unless)
        if not is_sparse:
            raise Failed("sparse_made_dense")


def losses_case(seed: int, devices: list[str]) -> Case:
    listed = ", ".join(devices) if len(devices) < 4 else say("{} devices", len(devices))
    shards = random_floats(seed, len(devices), 2, 3)
    return Case(
        say("towers on {}", listed), devices=devices, shards=shards, w=random_floats(0, 3, 2)
    )


class TowerLosses(Exercise):
    points = 2
    cpu_devices = 3

    def cases(self) -> list[Case]:
        return [
            losses_case(9, ["/cpu:2", "/gpu:0", "/cpu:1"]),
            losses_case(10, [f"/gpu:{index}" for index in range(11)]),
        ]

    def probe(self, answer: Answer, case: Case) -> Evidence:
        shards = [placeholder_like(shard, "shard", batch=True) for shard in case.shards]
        work: list[list[Tensor]] = [[] for _ in shards]

        def model(shard: Tensor) -> None:
            with tf.device(CPU):
                weights = tf.get_variable("weights", initializer=case.w, regularizer=tf.nn.l2_loss)
            output = tf.matmul(shard, weights)
            tf.add_to_collection("losses", tf.reduce_mean(tf.square(output), name="spread"))
            tf.add_to_collection("losses", tf.reduce_max(output, name="peak"))
            for given, ops in zip(shards, work, strict=True):
                if shard is given or given.op in [source.op for source in shard.op.inputs]:
                    ops.append(output)

        losses = _require_list(answer(model, list(shards), case.devices), len(shards), "losses")
        return Evidence(
            shards=shards,
            losses=[require_tensor(loss, "a tower's loss") for loss in losses],
            work=work,
            stores=tf.trainable_variables(),
            reusing=bool(tf.get_variable_scope().reuse),
        )

    def judge(self, graph: RunnableGraph, case: Case) -> None:
        if not all(graph["work"]):
            raise Failed("your function does not call the model on every shard")
        if len(graph["stores"]) > 1:
            names = ", ".join(variable.name for variable in graph["stores"][:3])
            raise Failed(
                "variables_not_shared", say("the graph has {}", names), mark=graph["stores"]
            )
        for variable in graph["stores"]:
            if not _is_on(graph, variable, CPU):
                raise _misplaced(graph, "the shared variable has left the CPU", variable, CPU)
        for ops, device in zip(graph["work"], case.devices, strict=True):
            for op in ops:
                if not _is_on(graph, op, device):
                    raise _misplaced(graph, "tower_misplaced", op, device)

        outputs = case.shards @ case.w
        spread, peak = np.square(outputs).mean(axis=(1, 2)), outputs.max(axis=(1, 2))
        own = spread + peak
        penalty = np.square(case.w).sum() / 2
        results = graph.run("losses", shards=list(case.shards))
        for index, result in enumerate(results):
            # The terms first: the broken function lacks the penalty too, from its first tower on.
            for extra in (penalty, 0.0) if len(own) > 1 else ():
                mixed = [own.sum(), own[: index + 1].sum()] if index else [own.sum()]
                if any(is_close(result, terms + extra) for terms in mixed):
                    raise Failed(
                        "all_towers_collected", say("tower {} has a loss of {:.4g}", index, result)
                    )
        for index, result in enumerate(results):
            unless = {
                "penalty_missing": (own[index], own[index] + penalty / len(own)),
                "one_term_only": tuple(term[index] + penalty for term in (spread, peak)),
                "scope_prefix": own[1] + own[10:20].sum() + penalty if index == 1 else (),
            }
            expect_close(result, own[index] + penalty, "a tower's loss", unless=unless)
        if graph["reusing"]:
            raise Failed("reuse_leaked")
