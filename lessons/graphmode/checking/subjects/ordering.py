"""Finds races on variables from a graph's edges, so that no verdict waits for one to happen."""

import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import product
from typing import Any

from graphmode.base.tensorflow_private import READ_ONLY_INPUTS
from graphmode.checking.evidence import Ref, VariableRef
from graphmode.checking.runnable import RunnableGraph
from graphmode.checking.structure import ancestors

ASSIGNMENTS = ("AssignVariableOp", "AssignAddVariableOp", "AssignSubVariableOp")
_CHANGES_ITS_FIRST_INPUT = re.compile(r"Assign|Apply|Scatter|CountUpTo")
_IGNORES_THE_VALUE = {"Identity", "VarIsInitializedOp", "VariableShape"}
_ADDITIONS = {"AssignAddVariableOp", "AssignSubVariableOp"}


class Accesses:
    """Where one run of an op reads and writes variables. Places are the names of nodes."""

    def __init__(self, graph: RunnableGraph, op: Any) -> None:
        self._graph = graph
        self._nodes = {name: graph.nodes[name] for name in graph.ancestors(op)}
        # For each source, the nodes that take it, each with the position at which it does.
        self._uses: dict[str, list[tuple[str, int]]] = defaultdict(list)
        for name, node in self._nodes.items():
            if node.op not in _IGNORES_THE_VALUE:
                for slot, source in enumerate(_data_inputs(node)):
                    self._uses[self._origin(source)].append((name, slot))

    def writes(self, variable: VariableRef) -> list[str]:
        return self._writes(variable.node)

    def racing(self, variable: str, into: Iterable[str]) -> list[tuple[str, str]]:
        """Each use and write of a variable that may come in either order, and so make a race.

        Only a use counts whose value flows into one of the nodes in `into`.
        """
        # Control edges carry no value.
        sources = ancestors(self._nodes, into, _data_inputs)
        uses = sorted({name for name, _ in self._uses[variable]} & sources)
        return [
            pair for pair in product(uses, self._writes(variable)) if not self._is_settled(*pair)
        ]

    def races(self, variable: VariableRef, affecting: Iterable[VariableRef]) -> list[str]:
        """The racing uses of `variable` that flow into one of the variables in `affecting`."""
        changes = [name for other in affecting for name in self.writes(other)]
        return list(dict.fromkeys(use for use, _ in self.racing(variable.node, changes)))

    def follows(self, later: str, earlier: str) -> bool:
        return self._graph.depends_on(Ref(later), Ref(earlier))

    def is_written_after(self, later: VariableRef, earlier: VariableRef) -> bool:
        return all(self.follows(*pair) for pair in product(*map(self.writes, (later, earlier))))

    def _writes(self, variable: str) -> list[str]:
        uses = self._uses[variable]
        return sorted({name for name, slot in uses if _is_write(self._nodes[name], slot)})

    def _is_settled(self, use: str, write: str) -> bool:
        """Whether the two come in a fixed order, or give the same result in either."""
        both_add = {self._nodes[use].op, self._nodes[write].op} <= _ADDITIONS
        return both_add or self.follows(use, write) or self.follows(write, use)

    def _origin(self, name: str) -> str:
        """An identity passes a variable's handle on, without reading it."""
        while self._nodes[name].op == "Identity":
            name = _data_inputs(self._nodes[name])[0]
        return name


def variable_of(graph: RunnableGraph, read_or_write: Ref) -> str:
    return graph.nodes[read_or_write.node].input[0]


def racing_pairs(
    graph: RunnableGraph, reads: list[Ref], writes: list[Ref]
) -> list[tuple[Ref, Ref]]:
    """The races between these reads and these writes, in a run of them all."""
    accesses, among = Accesses(graph, [*reads, *writes]), [read.node for read in reads]
    variables = sorted({variable_of(graph, write) for write in writes})
    found = {pair for variable in variables for pair in accesses.racing(variable, among)}
    return [
        (read, write) for read, write in product(reads, writes) if (read.node, write.node) in found
    ]


def racing_writes(graph: RunnableGraph, step: str) -> list[Ref]:
    """Assignments in `step` that race with a read of their variable which it uses."""
    reads = graph.find("ReadVariableOp", needed_by=step)
    writes = graph.find(*ASSIGNMENTS, needed_by=step)
    racing = {write for _, write in racing_pairs(graph, reads, writes)}
    return [write for write in writes if write in racing]


def _data_inputs(node: Any) -> list[str]:
    return [name.partition(":")[0] for name in node.input if not name.startswith("^")]


def _is_write(node: Any, slot: int) -> bool:
    if READ_ONLY_INPUTS in node.attr:
        # A branch, a loop or a tf.function, which lists the variables that it leaves alone.
        return slot not in node.attr[READ_ONLY_INPUTS].list.i
    return slot == 0 and bool(_CHANGES_ITS_FIRST_INPUT.search(node.op))
