"""Everything that an exercise module imports, in one place."""

from graphmode.base.runtime import Tensor, tf, tf2
from graphmode.base.sessions import watch_sessions
from graphmode.checking.codec import Opaque
from graphmode.checking.evidence import Evidence, Ref, VariableRef, static_shape
from graphmode.checking.exercise import Answer, Case, Exercise
from graphmode.checking.expectations import (
    as_numbers,
    describe_shape,
    expect_close,
    expect_equal,
    is_close,
)
from graphmode.checking.instruments import (
    gradients,
    placeholder_like,
    random_floats,
    require_op,
    require_parts,
    require_tensor,
)
from graphmode.checking.mistakes import (
    NO_RETURN,
    NOT_A_TENSOR,
    NOT_RUN,
    WRONG_GRAPH,
    Failed,
    Mistake,
)
from graphmode.checking.runnable import GraphError, RunnableGraph

__all__ = [
    "NOT_A_TENSOR", "NOT_RUN", "NO_RETURN", "WRONG_GRAPH", "Answer", "Case", "Evidence",
    "Exercise", "Failed", "GraphError", "Mistake", "Opaque", "Ref", "RunnableGraph", "Tensor",
    "VariableRef", "as_numbers", "describe_shape", "expect_close", "expect_equal", "gradients",
    "is_close", "placeholder_like", "random_floats", "require_op", "require_parts",
    "require_tensor", "static_shape", "tf", "tf2", "watch_sessions",
]  # fmt: skip
