"""Comparisons for judges. Shapes come first, nothing is broadcast, and NaN never passes."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from graphmode.checking.codec import Opaque
from graphmode.checking.evidence import Ref, VariableRef
from graphmode.checking.mistakes import NO_RETURN, NOT_RUN, Failed, Mistake

RTOL = 1e-4
ATOL = 1e-5


def is_close(actual: Any, expected: Any, *, rtol: float = RTOL, atol: float = ATOL) -> bool:
    got, wanted = _numbers(actual), _numbers(expected)
    if got is None or wanted is None or got.shape != wanted.shape:
        return False
    return bool(np.allclose(got, wanted, rtol=rtol, atol=atol, equal_nan=False))


def expect_close(
    actual: Any,
    expected: Any,
    what: str = "your result",
    *,
    unless: Mapping[Mistake, Any] | None = None,
    mark: Any = (),
    rtol: float = RTOL,
    atol: float = ATOL,
) -> None:
    """Fail if the values differ, naming the mistake in `unless` whose value was produced.

    A tuple in `unless` gives several values for one mistake. `what` is a singular noun phrase.
    """
    if is_close(actual, expected, rtol=rtol, atol=atol):
        return
    got, wanted = as_numbers(actual, what), np.asarray(expected)
    why: Mistake | str
    if got.shape != wanted.shape:
        why = f"{what} has the wrong shape"
        detail = f"expected {describe_shape(wanted.shape)}, got {describe_shape(got.shape)}"
    else:
        why = _how_values_differ(got, wanted, what)
        detail = _first_difference(got, wanted, rtol, atol)
    for mistake, values in (unless or {}).items():
        candidates = values if isinstance(values, tuple) else (values,)
        if any(is_close(got, value, rtol=rtol, atol=atol) for value in candidates):
            why = mistake
            break
    if got.ndim == wanted.ndim == 0:
        raise Failed(why, detail, mark=mark)
    raise Failed(why, detail, mark=mark, expected=_table(wanted), actual=_table(got))


def expect_equal(
    actual: Any,
    expected: Any,
    what: str = "your result",
    *,
    unless: Mapping[Mistake, Any] | None = None,
    mark: Any = (),
) -> None:
    """Like `expect_close`, for names, counts and lists of them. `unless` has one value each."""
    actual, expected = _plain(actual), _plain(expected)
    if actual == expected:
        return
    named = (mistake for mistake, value in (unless or {}).items() if actual == _plain(value))
    why = next(named, f"{what} is not the expected one")
    raise Failed(why, f"expected {expected!r:.300}, got {actual!r:.300}", mark=mark)


def as_numbers(value: Any, what: str = "your result") -> np.ndarray:
    """The value as an array. Fails if it is anything but numbers."""
    array = _numbers(value)
    if array is not None:
        return array
    if value is None:
        raise Failed(NO_RETURN if what == "your result" else f"{what} is None")
    parts = value if isinstance(value, list | tuple) else [value]
    if any(isinstance(part, Ref | VariableRef) for part in parts):
        raise Failed(NOT_RUN)
    kind = value.type_name if isinstance(value, Opaque) else type(value).__name__
    raise Failed(f"{what} is not a number or an array of numbers", f"its type is {kind}")


def describe_shape(shape: Any) -> str:
    if shape is None:
        return "an unknown shape"
    return f"shape {list(shape)}" if len(shape) else "a scalar"


def _numbers(value: Any) -> np.ndarray | None:
    try:
        array = np.asarray(value)
    except ValueError:
        return None
    return array if array.dtype.kind in "biuf" else None


def _plain(value: Any) -> Any:
    """Tuples and arrays as lists and NumPy's scalars as Python's, to compare and to print."""
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, dict):
        return {key: _plain(part) for key, part in value.items()}
    return [_plain(part) for part in value] if isinstance(value, list | tuple) else value


def _how_values_differ(got: np.ndarray, wanted: np.ndarray, what: str) -> str:
    if np.isnan(got).any():
        return f"{what} contains NaN"
    if np.isinf(got).any() and not np.isinf(wanted).any():
        return f"{what} contains an infinity"
    if is_close(got, -1.0 * wanted):
        return f"{what} has the wrong sign"
    if not got.any():
        return f"{what} is zero" + (" everywhere" if got.ndim else "")
    return (
        f"{what} has the right shape but other values" if got.ndim else f"{what} has another value"
    )


def _first_difference(got: np.ndarray, wanted: np.ndarray, rtol: float, atol: float) -> str:
    wrong = ~np.isclose(got, wanted, rtol=rtol, atol=atol)
    index = tuple(int(i) for i in np.argwhere(wrong)[0])
    values = f"expected {_number(wanted[index])}, got {_number(got[index])}"
    if not index:
        return values
    return f"{wrong.sum()} of {wrong.size} entries differ; at {list(index)}, {values}"


def _number(value: Any) -> str:
    return repr(float(f"{value:.6g}")) if value.dtype.kind == "f" else str(value)


def _table(array: np.ndarray) -> str:
    text = np.array2string(
        array, precision=4, suppress_small=True, threshold=48, edgeitems=2, max_line_width=60
    )
    lines = text.splitlines()
    return "\n".join(lines if len(lines) <= 12 else [*lines[:11], " ..."])
