"""Checks for lesson 04: making, starting and changing variables."""

from contextlib import closing
from typing import Any

import numpy as np

from graphmode.checking.subjects.ordering import ASSIGNMENTS, racing_pairs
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
    Ref,
    RunnableGraph,
    Tensor,
    describe_shape,
    expect_close,
    is_close,
    random_floats,
    require_op,
    require_parts,
    require_tensor,
    say,
    tf,
    watch_sessions,
)

_MIXED_TYPES = r"conversion requested dtype|must have the same dtype|does not match type"


def _require_variable(value: Any, what: str) -> Any:
    if any(value is variable for variable in tf.global_variables()):
        return value
    if value is None and what == "your result":
        raise Failed("no_return")
    if isinstance(value, tf.Tensor):
        raise Failed("tensor_for_variable", say("{} is a tensor", what))
    if getattr(getattr(value, "op", None), "type", None) in ASSIGNMENTS:
        raise Failed("assignment_for_variable")
    raise Failed(say("{} is not a variable that the global initialiser would set", what))


class LayerVariables(Exercise):
    points = 1

    def cases(self) -> list[Case]:
        return [Case("200 inputs, 100 units and stddev 0.1", inputs=200, units=100, stddev=0.1)]

    def probe(self, answer: Answer, case: Case) -> Evidence:
        made = answer(case.inputs, case.units, case.stddev)
        weights, biases = require_parts(made, "weights", "biases")
        return Evidence(
            weights=_require_variable(weights, "`weights`"),
            biases=_require_variable(biases, "`biases`"),
        )

    def judge(self, graph: RunnableGraph, case: Case) -> None:
        for name in ("weights", "biases"):
            if graph[name].dtype != "float32":
                raise Failed("wrong_dtype", say("`{}` is {}", name, graph[name].dtype))
        weights, biases = graph.run(["weights", "biases"])
        if weights.shape != (case.inputs, case.units):
            transposed = weights.shape == (case.units, case.inputs)
            why = "weights_transposed" if transposed else "`weights` has the wrong shape"
            raise Failed(why, say("got {}", describe_shape(weights.shape)))
        self._judge_distribution(weights, case.stddev)
        expect_close(biases, np.full(case.units, 0.1), "`biases`")

    def _judge_distribution(self, weights: np.ndarray, stddev: float) -> None:
        """With 20,000 weights or more, each margin is at least seven standard errors."""
        scaled = weights / stddev
        mean, spread, farthest = scaled.mean(), scaled.std(), np.abs(scaled).max()
        if abs(mean) < 0.05 and abs(spread - 0.8796) < 0.03 and 1.9 < farthest < 2.0001:
            return
        why: str = "your weights do not follow the truncated normal that was asked for"
        if abs(spread - 1) < 0.05 and farthest > 2.5:
            why = "not_truncated"
        elif np.isclose(np.abs(scaled), 2).mean() > 0.02:
            why = "tails_clipped"
        elif abs(stddev - 1) > 0.3 and 0.83 < weights.std() < 1.05:
            why = "stddev_ignored"
        raise Failed(
            why,
            say(
                "their mean is {:.3g}, their standard deviation {:.3g}, and the farthest is "
                "{:.3g} from 0",
                weights.mean(),
                weights.std(),
                np.abs(weights).max(),
            ),
        )


