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
    NO_RETURN,
    Answer,
    Case,
    Evidence,
    Exercise,
    Failed,
    Mistake,
    RunnableGraph,
    Tensor,
    as_numbers,
    expect_close,
    expect_equal,
    is_close,
    placeholder_like,
    random_floats,
    require_tensor,
    static_shape,
    tf,
    watch_sessions,
)


def _failing(why: Mistake | str) -> Callable[..., NoReturn]:
    def fail(*_: Any, **__: Any) -> NoReturn:
        raise Failed(why)

    return fail


ASKS_AT_THE_KEYBOARD = Mistake(
    "asks_at_the_keyboard",
    "your function stops to ask what to do with the existing folder",
    "With no action, `set_logger_dir` waits for a key, and an unattended job waits for ever.",
)
AUTOMATIC_DIRECTORY = Mistake(
    "automatic_directory",
    "your function calls auto_set_dir",
    "That names the folder after the running script, and a notebook has none. You have the path.",
)
NO_LOG_DIRECTORY = Mistake(
    "no_log_directory",
    "Tensorpack has not been told where the run's files go",
    "The logger holds that folder, and each saver looks it up at the moment when it is made.",
)
UNKNOWN_ACTION = Mistake(
    "unknown_action",
    "Tensorpack does not know the action that you gave it",
    "An action is a single small letter. For any other, it only complains that the folder exists.",
)
OLD_RUN_DELETED = Mistake(
    "old_run_deleted",
    "the earlier run's files are gone",
    "One of the four actions deletes without asking. Neither kind of start may lose anything.",
)
RENAMED_NEW_RUN = Mistake(
    "renamed_new_run",
    "the log goes to another folder than the one you were given",
    "Two actions add the time to a name. One renames the old run, and the other the new one.",
)
RUNS_MIXED = Mistake(
    "runs_mixed",
    "a fresh run starts among the earlier run's files",
    "Its checkpoints would overwrite some of the old ones and sit beside the rest.",
)
NOTHING_TO_RESUME = Mistake(
    "nothing_to_resume",
    "the files that the run should resume from have been moved away",
    "A resumed run needs its checkpoints where they were. The action has to depend on `resume`.",
)


def _unattended() -> Any:
    return patch.multiple(
        "tensorpack.utils.logger",
        input=_failing(ASKS_AT_THE_KEYBOARD),
        auto_set_dir=_failing(AUTOMATIC_DIRECTORY),
    )


class OpenRunFolder(Exercise):
    points = 1
    hints = (
        "Go down the table of actions. Which ones leave the log in the folder that you named?",
        "Of those, one leaves the old files in place and one moves them. `resume` chooses.",
    )
    errors = {UNKNOWN_ACTION: r"OSError: Directory .* exis?ts!"}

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
            raise Failed(NO_LOG_DIRECTORY)
        if old - set(graph["anywhere"]):
            raise Failed(OLD_RUN_DELETED)
        if not graph["is_ours"]:
            raise Failed(RENAMED_NEW_RUN)
        if case.resume and old - inside:
            raise Failed(NOTHING_TO_RESUME)
        if not case.resume and old & inside:
            raise Failed(RUNS_MIXED)


NOT_DATAPOINTS = Mistake(
    "not_datapoints",
    "the flow does not yield pairs of an image batch and a label batch",
    "A flow's source holds one `[image, label]` for each example, and batching comes after it.",
)
SOURCE_NOT_A_LIST = Mistake(
    "source_not_a_list",
    "the source of your flow is an iterator, and not a list",
    "A `zip` or a generator has no length and is used up after one pass. A flow makes many.",
)
REMAINDER_DROPPED = Mistake(
    "remainder_dropped",
    "the last few examples are never evaluated",
    "`BatchData` drops a final short batch unless it is told otherwise.",
)
SHORT_TRAINING_BATCH = Mistake(
    "short_training_batch",
    "a training pass ends with a short batch",
    "Its few examples would get a whole step to themselves. Only evaluation wants the remainder.",
)
EVALUATION_SHUFFLED = Mistake(
    "evaluation_shuffled",
    "the examples for evaluation come out of order",
    "`DataFromList` shuffles by default, so predictions would no longer line up with their rows.",
)
SAME_BATCHES = Mistake(
    "same_batches",
    "every training pass has the same batches",
    "Then the same examples always meet, and the same ones are always dropped. The flow itself "
    "has to shuffle the examples, on each pass and before they are batched.",
)
LABELS_ADRIFT = Mistake(
    "labels_adrift",
    "some images come with another image's label",
    "Pair each image with its label first, and shuffle only the pairs.",
)


