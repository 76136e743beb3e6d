"""Checks for lesson 04: making, starting and changing variables."""

from contextlib import closing
from typing import Any

import numpy as np

from graphmode.checking.subjects.ordering import ASSIGNMENTS, racing_pairs
from graphmode.checking.subjects.session_use import (
    CLOSED_BORROWED_SESSION,
    SESSION_LEFT_OPEN,
    VALUE_FETCHED,
    VALUE_FETCHED_PATTERN,
    require_still_open,
    require_values,
)
from graphmode.checking.toolkit import (
    NO_RETURN,
    Answer,
    Case,
    Evidence,
    Exercise,
    Failed,
    Mistake,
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
    tf,
    watch_sessions,
)

TENSOR_FOR_VARIABLE = Mistake(
    "tensor_for_variable",
    "you return a tensor where a variable was expected",
    "A tensor is computed anew in every run, and arithmetic on a variable gives a tensor too. "
    "Only `tf.Variable` makes something that keeps a value.",
)
NOT_TRUNCATED = Mistake(
    "not_truncated",
    "your weights come from a normal distribution with its tails",
    "Some lie more than two `stddev` from 0. Compare the two normal distributions in the explorer.",
)
STDDEV_IGNORED = Mistake(
    "stddev_ignored",
    "your weights have the spread for a stddev of 1",
    "That is the default. Pass `stddev` by name, since the second positional argument is the mean.",
)
WEIGHTS_TRANSPOSED = Mistake(
    "weights_transposed",
    "your weights have shape [units, inputs]",
    "That is PyTorch's layout. Here the layer computes `x @ weights`, with a row for each input.",
)
WRONG_DTYPE = Mistake(
    "wrong_dtype",
    "your function mixes types, or makes a variable that is not float32",
    "A variable takes the dtype of its starting value: `0` gives int32, and NumPy's floats give "
    "float64. Sizes are integers too, until `tf.cast` converts them.",
)
ASSIGNMENT_FOR_VARIABLE = Mistake(
    "assignment_for_variable",
    "you return an assignment where a variable was expected",
    "`assign` builds an op, which the initialiser does not run. What a variable starts at belongs "
    "in the call that makes it.",
)
TAILS_CLIPPED = Mistake(
    "tails_clipped",
    "many of your weights lie exactly two `stddev` from 0",
    "Clipping piles the tails up at the limits. A truncated normal draws those values again.",
)
_MIXED_TYPES = r"conversion requested dtype|must have the same dtype|does not match type"


def _require_variable(value: Any, what: str) -> Any:
    if any(value is variable for variable in tf.global_variables()):
        return value
    if value is None and what == "your result":
        raise Failed(NO_RETURN)
    if isinstance(value, tf.Tensor):
        raise Failed(TENSOR_FOR_VARIABLE, f"{what} is a tensor")
    if getattr(getattr(value, "op", None), "type", None) in ASSIGNMENTS:
        raise Failed(ASSIGNMENT_FOR_VARIABLE)
    raise Failed(f"{what} is not a variable that the global initialiser would set")


class LayerVariables(Exercise):
    points = 1
    hints = (
        "Build each starting value as a tensor, and then make a variable from it.",
        "Both starting values are in the `starts` cell. Change their shapes and their numbers.",
    )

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
                raise Failed(WRONG_DTYPE, f"`{name}` is {graph[name].dtype}")
        weights, biases = graph.run(["weights", "biases"])
        if weights.shape != (case.inputs, case.units):
            transposed = weights.shape == (case.units, case.inputs)
            why = WEIGHTS_TRANSPOSED if transposed else "`weights` has the wrong shape"
            raise Failed(why, f"got {describe_shape(weights.shape)}")
        self._judge_distribution(weights, case.stddev)
        expect_close(biases, np.full(case.units, 0.1), "`biases`")

    def _judge_distribution(self, weights: np.ndarray, stddev: float) -> None:
        """With 20,000 weights or more, each margin is at least seven standard errors."""
        scaled = weights / stddev
        mean, spread, farthest = scaled.mean(), scaled.std(), np.abs(scaled).max()
        if abs(mean) < 0.05 and abs(spread - 0.8796) < 0.03 and 1.9 < farthest < 2.0001:
            return
        why: Mistake | str = "your weights do not follow the truncated normal that was asked for"
        if abs(spread - 1) < 0.05 and farthest > 2.5:
            why = NOT_TRUNCATED
        elif np.isclose(np.abs(scaled), 2).mean() > 0.02:
            why = TAILS_CLIPPED
        elif abs(stddev - 1) > 0.3 and 0.83 < weights.std() < 1.05:
            why = STDDEV_IGNORED
        raise Failed(
            why,
            f"their mean is {weights.mean():.3g}, their standard deviation {weights.std():.3g}, "
            f"and the farthest is {np.abs(weights).max():.3g} from 0",
        )


