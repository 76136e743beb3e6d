"""Checks for lesson 03: placeholders, feeds and shapes."""

from contextlib import closing
from typing import Any

import numpy as np

from graphmode.checking.subjects.session_use import (
    require_still_open,
    require_values,
)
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
    gradients,
    is_close,
    placeholder_like,
    random_floats,
    require_parts,
    require_tensor,
    say,
    tf,
    watch_sessions,
)


class ClassifierInputs(Exercise):
    points = 1

    def cases(self) -> list[Case]:
        return [Case(say("{} features", features), features=features) for features in (784, 3)]

    def probe(self, answer: Answer, case: Case) -> Evidence:
        examples, labels = require_parts(answer(case.features), "examples", "labels")
        return Evidence(
            examples=require_tensor(examples, "`examples`"),
            labels=require_tensor(labels, "`labels`"),
        )

    def judge(self, graph: RunnableGraph, case: Case) -> None:
        if (graph["examples"].dtype, graph["labels"].dtype) == ("int64", "float32"):
            raise Failed("your tuple has the labels first")
        self._judge_one(graph, "examples", "float32", (None, case.features))
        self._judge_one(graph, "labels", "int64", (None,))

    def _judge_one(self, graph: RunnableGraph, name: str, dtype: str, shape: Any) -> None:
        got = graph[name]
        if not graph.nodes[got.node].op.startswith("Placeholder"):
            raise Failed(say("`{}` is not a placeholder", name))
        if got.dtype != dtype:
            raise Failed("wrong_dtype", say("`{}` is {}", name, got.dtype))
        if got.shape == shape:
            return
        why: str = say("`{}` has the wrong shape", name)
        if got.shape is None or got.shape == (None,) * len(shape):
            why = "shape_left_open"
        elif name == "labels" and len(got.shape) == 2:
            why = "labels_as_matrix"
        elif len(got.shape) == len(shape) and got.shape[1:] == shape[1:]:
            why = "fixed_batch_size"
        raise Failed(why, say("`{}` has {}", name, describe_shape(got.shape)))


class PredictInBatches(Exercise):
    points = 2

    def cases(self) -> list[Case]:
        return [
            Case(
                say("{} rows in batches of {}", rows, size),
                data=random_floats(1, rows, 3),
                weights=random_floats(2, 3, 2),
                batch_size=size,
            )
            for rows, size in ((7, 3), (8, 2), (2, 5))
        ]

    def probe(self, answer: Answer, case: Case) -> Evidence:
        sizes: list[int] = []

        def note_size(batch: np.ndarray) -> np.ndarray:
            sizes.append(len(batch))
            return batch

        x = placeholder_like(case.data, "x", batch=True)
        noted = tf.ensure_shape(tf.py_func(note_size, [x], tf.float32), x.shape)
        output = tf.matmul(noted, case.weights, name="output")
        ops = len(x.graph.get_operations())
        with closing(tf.Session()) as session, watch_sessions():
            result = answer(session, x, output, case.data, case.batch_size)
            require_still_open(session)
        if added := len(x.graph.get_operations()) - ops:
            raise Failed("ops_added", say("the graph grew by {}", added))
        return Evidence(result=require_values(result), sizes=sizes)

    def judge(self, graph: RunnableGraph, case: Case) -> None:
        full, rest = divmod(len(case.data), case.batch_size)
        wanted = [case.batch_size] * full + [rest] * (rest > 0)
        sizes, result = graph["sizes"], graph["result"]
        if sizes != wanted:
            why: str = "your batches do not have the sizes asked for"
            if sizes == [len(case.data)]:
                why = "all_at_once"
            elif rest and full and sizes == wanted[:-1]:
                why = "last_batch_dropped"
            elif sizes == [*wanted, 0]:
                why = "empty_batch"
            elif (
                len(sizes) > 1
                and sizes == [len(part) for part in np.array_split(case.data, len(sizes))]
                and len(sizes) in (full, len(wanted))
            ):
                why = "batches_evened_out"
            raise Failed(why, say("expected batches of {} rows, got {}", wanted, sizes))
        is_sequence = isinstance(result, list) or getattr(result, "ndim", 0) == 3
        if is_sequence and len(result) and all(getattr(part, "ndim", 0) == 2 for part in result):
            raise Failed("batches_not_joined")
        expect_close(result, case.data @ case.weights)


class WithOnesColumn(Exercise):
    points = 2

    def cases(self) -> list[Case]:
        return [
            Case("x of shape [3, 2]", x=[[5.0, 6], [0, -8], [9, 10]]),
            Case("x of shape [2, 4]", x=random_floats(3, 2, 4)),
        ]

    def probe(self, answer: Answer, case: Case) -> Evidence:
        x = placeholder_like(case.x, "x", batch=True)
        return Evidence(x=x, output=require_tensor(answer(x)))

    def judge(self, graph: RunnableGraph, case: Case) -> None:
        x, shape = np.array(case.x), graph["output"].shape
        rows, columns = x.shape
        if shape and len(shape) == 2 and shape[0] is not None and shape[1] == columns + 1:
            raise Failed(
                "fixed_batch_size", say("your result has static {}", describe_shape(shape))
            )
        unless = {
            "ones_last": np.insert(x, columns, 1, axis=1),
            "ones_as_wide_as_x": np.hstack([np.ones((rows, columns)), x]),
        }
        expect_close(graph.run("output", x=x), np.insert(x, 0, 1, axis=1), unless=unless)
        if shape != (None, columns + 1):
            raise Failed("static_shape_lost", say("your result has {}", describe_shape(shape)))


