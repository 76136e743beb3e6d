import copy
import json
from collections import Counter

import nbformat
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from grading.notebooks import blank
from graphmode.ipynb.merging import NOTE, merge_notebooks
from graphmode.ipynb.saved import match_cells
from workspace.small_course import graded

SETUP = "import graphmode\nimport numpy as np"
STUB = 'def {}(x):\n    """Of a number."""\n    # YOUR CODE HERE\n    raise NotImplementedError()'
DEMO = "width = 3\nheight = 4\nprint(width * height)"


def answer(name, body):
    return STUB.format(name).partition("    #")[0] + f"    {body}"


def lesson():
    cells = [
        new_markdown_cell("# Arithmetic\n\nSums and products of small numbers.", id="title"),
        new_code_cell(SETUP, id="setup", metadata={"tags": ["setup"]}),
        new_code_cell(DEMO, id="demo"),
    ]
    for name in ("double", "square"):
        cells += [
            new_markdown_cell(f"Write `{name}`, which takes one number.", id=f"{name}-text"),
            graded(STUB.format(name), f"{name}-answer", solution=True),
            graded(f'check("{name}")', name, grade=True, locked=True, points=2),
        ]
    return new_notebook(cells=cells)


def edited(**sources):
    notebook = lesson()
    for cell in notebook.cells:
        cell.source = sources.get(cell.id.replace("-", "_"), cell.source)
    return notebook


def merged(new, mine, old=None):
    result = merge_notebooks(old or lesson(), new, mine)
    notebook = nbformat.from_dict(json.loads(json.dumps(result.notebook)))
    assert not list(nbformat.validator.iter_validate(notebook))
    assert len({cell.id for cell in notebook.cells}) == len(notebook.cells)
    return notebook, result.conflicts


def sources(notebook):
    return [cell["source"] for cell in notebook["cells"]]


def answers(notebook, released):
    matching = match_cells(notebook["cells"], released["cells"])
    return {one.grade_id: matching.cells[i].source for one, i in matching.answers.items()}


@pytest.mark.parametrize(
    ("cell", "theirs", "ours", "both"),
    [
        ("setup", SETUP, f"{SETUP}\nimport math", f"{SETUP}\nimport math"),
        (
            "setup",
            f"{SETUP}\nimport os",
            f"{SETUP}\nimport math",
            f"{SETUP}\nimport math\nimport os",
        ),
        ("setup", f"{SETUP}, os", f"{SETUP}\nimport math", f"{SETUP}, os\nimport math"),
        ("demo", DEMO.replace("3", "5"), f"# mine\n{DEMO}", f"# mine\n{DEMO}".replace("3", "5")),
        (
            "double_answer",
            STUB.format("double").replace("a number", "a float"),
            answer("double", "return 2 * x"),
            answer("double", "return 2 * x").replace("a number", "a float"),
        ),
    ],
)
def test_both_sides_changes_to_one_cell_are_combined(cell, theirs, ours, both):
    notebook, conflicts = merged(edited(**{cell: theirs}), edited(**{cell: ours}))
    assert (sources(notebook), conflicts) == (sources(edited(**{cell: both})), ())


@pytest.mark.parametrize(
    ("cell", "theirs", "ours"),
    [
        ("demo", DEMO.replace("3", "5"), DEMO.replace("3", "7")),
        (
            "double_answer",
            STUB.format("double").replace("(x)", "(n)"),
            answer("double", "return x"),
        ),
    ],
)
def test_a_true_conflict_keeps_both_sides_with_a_note(cell, theirs, ours):
    new = edited(**{cell: theirs})
    notebook, conflicts = merged(new, edited(**{cell: ours}))
    place = sources(new).index(theirs)
    first, note, second = sources(notebook)[place : place + 3]
    assert (first, second, conflicts) == (theirs, ours, (ours.partition("\n")[0],))
    assert note.startswith(NOTE)
    if cell == "double_answer":
        assert notebook.cells[place + 2].metadata.nbgrader.grade_id == "double-answer"


def test_an_earlier_try_and_a_copy_of_a_demonstration_stay_above_the_answer():
    mine = edited(double_answer=answer("double", "return 2 * x"))
    tried = {**copy.deepcopy(mine.cells[4]), "source": answer("double", "return x"), "id": "try"}
    mine.cells[4:4] = [new_code_cell(DEMO), tried, new_code_cell("mine = 1")]
    new = edited(title="# Arithmetic, corrected")
    notebook, conflicts = merged(new, mine)
    assert (sources(notebook), conflicts) == ([new.cells[0].source, *sources(mine)[1:]], ())
    assert [cell.metadata for cell in notebook.cells[4:8]] == [{}, {}, {}, new.cells[4].metadata]


def test_a_spare_copy_of_the_old_starter_code_does_not_become_the_answer():
    mine = edited(double_answer=answer("double", "return 2 * x"))
    mine.cells.append(new_code_cell(STUB.format("double")))
    new = edited(double_answer=STUB.format("double").replace("a number", "a float"))
    assert answers(merged(new, mine)[0], new)["double-answer"].endswith("return 2 * x")


def test_a_new_order_is_taken_and_a_helper_stays_above_its_use():
    mine = edited(square_answer=answer("square", "return times(x, x)"))
    mine.cells.insert(4, new_code_cell("from operator import mul as times", id="helper"))
    new = lesson()
    new.cells[3:] = new.cells[6:] + new.cells[3:6]
    order = [cell.id for cell in new.cells]
    order.insert(4, "helper")
    assert [cell.id for cell in merged(new, mine)[0].cells] == order


