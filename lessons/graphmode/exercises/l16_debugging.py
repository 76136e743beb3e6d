"""Checks for lesson 16: what a graph prints, what it logs, and whether it grows."""

import re
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

from graphmode.checking.subjects.checkpoints import (
    checkpoints_in,
    read_checkpoint,
    temporary_folder,
)
from graphmode.checking.subjects.printing import captured_printing
from graphmode.checking.toolkit import (
    Answer,
    Case,
    Evidence,
    Exercise,
    Failed,
    Ref,
    RunnableGraph,
    expect_close,
    expect_equal,
    gradients,
    is_close,
    placeholder_like,
    random_floats,
    require_tensor,
    say,
    tf,
)

PRINT_OPS = ("Print", "PrintV2")


class PrintRange(Exercise):
    points = 2

    def cases(self) -> list[Case]:
        runs = [[[1.5, 2.5, 3.5], [-7.25, 9.75, 4.5]], [[12.5, 11.25, 13.5]]]
        return [Case("two runs with the label 'hidden layer'", name="hidden layer", runs=runs)]

    def probe(self, answer: Answer, case: Case) -> Evidence:
        x = placeholder_like(case.runs[0], "x", batch=True)
        result = answer(x, case.name)
        if isinstance(result, tf.Operation):
            raise Failed("returns_the_print")
        output = require_tensor(result)
        printed = []
        # The judge's session silences print ops, so their text can only be observed here.
        with tf.Session() as sess:
            for value in case.runs:
                with captured_printing() as text:
                    sess.run(output, {x: value})
                printed.append(text.getvalue()[:2000])
        prints = [op for op in x.graph.get_operations() if op.type in PRINT_OPS]
        (slope,) = gradients(output, [x])
        return Evidence(x=x, output=output, slope=slope, prints=prints, printed=printed)

    def judge(self, graph: RunnableGraph, case: Case) -> None:
        bodies = graph.graph_def.library.function
        if not any(node.op in PRINT_OPS for body in bodies for node in body.node_def):
            if not graph["prints"]:
                raise Failed("python_print")
            if not graph.find(*PRINT_OPS, needed_by="output"):
                raise Failed("print_pruned", mark=graph["prints"])
        for number, (x, text) in enumerate(zip(case.runs, graph["printed"], strict=True)):
            output, slope = graph.run(["output", "slope"], x=x)
            expect_close(output, x)
            expect_close(slope, np.ones_like(x), "the gradient of your result")
            if number and not text:
                raise Failed("prints_once")
            self._judge_text(text, case.name, np.ravel(x))

    @staticmethod
    def _judge_text(text: str, label: str, entries: np.ndarray) -> None:
        detail = say("it printed {!r:.200}", text.strip())
        if "Tensor(" in text:
            raise Failed("formatted_while_building", detail)
        if label not in text:
            raise Failed("the printed text lacks the label", detail)
        found = re.findall(r"-?\d+(?:\.\d+)?(?:e[-+]?\d+)?", text.replace(label, " "))
        shown = {entry for entry in entries if np.isclose(np.array(found, float), entry).any()}
        ends = {entries.min(), entries.max()}
        if shown - ends:
            raise Failed("entries_printed", detail)
        if shown != ends:
            raise Failed("the printed text lacks the smallest or the largest entry", detail)


