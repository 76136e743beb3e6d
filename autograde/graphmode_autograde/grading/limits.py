"""What one submission may use. A course sets these as `c.GraphmodeLimits.NAME`."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Self

from graphmode.base.errors import GraphmodeError


@dataclass(frozen=True)
class Limits:
    cell_seconds: float = 20
    """Processor time for one cell, or for calling an answer on one case."""
    judge_seconds: float = 60
    """Processor time for judging one case."""
    submission_seconds: float = 600
    """What the student's processes compute and choose to wait, in all."""
    memory_mb: int = 1024
    """Beyond what TensorFlow itself takes, for the student's process and for the judge's."""
    file_mb: int = 64
    output_kb: int = 64
    """What is kept of one cell's text."""
    notebook_mb: int = 50
    gpu_judges: int = 2
    reuse_verdicts: bool = True
    confine: bool = True
    fork: bool = True

    @classmethod
    def from_settings(cls, settings: Mapping[str, Any]) -> Self:
        kinds = {field.name: field.type for field in fields(cls)}
        for name, value in settings.items():
            if name not in kinds:
                raise GraphmodeError(
                    f"c.GraphmodeLimits.{name} is not a setting. Choose from: {', '.join(kinds)}."
                )
            if kinds[name] is bool:
                valid, wanted = isinstance(value, bool), "True or False"
            else:
                valid = type(value) in (int, kinds[name]) and value > 0
                wanted = f"a {'whole ' if kinds[name] is int else ''}number above 0"
            if not valid:
                raise GraphmodeError(f"c.GraphmodeLimits.{name} is {value!r}. Make it {wanted}.")
        return cls(**settings)