class BatchedFlow(Exercise):
    points = 2
    hints = (
        "What is one datapoint here? Make the list of them first.",
        "The source has a switch for the order, and the batcher one for the last few examples. "
        "Both depend on `training`, in opposite ways.",
    )
    errors = {SOURCE_NOT_A_LIST: r"object of type '(zip|generator|map)' has no len"}

    def cases(self) -> list[Case]:
        images = random_floats(1, 23, 3)
        return [
            Case(f"23 examples in batches of 5, {name}", images=images, size=5, training=training)
            for name, training in (("evaluating", False), ("training", True))
        ]

    def probe(self, answer: Answer, case: Case) -> Evidence:
        count = len(case.images)
        # BatchData opens an IPython prompt when it cannot stack its datapoints.
        with isolated() as tp, patch("IPython.embed", _failing(NOT_DATAPOINTS)):
            try:
                flow = answer(case.images, np.arange(count), case.size, case.training)
            except AssertionError as error:
                if error.args:
                    raise
                raise Failed(NOT_DATAPOINTS, "the source is shorter than one batch") from error
            if not isinstance(flow, tp.DataFlow):
                raise Failed(NO_RETURN if flow is None else "your result is not a DataFlow")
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
                unless={SHORT_TRAINING_BATCH: with_rest, REMAINDER_DROPPED: whole},
            )
            order = [row for rows in batches for row in rows]
            if len(set(order)) < len(order):
                raise Failed("an example comes twice in one pass")
            if not case.training and order != sorted(order):
                raise Failed(EVALUATION_SHUFFLED, f"the rows came as {order}")
            expect_equal(graph["length"], len(batches), "the length of your flow")
        first, second = ({frozenset(rows) for rows in batches} for batches in passes)
        if case.training and first == second:
            raise Failed(SAME_BATCHES)

    def _rows(self, batch: Any, case: Case) -> list[int]:
        """The probe's labels are the row numbers."""
        if not isinstance(batch, list | tuple) or len(batch) != 2:
            raise Failed(NOT_DATAPOINTS)
        images, labels = (as_numbers(part, "a part of a batch") for part in batch)
        if labels.ndim != 1 or images.shape != (len(labels), *case.images.shape[1:]):
            raise Failed(NOT_DATAPOINTS, f"got shapes {[*images.shape]} and {[*labels.shape]}")
        if not np.isin(labels, np.arange(len(case.images))).all():
            raise Failed("the labels have been changed")
        rows = labels.astype(int)
        if not is_close(images, case.images[rows]):
            intact = all(any(is_close(image, row) for row in case.images) for image in images)
            raise Failed(LABELS_ADRIFT if intact else "the images have been changed")
        return rows.tolist()


STILL_TENSORPACK = Mistake(
    "still_tensorpack",
    "your function calls one of Tensorpack's layers",
    "The port has to run where Tensorpack is not installed. Make the variables yourself.",
)
OTHER_VARIABLE_NAMES = Mistake(
    "other_variable_names",
    "the variables do not have the names that Tensorpack gives them",
    "An old checkpoint is matched by name. Look at the names that the lesson's layers printed.",
)
BIASES_MISREAD = Mistake(
    "biases_misread",
    "the wrong layers have biases",
    "An inner `argscope` adds to the outer one and does not replace it, and an argument in the "
    "call itself beats both. Work out `use_bias` for each layer.",
)
INNER_SCOPE_MISREAD = Mistake(
    "inner_scope_misread",
    "a hidden layer has the other one's activation",
    "The inner `argscope` wins while its block is open, and only then.",
)
DEFAULT_ON_THE_LAST_LAYER = Mistake(
    "default_on_the_last_layer",
    "the last layer's activation is not the original's",
    "A default applies to every layer in the block that does not name that argument itself, "
    "and that includes the last.",
)
BIAS_AFTER_ACTIVATION = Mistake(
    "bias_after_activation",
    "the bias is added after the activation",
    "In a layer, the activation is the last thing to happen.",
)
NOT_FLATTENED = Mistake(
    "not_flattened",
    "the first layer treats each row of an image separately",
    "`FullyConnected` flattens everything but the batch dimension before it multiplies.",
)
STATIC_BATCH_SIZE = Mistake(
    "static_batch_size",
    "your function uses the batch size while the graph is being built",
    "`images.shape[0]` is None until the run. `tf.reshape` can work out one size by itself.",
)


