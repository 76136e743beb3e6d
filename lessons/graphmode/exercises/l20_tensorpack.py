"""Checks for lesson 20. The probes drive the real Tensorpack, and the judges never import it."""

from collections.abc import Callable
from itertools import islice
from pathlib import Path
from typing import Any, NoReturn
from unittest.mock import patch

import numpy as np

from graphmode.base.tensorpack_support import isolated
from graphmode.checking.subjects.checkpoints import (
    checkpoints_in,
    read_checkpoint,
    temporary_folder,
)
from graphmode.checking.toolkit import (
    Answer,
    Case,
    Evidence,
    Exercise,
    Failed,
    RunnableGraph,
    Tensor,
    as_numbers,
    expect_close,
    expect_equal,
    is_close,
    placeholder_like,
    random_floats,
    require_tensor,
    say,
    static_shape,
    tf,
    watch_sessions,
)


def _failing(why: str) -> Callable[..., NoReturn]:
    def fail(*_: Any, **__: Any) -> NoReturn:
        raise Failed(why)

    return fail


def _unattended() -> Any:
    return patch.multiple(
        "tensorpack.utils.logger",
        input=_failing("asks_at_the_keyboard"),
        auto_set_dir=_failing("automatic_directory"),
    )


class OpenRunFolder(Exercise):
    points = 1

    def cases(self) -> list[Case]:
        return [
            Case("a fresh start in a used folder", name="run", old=["model-5"], resume=False),
            Case("resuming in a used folder", name="run", old=["model-5"], resume=True),
            Case("resuming where no folder exists yet", name="run", old=[], resume=True),
        ]

    def probe(self, answer: Answer, case: Case) -> Evidence:
        with temporary_folder() as root, isolated() as tp, _unattended():
            folder = root / case.name
            for name in case.old:
                folder.mkdir(parents=True, exist_ok=True)
                (folder / name).write_text("from the earlier run")
            answer(str(folder), case.resume)
            chosen = tp.logger.get_logger_dir()
            return Evidence(
                is_set=chosen is not None,
                is_ours=chosen is not None and Path(chosen).resolve() == folder.resolve(),
                inside=[path.name for path in folder.glob("*")],
                anywhere=[path.name for path in root.rglob("*")],
            )

    def judge(self, graph: RunnableGraph, case: Case) -> None:
        old, inside = set(case.old), set(graph["inside"])
        if not graph["is_set"]:
            raise Failed("no_log_directory")
        if old - set(graph["anywhere"]):
            raise Failed("old_run_deleted")
        if not graph["is_ours"]:
            raise Failed("renamed_new_run")
        if case.resume and old - inside:
            raise Failed("nothing_to_resume")
        if not case.resume and old & inside:
            raise Failed("runs_mixed")


