"""Watches what code does with sessions. TensorFlow itself keeps no list of them."""

import copy
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any
from unittest.mock import patch

from graphmode.base.tensorflow_private import BaseSession, is_closed


@dataclass(frozen=True)
class Call:
    """A run that succeeded."""

    session: Any
    fetches: Any
    fed: list[Any]
    """The keys of its `feed_dict`."""


@dataclass
class SessionLog:
    """What the sessions did while `watch_sessions` looked on. `eval` counts as a run."""

    opened: list[Any] = field(default_factory=list)
    graph_sizes: list[int] = field(default_factory=list)
    """The number of ops in the graph at each run."""
    left_open: int = 0
    calls: list[Call] = field(default_factory=list)

    @property
    def runs(self) -> int:
        return len(self.graph_sizes)


@contextmanager
def watch_sessions() -> Iterator[SessionLog]:
    """Log every session opened and every run made in the block, and close what is left open."""
    log = SessionLog()
    open_session, run = BaseSession.__init__, BaseSession.run

    def logged_open(session: Any, *args: Any, **kwargs: Any) -> None:
        open_session(session, *args, **kwargs)
        log.opened.append(session)

    def logged_run(
        session: Any, fetches: Any, feed_dict: Any = None, *args: Any, **kwargs: Any
    ) -> Any:
        log.graph_sizes.append(session.graph.num_operations())
        values = run(session, fetches, feed_dict, *args, **kwargs)
        log.calls.append(
            Call(
                session,
                copy.copy(fetches) if isinstance(fetches, list | dict) else fetches,
                list(feed_dict or ()),
            )
        )
        return values

    try:
        with patch.multiple(BaseSession, __init__=logged_open, run=logged_run):
            yield log
    finally:
        # Newest first, because an interactive session pops TensorFlow's default stacks.
        for session in reversed(log.opened):
            if not is_closed(session):
                log.left_open += 1
                session.close()
