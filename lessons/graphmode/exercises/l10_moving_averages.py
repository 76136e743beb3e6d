"""Checks for lesson 10: shadow variables, and the order in which one run changes things."""

from itertools import compress

import numpy as np

from graphmode.checking.subjects.ordering import Accesses
from graphmode.checking.toolkit import (
    Answer,
    Case,
    Evidence,
    Exercise,
    Failed,
    RunnableGraph,
    Tensor,
    expect_close,
    is_close,
    placeholder_like,
    random_floats,
    require_op,
    require_parts,
    require_tensor,
    say,
    tf,
)


class UpdateShadow(Exercise):
    points = 2

    def cases(self) -> list[Case]:
        return [
            Case("a shadow at 2 and decay 0.9", start=2.0, values=[12.0, 5.0, -4.0], decay=0.9),
            Case(
                "a 2×3 shadow and decay 0.25",
                start=random_floats(0, 2, 3),
                values=random_floats(1, 3, 2, 3),
                decay=0.25,
            ),
        ]

    def probe(self, answer: Answer, case: Case) -> Evidence:
        shadow = tf.Variable(case.start, trainable=False, name="shadow")
        value = placeholder_like(case.start, "value")
        update = require_op(answer(shadow, value, case.decay))
        return Evidence(shadow=shadow, value=value, update=update)

    def judge(self, graph: RunnableGraph, case: Case) -> None:
        accesses, shadow = Accesses(graph, "update"), graph["shadow"]
        if not accesses.writes(shadow):
            raise Failed("nothing_assigned")
        if racing := accesses.races(shadow, affecting=[shadow]):
            raise Failed("racing_updates", mark=racing)
        old, decay = np.array(case.start), case.decay
        for count, value in enumerate(case.values, 1):
            graph.run("update", value=value)
            new = _blend(old, value, decay)
            first = {
                "decay_swapped": _blend(value, old, decay),
                "blend_added": (old + new, old - new),
                "shares_do_not_sum_to_one": (decay * old + value, old + (1 - decay) * value),
                "shadow_retreats": 2 * old - new,
            }
            later = {"shadow_forgotten": _blend(case.start, value, decay)}
            what = say("the shadow after update {}", count)
            expect_close(graph.run("shadow"), new, what, unless=first if count == 1 else later)
            old = new


def _blend(old: object, new: object, decay: float) -> np.ndarray:
    return np.average(np.array([old, new]), axis=0, weights=[decay, 1 - decay])


class WarmedUpDecay(Exercise):
    points = 1

    def cases(self) -> list[Case]:
        counts = [0, 1, 20, 100, 5000]
        return [
            Case(say("decay {} and counts {}", decay, counts), decay=decay, counts=counts)
            for decay in (0.99, 0.5)
        ]

    def probe(self, answer: Answer, case: Case) -> Evidence:
        count = tf.placeholder(tf.int64, [], "num_updates")
        return Evidence(count=count, output=require_tensor(answer(case.decay, count)))

    def judge(self, graph: RunnableGraph, case: Case) -> None:
        if graph["output"].shape not in ((), None):
            raise Failed("your result is not a scalar")
        ramp = 1 - 9 / (10 + np.array(case.counts))
        unless = {
            "larger_decay": ramp.clip(min=case.decay),
            "no_ceiling": ramp,
            "whole_division": 0 * ramp,
        }
        decays = [graph.run("output", count=count) for count in case.counts]
        expect_close(decays, ramp.clip(max=case.decay), "the list of your decays", unless=unless)


class SwapValues(Exercise):
    points = 2

    def cases(self) -> list[Case]:
        return [
            Case("a = 1 and b = 5", a=1.0, b=5.0),
            Case("two 2×2 variables", a=random_floats(2, 2, 2), b=random_floats(3, 2, 2)),
        ]

    def probe(self, answer: Answer, case: Case) -> Evidence:
        a, b = tf.Variable(case.a, name="a"), tf.Variable(case.b, name="b")
        return Evidence(a=a, b=b, swap=require_op(answer(a, b)))

    def judge(self, graph: RunnableGraph, case: Case) -> None:
        accesses = Accesses(graph, "swap")
        written = [name for name in "ab" if accesses.writes(graph[name])]
        if len(written) < 2:
            raise Failed("half_a_swap" if written else "nothing_assigned")
        for variable in graph.variables.values():
            if racing := accesses.races(variable, affecting=graph.variables.values()):
                raise Failed("racing_swap", say("the variable is {}", variable.name), mark=racing)
        a, b = case.a, case.b
        for expected, what, unless in (
            ([b, a], "[a, b] after one run", {"value_lost": ([a, a], [b, b])}),
            ([a, b], "[a, b] after two runs", {"swaps_only_once": [b, a]}),
        ):
            graph.run("swap")
            expect_close(graph.run(["a", "b"]), expected, what, unless=unless)