INITIALIZED_VALUE = Mistake(
    "initialized_value",
    "your function calls `initialized_value()`",
    "Old tutorials recommend it, but today's variables only raise NotImplementedError. "
    "They have an attribute with a very similar name.",
)
INITIALISER_READS_VARIABLE = Mistake(
    "initialiser_reads_variable",
    "the twin's initialiser reads `source`, which may not have been set yet",
    "Both initialisers are in one run, in no fixed order, so this fails only some of the time. "
    "Build on the tensor that `source` itself starts from.",
)
DIFFERENT_DRAW = Mistake(
    "different_draw",
    "the twin starts from other random numbers than `source` does",
    "A second random op makes a second draw, and so does a run of your own while building. "
    "Both initialisers have to use the output of the same op.",
)
FACTOR_IGNORED = Mistake(
    "factor_ignored",
    "the twin starts as an exact copy",
    "The factor belongs in the starting value. An assignment built afterwards is not run by "
    "the initialiser.",
)


class ScaledTwin(Exercise):
    points = 2
    hints = (
        "Any tensor can be a starting value, also one that you compute from another tensor.",
        "Which tensor has the starting value of `source`, and does not read its memory?",
    )
    errors = {INITIALIZED_VALUE: r"^NotImplementedError: $"}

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
                raise Failed(INITIALISER_READS_VARIABLE)
        graph.restart(initialize=False)
        # The graph is seeded, so a value fetched while building would equal the first draw.
        graph.run("start")
        graph.run("init")
        started, twin = graph.run(["source", "twin"])
        expected = case.factor * started
        if not is_close(twin, expected) and not graph.depends_on(twins_init, "start"):
            draws = graph.find("RandomStandardNormal", "TruncatedNormal", needed_by=twins_init)
            if draws or graph["runs"]:
                raise Failed(DIFFERENT_DRAW)
        expect_close(twin, expected, "the twin's starting value", unless={FACTOR_IGNORED: started})


PYTHON_ASSIGNMENT = Mistake(
    "python_assignment",
    "nothing in your graph changes a variable",
    "Python's `=` gives a name to a new tensor and leaves the variable as it was, and `+=` is "
    "refused. A change to a variable has to be an op.",
)
ASSIGN_NEVER_RUN = Mistake(
    "assign_never_run",
    "you build an assignment that is never run",
    "`assign` only adds an op. It acts when a run fetches it, or fetches something that depends "
    "on it.",
)
READING_NEEDS_BATCH = Mistake(
    "reading_needs_batch",
    "`mean` depends on the batch, so it cannot be fetched without a feed",
    "What an assignment returns runs that assignment again whenever it is used. Build `mean` "
    "from the variables themselves.",
)
MEAN_OF_MEANS = Mistake(
    "mean_of_means",
    "every batch counts the same, whatever its size",
    "The mean of the batches' means is right only for equal sizes. Count numbers, not batches.",
)
LAST_BATCH_ONLY = Mistake(
    "last_batch_only",
    "your mean is that of the latest batch alone",
    "`assign` replaces what the variable held. The update has to build on it.",
)
READ_WRITE_RACE = Mistake(
    "read_write_race",
    "one run both reads a variable and changes it, in no fixed order",
    "The order of a list, or of your lines, means nothing to a session. The read may see the old "
    "value or the new. Use the value that the assignment gives, or a later run.",
)
_PYTHON_ASSIGNMENT_PATTERN = r"`variable [-+*/]= value`|no attribute 'assign"


def _assignments() -> list[Tensor]:
    """The ops of the default graph that change a variable, other than the initialisers."""
    initializers = {v.initializer for v in tf.global_variables() + tf.local_variables()}
    ops = tf.get_default_graph().get_operations()
    return [op for op in ops if op.type in ASSIGNMENTS and op not in initializers]


class StreamingMean(Exercise):
    points = 3
    hints = (
        "Which two numbers would you keep on paper, to give the mean at any moment?",
        "Keep each in a float variable with an assignment of its own. `update` must run both.",
        "`mean` is ordinary arithmetic on the two variables, and need not be a variable itself.",
    )
    errors = {PYTHON_ASSIGNMENT: _PYTHON_ASSIGNMENT_PATTERN, WRONG_DTYPE: _MIXED_TYPES}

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
            raise Failed(READ_WRITE_RACE, mark=[read for read, _ in racing])
        try:
            self._judge_the_stream(graph, case)
        except Failed as failure:
            if not graph["assignments"]:
                raise Failed(PYTHON_ASSIGNMENT) from failure
            idle = [op for op in graph["assignments"] if op not in writes]
            if idle and failure.why not in (MEAN_OF_MEANS, LAST_BATCH_ONLY):
                raise Failed(ASSIGN_NEVER_RUN, "`update` does not run it", mark=idle) from failure
            raise

    def _judge_the_stream(self, graph: RunnableGraph, case: Case) -> None:
        if graph.depends_on("mean", "x"):
            raise Failed(READING_NEEDS_BATCH)
        for count, batch in enumerate(case.batches, 1):
            graph.run("update", x=batch)
            seen = case.batches[:count]
            unless = {
                MEAN_OF_MEANS: np.mean([np.mean(part) for part in seen]),
                LAST_BATCH_ONLY: np.mean(batch),
            }
            expected = np.concatenate(seen).mean()
            expect_close(
                graph.run("mean"), expected, f"the mean after batch {count}", unless=unless
            )
        expect_close(graph.run("mean"), expected, "the mean, when it is fetched again,")