class BatchedFlow(Exercise):
    points = 2

    def cases(self) -> list[Case]:
        images = random_floats(1, 23, 3)
        return [
            Case(
                say("23 examples in batches of 5, {}", name),
                images=images,
                size=5,
                training=training,
            )
            for name, training in (("evaluating", False), ("training", True))
        ]

    def probe(self, answer: Answer, case: Case) -> Evidence:
        count = len(case.images)
        # BatchData opens an IPython prompt when it cannot stack its datapoints.
        with isolated() as tp, patch("IPython.embed", _failing("not_datapoints")):
            try:
                flow = answer(case.images, np.arange(count), case.size, case.training)
            except AssertionError as error:
                if error.args:
                    raise
                raise Failed("not_datapoints", "the source is shorter than one batch") from error
            if not isinstance(flow, tp.DataFlow):
                raise Failed("no_return" if flow is None else "your result is not a DataFlow")
            flow.reset_state()
            passes = [list(islice(flow, count + 1)) for _ in range(2)]
            try:
                length = len(flow)
            except NotImplementedError as error:
                raise Failed("your flow has no length") from error
            return Evidence(passes=passes, length=length)

    def judge(self, graph: RunnableGraph, case: Case) -> None:
        count = len(case.images)
        full, rest = divmod(count, case.size)
        whole, with_rest = [case.size] * full, [case.size] * full + [rest] * bool(rest)
        passes = [[self._rows(batch, case) for batch in one] for one in graph["passes"]]
        for batches in passes:
            expect_equal(
                [len(rows) for rows in batches],
                whole if case.training else with_rest,
                "the list of batch sizes in a pass",
                unless={"short_training_batch": with_rest, "remainder_dropped": whole},
            )
            order = [row for rows in batches for row in rows]
            if len(set(order)) < len(order):
                raise Failed("an example comes twice in one pass")
            if not case.training and order != sorted(order):
                raise Failed("evaluation_shuffled", say("the rows came as {}", order))
            expect_equal(graph["length"], len(batches), "the length of your flow")
        first, second = ({frozenset(rows) for rows in batches} for batches in passes)
        if case.training and first == second:
            raise Failed("same_batches")

    def _rows(self, batch: Any, case: Case) -> list[int]:
        """The probe's labels are the row numbers."""
        if not isinstance(batch, list | tuple) or len(batch) != 2:
            raise Failed("not_datapoints")
        images, labels = (as_numbers(part, "a part of a batch") for part in batch)
        if labels.ndim != 1 or images.shape != (len(labels), *case.images.shape[1:]):
            raise Failed(
                "not_datapoints", say("got shapes {} and {}", [*images.shape], [*labels.shape])
            )
        if not np.isin(labels, np.arange(len(case.images))).all():
            raise Failed("the labels have been changed")
        rows = labels.astype(int)
        if not is_close(images, case.images[rows]):
            intact = all(any(is_close(image, row) for row in case.images) for image in images)
            raise Failed("labels_adrift" if intact else "the images have been changed")
        return rows.tolist()


def _relu(x: np.ndarray) -> np.ndarray:
    return np.maximum(x, 0)


class UnwrappedEncoder(Exercise):
    points = 2

    def cases(self) -> list[Case]:
        return [Case("2×3 images, width 5 and code 4", x=random_floats(2, 7, 2, 3), sizes=[5, 4])]

    def probe(self, answer: Answer, case: Case) -> Evidence:
        images = placeholder_like(case.x, "images", batch=True)
        # Every registered layer looks up its defaults first.
        layers = patch("tensorpack.models.registry.get_arg_scope", _failing("still_tensorpack"))
        with isolated(), layers:
            return Evidence(images=images, output=require_tensor(answer(images, *case.sizes)))

    def judge(self, graph: RunnableGraph, case: Case) -> None:
        flat, (width, code) = case.x.reshape(len(case.x), -1), case.sizes
        shapes = {
            "fc0/W": (flat.shape[1], width),
            "fc1/W": (width, width),
            "fc1/b": (width,),
            "fc2/W": (width, code),
        }
        found = {name: v.shape for name, v in graph.variables.items() if v.trainable}
        if found.keys() != shapes.keys():
            only_biases = {n for n in found.keys() ^ shapes.keys() if not n.endswith("/b")} == set()
            why = "biases_misread" if only_biases else "other_variable_names"
            raise Failed(why, say("your trainable variables are {}", sorted(found)))
        if found["fc0/W"] != shapes["fc0/W"] and found["fc0/W"] == (case.x.shape[-1], width):
            raise Failed("not_flattened")
        expect_equal(found, shapes, "the shape of a variable")
        values = {name: random_floats(i, *shape) for i, (name, shape) in enumerate(shapes.items())}
        graph.assign(values)

        def network(first: Any, second: Any, last: Any) -> np.ndarray:
            hidden = second(first(flat @ values["fc0/W"]) @ values["fc1/W"] + values["fc1/b"])
            return last(hidden @ values["fc2/W"])

        bias = values["fc1/b"]
        swaps = ((_relu, _relu), (np.tanh, np.tanh), (_relu, np.tanh))
        unless = {
            "inner_scope_misread": tuple(network(a, b, _relu) for a, b in swaps),
            "bias_after_activation": network(np.tanh, lambda h: _relu(h - bias) + bias, _relu),
            "default_on_the_last_layer": tuple(
                network(np.tanh, _relu, last) for last in (np.asarray, np.tanh)
            ),
        }
        result = graph.run("output", images=case.x)
        expect_close(result, network(np.tanh, _relu, _relu), unless=unless, atol=1e-4)