class AveragedOutput(Exercise):
    points = 2

    def cases(self) -> list[Case]:
        return [
            Case(
                "three parameters, the second without a shadow and only the first trainable",
                averaged=[True, False, True],
                trainable=[True, False, False],
                seed=5,
            )
        ]

    def probe(self, answer: Answer, case: Case) -> Evidence:
        zeros = tf.zeros([2])
        parameters = [
            tf.Variable(zeros, trainable=trainable, name=f"c{index}")
            for index, trainable in enumerate(case.trainable)
        ]
        ema = tf.train.ExponentialMovingAverage(0.9)
        ema.apply(list(compress(parameters, case.averaged)))
        shadows = [ema.average(parameter) for parameter in parameters]
        x = tf.placeholder(tf.float32, [], "x")

        def model(values: list[Tensor]) -> Tensor:
            powers = range(len(parameters))
            return tf.add_n([value * x**power for value, power in zip(values, powers, strict=True)])

        output = require_tensor(answer(model, list(parameters), ema))
        return Evidence(x=x, parameters=parameters, shadows=shadows, output=output)

    def judge(self, graph: RunnableGraph, case: Case) -> None:
        accesses = Accesses(graph, "output")
        if writes := [name for v in graph.variables.values() for name in accesses.writes(v)]:
            raise Failed("evaluation_writes", mark=writes)
        raw, smooth = random_floats(case.seed, 2, len(case.averaged), 2)
        given = [*graph["parameters"], *graph["shadows"]]
        state = {v.name: value for v, value in zip(given, [*raw, *smooth], strict=True) if v}
        graph.assign(state)
        x = 1.5

        def output(averaged: np.ndarray) -> np.ndarray:
            return x ** np.arange(len(raw)) @ np.where(averaged[:, None], smooth, raw)

        averaged = np.array(case.averaged)
        result = graph.run("output", x=x)
        if not is_close(result, output(averaged)) and (
            strangers := (graph.variables.keys() - state.keys()) & graph.ancestors("output")
        ):
            raise Failed("new_shadows", mark=strangers)
        subsets = np.array([*np.ndindex(*[2] * len(raw))], bool) & averaged
        unless = {"raw_weights": output(subsets[0]), "partly_averaged": tuple(map(output, subsets))}
        expect_close(result, output(averaged), unless=unless)


class TrainWithAverage(Exercise):
    points = 3

    def cases(self) -> list[Case]:
        return [
            Case(
                "a linear model with learning rate 0.15 and decay 0.85",
                x=random_floats(6, 3, 2),
                start=random_floats(8, 3, 2),
                rate=0.15,
                decay=0.85,
            )
        ]

    def probe(self, answer: Answer, case: Case) -> Evidence:
        x = placeholder_like(case.x[0], "x")
        trainable = [
            tf.Variable(start, name=name)
            for name, start in zip(("w", "b", "unused"), case.start, strict=True)
        ]
        frozen = tf.Variable(np.full_like(case.x[0], 2), trainable=False, name="frozen")
        tf.Variable(0, trainable=False, name="epoch")
        # Nothing is broadcast or averaged, so the gradient takes only a few ops to build.
        with tf.name_scope("loss"):
            loss = tf.nn.l2_loss(tf.add_n([x * trainable[0], trainable[1], frozen]))
        train_op, ema = require_parts(answer(loss, case.rate, case.decay), "train_op", "ema")
        if isinstance(train_op, tf.train.ExponentialMovingAverage):
            raise Failed("pair_reversed")
        if not isinstance(ema, tf.train.ExponentialMovingAverage):
            raise Failed(
                "the second part of your result is not the ExponentialMovingAverage object",
                say("its type is {}", type(ema).__name__),
            )
        if ema.average(frozen) is not None:
            raise Failed("averages_everything")
        return Evidence(
            x=x,
            trainable=trainable,
            shadows=[ema.average(variable) for variable in trainable],
            train_op=require_op(train_op, "train_op"),
        )

    def judge(self, graph: RunnableGraph, case: Case) -> None:
        _expect_step_then_average(graph)
        # Apart from its shadow, so that an update of that shadow can be seen.
        weights, shadows = case.start + np.array([[0.0], [0.0], [4.0]]), case.start
        graph.assign({graph["trainable"][2]: weights[2]})
        for count, x in enumerate(case.x, 1):
            graph.run("train_op", x=x)
            got_weights, got_shadows = graph.run(["trainable", "shadows"])
            errors = x * weights[0] + weights[1] + 2
            stepped = weights - case.rate * np.array([x * errors, errors, 0 * errors])
            if not is_close(got_weights, stepped) and _uses_another_optimizer(graph):
                raise Failed("other_optimizer")
            expect_close(got_weights, stepped, say("[w, b, unused] after descent step {}", count))
            unless = {
                "decay_swapped": _blend(stepped, shadows, case.decay),
                "average_first": _blend(shadows, weights, case.decay),
                "unwanted_warm_up": tuple(
                    _blend(shadows, stepped, early) for early in (1 / 10, 2 / 11)
                ),
            }
            weights, shadows = stepped, _blend(shadows, stepped, case.decay)
            what = say("the list of averages after step {}", count)
            expect_close(got_shadows, shadows, what, unless=unless)


def _uses_another_optimizer(graph: RunnableGraph) -> bool:
    kinds = {graph.nodes[name].op for name in graph.ancestors("train_op")}
    return any("Apply" in kind and "GradientDescent" not in kind for kind in kinds)


def _expect_step_then_average(graph: RunnableGraph) -> None:
    """Leave only graphs with one possible outcome. Their values then show if it is right."""
    accesses = Accesses(graph, "train_op")
    pairs = list(zip(graph["trainable"], graph["shadows"], strict=True))
    for variable, shadow in pairs:
        if shadow is None:
            raise Failed("missing_shadow", say("ema.average({}) is None", variable.name))
    if not any(accesses.writes(variable) for variable, _ in pairs):
        raise Failed("step_not_run")
    if not any(accesses.writes(shadow) for _, shadow in pairs):
        raise Failed("average_not_run")
    for variable, shadow in pairs:
        if reads := accesses.races(variable, affecting=[shadow]):
            written_late = all(
                accesses.follows(update, step)
                for update in accesses.writes(shadow)
                for step in accesses.writes(variable)
            )
            detail = say(
                "the update of {} and its read for the shadow can run in any order", variable.name
            )
            raise Failed("early_read" if written_late else "unordered_average", detail, mark=reads)
        if accesses.races(shadow, affecting=[shadow]):
            raise Failed("train_op updates a shadow more than once, in no fixed order")
