"""The one walk from nodes to their ancestors, for any form that a graph is held in."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

Node = TypeVar("Node")


def inputs_first(starts: Iterable[Node], sources: Callable[[Node], Iterable[Node]]) -> list[Node]:
    """The starts and all that they depend on, each after its own sources.

    It uses no recursion, since a graph may be thousands of ops deep.
    """
    order: list[Node] = []
    seen: set[Node] = set()
    stack: list[tuple[Any, Iterator[Node]]] = [(None, iter(starts))]
    while stack:
        node = next(stack[-1][1], None)
        if node is None:
            order.append(stack.pop()[0])
        elif node not in seen:
            seen.add(node)
            stack.append((node, iter(sources(node))))
    return order[:-1]
