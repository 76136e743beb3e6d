"""For exercises whose answer runs a graph: what it returned, and how it left its sessions."""

from typing import Any

from graphmode.base.runtime import tf, tf2
from graphmode.base.tensorflow_private import is_closed
from graphmode.checking.mistakes import NO_RETURN, NOT_RUN, Failed, Mistake

SESSION_LEFT_OPEN = Mistake(
    "session_left_open",
    "your function opens a session and does not close it",
    "A session holds its resources until it is closed. `with tf.Session(...) as sess:` closes it "
    "on every way out. `sess.as_default()` does not, nor does a `close()` after the `return`.",
)
CLOSED_BORROWED_SESSION = Mistake(
    "closed_borrowed_session",
    "your function closes the session that it was given",
    "The caller still needs it. `with sess:` closes a session at the end of the block, just as "
    "`sess.close()` does. Whoever opens a session closes it.",
)
VALUE_FETCHED = Mistake(
    "value_fetched",
    "your function asks a session to run something that is already a value",
    "After `t = sess.run(t)` the name `t` holds numbers, and the tensor is lost to the next run. "
    "Give values names of their own.",
)
VALUE_FETCHED_PATTERN = r'has invalid type "(?:ndarray|float\d*|int\d*)"'


def require_values(result: Any) -> Any:
    """The result, unless it is None or some part of it has yet to be run."""
    if result is None:
        raise Failed(NO_RETURN)
    if _holds_graph_parts(result):
        raise Failed(NOT_RUN)
    return result


def require_still_open(session: Any) -> None:
    if is_closed(session):
        raise Failed(CLOSED_BORROWED_SESSION)


def _holds_graph_parts(item: Any) -> bool:
    if isinstance(item, dict | list | tuple):
        return any(map(_holds_graph_parts, item.values() if isinstance(item, dict) else item))
    return isinstance(item, tf.Operation | tf2.Variable) or tf.is_symbolic_tensor(item)