def test_a_deleted_cell_comes_back_only_if_it_changed_or_is_needed():
    mine = lesson()
    del mine.cells[:6]
    notebook, _ = merged(edited(demo="width = 30\nheight = 4\nprint(width * height)"), mine)
    assert [cell.id for cell in notebook.cells][:4] == ["setup", "demo", "double-answer", "double"]


def test_outputs_pictures_and_an_instructors_points_and_cells_are_kept():
    mine, new = edited(title=sources(lesson())[0] + "\n\n![](attachment:a.png)"), lesson()
    mine.cells[0].attachments = {"a.png": {"image/png": "AAAA"}}
    mine.cells[2].outputs = [new_output("stream", text="12")]
    mine.cells[5].metadata.nbgrader.points = 7
    mine.cells.append(graded("assert True", "extra", grade=True, locked=True, points=1))
    new.cells[8].metadata.nbgrader.points = 4
    expected = copy.deepcopy(mine)
    expected.cells[8].metadata.nbgrader.points = 4
    assert merged(new, mine) == (expected, ())


def test_without_the_old_release_nothing_of_either_side_is_dropped():
    mine = edited(setup=f"{SETUP}\nimport math", double_answer=answer("double", "return 2 * x"))
    new = edited(demo="print(12)")
    result = sources(merge_notebooks(None, new, mine).notebook)
    assert set(sources(mine)) | {"print(12)"} <= set(result)
    assert STUB.format("double") not in result


def test_a_shipped_lesson_whose_ids_change_with_its_text_is_merged():
    old, new, mine = (nbformat.from_dict(blank()) for _ in range(3))
    for cell in new.cells:
        if not cell.metadata:
            cell.source, cell.id = f"# Read this.\n{cell.source}", f"new-{cell.id}"
    for cell in mine.cells:
        cell.source += "\n# mine" * (cell.cell_type == "code" and len(cell.source) > 99)
    notebook, conflicts = merged(new, mine, old)
    assert (len(notebook.cells), conflicts) == (len(old.cells), ())
    assert "".join(sources(notebook)).count("# mine") == "".join(sources(mine)).count("# mine") > 9


SPOT = st.integers(0, 99)
KINDS = ["add line", "change line", "drop line", "add", "copy", "move", "delete", "answer"]
EDITS = st.lists(st.tuples(st.sampled_from(KINDS), SPOT, SPOT), max_size=8)


def worked_on(edits, who):
    """The lesson after these edits. Each line that they write is unlike any other."""
    notebook = lesson()
    cells = notebook.cells
    for number, (kind, here, there) in enumerate(edits):
        cell, word = cells[here % len(cells)], f"{who}_{number}"
        lines = cell.source.split("\n")
        at = there % len(lines)
        if kind == "add line":
            lines.insert(there % (len(lines) + 1), f"{word} = 0")
        elif kind == "change line":
            lines[at] += f"  # {word}"
        elif kind == "drop line" and len(lines) > 1:
            del lines[at]
        elif kind == "add":
            cells.insert(there % len(cells), new_code_cell(f"{word} = 0", id=word))
        elif kind == "copy" and (who == "mine" or "nbgrader" not in cell.metadata):
            cells.insert(there % len(cells), nbformat.from_dict({**cell, "id": word}))
        elif kind in ("move", "delete"):
            del cells[here % len(cells)]
            cells[there % 9 : there % 9] = [cell] * (kind == "move")
        elif kind == "answer" and who == "mine":
            name = ("double", "square")[there % 2]
            cell = next((one for one in cells[here % 9 :] if f"def {name}" in one.source), cell)
            lines = answer(name, f"return {word}").split("\n")
        cell.source = "\n".join(lines)
    return notebook


def lines_by(who, notebook):
    return Counter(line for text in sources(notebook) for line in text.split("\n") if who in line)


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(EDITS, EDITS, st.booleans())
def test_no_line_of_either_side_is_lost_or_doubled(theirs, ours, stripped):
    new, mine = worked_on(theirs, "theirs"), worked_on(ours, "mine")
    if stripped:
        mine.cells = [{**cell, "metadata": {}, "id": None} for cell in mine.cells]
    notebook, conflicts = merged(new, mine)
    assert lines_by("mine_", notebook) == lines_by("mine_", mine)
    assert set(lines_by("theirs_", notebook)) == set(lines_by("theirs_", new))
    assert sum(text.startswith(NOTE) for text in sources(notebook)) == len(conflicts)
    labels = [cell.metadata.get("nbgrader", {}).get("grade_id") for cell in notebook.cells]
    assert sorted(filter(None, labels)) == sorted(
        cell.metadata.nbgrader.grade_id for cell in new.cells if "nbgrader" in cell.metadata
    )
    if not {"move", "copy"} & {kind for kind, *_ in theirs}:
        assert list(lines_by("mine_", notebook)) == list(lines_by("mine_", mine))
    after = answers(notebook, new)
    for name, source in answers(mine, lesson()).items():
        if "return mine_" in source and f'check("{name[:6]}")' in sources(new) and name in labels:
            assert source[source.index("return mine_") :].split()[1] in after[name]