def _relu(x: np.ndarray) -> np.ndarray:
    return np.maximum(x, 0)


class UnwrappedEncoder(Exercise):
    points = 2
    hints = (
        "Before any code, write down `activation` and `use_bias` for each of the three layers.",
        "A layer is a variable scope, a `W`, perhaps a `b`, and an activation. What must happen "
        "to the images before the first product?",
    )
    errors = {STATIC_BATCH_SIZE: r"Failed to convert elements of [\[(](None|Dimension\(None)"}

    def cases(self) -> list[Case]:
        return [Case("2×3 images, width 5 and code 4", x=random_floats(2, 7, 2, 3), sizes=[5, 4])]

    def probe(self, answer: Answer, case: Case) -> Evidence:
        images = placeholder_like(case.x, "images", batch=True)
        # Every registered layer looks up its defaults first.
        layers = patch("tensorpack.models.registry.get_arg_scope", _failing(STILL_TENSORPACK))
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
            why = BIASES_MISREAD if only_biases else OTHER_VARIABLE_NAMES
            raise Failed(why, f"your trainable variables are {sorted(found)}")
        if found["fc0/W"] != shapes["fc0/W"] and found["fc0/W"] == (case.x.shape[-1], width):
            raise Failed(NOT_FLATTENED)
        expect_equal(found, shapes, "the shape of a variable")
        values = {name: random_floats(i, *shape) for i, (name, shape) in enumerate(shapes.items())}
        graph.assign(values)

        def network(first: Any, second: Any, last: Any) -> np.ndarray:
            hidden = second(first(flat @ values["fc0/W"]) @ values["fc1/W"] + values["fc1/b"])
            return last(hidden @ values["fc2/W"])

        bias = values["fc1/b"]
        swaps = ((_relu, _relu), (np.tanh, np.tanh), (_relu, np.tanh))
        unless = {
            INNER_SCOPE_MISREAD: tuple(network(a, b, _relu) for a, b in swaps),
            BIAS_AFTER_ACTIVATION: network(np.tanh, lambda h: _relu(h - bias) + bias, _relu),
            DEFAULT_ON_THE_LAST_LAYER: tuple(
                network(np.tanh, _relu, last) for last in (np.asarray, np.tanh)
            ),
        }
        result = graph.run("output", images=case.x)
        expect_close(result, network(np.tanh, _relu, _relu), unless=unless, atol=1e-4)


