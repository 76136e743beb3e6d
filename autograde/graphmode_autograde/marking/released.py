"""A course's lesson, as the grader takes it."""

from pathlib import Path

from sqlalchemy import text

from graphmode.base.errors import GraphmodeError
from graphmode.ipynb import layout
from graphmode.ipynb.reading import is_python, read_cells
from graphmode.ipynb.roles import master_cell
from graphmode_autograde.course.folder import Course
from graphmode_autograde.files import plain_files
from graphmode_autograde.gradebook import tables
from graphmode_autograde.gradebook.rubric import read_rubric
from graphmode_autograde.grading.assignment import Assignment
from graphmode_autograde.secret import secret_of


def released_assignment(course: Course, lesson: str) -> Assignment:
    """As nbgrader does, take the tests and the points from the gradebook, not from `source/`."""
    with tables.transaction(course.db_url) as connection:
        rubric = read_rubric(connection, lesson)
        query = text("SELECT name, source FROM source_cell WHERE notebook_id = :notebook")
        rows = connection.execute(query, {"notebook": rubric.notebook_id})
        sources = {row.name: row.source for row in rows}
    notebook = course.release_notebook(lesson)
    if not is_python(notebook):
        raise GraphmodeError(
            f"{lesson} is not a Python notebook. Grade it with `nbgrader autograde {lesson}`, and "
            "name the other lessons here."
        )
    cells = read_cells(notebook)
    for cell in cells:
        if (name := layout.grade_id(cell) or "") in rubric.points:
            cell["metadata"]["nbgrader"]["points"] = rubric.points[name]
    files = {
        name: (notebook.parent / name).read_bytes()
        for name in plain_files(notebook.parent)
        if not name.endswith(".ipynb") and "__pycache__" not in name
    }
    master = tuple(master_cell(cell, sources) for cell in cells)
    return Assignment(
        lesson, master, files, _text_of(course.keys / f"{lesson}.py"), secret_of(course.root)
    )


def _text_of(path: Path) -> str:
    return path.read_text(encoding="utf-8-sig") if path.is_file() else ""
