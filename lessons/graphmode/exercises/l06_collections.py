"""Checks for lesson 06: what is in a graph's collections, and what is taken from them."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from graphmode.checking.toolkit import (
    Answer,
    Case,
    Evidence,
    Exercise,
    Failed,
    Ref,
    RunnableGraph,
    Tensor,
    expect_close,
    expect_equal,
    gradients,
    is_close,
    placeholder_like,
    random_floats,
    require_op,
    require_tensor,
    say,
    tf,
    tf2,
)


class ParameterCount(Exercise):
    points = 1

    def cases(self) -> list[Case]:
        label = "trainable shapes [4, 3], [3], [] and [2, 2, 5], and a frozen [10]"
        return [
            Case(label, trainable=[[4, 3], [3], [], [2, 2, 5]], frozen=[[10]]),
            Case("a graph with no variables", trainable=[], frozen=[]),
        ]

    def probe(self, answer: Answer, case: Case) -> Evidence:
        for trainable, shapes in ((False, case.frozen), (True, case.trainable)):
            for shape in shapes:
                tf.Variable(np.zeros(shape, np.float32), trainable=trainable)
        return Evidence(count=answer())

    def judge(self, graph: RunnableGraph, case: Case) -> None:
        def entries(shapes: Sequence[Sequence[int]]) -> int:
            return np.concatenate([[], *(np.ravel(np.zeros(shape)) for shape in shapes)]).size

        if isinstance(graph["count"], Ref):
            raise Failed("count_is_a_tensor")
        shapes = case.trainable
        unless = {
            "global_for_trainable": entries(shapes + case.frozen),
            "variables_counted": (len(shapes), len(shapes + case.frozen)),
            "sizes_added": sum(map(sum, shapes)),
            "scalars_missed": entries([shape for shape in shapes if shape]),
        }
        expect_close(graph["count"], entries(shapes), unless=unless, rtol=0)


def _variable_names(items: Any) -> list[str]:
    return [item.op.name if isinstance(item, tf2.Variable) else "" for item in items]


class GroupedVariable(Exercise):
    points = 2

    def cases(self) -> list[Case]:
        calls = [["weights", [3, 2], "pretrained"], ["biases", [2], "pretrained"]]
        calls.append(["gain", [], "new"])
        return [Case("three variables in two groups, each asked for twice", calls=calls)]

    def probe(self, answer: Answer, case: Case) -> Evidence:
        results = []
        for reuse in (None, True):
            with tf.variable_scope("model", reuse=reuse):
                results += [answer(*call) for call in case.calls]
        for result in results:
            if not isinstance(result, tf2.Variable):
                why = "no_return" if result is None else "your result is not a variable"
                raise Failed(why, say("its type is {}", type(result).__name__))
        keys = [tf.GraphKeys.GLOBAL_VARIABLES, tf.GraphKeys.TRAINABLE_VARIABLES]
        keys += [group for _, _, group in case.calls]
        return Evidence(
            returned=_variable_names(results),
            shapes=[result.shape.as_list() for result in results],
            lists={key: _variable_names(tf.get_collection(key)) for key in keys},
        )

    def judge(self, graph: RunnableGraph, case: Case) -> None:
        names = [f"model/{name}" for name, _, _ in case.calls]
        returned, lists = graph["returned"], graph["lists"]
        if len(set(returned)) > len(names):
            raise Failed("not_shared", say("the calls returned {}", returned))
        expect_equal(returned, names * 2, "the list of the variables' names")
        shapes = [shape for _, shape, _ in case.calls]
        expect_equal(graph["shapes"], shapes * 2, "the list of the variables' shapes")
        due = {tf.GraphKeys.GLOBAL_VARIABLES: names, tf.GraphKeys.TRAINABLE_VARIABLES: names}
        why_absent: dict[str, str] = {
            tf.GraphKeys.GLOBAL_VARIABLES: "defaults_replaced",
            tf.GraphKeys.TRAINABLE_VARIABLES: "the variable is not trainable",
        }
        for name, (_, _, group) in zip(names, case.calls, strict=True):
            due.setdefault(group, []).append(name)
        for key, members in due.items():
            detail = say("the collection {!r} holds {}", key, lists[key])
            if set(members) - set(lists[key]):
                raise Failed(why_absent.get(key, "not_in_group"), detail)
            if any(lists[key].count(name) > 1 for name in members):
                raise Failed("listed_twice", detail)
            if len(lists[key]) != len(members):
                raise Failed("a collection holds something that does not belong in it", detail)


class CollectionTotal(Exercise):
    points = 2

    def cases(self) -> list[Case]:
        terms = {"losses": [1.5, -4.0, 10.0], "extras": [0.25, 2.0]}
        return [
            Case('the key "losses", with three terms', key="losses", terms=terms, repeats=0),
            Case('the key "extras", with a term filed twice', key="extras", terms=terms, repeats=1),
            Case("an empty collection", key="losses", terms={"losses": []}, repeats=0),
        ]

    def probe(self, answer: Answer, case: Case) -> Evidence:
        terms = {key: [placeholder_like(x, "term") for x in case.terms[key]] for key in case.terms}
        for key, tensors in terms.items():
            for tensor in tensors:
                tf.add_to_collection(key, tensor)
        due = terms[case.key]
        for tensor in due[: case.repeats]:
            tf.add_to_collection(case.key, tensor)
        result = answer(case.key)
        if isinstance(result, int | float) and not due:
            raise Failed("python_zero")
        total = require_tensor(result)
        unchanged = [*map(id, tf.get_collection(case.key))] == [*map(id, due + due[: case.repeats])]
        slopes = gradients(total, due) if due else []
        return Evidence(terms=terms, total=total, slopes=slopes, unchanged=unchanged)

    def judge(self, graph: RunnableGraph, case: Case) -> None:
        if not graph["unchanged"]:
            raise Failed("collection_changed")
        terms = case.terms[case.key]
        total, slopes = graph.run(["total", "slopes"], terms=case.terms)
        counts = 1 + (np.arange(len(terms)) < case.repeats)
        unless = {"fixed_key": sum(case.terms.get("losses", [])), "repeats_dropped": sum(terms)}
        if terms:
            unless["mean_of_terms"] = np.mean(terms)
        expect_close(total, counts @ terms, "your total", unless=unless)
        dtype = graph["total"].dtype
        if dtype != "float32":
            why = "integer_zero" if "int" in dtype and not terms else "your total is not float32"
            raise Failed(why, say("its type is {}", dtype))
        expect_close(slopes, counts, "the gradient of your total")


def _make_variables(trainable: Sequence[str], frozen: Sequence[str]) -> list[Tensor]:
    return [
        tf.get_variable(name, initializer=random_floats(seed, 2), trainable=name in trainable)
        for seed, name in enumerate([*trainable, *frozen])
    ]


class VariablesIn(Exercise):
    points = 2

    def cases(self) -> list[Case]:
        names = ["D/w", "D_pre/w", "D/out/b", "G/D/w", "x0.5/w", "x0_5/w", "out"]
        label = say("the variables {} and a frozen D/steps", ", ".join(names))
        scopes = ["D", "x0.5", "D/out", "out", "g"]
        return [Case(label, trainable=names, frozen=["D/steps"], scopes=scopes)]

    def probe(self, answer: Answer, case: Case) -> Evidence:
        _make_variables(case.trainable, case.frozen)
        found = []
        for scope in case.scopes:
            result = answer(scope)
            if not isinstance(result, list | tuple):
                why = "no_return" if result is None else "your result is not a list"
                raise Failed(why, say("its type is {}", type(result).__name__))
            if any(isinstance(item, str) for item in result):
                raise Failed("names_for_variables")
            if not all(isinstance(item, tf2.Variable) for item in result):
                raise Failed("your list holds something that is not a variable")
            found.append(_variable_names(result))
        return Evidence(found=found, left=_variable_names(tf.trainable_variables()))

    def judge(self, graph: RunnableGraph, case: Case) -> None:
        if graph["left"] != case.trainable:
            raise Failed("collection_changed")
        for scope, found in zip(case.scopes, graph["found"], strict=True):
            path = scope.split("/")
            inside = {n for n in case.trainable if n.split("/")[:-1][: len(path)] == path}
            if sorted(found) == sorted(inside):
                continue
            detail = say(
                "with the scope {!r}, expected {}, got {}", scope, sorted(inside), sorted(found)
            )
            extra, missing = set(found) - inside, inside - set(found)
            mistake = None if missing else self._why_extra(extra, scope, case)
            if missing and not extra:
                if missing == {name for name in inside if name.count("/") > len(path)}:
                    mistake = "nested_missed" if found else None
                elif len(path) > 1 and not found:
                    mistake = "first_part_only"
            raise Failed(mistake or "your list does not hold the expected variables", detail)

    def _why_extra(self, extra: set[str], scope: str, case: Case) -> str | None:
        if not extra or not all(scope in name or re.match(scope, name) for name in extra):
            return None
        if any(name.find(scope) > 0 for name in extra):
            return "matched_anywhere"
        if any(scope in name and scope + "/" not in name for name in extra):
            return "prefix_match"
        return "global_for_trainable" if extra & set(case.frozen) else "scope_as_pattern"


class CopyScope(Exercise):
    points = 3

    def cases(self) -> list[Case]:
        return [
            Case(
                say("{!r} into {!r}", source, target),
                source=source,
                target=target,
                inner=inner,
                others=others,
            )
            for source, target, inner, others in (
                ("D_pre", "D", ["w", "Dense/w", "b"], ["G/D/w"]),
                ("D", "D_pre", ["Dense/w"], []),
                ("v1.0", "v2.0", ["w"], ["v1_0/w", "v2_0/w"]),
            )
        ]

    def probe(self, answer: Answer, case: Case) -> Evidence:
        trainable = [f"{case.source}/{name}" for name in case.inner] + case.others
        trainable += [f"{case.target}/{name}" for name in reversed(case.inner)]
        made = _make_variables(trainable, [f"{case.source}/mean", f"{case.target}/mean"])
        return Evidence(copy=require_op(answer(case.source, case.target)), made=made)

    def judge(self, graph: RunnableGraph, case: Case) -> None:
        names = [variable.name for variable in graph["made"]]
        pairs = {f"{case.target}/{n}": f"{case.source}/{n}" for n in [*case.inner, "mean"]}
        initial = graph.values()
        graph.assign({name: random_floats(50 + i, 2) for i, name in enumerate(pairs.values())})
        before = graph.values()
        for _ in range(2):
            graph.run("copy")
            after = graph.values()
            wrong = [n for n in names if not is_close(after[n], before[pairs.get(n, n)])]
            if wrong:
                why = self._diagnosis(pairs, initial, before, after, wrong)
                raise Failed(why, say("wrong afterwards: {}", ", ".join(wrong)))

    def _diagnosis(
        self, pairs: dict[str, str], initial: Any, before: Any, after: Any, wrong: list[str]
    ) -> str:
        changed = {name for name in before if not is_close(after[name], before[name])}
        if not changed:
            return "nothing_copied"
        if all(is_close(after[source], before[target]) for target, source in pairs.items()):
            return "copied_backwards"
        if changed - pairs.keys():
            return "your op changes a variable outside the target scope"
        if all(is_close(after[target], initial[source]) for target, source in pairs.items()):
            return "initial_values_copied"
        if any(is_close(after[n], before[other]) for n in changed & set(wrong) for other in before):
            return "paired_by_order"
        if len(wrong) == 1 and wrong[0].endswith("/mean") and wrong[0] not in changed:
            return "frozen_left_out"
        if len(changed) == 1:
            return "one_copy_only"
        return "the target does not end up with the source's values"
