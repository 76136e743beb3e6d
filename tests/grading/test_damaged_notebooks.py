"""Reading and repairing never crash, and never lose an answer that is still there."""

import copy
import json

from hypothesis import given, settings
from hypothesis import strategies as st
from nbformat import from_dict
from nbgrader.nbgraderformat import MetadataValidator

from grading.notebooks import EXERCISES, FILE, LESSON, saved, solved
from graphmode.checking.verdict import Verdict
from graphmode.ipynb.roles import Role
from graphmode_autograde.grading.assignment import shipped_assignment
from graphmode_autograde.grading.stages.graded_notebook import graded_notebook
from graphmode_autograde.grading.stages.locating import NoNotebook, locate
from graphmode_autograde.grading.stages.planning import steps_to_run
from graphmode_autograde.grading.stages.repair import repair
from graphmode_autograde.grading.stages.running import Run

ASSIGNMENT = shipped_assignment(LESSON)
SOLVED = solved()
GRADE_IDS = [cell.grade_id for cell in ASSIGNMENT.cells if cell.grade_id]
MARKED = [index for index, cell in enumerate(ASSIGNMENT.cells) if cell.grade_id]
quick = settings(max_examples=200, derandomize=True, deadline=None, database=None)

junk = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=3), inner, max_size=2)
    ),
    max_leaves=3,
)
places = st.sampled_from(MARKED) | st.integers(0, 60)
claims = st.builds(lambda name: {"nbgrader": {"grade_id": name}}, st.sampled_from(GRADE_IDS) | junk)
damages = st.one_of(
    st.tuples(st.sampled_from(["drop", "double", "move"]), places, places),
    st.tuples(st.just("metadata"), places, claims | junk),
    st.tuples(st.just("id"), places, st.sampled_from([c.cell_id for c in ASSIGNMENT.cells]) | junk),
    st.tuples(st.just("cell_type"), places, st.sampled_from(["raw", "markdown", "code"]) | junk),
)


def damaged(changes):
    notebook = copy.deepcopy(SOLVED)
    cells = notebook["cells"]
    for what, place, value in changes:
        place %= len(cells)
        if what == "drop":
            del cells[place]
        elif what == "double":
            cells.insert(value, copy.deepcopy(cells[place]))
        elif what == "move":
            cells.insert(value, cells.pop(place))
        else:
            cells[place][what] = value
    return notebook


@quick
@given(st.lists(damages, max_size=12))
def test_every_answer_still_there_runs_before_its_one_check(changes):
    notebook = damaged(changes)
    steps = repair(locate({FILE: saved(notebook)}, ASSIGNMENT).notebook, ASSIGNMENT).steps
    running = steps_to_run(steps, ASSIGNMENT)
    for name in EXERCISES:
        (check,) = [
            index
            for index, step in enumerate(steps)
            if step.role is Role.CHECK and step.master.grade_id == name
        ]
        definitions = [i for i in sorted(running) if steps[i].source.startswith(f"def {name}(")]
        if any(cell["source"].startswith(f"def {name}(") for cell in notebook["cells"]):
            assert "BEGIN SOLUTION" in steps[definitions[-1]].source
            assert definitions[-1] < check
    verdicts = {name: Verdict(name, "passed") for name in EXERCISES}
    written = from_dict(json.loads(graded_notebook(steps, Run(verdicts=verdicts))))
    MetadataValidator().validate_nb(written)
    found = [c.metadata.nbgrader.grade_id for c in written.cells if "nbgrader" in c.metadata]
    assert sorted(found) == sorted(GRADE_IDS)


@quick
@given(st.integers(0, len(saved(SOLVED))), st.integers(0, 30), st.binary(max_size=6))
def test_damaged_bytes_are_read_or_refused_with_a_reason(place, length, noise):
    content = saved(SOLVED)
    try:
        located = locate({FILE: content[:place] + noise + content[place + length :]}, ASSIGNMENT)
    except NoNotebook as reason:
        assert FILE in str(reason)
    else:
        steps = repair(located.notebook, ASSIGNMENT).steps
        assert sum(step.role is Role.CHECK for step in steps) == len(EXERCISES)
