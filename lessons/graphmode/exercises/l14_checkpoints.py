"""Checks for lesson 14: real checkpoints, written and restored by the student's code."""

import re
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from graphmode.checking.subjects.checkpoints import (
    checkpoints_in,
    read_checkpoint,
    temporary_folder,
    write_checkpoint,
)
from graphmode.checking.toolkit import (
    Answer,
    Case,
    Evidence,
    Exercise,
    Failed,
    RunnableGraph,
    expect_close,
    expect_equal,
    is_close,
    random_floats,
    say,
    tf,
)

SHADOW = "/ExponentialMovingAverage"


def _make_variables(initial: Mapping[str, Any], untrainable: Collection[str]) -> dict[str, Any]:
    return {
        name: tf.train.get_or_create_global_step()
        if name == "global_step"
        else tf.get_variable(name, initializer=value, trainable=name not in untrainable)
        for name, value in initial.items()
    }


def _values_in(sess: Any, variables: Mapping[str, Any]) -> dict[str, Any]:
    """None stands for a variable without a value."""
    try:
        return sess.run(variables)
    except (tf.errors.FailedPreconditionError, tf.errors.NotFoundError):
        if len(variables) == 1:
            return dict.fromkeys(variables)
        return {name: _values_in(sess, {name: v})[name] for name, v in variables.items()}


def _differing(values: Mapping[str, Any], expected: Mapping[str, Any]) -> set[str]:
    return {name for name in expected if not is_close(values.get(name), expected[name])}


def _expect_values(values: Mapping[str, Any], expected: Mapping[str, Any]) -> None:
    for name in sorted(_differing(values, expected)):
        if values.get(name) is None:
            raise Failed("left_without_value", say("it is {}", name))
        raise Failed(
            "a variable ends up with the wrong value",
            say("it is {}", name),
            expected=str(expected[name]),
            actual=f"{values[name]!s:.400}",
        )


def _sorted_names(result: Any) -> list[str]:
    if result is None:
        raise Failed("no_return")
    if not isinstance(result, list | tuple | set) or not all(isinstance(n, str) for n in result):
        raise Failed("your result is not a list of names", say("got {!r:.200}", result))
    if any(name.endswith(":0") for name in result):
        raise Failed("name_with_output", say("got {!r:.200}", result))
    return sorted(result)


class TrainAndSave(Exercise):
    points = 2

    def cases(self) -> list[Case]:
        return [
            Case(
                say("{} steps with every={}", steps, every),
                steps=steps,
                every=every,
                start=[1.0, -2.0],
            )
            for steps, every in ((7, 3), (11, 1))
        ]

    def probe(self, answer: Answer, case: Case) -> Evidence:
        weights = tf.get_variable("weights", initializer=np.float32(case.start))
        step = tf.train.get_or_create_global_step()
        loss, optimizer = tf.nn.l2_loss(weights), tf.train.MomentumOptimizer(0.1, 0.5)
        with temporary_folder() as parent, tf.Session() as sess:
            (folder := parent / "run").mkdir()
            answer(sess, loss, optimizer, case.steps, case.every, folder)
            beside = bool(checkpoints_in(parent))
            return Evidence(
                saved=checkpoints_in(folder), beside=beside, **_values_in(sess, {"step": step})
            )

    def judge(self, graph: RunnableGraph, case: Case) -> None:
        if graph["beside"]:
            raise Failed("beside_the_folder")
        if graph["step"] == 0 and graph["saved"]:
            raise Failed("step_not_advanced")
        due = range(case.every, case.steps + 1, case.every)
        self._expect_names(graph["saved"], due, case)
        states = self._states(case)
        for step in due:
            values = read_checkpoint(graph["saved"][f"model-{step}"])
            held = say("model-{} holds {:.200}", step, ", ".join(values))
            if "weights" in values and "weights/Momentum" not in values:
                raise Failed(
                    "saver_too_early" if "global_step" in values else "only_trainable", held
                )
            if not values.keys() >= states[step].keys():
                raise Failed("a checkpoint lacks some of the variables", held)
            if not _differing(values, states[step - 1]):
                raise Failed(
                    "saved_before_step", say("model-{} has global_step {}", step, step - 1)
                )
            _expect_values(values, states[step])
        if graph["step"] is None:
            raise Failed("left_without_value", "it is global_step")
        expect_equal(graph["step"], case.steps, "the number of steps run")

    @staticmethod
    def _expect_names(saved: Collection[str], due: range, case: Case) -> None:
        def names(steps: Any) -> list[str]:
            return [f"model-{step}" for step in steps]

        found = sorted(saved, key=lambda name: (len(name), name))
        if found == names(due):
            return
        detail = say("expected {}, got {!r:.300}", names(due), found)
        if found == ["model"]:
            raise Failed("no_step_in_name", detail)
        if found == [f"model--{step}" for step in due]:
            raise Failed("dash_doubled", detail)
        if found == names([*due, case.steps]):
            raise Failed("extra_last_save", detail)
        if found and found == names(due)[-len(found) :]:
            raise Failed("old_ones_deleted", detail)
        one_off = (
            [step - 1 for step in due],
            range(0, case.steps, case.every),
            range(0, case.steps + 1, case.every),
            range(1, case.steps + 1, case.every),
        )
        if found in map(names, one_off):
            raise Failed("counted_from_zero", detail)
        raise Failed("the folder does not hold the expected checkpoints", detail)

    @staticmethod
    def _states(case: Case) -> list[dict[str, Any]]:
        weights, momentum = np.array(case.start), np.zeros(len(case.start))
        states = []
        for step in range(case.steps + 1):
            states.append({"weights": weights, "weights/Momentum": momentum, "global_step": step})
            momentum = 0.5 * momentum + weights
            weights = weights - 0.1 * momentum
        return states