class RidgeModel(Exercise):
    points = 2

    def cases(self) -> list[Case]:
        x, y = random_floats(3, 5, 3), random_floats(4, 5)
        return [Case("3 features, scale 0.4 and rate 0.1", x=x, y=y, scale=0.4, rate=0.1)]

    def probe(self, answer: Answer, case: Case) -> Evidence:
        with isolated() as tp:
            model = answer(case.x.shape[1], case.scale, case.rate)
            if isinstance(model, type):
                raise Failed("class_for_instance")
            if not isinstance(model, tp.ModelDesc):
                raise Failed("no_return" if model is None else "your result is not a ModelDesc")
            for method in ("inputs", "build_graph", "optimizer"):
                if getattr(type(model), method) is getattr(tp.ModelDesc, method):
                    raise Failed(say("your model has no method called {}", method))
            signature = model.get_input_signature()
            shapes = [static_shape(spec) for spec in signature]
            if any(shape and shape[0] is not None for shape in shapes):
                raise Failed("fixed_batch_size")
            expect_equal(shapes, [[None, case.x.shape[1]], [None]], "the list of input shapes")
            tower: dict[str, Tensor] = {}

            def build(x: Tensor, y: Tensor) -> Tensor:
                cost = model.build_graph(x, y)
                if cost is None:
                    raise Failed("cost_not_returned")
                tower.update(x=x, y=y, cost=require_tensor(cost, "the cost"))
                if tower["cost"].shape.rank:
                    raise Failed("the cost is not a scalar")
                return cost

            trainer = tp.SimpleTrainer()
            trainer.setup_graph(signature, tp.PlaceholderInput(), build, model.get_optimizer)
        try:
            mse = tf.get_default_graph().get_tensor_by_name("mse:0")
        except KeyError as error:
            raise Failed("metric_not_named") from error
        return Evidence(**tower, mse=mse, step=trainer.train_op)

    def judge(self, graph: RunnableGraph, case: Case) -> None:
        w, b = random_floats(5, case.x.shape[1], 1), np.array([0.7])
        found = {name: v.shape for name, v in graph.variables.items() if v.trainable}
        expect_equal(found, {"line/W": w.shape, "line/b": b.shape}, "the set of variables")
        graph.assign({"line/W": w, "line/b": b})
        for _ in range(2):
            column = case.x @ w + b
            misses = column[:, 0] - case.y
            mse, penalty = np.mean(misses**2), case.scale * np.sum(w**2) / 2
            got_mse, got_cost = graph.run(["mse", "cost"], x=case.x, y=case.y)
            unless = {
                "column_minus_vector": np.mean((column - case.y) ** 2),
                "penalty_in_metric": mse + penalty,
            }
            expect_close(got_mse, mse, "the tensor called mse", unless=unless)
            unless = {
                "penalty_left_out": mse,
                "bias_penalised": mse + penalty + case.scale * b[0] ** 2 / 2,
                "penalty_doubled": mse + 2 * penalty,
                "penalty_halved": mse + penalty / 2,
            }
            expect_close(got_cost, mse + penalty, "the cost", unless=unless)
            graph.run("step", x=case.x, y=case.y)
            w = w - case.rate * (2 * case.x.T @ misses[:, None] / len(misses) + case.scale * w)
            b = b - case.rate * 2 * misses.mean()
            values = graph.values()
            expect_close(values["line/W"], w, "line/W after a step of your optimizer")
            expect_close(values["line/b"], b, "line/b after a step of your optimizer")