class FirstNonFinite(Exercise):
    points = 2

    def cases(self) -> list[Case]:
        formula = "output = sum(x * log(x)) + sum(sqrt(x + 1)) + sum(1 / exp(scale * x))"
        whole = [
            Case(
                say("{}, with scale 2 and x = {}", formula, x),
                x=x,
                scale=2.0,
                scope="",
                end="output",
            )
            for x in ([1.0, 0.0], [-3.0, 1.0], [1.0, 60.0], [1.0, 2.0])
        ]
        short = [
            Case(say("output = log(x), with x = {}", x), x=x, scale=2.0, scope="", end="log")
            for x in ([1.0, 0.0], [np.nan, 1.0])
        ]
        label = "output = -slogdet(diag(x))[1], the second output of its op, with x = [1.0, 0.0]"
        return [*whole, *short, Case(label, x=[1.0, 0.0], scale=2.0, scope="", end="volume")]

    def probe(self, answer: Answer, case: Case) -> Evidence:
        with tf.name_scope(case.scope):
            x = tf.placeholder(tf.float32, [None], "x")
            tf.divide(x, 0.0, name="unrelated")
            scale = tf.Variable(case.scale, name="scale")
            logs = tf.log(x, name="log")
            root = tf.sqrt(x + 1.0, name="root")
            grown = tf.exp(scale * x, name="exp")
            entropy = tf.reduce_sum(tf.multiply(x, logs, name="terms"), name="entropy")
            rest = tf.reduce_sum(root) + tf.reduce_sum(1.0 / grown)
            output = tf.add(rest, entropy, name="output")
            if case.end == "volume":
                tf.negative(tf.linalg.slogdet(tf.diag(x), name="slogdet")[1], name="volume")
            end = output if case.end == "output" else x.graph.get_tensor_by_name(f"{case.end}:0")
        tf.subtract(output, tf.placeholder(tf.float32, [], "labels"), name="error")
        with tf.Session() as sess:
            sess.run(scale.initializer)
            result = answer(sess, end, {x: case.x})
        names = [op.name for op in x.graph.get_operations()]
        return Evidence(result=result, names=names)

    def judge(self, graph: RunnableGraph, case: Case) -> None:
        x, result = np.float32(case.x), graph["result"]
        prefix = f"{case.scope}/" if case.scope else ""
        values = {
            "x": x,
            "log": np.log(x),
            "root": np.sqrt(x + 1),
            "exp": np.exp(np.float32(case.scale) * x),
            "terms": x * np.log(x),
        }
        bad = [prefix + name for name, value in values.items() if not np.isfinite(value).all()]
        nan = [prefix + name for name, value in values.items() if np.isnan(value).any()]
        expected = bad[0] if bad else None
        if isinstance(result, Ref) or (isinstance(result, str) and result.endswith(":0")):
            raise Failed("tensor_for_op")
        if case.end == "volume":
            expect_equal(result, "slogdet", unless={"first_output_only": "volume"})
            return
        unless: dict[str, Any] = {"unrelated_op": prefix + "unrelated"}
        if expected == prefix + "x":
            unless["feed_skipped"] = prefix + "log"
        elif expected == prefix + case.end:
            unless["output_skipped"] = None
        elif bad and not nan:
            unless["stops_at_finite"] = None
        elif nan:
            unless["only_nan"] = nan[0]
            later = [*bad, prefix + "entropy", prefix + "output"]
            if isinstance(result, str) and result in later:
                unless["symptom_not_cause"] = result
        expect_equal(result, expected, unless=unless)


class LogCurves(Exercise):
    points = 2

    def cases(self) -> list[Case]:
        targets = {"train": 4.0, "held_out": 1.5}
        return [Case("4 steps, with the feeds train and held_out", targets=targets, steps=4)]

    def probe(self, answer: Answer, case: Case) -> Evidence:
        target = tf.placeholder(tf.float32, [], "target")
        weight = tf.get_variable("weight", initializer=0.0)
        count = tf.get_variable("count", initializer=0, trainable=False)
        error = weight - target
        loss = tf.square(error)
        with tf.control_dependencies([loss]):
            train_op = tf.group(weight.assign_sub(0.25 * error), count.assign_add(1))
        feeds = {name: {target: value} for name, value in case.targets.items()}
        with temporary_folder() as folder, tf.Session() as sess:
            sess.run(tf.global_variables_initializer())
            answer(sess, train_op, loss, feeds, case.steps, str(folder))
            runs = {name: _event_files(folder / name) for name in feeds}
            return Evidence(runs=runs, loose=len(_event_files(folder)), count=sess.run(count))

    def judge(self, graph: RunnableGraph, case: Case) -> None:
        if graph["loose"]:
            raise Failed("one_folder")
        if graph["count"] > case.steps:
            raise Failed("trained_too_often", say("it ran {} times", graph["count"]))
        expect_equal(graph["count"], case.steps, "the number of training steps")
        steps = list(range(1, case.steps + 1))
        weights = case.targets["train"] * (1 - 0.75 ** np.arange(case.steps + 1))
        curves = {name: np.square(weights - target) for name, target in case.targets.items()}
        for name, curve in curves.items():
            if not graph["runs"][name]:
                raise Failed("a run has no event file in its subfolder", say("it is {}", name))
            points = [point for file in graph["runs"][name] for point in _scalars(file)]
            tags = sorted({tag for tag, _, _ in points})
            if any(re.fullmatch(r"loss_\d+", tag) for tag in tags):
                raise Failed("tag_renumbered", say("{} has the tags {!r:.200}", name, tags))
            if tags and "loss" not in tags:
                raise Failed(
                    "a run has no scalar with the tag loss", say("{} has {!r:.200}", name, tags)
                )
            logged = sorted((step, value) for tag, step, value in points if tag == "loss")
            if len(logged) <= 1 < case.steps and (not logged or logged[0][0] <= 1):
                raise Failed(
                    "writer_left_open", say("{} has {} of {} points", name, len(logged), case.steps)
                )
            expect_equal(
                [step for step, _ in logged],
                steps,
                "the list of a run's steps",
                unless={"no_step": [0] * case.steps, "steps_from_zero": list(range(case.steps))},
            )
            unless = {"logged_before_step": curve[:-1], "same_feed": curves["train"][1:]}
            expect_close([value for _, value in logged], curve[1:], "a curve", unless=unless)


