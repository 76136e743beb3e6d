"""Which cells of a repaired notebook have to run.

Demonstrations take most of a notebook's time and earn no points, so an unchanged one runs only
if something that does run needs a name from it.
"""

from collections.abc import Sequence

from graphmode.ipynb.names import names_in, needed_demonstrations
from graphmode.ipynb.roles import Role
from graphmode_autograde.grading.assignment import Assignment
from graphmode_autograde.grading.stages.repair import Step


def steps_to_run(steps: Sequence[Step], assignment: Assignment) -> set[int]:
    code = {index: step for index, step in enumerate(steps) if step.kind == "code"}
    chosen = {index for index, step in code.items() if _always_runs(step)}
    demonstrations = {
        index: step.source
        for index, step in code.items()
        if step.role is Role.PLAIN and step.master and index not in chosen
    }
    running = [code[index].source for index in chosen]
    needed = needed_demonstrations(demonstrations.values(), running, setup_sources(assignment))
    return chosen | {index for index, source in demonstrations.items() if source in needed}


def setup_sources(assignment: Assignment) -> list[str]:
    """These run first, whatever the student did to them."""
    return [cell.source for cell in assignment.cells if cell.role is Role.SETUP]


def may_change_later(steps: Sequence[Step], index: int, exercise: str) -> bool:
    """Whether the student's cells below this check bind the answer, or a name needed above it.

    A helper added at the bottom of a notebook works for a student who ran it first.
    """
    above, below = (
        [names_in(step.source) for step in part if step.written and step.kind == "code"]
        for part in (steps[:index], steps[index:])
    )
    needed = {exercise}.union(*(names.needs for names in above))
    return any(needed & names.binds for names in below)


def _always_runs(step: Step) -> bool:
    if step.written or step.role in (Role.SETUP, Role.TEST, Role.LOCKED):
        return True
    # An untouched stub defines the function that its check reports as not attempted.
    return step.role in (Role.ANSWER, Role.MANUAL) and step.untouched