class OutputWithoutFeature(Exercise):
    points = 2

    def cases(self) -> list[Case]:
        return [
            Case(
                say("{} examples, 3 features and index {}", rows, index),
                data=random_floats(4, rows, 3),
                inner=random_floats(5, 3, 3),
                outer=random_floats(6, 3, 2),
                direct=direct,
                index=index,
            )
            for rows, index, direct in ((4, 1, 0.0), (2, 0, 0.5))
        ]

    def probe(self, answer: Answer, case: Case) -> Evidence:
        x = placeholder_like(case.data, "x", batch=True)
        features = tf.tanh(tf.matmul(x, case.inner), name="features")
        output: Tensor = tf.matmul(features, case.outer)
        if case.direct:
            output += case.direct * x[:, :1]
        with closing(tf.Session()) as session, watch_sessions():
            result = answer(session, x, features, output, case.data, case.index)
            require_still_open(session)
        return Evidence(result=require_values(result))

    def judge(self, graph: RunnableGraph, case: Case) -> None:
        def model(data: np.ndarray, kept: Any) -> np.ndarray:
            return (np.tanh(data @ case.inner) * kept) @ case.outer + case.direct * data[:, :1]

        rows, inputs, features = (
            np.arange(size) != case.index for size in (*case.data.shape, len(case.outer))
        )
        unless = {
            "features_not_fed": model(case.data, 1),
            "row_for_column": model(case.data, rows[:, None]),
            "input_silenced": model(case.data * inputs, 1),
            "all_features_silenced": model(case.data, 0),
        }
        expect_close(graph["result"], model(case.data, features), unless=unless)


def _is_whole(divisor: float) -> bool:
    return bool(np.isfinite(divisor)) and divisor > 0.5 and is_close(divisor, np.round(divisor))


class MeanSquaredError(Exercise):
    points = 3

    def cases(self) -> list[Case]:
        return [
            Case(
                "predictions [[1], [2], [4], [0]] and targets [1, 4, 1, -2]",
                predictions=[[1.0], [2], [4], [0]],
                targets=[1.0, 4, 1, -2],
            ),
            Case("a batch of one", predictions=[[0.5]], targets=[3.0]),
        ]

    def probe(self, answer: Answer, case: Case) -> Evidence:
        predictions = placeholder_like(case.predictions, "predictions", batch=True)
        targets = placeholder_like(case.targets, "targets", batch=True)
        loss = require_tensor(answer(predictions, targets))
        (slopes,) = gradients(loss, [predictions])
        return Evidence(predictions=predictions, targets=targets, loss=loss, slopes=slopes)

    def judge(self, graph: RunnableGraph, case: Case) -> None:
        column, targets = np.array(case.predictions), np.array(case.targets)
        gaps = column.ravel() - targets
        total = gaps @ gaps
        expected = total / len(gaps)
        loss, slopes = graph.run(["loss", "slopes"], predictions=column, targets=targets)
        # The same examples twice over have the same mean, unless the divisor is a fixed number.
        twice = graph.run("loss", predictions=np.tile(column, (2, 1)), targets=np.tile(targets, 2))
        if np.shape(loss) == np.shape(twice) == () and graph["loss"].dtype.startswith("float"):
            divisor = np.square(column - targets).sum() / loss
            if _is_whole(divisor) and is_close(twice, 4 * loss) and len(gaps) > 1:
                raise Failed("broadcast_to_square", mark=graph.find("Sub", needed_by="loss"))
            if loss and is_close(twice, 2 * loss):
                self._name_the_divisor(total / loss, loss, expected, len(gaps))
        all_pairs = np.square(column - targets)
        unless = {
            "broadcast_to_square": (all_pairs.mean(), all_pairs.sum() / len(gaps)),
            "not_reduced_to_scalar": ([expected], [[expected]], gaps**2, gaps[:, None] ** 2),
            "first_prediction_only": all_pairs[0].mean(),
            "mean_before_square": gaps.mean() ** 2,
            "other_loss": (expected / 2, np.sqrt(expected), np.abs(gaps).mean()),
        }
        if len(gaps) > 1 and is_close(loss, all_pairs.mean(axis=1)):
            raise Failed("broadcast_to_square", say("got {}", loss))
        subtractions = graph.find("Sub", "SquaredDifference", needed_by="loss")
        is_square = is_close(loss, all_pairs.mean())
        expect_close(loss, expected, unless=unless, mark=subtractions if is_square else ())
        expect_close(twice, expected, "your result for the same examples given twice")
        expect_close(slopes, 2 * gaps[:, None] / len(gaps), "the gradient of your result")

    def _name_the_divisor(self, divisor: float, loss: float, expected: float, rows: int) -> None:
        """For a loss that doubles with the batch."""
        detail = say("expected {:.6g}, got {:.6g}", expected, loss)
        if rows > 1 and (is_close(divisor, 1.0) or is_close(divisor, 2.0)):
            raise Failed("sum_for_mean", detail)
        if divisor > 2.5 and _is_whole(divisor):
            raise Failed(
                "fixed_batch_size", say("you divide by {}, whatever the batch", round(divisor))
            )