CLASS_FOR_INSTANCE = Mistake(
    "class_for_instance",
    "you return the class, and a trainer needs an object of it",
    "Call the class.",
)
COST_NOT_RETURNED = Mistake(
    "cost_not_returned",
    "build_graph returns nothing",
    "The trainer differentiates what `build_graph` returns. Storing it in `self.cost` was the "
    "way of Tensorpack's early versions.",
)
FIXED_BATCH_SIZE = Mistake(
    "fixed_batch_size",
    "an input has a fixed batch size",
    "The same `inputs` serve validation, whose last batch may be short.",
)
METRIC_NOT_NAMED = Mistake(
    "metric_not_named",
    "the graph has no tensor called mse",
    "Callbacks find tensors by their names in the graph. A Python name is invisible to them.",
)
PENALTY_IN_METRIC = Mistake(
    "penalty_in_metric",
    "the tensor called mse includes the penalty",
    "Validation should measure the fit alone. Name the error before anything is added to it.",
)
COLUMN_MINUS_VECTOR = Mistake(
    "column_minus_vector",
    "every prediction is compared with every target",
    "A layer with one unit gives shape [N, 1], and the targets have shape [N]. See lesson 3.",
)
PENALTY_LEFT_OUT = Mistake(
    "penalty_left_out",
    "the cost has no penalty",
    "The trainer minimises exactly what you return. It adds nothing from any collection.",
)
BIAS_PENALISED = Mistake(
    "bias_penalised",
    "the penalty covers the bias too",
    "Only `line/W` should be pulled towards zero.",
)
PENALTY_DOUBLED = Mistake(
    "penalty_doubled",
    "the penalty is twice the expected one",
    "As in lesson 8, it is `scale` times half the sum of squares.",
)
PENALTY_HALVED = Mistake(
    "penalty_halved",
    "the penalty is half the expected one",
    "`tf.nn.l2_loss` has the half in it already.",
)
VARIABLES_LOST = Mistake(
    "variables_lost",
    "you ask for `.variables` on a tensor that is not the layer's own result",
    "Tensorpack attaches them to that one Python object. A slice or a reshape of it is a new "
    "tensor, so keep the original under a name of its own.",
)
KERAS_OPTIMIZER = Mistake(
    "keras_optimizer",
    "optimizer() does not return an optimizer from tf.train",
    "The trainer builds the step itself. It wants the optimizer object, of TensorFlow 1's kind, "
    "and not the result of `minimize`.",
)


class RidgeModel(Exercise):
    points = 2
    hints = (
        "Define a subclass of `tp.ModelDesc` inside the function. Its three methods can use the "
        "function's arguments.",
        "Print the static shape of the layer's result before you subtract the targets.",
        "The layer's result carries its weights as `.variables.W`, until you reshape it.",
    )
    errors = {
        KERAS_OPTIMIZER: r"must return an instance of tf\.train\.Optimizer",
        VARIABLES_LOST: r"Tensor' object has no attribute 'variables'",
    }

    def cases(self) -> list[Case]:
        x, y = random_floats(3, 5, 3), random_floats(4, 5)
        return [Case("3 features, scale 0.4 and rate 0.1", x=x, y=y, scale=0.4, rate=0.1)]

    def probe(self, answer: Answer, case: Case) -> Evidence:
        with isolated() as tp:
            model = answer(case.x.shape[1], case.scale, case.rate)
            if isinstance(model, type):
                raise Failed(CLASS_FOR_INSTANCE)
            if not isinstance(model, tp.ModelDesc):
                raise Failed(NO_RETURN if model is None else "your result is not a ModelDesc")
            for method in ("inputs", "build_graph", "optimizer"):
                if getattr(type(model), method) is getattr(tp.ModelDesc, method):
                    raise Failed(f"your model has no method called {method}")
            signature = model.get_input_signature()
            shapes = [static_shape(spec) for spec in signature]
            if any(shape and shape[0] is not None for shape in shapes):
                raise Failed(FIXED_BATCH_SIZE)
            expect_equal(shapes, [[None, case.x.shape[1]], [None]], "the list of input shapes")
            tower: dict[str, Tensor] = {}

            def build(x: Tensor, y: Tensor) -> Tensor:
                cost = model.build_graph(x, y)
                if cost is None:
                    raise Failed(COST_NOT_RETURNED)
                tower.update(x=x, y=y, cost=require_tensor(cost, "the cost"))
                if tower["cost"].shape.rank:
                    raise Failed("the cost is not a scalar")
                return cost

            trainer = tp.SimpleTrainer()
            trainer.setup_graph(signature, tp.PlaceholderInput(), build, model.get_optimizer)
        try:
            mse = tf.get_default_graph().get_tensor_by_name("mse:0")
        except KeyError as error:
            raise Failed(METRIC_NOT_NAMED) from error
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
                COLUMN_MINUS_VECTOR: np.mean((column - case.y) ** 2),
                PENALTY_IN_METRIC: mse + penalty,
            }
            expect_close(got_mse, mse, "the tensor called mse", unless=unless)
            unless = {
                PENALTY_LEFT_OUT: mse,
                BIAS_PENALISED: mse + penalty + case.scale * b[0] ** 2 / 2,
                PENALTY_DOUBLED: mse + 2 * penalty,
                PENALTY_HALVED: mse + penalty / 2,
            }
            expect_close(got_cost, mse + penalty, "the cost", unless=unless)
            graph.run("step", x=case.x, y=case.y)
            w = w - case.rate * (2 * case.x.T @ misses[:, None] / len(misses) + case.scale * w)
            b = b - case.rate * 2 * misses.mean()
            values = graph.values()
            expect_close(values["line/W"], w, "line/W after a step of your optimizer")
            expect_close(values["line/b"], b, "line/b after a step of your optimizer")


