import shutil

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_output

from graphmode.base import catalog, stored
from graphmode.workspace import updating
from graphmode.workspace.updating import Action
from workspace.small_course import DOUBLE, LESSON, lesson_cells

CORRECTED = "Two times a number."


def actions(changes):
    return {change.lesson: change.action for change in changes}


def test_a_course_offers_only_what_it_released_and_links_only_to_that(course):
    assert [path.name for path in course.workspace.glob("[0-9]*")] == [LESSON]
    assert course.sources()[-1].startswith("Next (once it is released, ")
    course.release(lesson="91_more")
    course.release(lesson_cells(CORRECTED))
    course.open()
    assert course.sources()[-1] == "[Next](../91_more/91_more.ipynb)"


def test_a_lesson_released_later_arrives(course, graphmode):
    course.release(lesson="91_more", files={"data.csv": "1,2"})
    assert "Not in your workspace yet: 91_more" in graphmode("status").out
    assert actions(course.open()) == {"91_more": Action.ADDED}
    assert (course.workspace / "91_more" / "data.csv").read_text() == "1,2"


def test_a_lesson_that_was_only_run_is_renewed(course):
    cells = course.read().cells
    cells[2].outputs = [new_output("stream", text="ran")]
    course.save_cells([*cells, new_code_cell("")])
    course.release(lesson_cells(CORRECTED))
    assert actions(course.open()) == {LESSON: Action.UPDATED}
    assert CORRECTED in course.sources()


def test_work_is_kept_and_the_student_is_told(course, graphmode):
    course.save(DOUBLE)
    before = course.notebook.read_bytes()
    assert course.open() == []
    course.release(lesson_cells(CORRECTED))
    assert actions(course.open()) == {LESSON: Action.KEPT}
    assert course.notebook.read_bytes() == before
    assert f"graphmode update {LESSON}" in graphmode("status").out


def test_update_moves_answers_and_added_cells_into_the_new_version(course, graphmode):
    course.save(DOUBLE)
    cells = course.read().cells
    cells.insert(2, new_code_cell("TWO = 2"))
    course.save_cells(cells)
    before = course.notebook.read_bytes()
    new = lesson_cells(CORRECTED, [("halve", 1), ("double", 4), ("square", 3)])
    new[-3].source = "def square(number):\n    raise NotImplementedError()"
    course.release(new)

    assert graphmode("update", "90").code == 0

    expected = [cell.source for cell in new]
    expected[4], expected[-1] = DOUBLE, cells[-1].source
    expected.insert(2, "TWO = 2")
    assert course.sources() == expected
    nbformat.validate(course.read())
    assert [path.read_bytes() for path in course.folder.glob("earlier/*/*")] == [before]
    assert "latest version" in graphmode("update").out


def test_the_answer_to_a_withdrawn_exercise_stays_as_an_ordinary_cell(course, graphmode):
    course.save(DOUBLE)
    course.release(lesson_cells(exercises=[("square", 3)]))
    graphmode("update")
    (kept,) = [cell for cell in course.read().cells if "double" in cell.source]
    assert (kept.source, kept.metadata) == (DOUBLE, {})


def test_answers_are_found_after_an_editor_strips_metadata_and_ids(course, graphmode):
    course.save(DOUBLE)
    course.save_cells([new_code_cell(source) for source in course.sources()])
    course.release(lesson_cells(CORRECTED))
    graphmode("update")
    assert [source for source in course.sources() if "def double" in source] == [DOUBLE]


def test_an_edited_file_beside_the_notebook_is_never_lost(course, graphmode):
    course.release(files={"notes.txt": "first", "data.csv": "1"})
    course.open()
    (course.folder / "notes.txt").write_text("mine")
    course.release(files={"notes.txt": "second", "data.csv": "2"})
    course.open()
    assert (course.folder / "notes.txt").read_text() == "mine"
    graphmode("update")
    assert [path.read_text() for path in course.folder.glob("earlier/*/notes.txt")] == ["mine"]
    assert (course.folder / "data.csv").read_text() == "2"


def test_a_damaged_notebook_is_replaced_only_on_request_and_kept(course, graphmode):
    course.notebook.write_text("<<<<<<< HEAD")
    course.open()
    assert course.notebook.read_text() == "<<<<<<< HEAD"
    assert "afresh" in graphmode("update", LESSON).out
    assert [path.read_text() for path in course.folder.glob("earlier/*/*")] == ["<<<<<<< HEAD"]
    assert course.sources()[0] == "# Arithmetic"