class ScaledTwin(Exercise):
    points = 2

    def cases(self) -> list[Case]:
        return [Case("a source of shape [2, 3] and factor 2", shape=[2, 3], factor=2.0)]

    def probe(self, answer: Answer, case: Case) -> Evidence:
        start = tf.random_normal(case.shape, name="draw")
        source = tf.Variable(start, name="source")
        with watch_sessions() as log:
            twin = _require_variable(answer(source, case.factor), "your result")
        if twin is source:
            raise Failed("you return `source` itself and not a new variable")
        init = tf.global_variables_initializer()
        return Evidence(start=start, source=source, twin=twin, init=init, runs=log.runs)

    def judge(self, graph: RunnableGraph, case: Case) -> None:
        source, twins_init = graph["source"], Ref(graph["twin"].initializer)
        for read in graph.find("ReadVariableOp", needed_by=twins_init):
            is_source = graph.nodes[read.node].input[0] == source.name
            if is_source and not graph.depends_on(read, Ref(source.initializer)):
                raise Failed("initialiser_reads_variable")
        graph.restart(initialize=False)
        # The graph is seeded, so a value fetched while building would equal the first draw.
        graph.run("start")
        graph.run("init")
        started, twin = graph.run(["source", "twin"])
        expected = case.factor * started
        if not is_close(twin, expected) and not graph.depends_on(twins_init, "start"):
            draws = graph.find("RandomStandardNormal", "TruncatedNormal", needed_by=twins_init)
            if draws or graph["runs"]:
                raise Failed("different_draw")
        expect_close(
            twin, expected, "the twin's starting value", unless={"factor_ignored": started}
        )


_PYTHON_ASSIGNMENT_PATTERN = r"`variable [-+*/]= value`|no attribute 'assign"


def _assignments() -> list[Tensor]:
    """The ops of the default graph that change a variable, other than the initialisers."""
    initializers = {v.initializer for v in tf.global_variables() + tf.local_variables()}
    ops = tf.get_default_graph().get_operations()
    return [op for op in ops if op.type in ASSIGNMENTS and op not in initializers]


class StreamingMean(Exercise):
    points = 3

    def cases(self) -> list[Case]:
        batches = [[1.0, 2, 3], [10.0], [-4.5, 0.25]]
        return [Case("the batches [1, 2, 3], [10] and [-4.5, 0.25]", batches=batches)]

    def probe(self, answer: Answer, case: Case) -> Evidence:
        x = tf.placeholder(tf.float32, [None], "x")
        mean, update = require_parts(answer(x), "mean", "update")
        return Evidence(
            x=x,
            mean=require_tensor(mean, "`mean`"),
            update=require_op(update, "`update`"),
            assignments=_assignments(),
        )

    def judge(self, graph: RunnableGraph, case: Case) -> None:
        writes = graph.find(*ASSIGNMENTS, needed_by="update")
        reads = graph.find("ReadVariableOp", needed_by=writes)
        if racing := racing_pairs(graph, reads, writes):
            raise Failed("read_write_race", mark=[read for read, _ in racing])
        try:
            self._judge_the_stream(graph, case)
        except Failed as failure:
            if not graph["assignments"]:
                raise Failed("python_assignment") from failure
            idle = [op for op in graph["assignments"] if op not in writes]
            if idle and failure.why not in ("mean_of_means", "last_batch_only"):
                raise Failed("assign_never_run", "`update` does not run it", mark=idle) from failure
            raise

    def _judge_the_stream(self, graph: RunnableGraph, case: Case) -> None:
        if graph.depends_on("mean", "x"):
            raise Failed("reading_needs_batch")
        for count, batch in enumerate(case.batches, 1):
            graph.run("update", x=batch)
            seen = case.batches[:count]
            unless = {
                "mean_of_means": np.mean([np.mean(part) for part in seen]),
                "last_batch_only": np.mean(batch),
            }
            expected = np.concatenate(seen).mean()
            expect_close(
                graph.run("mean"), expected, say("the mean after batch {}", count), unless=unless
            )
        expect_close(graph.run("mean"), expected, "the mean, when it is fetched again,")


