"""A written answer as the marker sees it in Formgrader, and as the student does in feedback."""

import base64
import io

import nbformat
import pytest
from bs4 import BeautifulSoup
from nbconvert import HTMLExporter
from nbformat.v4 import new_markdown_cell
from PIL import Image

from course.term import cell
from graphmode.ipynb.reading import Cell, Notebook
from graphmode.ipynb.roles import master_cell
from graphmode_autograde.course.outline import Part
from graphmode_autograde.gradebook.grades import ExerciseGrade, Grade, Status
from graphmode_autograde.grading.assignment import Assignment
from graphmode_autograde.grading.stages.graded_notebook import graded_notebook
from graphmode_autograde.grading.stages.repair import repair
from graphmode_autograde.grading.stages.running import Run
from graphmode_autograde.reports.answers import read_answers, shown_answers
from graphmode_autograde.reports.feedback_page import feedback_page

with io.BytesIO() as _file:
    Image.new("RGB", (40, 20), "teal").save(_file, "png")
    PNG = base64.b64encode(_file.getvalue()).decode()
ESSAY = cell("YOUR ANSWER HERE", "why", new_markdown_cell, grade=True, solution=True, points=1)


def markers_page(masters, cells):
    steps = repair(Notebook(tuple(cells)), Assignment("own", tuple(map(master_cell, masters))))
    text = graded_notebook(steps.steps, Run())
    page, _ = HTMLExporter(template_name="basic").from_notebook_node(nbformat.reads(text, 4))
    return text, BeautifulSoup(page, "html.parser")


@pytest.fixture
def views(tmp_path):
    def render(source, attachments=None):
        text, marker = markers_page([ESSAY], [Cell("markdown", source, "why", None, attachments)])
        (path := tmp_path / "graded.ipynb").write_text(text)
        grade = Grade("s", "own", Status.GRADED, 1, exercises=(ExerciseGrade("why", 1, 1, None),))
        page = feedback_page(grade, [Part("why", 1, ("why",), True, False)], shown_answers(path))
        feedback = BeautifulSoup(page, "html.parser")
        return [each.select_one(".tex2jax_ignore") for each in (marker, feedback)]

    return render


def test_formulas_and_emphasis_are_rendered(views, tmp_path):
    source = "It is **small** if $w<c$ and $c>d$:\n\n$$\\frac{a}{b}$$\n\n```\nx<y\n\nz\n```"
    for view in views(source):
        assert [each.get_text() for each in view.select("math")] == ["w<c", "c>d", "ab"]
        assert view.strong.get_text() == "small"
        assert view.pre.get_text() == "x<y\n\nz\n"
    assert read_answers(tmp_path / "graded.ipynb") == {"why": source}


@pytest.mark.parametrize(
    "source",
    [
        "![my plot](attachment:my%20plot.png)",
        '<img src="attachment:my plot.png" width="300">',
        f"![image.png](data:image/png;base64,{PNG})",
    ],
)
def test_a_pasted_picture_is_shown(views, source):
    for view in views(source, {"my plot.png": {"image/png": PNG}}):
        assert view.img["src"] == f"data:image/png;base64,{PNG}"


@pytest.mark.parametrize("attachments", [None, [], {"a.png": 1}, {"a.png": {"image/png": "?x"}}])
def test_a_picture_that_is_missing_or_damaged_is_named(views, attachments):
    for view in views("![](attachment:a.png)", attachments):
        assert "picture not shown: attachment:a.png" in view.get_text()


@pytest.mark.parametrize(
    "source",
    [
        "</div>\n\n<script>run()</script><img src=x onerror=run()>",
        "[a](javascript:run()) ![](https://example.invalid/seen.png)",
        r"$\text{<img src=x onerror=run()>}$ $\text{&lt;script&gt;run()}$",
        r"$\href{javascript:run()}{a} \style{position:fixed}{b} \class{tex2jax_process}{c}$",
        '$\\hspace{1em" onclick="run()}$ ![" onload="run()](attachment:none)',
        r"$\def\a{\a\a}\a$ $\frac{$ $" + "{" * 1500 + "$",
    ],
)
def test_nothing_in_it_runs_or_fetches(views, source):
    for view in views(source):
        assert view.get_text().strip()
        assert not view.select("script, img, a, [href], [style], [onclick], .tex2jax_process")
        assert not view.find_next("script")


def test_a_table_has_the_class_that_keeps_its_cells_apart_in_formgrader(views):
    for view in views("|a|b|\n|-|-|\n|1|2|"):
        assert [each.get_text() for each in view.select("table.table td")] == ["1", "2"]


def test_the_instructors_own_picture_is_on_the_markers_page():
    task = cell("![](attachment:a.png)", "task", new_markdown_cell, locked=True)
    task.attachments = {"a.png": {"image/png": PNG}}
    lost = new_markdown_cell("![](attachment:lost.png)")
    _, page = markers_page([task, lost], [Cell("markdown", lost.source)])
    assert [each["src"] for each in page.select("img")] == [f"data:image/png;base64,{PNG}"]
