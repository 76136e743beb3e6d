"""Questions about a GraphDef that need no session."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from graphmode.base.ancestry import inputs_first
from graphmode.base.runtime import tf
from graphmode.base.tensorflow_private import COLOCATION


def input_nodes(node: Any) -> list[str]:
    """The nodes that must run before this one, by data edge or control edge."""
    return [name.lstrip("^").partition(":")[0] for name in node.input]


def ancestors(
    nodes: Mapping[str, Any], names: Iterable[str], inputs: Callable[[Any], list[str]] = input_nodes
) -> set[str]:
    """The named nodes and all that they depend on, along the edges that `inputs` gives."""
    return set(inputs_first(names, lambda name: inputs(nodes[name])))


def called_functions(nodes: Iterable[Any], library: Any) -> list[Any]:
    """The functions that these nodes call, directly or not: branches, loop bodies and the like."""
    functions = {function.signature.name: function for function in library.function}
    called: dict[str, Any] = {}
    waiting = list(nodes) if functions else []
    while waiting:
        for name in _function_names(waiting.pop()):
            if name in functions and name not in called:
                called[name] = functions[name]
                waiting += functions[name].node_def
    # A node's attributes come in an order that differs from process to process.
    return [called[name] for name in sorted(called)]


def pruned(graph_def: Any, names: Iterable[str]) -> Any:
    """A copy with only what running the named nodes needs."""
    needed = ancestors({node.name: node for node in graph_def.node}, names)
    result = tf.GraphDef(
        node=[node for node in graph_def.node if node.name in needed], versions=graph_def.versions
    )
    for node in result.node:
        # A colocation with a node that is gone would stop the import.
        if COLOCATION in node.attr:
            groups = node.attr[COLOCATION].list.s
            groups[:] = [group for group in groups if group.decode()[len("loc:@") :] in needed]
            if not groups:
                del node.attr[COLOCATION]
    result.library.function.extend(called_functions(result.node, graph_def.library))
    return result


def _function_names(node: Any) -> Iterator[str]:
    yield node.op
    for value in node.attr.values():
        yield value.func.name
        yield from (function.name for function in value.list.func)