class ResumeOrStart(Exercise):
    points = 2

    def cases(self) -> list[Case]:
        return [
            Case("a folder with model-900 and model-1000", steps=[900, 1000], size=2),
            Case("an empty folder", steps=[], size=2),
        ]

    def probe(self, answer: Answer, case: Case) -> Evidence:
        variables = _make_variables(self._state(0, case), {"weights/Momentum"})
        with temporary_folder() as folder, tf.Session() as sess:
            for step in case.steps:
                prefix = write_checkpoint(folder / f"model-{step}", self._state(step, case))
                tf.train.export_meta_graph(f"{prefix}.meta")
                tf.train.update_checkpoint_state(str(folder), prefix)
            result = answer(sess, str(folder))
            return Evidence(result=result, values=_values_in(sess, variables))

    def judge(self, graph: RunnableGraph, case: Case) -> None:
        values = graph["values"]
        steps: list[int] = [0, *case.steps]
        *older, newest = steps
        expected = self._state(newest, case)
        wrong = _differing(values, expected)
        for step in older:
            if not _differing(values, self._state(step, case)):
                why = "older_checkpoint" if step else "initialised_after_restore"
                raise Failed(why, say("the session is at step {}", step))
        if case.steps and "weights/Momentum" in wrong and "weights" not in wrong:
            raise Failed("only_trainable", say("not restored: {}", ", ".join(sorted(wrong))))
        _expect_values(values, expected)
        expect_close(graph["result"], newest, rtol=0)

    @staticmethod
    def _state(step: int, case: Case) -> dict[str, Any]:
        weights, momentum = random_floats(step, 2, case.size)
        return {"weights": weights, "weights/Momentum": momentum, "global_step": np.int64(step)}


class RestoreMatching(Exercise):
    points = 2

    def cases(self) -> list[Case]:
        return [
            Case(
                "a model with a new layer, and output/weights of [2, 3] for a saved [3, 2]",
                saved={"hidden/weights": [2, 2], "input/mean": [2], "output/weights": [3, 2]}
                | {"output/biases": [2], "old/scale": [], "hidden/gain": [], "b0": [2]},
                model={"hidden/weights": [2, 2], "input/mean": [2], "output/weights": [2, 3]}
                | {"output/biases": [3], "new/weights": [2, 2], "hidden/gain": [], "b0": [2]},
            ),
            Case("a checkpoint in which nothing fits", saved={"old/w": [2]}, model={"new/w": [2]}),
        ]

    def probe(self, answer: Answer, case: Case) -> Evidence:
        variables = _make_variables(_arrays(case.model, 100), {"input/mean"})
        with temporary_folder() as folder, tf.Session() as sess:
            result = answer(sess, write_checkpoint(folder / "model-5", _arrays(case.saved, 0)))
            return Evidence(result=result, values=_values_in(sess, variables))

    def judge(self, graph: RunnableGraph, case: Case) -> None:
        values, initial, saved = graph["values"], _arrays(case.model, 100), _arrays(case.saved, 0)
        fitting = {name for name, shape in case.model.items() if case.saved.get(name) == shape}
        for name in sorted(case.model.keys() & saved.keys() - fitting):
            if is_close(values.get(name), saved[name]):
                raise Failed("shape_ignored", say("{} now has shape {}", name, case.saved[name]))
        expected = {name: (saved if name in fitting else initial)[name] for name in initial}
        wrong = _differing(values, expected)
        if wrong == {"input/mean"} and len(fitting) > 1:
            raise Failed("only_trainable", "input/mean fits, and was not restored")
        if wrong and not _differing(values, initial) and _sorted_names(graph["result"]):
            raise Failed("initialised_after_restore")
        untouched = wrong - _differing(values, initial)
        if untouched and (skipped := untouched - set(_sorted_names(graph["result"]))):
            raise Failed("fitting_one_skipped", say("not restored: {}", ", ".join(sorted(skipped))))
        _expect_values(values, expected)
        expect_equal(_sorted_names(graph["result"]), sorted(fitting), "your list of names")


