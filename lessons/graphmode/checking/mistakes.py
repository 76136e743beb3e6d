"""How a check says that an answer is wrong, and the mistakes that any exercise can meet."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Mistake:
    name: str
    summary: str
    """What the judge saw, as a clause: "your penalty is exactly twice the expected one"."""
    explanation: str
    """Why that happens and where to look, without the answer."""


class Failed(Exception):
    """Raised by a probe or a judge when the answer is wrong.

    `why` is a named mistake, or else a clause that says what differs. It is shown for hidden
    cases too, so the numbers of the case belong in `detail`, which is not. `mark` lists the
    places to flag in a picture of the student's graph.
    """

    def __init__(
        self,
        why: Mistake | str,
        detail: str = "",
        *,
        mark: Iterable[Any] = (),
        expected: str = "",
        actual: str = "",
    ) -> None:
        super().__init__(why)
        self.why = why
        self.detail = detail
        self.mark = [getattr(place, "node", place) for place in mark]
        self.expected = expected
        self.actual = actual


NO_RETURN = Mistake(
    "no_return",
    "your function returned None",
    "A function that ends without `return` gives None, however much it built on the way.",
)
NOT_A_TENSOR = Mistake(
    "not_a_tensor",
    "your function returned a finished value where a tensor was expected",
    "The check runs your graph later, on inputs of its own. Return the tensor that describes "
    "the computation, and do not compute it with NumPy or a session.",
)
NOT_RUN = Mistake(
    "not_run",
    "your function returned a tensor where its value was expected",
    "A tensor only names a result. A session has to run it before there are any numbers.",
)
WRONG_GRAPH = Mistake(
    "wrong_graph",
    "your result lives in a different graph from its inputs",
    "Ops go into the default graph, and the caller has chosen it. Do not open another one.",
)
SHARED_MISTAKES = (NO_RETURN, NOT_A_TENSOR, NOT_RUN, WRONG_GRAPH)
