"""Points for each graded cell, by nbgrader's rules except that stderr costs nothing."""

from collections.abc import Sequence

from graphmode.ipynb.roles import Role
from graphmode_autograde.grading.stages.repair import Step
from graphmode_autograde.grading.stages.running import CellRun, Run


def scores(steps: Sequence[Step], run: Run) -> dict[str, float | None]:
    found: dict[str, float | None] = {}
    for index, step in enumerate(steps):
        if step.master is None or (points := step.master.points) is None:
            continue
        name = step.master.grade_id
        if step.role is Role.CHECK:
            found[name] = points if run.verdicts[name].passed else 0.0
        elif step.role is Role.TEST:
            found[name] = _test_score(run.cells[index], points)
        else:
            blank = step.role is Role.MANUAL and _is_blank(step)
            found[name] = 0.0 if blank else None
    return found


def unanswered(steps: Sequence[Step]) -> tuple[str, ...]:
    return tuple(
        step.master.grade_id
        for step in steps
        if step.master and step.role in (Role.ANSWER, Role.MANUAL) and _is_blank(step)
    )


def _is_blank(step: Step) -> bool:
    """A manual answer that was not found may be in some other cell, so a person has to look."""
    return step.untouched and not (step.lost and step.role is Role.MANUAL)


def _test_score(cell: CellRun, points: float) -> float | None:
    """A number as the cell's last value is partial credit. More than full marks needs a look."""
    if cell.error:
        return 0.0
    try:
        credit = float(cell.result)
    except ValueError:
        return points
    if credit > points:
        return None
    return credit if credit >= 0 else points