def test_a_copy_made_by_other_means_is_adopted(course):
    course.save(DOUBLE)
    shutil.rmtree(course.folder / ".graphmode")
    assert course.open() == []
    assert DOUBLE in course.sources()


def test_an_unreachable_exchange_never_brings_back_an_older_version(course, monkeypatch, tmp_path):
    shutil.copy(course.notebook, tmp_path)
    monkeypatch.setattr(catalog, "NOTEBOOKS", tmp_path)
    course.release(lesson_cells(CORRECTED))
    course.open()
    shutil.rmtree(course.exchange)
    assert course.open() == []
    assert CORRECTED in course.sources()


def test_a_conflict_and_a_replaced_file_are_named(course, graphmode):
    course.release(files={"notes.txt": "first"})
    course.open()
    course.save("My own words.", course.read().cells[1].id)
    (course.folder / "notes.txt").write_text("mine")
    course.release(lesson_cells(CORRECTED), files={"notes.txt": "second"})
    shown = graphmode("update").out
    assert "both changed the cell `My own words.`" in shown
    assert "notes.txt is now the new version's" in shown
    assert {CORRECTED, "My own words."} <= set(course.sources())


@pytest.mark.parametrize("keeps_metadata", [True, False])
@pytest.mark.parametrize("worked_before", [True, False])
def test_a_tab_that_overwrites_the_update_gets_it_again(
    course, graphmode, keeps_metadata, worked_before
):
    if worked_before:
        course.save(DOUBLE)
    tab = course.read()
    course.release(lesson_cells(CORRECTED, [("halve", 1), ("double", 2), ("square", 3)]))
    graphmode("update")
    tab.cells[2].source = f"{DOUBLE}  # typed since"
    course.save_cells(tab.cells, tab.metadata if keeps_metadata else {})
    assert f"graphmode update {LESSON}" in graphmode("status").out
    graphmode("update")
    assert course.sources()[1:5:3] == [CORRECTED, f"{DOUBLE}  # typed since"]
    assert len(course.sources()) == 9
    course.save_cells(course.read().cells, None if keeps_metadata else {})
    assert "latest version" in graphmode("update").out


def test_a_save_during_the_update_wins(course, graphmode, monkeypatch):
    def merge_while_saving(*notebooks, merge=updating.merge_notebooks):
        course.save(f"{DOUBLE}  # just now")
        return merge(*notebooks)

    course.save(DOUBLE)
    course.release(lesson_cells(CORRECTED))
    with monkeypatch.context() as patch:
        patch.setattr(updating, "merge_notebooks", merge_while_saving)
        assert "was saved while it was being updated" in graphmode("update").err
    graphmode("update")
    assert course.sources()[1:3] == [CORRECTED, f"{DOUBLE}  # just now"]


@pytest.mark.parametrize("writes", range(5))
def test_an_update_that_is_killed_is_finished_by_the_next(course, graphmode, monkeypatch, writes):
    def replace_or_die(*paths, left=iter(range(writes)), replace=stored.os.replace):  # noqa: B008
        if next(left, None) is None:
            raise KeyboardInterrupt
        replace(*paths)

    course.save(DOUBLE)
    new = lesson_cells(CORRECTED, [("halve", 1), ("double", 2), ("square", 3)])
    course.release(new, files={"data.csv": "1"})
    with monkeypatch.context() as patch:
        patch.setattr(stored.os, "replace", replace_or_die)
        assert graphmode("update").code == 130
    assert DOUBLE in course.sources()
    graphmode("update")
    new[4].source = DOUBLE
    assert course.sources()[:-1] == [cell.source for cell in new[:-1]]
    assert (course.folder / "data.csv").read_text() == "1"
    assert "latest version" in graphmode("update").out


@pytest.mark.parametrize("place", ["source", "submitted/ada"])
def test_an_instructors_notebook_is_neither_updated_nor_handed_in(
    course, graphmode, monkeypatch, place
):
    (course.root / "gradebook.db").touch()
    folder = course.root / place / LESSON
    folder.mkdir(parents=True)
    edited = course.notebook.read_text().replace("Twice", "My twice")
    (folder / course.notebook.name).write_text(edited)
    monkeypatch.chdir(folder)
    assert "update" not in graphmode("status").out
    for command in ("update", "submit"):
        assert "belongs to an instructor's course" in graphmode(command, LESSON).err
    assert [path.read_text() for path in folder.iterdir()] == [edited]