def _event_files(folder: Path) -> list[bytes]:
    return [path.read_bytes() for path in sorted(folder.glob("*tfevents*")) if path.is_file()]


def _scalars(file: bytes) -> list[tuple[str, int, float]]:
    """The tag, step and value of each scalar in an event file, in the old format or the new."""
    points = []
    with temporary_folder() as folder:
        (folder / "events").write_bytes(file)
        try:
            for event in tf.train.summary_iterator(str(folder / "events")):
                for value in event.summary.value:
                    if value.HasField("simple_value"):
                        points.append((value.tag, event.step, value.simple_value))
                    elif value.HasField("tensor") and not value.tensor.tensor_shape.dim:
                        points.append((value.tag, event.step, float(tf.make_ndarray(value.tensor))))
        except Exception as error:
            raise Failed("one of your event files cannot be read") from error
    return points


class GatedLoss(Exercise):
    points = 1

    def cases(self) -> list[Case]:
        return [Case("x of shape [2, 4]", x=2 * random_floats(1, 2, 4), classes=[3, 0])]

    def probe(self, answer: Answer, case: Case) -> Evidence:
        x, labels = (placeholder_like(case.x, name, batch=True) for name in ("x", "labels"))
        return Evidence(x=x, labels=labels, output=require_tensor(answer(x, labels)))

    def judge(self, graph: RunnableGraph, case: Case) -> None:
        labels = np.eye(case.x.shape[1])[case.classes]

        def logits(axis: int) -> np.ndarray:
            signal, gate = np.split(case.x, 2, axis)
            return np.concatenate([signal / (1 + np.exp(sign * gate)) for sign in (-1, 1)], axis)

        def loss(scores: np.ndarray, weights: np.ndarray) -> float:
            log_shares = scores - np.logaddexp.reduce(scores, axis=1, keepdims=True)
            return -(weights * log_shares).sum(axis=1).mean()

        unless = {"positional_loss": loss(labels, logits(1))}
        if len(case.x) % 2 == 0:
            unless["axis_lost"] = loss(logits(0), labels)
        result = graph.run("output", x=case.x, labels=labels)
        expect_close(result, loss(logits(1), labels), unless=unless)


class SweepKnob(Exercise):
    points = 3

    def cases(self) -> list[Case]:
        return [Case("the values [5, 3, 0, 4]", values=[5.0, 3.0, 0.0, 4.0], data=[1.0, 2.0, 6.0])]

    def probe(self, answer: Answer, case: Case) -> Evidence:
        return Evidence(
            whole=self._sweep(answer, case, case.values),
            one=self._sweep(answer, case, case.values[:1])["ops"],
        )

    @staticmethod
    def _sweep(answer: Answer, case: Case, values: list[float]) -> dict[str, Any]:
        with tf.Graph().as_default() as graph, temporary_folder() as folder, tf.Session() as sess:
            knob = tf.get_variable("knob", initializer=-1.0)
            data = tf.get_variable("data", initializer=case.data, trainable=False)
            errors = tf.square(data - knob)
            sess.run(tf.global_variables_initializer())
            results = answer(sess, knob, errors, list(values), str(folder / "best"))
            ops = Counter(op.type for op in graph.get_operations())
            return {"results": results, "ops": ops, "saved": checkpoints_in(folder)}

    def judge(self, graph: RunnableGraph, case: Case) -> None:
        whole = graph["whole"]
        start, *expected = (np.square(np.subtract(case.data, v)).mean() for v in [-1, *case.values])
        expect_close(whole["results"], expected, unless={"knob_never_set": [start] * len(expected)})

        if leaked := Counter(whole["ops"]) - Counter(graph["one"]):
            counts = ", ".join(f"{count} × {kind}" for kind, count in leaked.most_common(4))
            detail = say("{} more ops than for one value, among them {}", leaked.total(), counts)
            # Each saver here has an assignment for both variables.
            if leaked["AssignVariableOp"] > 2 * leaked["RestoreV2"]:
                raise Failed("assign_in_loop", detail)
            raise Failed("saver_in_loop" if leaked["SaveV2"] else "ops_in_loop", detail)

        expect_equal(sorted(whole["saved"]), ["best"], "the list of checkpoints that you leave")
        saved = read_checkpoint(whole["saved"]["best"])
        if "knob" not in saved or not is_close(saved.get("data"), case.data):
            raise Failed("partly_saved")
        best = case.values[np.argmin(expected)]
        expect_close(
            saved["knob"], best, "the saved knob", unless={"last_one_saved": case.values[-1]}
        )