TRAINS_ON = Mistake(
    "trains_on",
    "training goes on after the last epoch",
    "Unless it is given a limit, a trainer runs for 99,999 epochs or more.",
)
CALLBACK_ORDER = Mistake(
    "callback_order",
    "the best model is looked for before this epoch's score and checkpoint both exist",
    "Callbacks run in the order of the list. The one that keeps the best only copies a "
    "checkpoint, on the strength of a number that another callback has reported.",
)
UNKNOWN_STATISTIC = Mistake(
    "unknown_statistic",
    "the saver watches a statistic that nothing reports",
    "It then does nothing, and says nothing. `ScalarStats` puts a prefix before a tensor's name.",
)
WORST_KEPT = Mistake(
    "worst_kept",
    "the checkpoint called best is the one with the highest validation loss",
    "More accuracy is better, and more loss is not.",
)
JUDGED_ON_TRAINING_DATA = Mistake(
    "judged_on_training_data",
    "the checkpoint called best is the one that fits the training data best",
    "That is usually just the last. Look at which flow the `InferenceRunner` reads.",
)
BEST_MISNAMED = Mistake(
    "best_misnamed",
    "the best checkpoint is there, but it is not called best",
    "Its name is made from the statistic's, unless the saver is given another.",
)
ALL_EPOCHS_KEPT = Mistake(
    "all_epochs_kept",
    "more than the two newest epochs are kept",
    "`ModelSaver` keeps ten by default. The copy called best does not count towards its limit.",
)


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
    hints = (
        "When is the log folder looked up, and when is it set? When does training stop?",
        "Tell the story of the end of one epoch, callback by callback. What does each one need?",
        "Under which name did the lesson's log print the accuracy? And is a high loss good?",
    )
    errors = {
        NO_LOG_DIRECTORY: r"provide 'checkpoint_dir'|argument of type 'NoneType'"
        r"|os.PathLike object, not NoneType",
        CALLBACK_ORDER: r"Cannot find a checkpoint state",
    }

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
                    raise Failed(TRAINS_ON)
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
            raise Failed(self._why_no_best(graph), f"the folder holds {sorted(saved)}")
        position = read_checkpoint(saved["best"]).get("position")
        target = case.best * case.steps
        if not is_close(position, target):
            step = str(position).removesuffix(".0")
            detail = f"it was written after step {step}, and the best was step {target}"
            worst = max(ends, key=lambda end: abs(end - target - 0.25))
            if is_close(position, worst) and "MaxSaver" in graph["callbacks"]:
                raise Failed(WORST_KEPT, detail)
            if is_close(position, ends[-1]) and "MinSaver" in graph["callbacks"]:
                raise Failed(JUDGED_ON_TRAINING_DATA, detail)
            raise Failed("the checkpoint called best is not from the best epoch", detail)
        names, others = [f"model-{end}" for end in ends], saved.keys() - {"best"}
        if set(names[-2:]) < others <= set(names):
            raise Failed(ALL_EPOCHS_KEPT, f"the folder holds {sorted(saved)}")
        expect_equal(sorted(others), sorted(names[-2:]), "the list of the other checkpoints")

    def _why_no_best(self, graph: RunnableGraph) -> Mistake | str:
        if any(name.startswith(("min-", "max-")) for name in graph["checkpoints"]):
            return BEST_MISNAMED
        if graph["unreported"] and "InferenceRunner" in graph["callbacks"]:
            return UNKNOWN_STATISTIC
        ours = ("ModelSaver", "InferenceRunner", "MinSaver", "MaxSaver")
        order = [name for name in graph["callbacks"] if name in ours]
        if len(order) == 3 and order[-1] in ours[:2]:
            return CALLBACK_ORDER
        return "the folder has no checkpoint called best"
