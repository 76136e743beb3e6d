import json
import os
import subprocess
import sys
import time
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from browser.lab_window import BROWSER, PATIENCE
from course.term import HALVED, LESSON, filled, put, record, result, standing


@contextmanager
def lab(course, folder):
    private = dict.fromkeys(
        ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR"), str(folder)
    )
    command = [sys.executable, "-m", "graphmode_autograde", "lab", "--", "--no-browser", "--port=0"]
    folder.mkdir()
    log = folder / "log"
    with log.open("w") as output:
        streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
        server = subprocess.Popen(
            command, cwd=course.step("source"), env=os.environ | private, **streams
        )
    try:
        deadline = time.monotonic() + PATIENCE / 1000
        while "is running at" not in log.read_text():
            assert server.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.2)
        yield json.loads(next(folder.glob("jpserver-*.json")).read_text())
    finally:
        server.kill()
        server.wait()


def test_a_mark_typed_in_formgrader_counts(own_course, tmp_path):
    put(own_course, "s1", filled(own_course))
    record(own_course, result("s1", HALVED))
    with lab(own_course, tmp_path / "jupyter") as server, sync_playwright() as playwright:
        assert server["hostname"] == "localhost"
        tab = playwright.chromium.launch(executable_path=BROWSER).new_page()
        tab.set_default_timeout(PATIENCE)
        tab.route(lambda url: not url.startswith(server["url"]), lambda route: route.abort())
        tab.goto(f"{server['url']}formgrader")
        assert "/login" in tab.url
        tab.goto(f"{server['url']}?token={server['token']}")
        tab.get_by_text("Manual Grading").click()
        for depth in ("gradebook", f"gradebook/{LESSON}"):
            tab.wait_for_url(lambda url, depth=depth: url.rstrip("/").endswith(depth))
            tab.locator("td.name").get_by_text(LESSON).click()
        tab.get_by_text("Submission #1").click()
        score = tab.locator("input.score").first
        expect(score).to_have_attribute("placeholder", "0", timeout=PATIENCE)
        with tab.expect_response(lambda reply: reply.request.method == "PUT"):
            score.fill("2.5")
            score.blur()
    assert standing(own_course, "s1").score == 6.5