def _walker(tp: Any) -> Any:
    """A model that moves by 1 in each step, so that a checkpoint tells when it was written."""

    class Walker(tp.ModelDesc):
        def inputs(self) -> list[Any]:
            return [tf.TensorSpec([], tf.float32, "target")]

        def build_graph(self, target: Tensor) -> Tensor:
            position = tf.get_variable("position", initializer=0.0)
            return tf.abs(position - target, name="loss")

        def optimizer(self) -> Any:
            return tf.train.GradientDescentOptimizer(1.0)

    return Walker()


class TrainKeepingBest(Exercise):
    points = 3

    def cases(self) -> list[Case]:
        return [Case("5 epochs of 3 steps, of which the second is best", epochs=5, steps=3, best=2)]

    def probe(self, answer: Answer, case: Case) -> Evidence:
        with temporary_folder() as folder, isolated() as tp, _unattended(), watch_sessions():
            training = tp.DataFromList([[1000.0]] * case.steps, shuffle=False)
            validation = tp.DataFromList([[case.best * case.steps + 0.25]], shuffle=False)
            trainers: list[Any] = []
            run_step = tp.Trainer.run_step

            def counted(trainer: Any) -> None:
                if len(trainers) == case.epochs * case.steps:
                    raise Failed("trains_on")
                trainers.append(trainer)
                run_step(trainer)

            with patch.object(tp.Trainer, "run_step", counted):
                answer(_walker(tp), training, validation, case.epochs, str(folder))
            callbacks = trainers[-1]._callbacks.cbs if trainers else []
            keepers = [c for c in callbacks if isinstance(c, tp.MinSaver)]
            return Evidence(
                steps=len(trainers),
                checkpoints=checkpoints_in(folder),
                callbacks=[type(callback).__name__ for callback in callbacks],
                unreported=any(keeper._get_stat()[0] is None for keeper in keepers),
            )

    def judge(self, graph: RunnableGraph, case: Case) -> None:
        ends = [epoch * case.steps for epoch in range(1, case.epochs + 1)]
        expect_equal(graph["steps"], ends[-1], "the number of training steps")
        saved = graph["checkpoints"]
        if "best" not in saved:
            raise Failed(self._why_no_best(graph), say("the folder holds {}", sorted(saved)))
        position = read_checkpoint(saved["best"]).get("position")
        target = case.best * case.steps
        if not is_close(position, target):
            step = str(position).removesuffix(".0")
            detail = say("it was written after step {}, and the best was step {}", step, target)
            worst = max(ends, key=lambda end: abs(end - target - 0.25))
            if is_close(position, worst) and "MaxSaver" in graph["callbacks"]:
                raise Failed("worst_kept", detail)
            if is_close(position, ends[-1]) and "MinSaver" in graph["callbacks"]:
                raise Failed("judged_on_training_data", detail)
            raise Failed("the checkpoint called best is not from the best epoch", detail)
        names, others = [f"model-{end}" for end in ends], saved.keys() - {"best"}
        if set(names[-2:]) < others <= set(names):
            raise Failed("all_epochs_kept", say("the folder holds {}", sorted(saved)))
        expect_equal(sorted(others), sorted(names[-2:]), "the list of the other checkpoints")

    def _why_no_best(self, graph: RunnableGraph) -> str:
        if any(name.startswith(("min-", "max-")) for name in graph["checkpoints"]):
            return "best_misnamed"
        if graph["unreported"] and "InferenceRunner" in graph["callbacks"]:
            return "unknown_statistic"
        ours = ("ModelSaver", "InferenceRunner", "MinSaver", "MaxSaver")
        order = [name for name in graph["callbacks"] if name in ours]
        if len(order) == 3 and order[-1] in ours[:2]:
            return "callback_order"
        return "the folder has no checkpoint called best"