INITIALISED_TWICE = Mistake(
    "initialised_twice",
    "the variables are set back to their starting values on the way",
    "An initialiser overwrites whatever is there, and a new session has nothing of the old one. "
    "State lasts only in one session that is initialised once.",
)
NOT_INITIALISED = Mistake(
    "not_initialised",
    "a variable is used that has no value in your session",
    "A new session starts with every variable empty, also those that you were not handed. "
    "Building an initialiser is not enough: it has to be run in that session.",
)
ONE_STEP_BEHIND = Mistake(
    "one_step_behind",
    "you record each value before its update",
    "If one run fetches both, nothing makes the read wait for the write. To be sure of the new "
    "value, read it in a later run.",
)
UPDATE_NEVER_RUN = Mistake(
    "update_never_run",
    "the variable keeps its starting value",
    "Fetching a variable only reads it. `update` is an op, and acts only in a run that fetches it.",
)
UPDATE_RECORDED = Mistake(
    "update_recorded",
    "your list holds None, which is what running `update` gives",
    "To fetch an op only executes it. The value has to be fetched from the variable.",
)
_STATE_ERRORS = {
    NOT_INITIALISED: r"Could not find (?:variable|resource)",
    VALUE_FETCHED: VALUE_FETCHED_PATTERN,
    PYTHON_ASSIGNMENT: _PYTHON_ASSIGNMENT_PATTERN,
}


class VariableHistory(Exercise):
    points = 2
    hints = (
        "Which lines of the loop should happen only once?",
        "There is a second fault. Does `sess.run([variable, update])` read before or after?",
    )
    errors = _STATE_ERRORS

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
            raise Failed(UPDATE_RECORDED)
        values = [np.asarray(case.start)]
        for _ in range(case.steps):
            values.append(case.factor * values[-1] + case.gain)
        unless: dict[Mistake, Any] = {ONE_STEP_BEHIND: values[:-1]}
        if graph["initialised"] > 1:
            unless[INITIALISED_TWICE] = ([values[0]] * case.steps, [values[1]] * case.steps)
        else:
            unless[UPDATE_NEVER_RUN] = [values[0]] * case.steps
        expect_close(history, values[1:], "your history", unless=unless)
        if graph["left_open"]:
            raise Failed(SESSION_LEFT_OPEN)


FED_VARIABLE = Mistake(
    "fed_variable",
    "you feed the variable, and `output` does not notice",
    "A feed replaces one read of a variable, and the model has reads of its own. The candidate "
    "has to get into the variable's memory.",
)
NOT_PUT_BACK = Mistake(
    "not_put_back",
    "the variable is left holding the last candidate",
    "An assignment lasts. A Python name for the variable is no copy of it, so fetch its value "
    "before you change it.",
)
TRAINING_LOST = Mistake(
    "training_lost",
    "a variable is back at its starting value",
    "The session was initialised long ago and has been trained since. Running an initialiser "
    "again throws that away.",
)
UNTRAINED_SESSION = Mistake(
    "untrained_session",
    "your results come from a new session, where the other variables are untrained",
    "The trained values are in `sess`, and not in the graph. Another session has only the "
    "starting values.",
)


class TryWeights(Exercise):
    points = 2
    hints = (
        "How did the second `celsius` cell get a value from outside into the variable?",
        "Store a candidate in one run, and fetch `output` in the next.",
        "Fetch the trained weights before you begin. At the end they go in as a candidate did.",
    )
    errors = {**_STATE_ERRORS, CLOSED_BORROWED_SESSION: r"use a closed Session"}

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
                    READ_WRITE_RACE,
                    "one run executes an assignment and `output`, whose reads do not wait for it",
                )
        weights, bias = graph["after"]
        if is_close(bias, 0.0) or is_close(weights, np.zeros_like(case.trained)):
            raise Failed(TRAINING_LOST)
        unchanged = ASSIGN_NEVER_RUN if graph["assignments"] else PYTHON_ASSIGNMENT
        candidates = np.array(case.candidates)
        stale = np.broadcast_to(3 * case.trained + 1, candidates.shape)
        unless = {FED_VARIABLE if graph["fed"] else unchanged: stale}
        if graph["opened"]:
            unless[UNTRAINED_SESSION] = 3 * candidates
        expect_close(graph["results"], 3 * candidates + 1, unless=unless)
        expect_close(
            weights, case.trained, "`weights`, afterwards,", unless={NOT_PUT_BACK: candidates[-1]}
        )
        expect_close(bias, 1.0, "another variable, afterwards,")
