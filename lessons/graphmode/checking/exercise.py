"""What an author writes: an exercise and its cases."""

from __future__ import annotations

import re
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, TypeAlias

from graphmode.checking.codec import decode, encode
from graphmode.checking.mistakes import SHARED_MISTAKES, Mistake

if TYPE_CHECKING:
    from graphmode.checking.evidence import Evidence
    from graphmode.checking.runnable import RunnableGraph

Answer: TypeAlias = Callable[..., Any]


class Case:
    """The inputs of one trial, as attributes. Never its expected values: students' code sees it.

    `label` completes "for ...", as in "for one 2×2 weight and scale 0.5".
    """

    def __init__(self, label: str, /, **inputs: Any) -> None:
        self.label = label
        self.inputs_by_name = inputs

    def __getattr__(self, name: str) -> Any:
        try:
            return self.__dict__["inputs_by_name"][name]
        except KeyError:
            raise AttributeError(f"the case has no input {name!r}") from None

    def to_bytes(self) -> bytes:
        return encode([self.label, self.inputs_by_name])

    @classmethod
    def from_bytes(cls, data: bytes) -> Case:
        label, inputs = decode(data)
        return cls(label, **inputs)


class Exercise:
    """One function for the student to write. `L2Penalty` checks the function `l2_penalty`."""

    id: ClassVar[str]
    points: ClassVar[float]
    hints: ClassVar[Sequence[str]] = ()
    errors: ClassVar[Mapping[Mistake, str]] = {}
    """Mistakes that show as an exception, each with a pattern for "TypeName: message"."""
    eager: ClassVar[bool] = False
    """Whether the probe runs eagerly instead of in a fresh graph."""
    cpu_devices: ClassVar[int] = 1
    """How many CPU devices the judge's session has."""

    def __init_subclass__(cls) -> None:
        if "id" not in vars(cls):
            cls.id = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", cls.__name__).lower()

    def cases(self) -> Sequence[Case]:
        """The visible cases."""
        raise NotImplementedError(f"{type(self).__name__} needs a cases method")

    def probe(self, answer: Answer, case: Case) -> Evidence:
        """Call the answer and say what matters. Runs beside the student's code."""
        raise NotImplementedError(f"{type(self).__name__} needs a probe method")

    def judge(self, graph: RunnableGraph, case: Case) -> None:
        """Raise `Failed` if the evidence shows a wrong answer. Never runs the student's Python."""
        raise NotImplementedError(f"{type(self).__name__} needs a judge method")

    def mistakes(self) -> dict[str, Mistake]:
        """The mistakes of this exercise's module, and those that any exercise can meet."""
        found = (*SHARED_MISTAKES, *vars(sys.modules[type(self).__module__]).values())
        return {item.name: item for item in found if isinstance(item, Mistake)}