class VariableHistory(Exercise):
    points = 2

    def cases(self) -> list[Case]:
        label = "a variable that starts at 1, is doubled and gains 3, for 4 steps"
        return [Case(label, start=1.0, factor=2.0, gain=3.0, steps=4)]

    def probe(self, answer: Answer, case: Case) -> Evidence:
        initialised = []

        def note_start() -> Any:
            initialised.append(True)
            return np.asarray(case.start, np.float32)

        start = tf.ensure_shape(tf.py_func(note_start, [], tf.float32), np.shape(case.start))
        variable = tf.Variable(start, name="variable")
        gain = tf.Variable(case.gain, name="gain")
        # Built on the read that serves fetches, so that a run which fetches both always loses
        # the race and the verdict does not depend on luck.
        before = variable.graph.as_graph_element(variable)
        update = tf.group(variable.assign(case.factor * before + gain), name="update")
        with watch_sessions() as log:
            history = answer(variable, update, case.steps)
        return Evidence(
            history=require_values(history), left_open=log.left_open, initialised=len(initialised)
        )

    def judge(self, graph: RunnableGraph, case: Case) -> None:
        history = graph["history"]
        if isinstance(history, list) and any(value is None for value in history):
            raise Failed("update_recorded")
        values = [np.asarray(case.start)]
        for _ in range(case.steps):
            values.append(case.factor * values[-1] + case.gain)
        unless: dict[str, Any] = {"one_step_behind": values[:-1]}
        if graph["initialised"] > 1:
            unless["initialised_twice"] = ([values[0]] * case.steps, [values[1]] * case.steps)
        else:
            unless["update_never_run"] = [values[0]] * case.steps
        expect_close(history, values[1:], "your history", unless=unless)
        if graph["left_open"]:
            raise Failed("session_left_open")


class TryWeights(Exercise):
    points = 2

    def cases(self) -> list[Case]:
        return [
            Case(
                "three candidates of shape [2]",
                trained=random_floats(1, 2),
                candidates=list(random_floats(2, 3, 2)),
            )
        ]

    def probe(self, answer: Answer, case: Case) -> Evidence:
        weights = tf.Variable(tf.zeros_like(case.trained), name="weights")
        bias = tf.Variable(0.0, name="bias")
        output = tf.add(3.0 * weights, bias, name="output")
        with closing(tf.Session()) as session, watch_sessions() as log:
            weights.load(case.trained, session)
            bias.load(1.0, session)
            results = answer(session, weights, output, case.candidates)
            require_still_open(session)
            after = session.run([weights, bias])
        calls = [call for call in log.calls if call.session is session]
        runs = [[*map(session.graph.as_graph_element, tf.nest.flatten(c.fetches))] for c in calls]
        return Evidence(
            results=require_values(results),
            after=after,
            fed=any(key is weights for call in calls for key in call.fed),
            output=output,
            runs=runs,
            opened=len(log.opened),
            assignments=len(_assignments()),
        )

    def judge(self, graph: RunnableGraph, case: Case) -> None:
        reads = graph.find("ReadVariableOp", needed_by="output")
        for run in graph["runs"]:
            writes = graph.find(*ASSIGNMENTS, needed_by=run)
            if graph.depends_on(run, "output") and racing_pairs(graph, reads, writes):
                raise Failed(
                    "read_write_race",
                    "one run executes an assignment and `output`, whose reads do not wait for it",
                )
        weights, bias = graph["after"]
        if is_close(bias, 0.0) or is_close(weights, np.zeros_like(case.trained)):
            raise Failed("training_lost")
        unchanged = "assign_never_run" if graph["assignments"] else "python_assignment"
        candidates = np.array(case.candidates)
        stale = np.broadcast_to(3 * case.trained + 1, candidates.shape)
        unless = {"fed_variable" if graph["fed"] else unchanged: stale}
        if graph["opened"]:
            unless["untrained_session"] = 3 * candidates
        expect_close(graph["results"], 3 * candidates + 1, unless=unless)
        expect_close(
            weights, case.trained, "`weights`, afterwards,", unless={"not_put_back": candidates[-1]}
        )
        expect_close(bias, 1.0, "another variable, afterwards,")
