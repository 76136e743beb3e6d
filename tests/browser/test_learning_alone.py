import re
from urllib.parse import urlsplit

from playwright.sync_api import expect

from browser.lab_window import open_lab

ANSWER = "def to_fahrenheit(celsius):\n    return celsius {}"


def test_a_lesson_is_solved_handed_in_and_its_feedback_read(tmp_path):
    with open_lab(tmp_path, environment={"GRAPHMODE_COURSE": ""}) as lab:
        page = lab.page
        assert urlsplit(lab.server["url"]).hostname == "localhost"
        stranger = page.context.browser.new_context()
        assert stranger.request.get(f"{lab.server['url']}api/contents").status == 403

        lab.run_all()
        first_line = re.compile(r"^graphmode \S+ · TensorFlow .* running on the [CG]PU\s*$")
        expect(lab.output("graphmode.start")).to_have_text(first_line)
        expect(lab.output("draw(area)").locator("img, svg").first).to_be_attached()
        expect(lab.output('check("to_fahrenheit")')).to_contain_text("not attempted")
        expect(lab.output("graphmode.overview")).to_contain_text("Imperative")
        assert page.locator('[data-mime-type="application/vnd.jupyter.stderr"]').count() == 0
        assert not list(tmp_path.glob("work/*/feedback")), "Run All handed the lesson in"

        result = lab.answer("to_fahrenheit", ANSWER.format("+ 32"))
        expect(result).to_contain_text("shifted by 32, but not stretched")
        lab.answer("to_fahrenheit", ANSWER.format("* 9 / 5 + 32"))
        expect(result).to_contain_text("✓ to_fahrenheit: passed")
        ending = lab.output("graphmode.progress")
        lab.save()
        expect(ending).to_contain_text("1 of 1 passed")

        explorer = lab.output("explore_square_wave")
        plot = explorer.locator("img.widget-image")
        explorer.scroll_into_view_if_needed()
        before, source = plot.screenshot(), plot.get_attribute("src")
        explorer.get_by_role("slider").drag_to(explorer.locator(".widget-readout"))
        expect(plot).not_to_have_attribute("src", source)
        plot.evaluate("image => image.decode()")
        assert plot.screenshot() != before

        lab.save()
        ending.get_by_role("button", name="Hand in").click()
        expect(ending).to_contain_text("Feedback on 00_start_here")
        assert "0 of 0" not in ending.inner_text()
        ending.get_by_role("link", name="Open the feedback page").click()
        feedback = page.frame_locator(".jp-HTMLViewer iframe").locator("body")
        expect(feedback).to_contain_text(re.compile(r"✓\s*to_fahrenheit"))
        expect(feedback).to_contain_text("celsius * 9 / 5 + 32")