def _arrays(shapes: Mapping[str, list[int]], seed: int) -> dict[str, np.ndarray]:
    return {name: random_floats(seed + i, *shape) for i, (name, shape) in enumerate(shapes.items())}


class LoadAverages(Exercise):
    points = 3

    def cases(self) -> list[Case]:
        return [
            Case(
                "the scope 'served', in a graph that also has served_old/ and other variables",
                scope="served",
                model={"hidden/weights": [2, 3], "hidden/biases": [3], "input/mean": [2]},
                others={"served_old/hidden/biases": [3], "hidden/biases": [3]},
            ),
            Case(
                "the scope 'a/net', with the variables a/net/data/net/weights and a/net/embedding",
                scope="a/net",
                model={"data/net/weights": [2], "embedding": [2, 2]},
                others={},
            ),
        ]

    def probe(self, answer: Answer, case: Case) -> Evidence:
        shapes = {f"{case.scope}/{name}": shape for name, shape in case.model.items()}
        untrainable = {f"{case.scope}/input/mean"}
        variables = _make_variables(_arrays(shapes | case.others, 100), untrainable)
        with temporary_folder() as folder, tf.Session() as sess:
            for name, value in _arrays(case.others, 200).items():
                variables[name].load(value, sess)
            answer(sess, write_checkpoint(folder / "model-600", self._saved(case)), case.scope)
            return Evidence(values=_values_in(sess, variables))

    def judge(self, graph: RunnableGraph, case: Case) -> None:
        values, saved = graph["values"], self._saved(case)
        for name in sorted(_differing(values, _arrays(case.others, 200))):
            neighbour = re.match(rf"{re.escape(case.scope)}[^/]", name) and any(
                is_close(values.get(name), value) for value in saved.values()
            )
            raise Failed(
                "neighbour_included" if neighbour else "others_overwritten", say("it is {}", name)
            )
        raw = {f"{case.scope}/{name}": saved[name] for name in case.model}
        averaged = {f"{case.scope}/{n}": saved.get(n + SHADOW, saved[n]) for n in case.model}
        if not _differing(values, raw):
            raise Failed("raw_weights")
        if _differing(values, averaged) == {f"{case.scope}/input/mean"}:
            raise Failed("only_trainable", say("{}/input/mean was not restored", case.scope))
        _expect_values(values, averaged)

    @staticmethod
    def _saved(case: Case) -> dict[str, Any]:
        shadows = {n + SHADOW: shape for n, shape in case.model.items() if n != "input/mean"}
        return {**_arrays(case.model | shadows, 0), "global_step": np.int64(600)}


class SavedInputs(Exercise):
    points = 1

    def cases(self) -> list[Case]:
        return [Case("a model with two inputs", inputs=["images", "targets/labels"])]

    def probe(self, answer: Answer, case: Case) -> Evidence:
        with temporary_folder() as folder:
            with tf.Graph().as_default(), tf.Session() as sess:
                scale = tf.get_variable("scale", initializer=1.0)
                for name in case.inputs:
                    tf.multiply(scale, tf.placeholder(tf.float32, [None], name))
                sess.run(scale.initializer)
                prefix = tf.train.Saver().save(sess, str(folder / "model"), global_step=3)
            result = answer(prefix)
        return Evidence(result=result, added=tf.get_default_graph().num_operations())

    def judge(self, graph: RunnableGraph, case: Case) -> None:
        if graph["added"]:
            raise Failed("default_graph_changed", say("it added {} ops", graph["added"]))
        with_defaults = sorted([*case.inputs, "save/Const", "save/filename"])
        expect_equal(
            _sorted_names(graph["result"]),
            sorted(case.inputs),
            "your list of names",
            unless={"savers_placeholders": with_defaults, "no_node_matched": []},
        )
