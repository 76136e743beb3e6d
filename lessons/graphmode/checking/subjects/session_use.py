"""For exercises whose answer runs a graph: what it returned, and how it left its sessions."""

from typing import Any

from graphmode.base.runtime import tf, tf2
from graphmode.base.tensorflow_private import is_closed
from graphmode.checking.mistakes import NO_RETURN, NOT_RUN, Failed, catalogued

SESSION_LEFT_OPEN = catalogued("session_left_open")
CLOSED_BORROWED_SESSION = catalogued("closed_borrowed_session")
VALUE_FETCHED = catalogued("value_fetched")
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
