import os
import subprocess
import sys

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell
from playwright.sync_api import expect

from browser.lab_window import open_lab
from graphmode.base import catalog
from graphmode.ipynb import layout
from workspace.small_course import DOUBLE, LESSON, SmallCourse

FIRST = "00_start_here"
DEMONSTRATION = "freezing = 32\nprint(freezing)"
HELPER = "\n\ndef stretched(x):\n    return x * {}"
ANSWER = "def to_fahrenheit(celsius):\n    return stretched(celsius) + math.fabs(-32)"


def short_lesson(text, first_lines="", last_line=""):
    """Lesson 00's own first cell, exercise and check, here worth points."""
    shipped = nbformat.read(catalog.notebook_path(FIRST), 4)
    setup = next(cell for cell in shipped.cells if layout.has_tag(cell, layout.SETUP_TAG))
    setup.source += last_line
    test = next(cell for cell in shipped.cells if layout.checked_exercise(cell))
    test.metadata.nbgrader.points = 3
    return [
        new_markdown_cell(f"# Thermometers\n\n{text}"),
        setup,
        new_code_cell(first_lines + DEMONSTRATION),
        layout.answer_cell(shipped, "to_fahrenheit"),
        test,
        new_code_cell("graphmode.progress()"),
        new_markdown_cell("**Next lesson:** [Graphs](01_graphs.ipynb)"),
    ]


def work_survives_an_update_with_its_score(lab, course):
    def update(*changes):
        cells = short_lesson(*changes)
        course.release(cells, lesson=FIRST)
        private = {"JUPYTER_DATA_DIR": str(course.root.parent / "jupyter_data_dir")}
        command = [sys.executable, "-m", "graphmode", "update"]
        subprocess.run(command, cwd=course.workspace, env=os.environ | private, check=True)
        lab.open(FIRST)
        return cells

    lab.menu("File", "Close All Tabs")
    expect(lab.notebook).to_have_count(0)
    setup = update("First text.")[1].source
    lab.write("graphmode.start", f"{setup}\nimport math")
    lab.write("freezing", DEMONSTRATION + HELPER.format(1.8))
    lab.write("def to_fahrenheit", ANSWER)
    lab.run_all()
    ending = lab.output("graphmode.progress")
    lab.save()
    expect(ending).to_contain_text("So far: 3 of 3 points")
    expect(ending).to_contain_text("After a restart")
    expect(lab.notebook).to_contain_text("Next lesson: Graphs (once it is released")

    for factor, words in ((2, "stretched has changed since the check"), (1.8, "3 of 3 points")):
        lab.write("freezing", DEMONSTRATION + HELPER.format(factor))
        lab.save()
        expect(ending).to_contain_text(words)
    lab.save()
    expect(lab.page.locator(".lm-mod-current.jp-mod-dirty")).to_have_count(0)
    lab.menu("File", "Close Tab")

    update("Second text.", "# In °F\n", "\nimport os")
    expect(lab.notebook).to_contain_text("Second text.")
    lab.wait_for_kernel()
    lab.cell("graphmode.progress").locator(".cm-content").click()
    lab.page.keyboard.press("Control+Enter")
    expect(lab.cell("graphmode.progress").locator(".jp-InputPrompt")).to_have_text("[6]:")
    ending.get_by_role("button", name="Hand in").dblclick()
    expect(ending).to_contain_text("run afresh on the visible checks: 3 of 3 points")
    expect(ending).to_contain_text("So far: 3 of 3 points")
    (received,) = course.exchange.glob(f"*/inbound/*{FIRST}*")
    assert [cell.source for cell in nbformat.read(received / f"{FIRST}.ipynb", 4).cells[1:4]] == [
        f"{setup}\nimport math\nimport os",
        f"# In °F\n{DEMONSTRATION}{HELPER.format(1.8)}",
        ANSWER,
    ]


def test_the_students_tools_and_an_update_work_and_the_instructors_are_absent(tmp_path):
    course = SmallCourse(tmp_path)
    course.release()
    with open_lab(tmp_path, environment={"GRAPHMODE_COURSE": str(course.file)}) as lab:
        page = lab.page
        lab.write("def double", DOUBLE)
        lab.notebook.get_by_role("button", name="Validate").click()
        dialog = page.locator(".jp-Dialog")
        expect(dialog).to_contain_text("assert square(2) == 4")
        assert "assert double" not in dialog.inner_text()
        dialog.get_by_role("button", name="Ok").click()

        course.release(lesson="91_more")
        lab.menu("Course", "Assignment List")
        page.get_by_role("button", name="Fetch", exact=True).click()
        downloaded = page.locator("#fetched_assignments_list")
        expect(downloaded).to_contain_text("91_more")
        assert (course.workspace / "91_more" / ".graphmode" / "release.json").exists()
        downloaded.get_by_role("button", name="Submit").first.click()
        expect(page.locator("#submitted_assignments_list")).to_contain_text(LESSON)
        assert "return 2 * x" in (course.received() / f"{LESSON}.ipynb").read_text()
        assert not (course.received() / ".graphmode").exists()

        course.return_feedback("<p>Well done</p>")
        page.get_by_role("button", name="Fetch Feedback").click()
        expect(page.get_by_text("view feedback")).to_be_visible()

        page.keyboard.press("ControlOrMeta+Shift+c")
        palette = page.locator(".jp-ModalCommandPalette")
        expect(palette).to_contain_text("Theme")
        for tool in ("Formgrader", "Course List", "Create Assignment", "Create assignment"):
            assert tool not in page.locator("body").text_content()
        assert page.request.get(f"{lab.server['url']}formgrader").status == 404
        assert page.locator(".Toastify__toast").count() == 0
        assert page.request.get(f"{lab.server['url']}nbdime/difftool").status == 404
        assert page.locator('[data-command^="nbdime"]').count() == 0
        page.keyboard.press("Escape")

        work_survives_an_update_with_its_score(lab, course)
    assert not list((tmp_path / "jupyter_config_dir").glob("**/page_config.json"))
