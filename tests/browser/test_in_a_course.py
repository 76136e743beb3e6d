from playwright.sync_api import expect

from browser.lab_window import open_lab
from workspace.small_course import DOUBLE, LESSON, SmallCourse


def test_assignment_list_and_validate_work_and_formgrader_is_absent(tmp_path):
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
    assert not list((tmp_path / "jupyter_config_dir").glob("**/page_config.json"))
