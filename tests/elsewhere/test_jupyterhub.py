"""Follows the recipe in docs/hosting.md on a real hub. docs/development.md says how to run it."""

import json
import os
import re
import shutil
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from browser.lab_window import _QUIET, BROWSER, PATIENCE, LabWindow, _stop
from course.term import teach
from graphmode_autograde.cycle.creation import create_course

PYTHON = os.environ.get("GRAPHMODE_HUB_PYTHON")
pytestmark = pytest.mark.skipif(not PYTHON, reason="GRAPHMODE_HUB_PYTHON names no environment")
PAGE = Path(__file__).parents[2] / "docs" / "hosting.md"
START = "00_start_here"
ANSWER = "def to_fahrenheit(celsius): return celsius * 1.8 + 32"
_HUB = """
c.JupyterHub.bind_url = "http://127.0.0.1:{0}"
c.JupyterHub.hub_bind_url = "http://127.0.0.1:{1}"
c.ConfigurableHTTPProxy.api_url = "http://127.0.0.1:{2}"
c.JupyterHub.authenticator_class = "dummy"
c.Authenticator.allow_all = True
c.JupyterHub.spawner_class = "simple"
c.SimpleLocalProcessSpawner.home_dir_template = {home!r}
c.Spawner.args = ["--allow-root"]
c.Spawner.http_timeout = c.Spawner.start_timeout = 300
"""


def free_ports(count):
    with ExitStack() as stack:
        taken = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [one.getsockname()[1] for one in taken]


@contextmanager
def logged_in(folder):
    ports, log = free_ports(3), folder / "hub.log"
    recipe = re.search(r"```python\n(.*?)```", PAGE.read_text(encoding="utf-8"), re.DOTALL)[1]
    settings = _HUB.format(*ports, home=str(folder / "home")) + re.sub(r"(?m)^   ", "", recipe)
    (folder / "jupyterhub_config.py").write_text(settings)
    path = os.pathsep.join([str(Path(PYTHON).parent), os.environ["PATH"]])
    with log.open("w") as output:
        hub = subprocess.Popen(
            [PYTHON, "-m", "jupyterhub"],
            cwd=folder,
            env={"PATH": path},
            stdout=output,
            stderr=output,
        )
    try:
        while "JupyterHub is now running" not in log.read_text():
            assert hub.poll() is None, log.read_text()
            time.sleep(0.2)
        expect.set_options(timeout=PATIENCE)
        with sync_playwright() as playwright:
            page = playwright.chromium.launch(executable_path=BROWSER, args=_QUIET).new_page()
            page.set_default_timeout(PATIENCE)
            page.goto(f"http://127.0.0.1:{ports[0]}/hub/login")
            page.get_by_label("Username").fill("s1")
            page.get_by_role("button", name="Sign in").click()
            page.locator(".jp-DirListing-item", has_text=START).first.wait_for()
            yield LabWindow(page, None)
    finally:
        _stop(hub)


def test_a_student_logs_in_works_hands_in_and_comes_back(tmp_path):
    course = create_course(tmp_path / "tf101", lessons=["0", "1"], exchange=tmp_path / "exchange")
    teach(course.root, "release", "0")
    shutil.unpack_archive(course.dist / "tf101-students.zip", tmp_path)
    install = ["install", "--quiet", "--force-reinstall", "--no-deps", tmp_path / "tf101-students"]
    subprocess.run([sys.executable, "-m", "pip", "--python", PYTHON, *install], check=True)

    with logged_in(tmp_path) as lab:
        for name in (START, f"{START}.ipynb"):
            lab.page.locator(".jp-DirListing-itemText").get_by_text(name, exact=True).dblclick()
        lab.run_all()
        expect(lab.answer("to_fahrenheit", ANSWER)).to_contain_text("passed")
        lab.save()
        lab.notebook.get_by_role("button", name="Hand in").click()
        expect(lab.notebook).to_contain_text("SHA-256")
        lab.page.screenshot(path=tmp_path / "handed_in.png")
        lab.write('hint("to_fahrenheit")', "!graphmode lab")
        lab.page.keyboard.press("Control+Enter")
        expect(lab.output("!graphmode lab")).to_contain_text("You are on a JupyterHub")
        lab.menu("Course", "Assignment List")
        expect(lab.page.locator("#submitted_assignments_list")).to_contain_text(START)
        formgrader = lab.page.url.partition("/lab")[0] + "/formgrader"
        assert lab.page.request.get(formgrader).status == 404

    for command in ("collect", "grade"):
        assert teach(course.root, command).code == 0
    (row,) = json.loads(teach(course.root, "export", "--format", "json").out)
    assert [one["verdict"] for one in row["exercises"]] == ["passed"]

    teach(course.root, "release", "1")
    with logged_in(tmp_path) as lab:
        expect(lab.page.locator(".jp-DirListing-content")).to_contain_text("01_imperative")
    assert ANSWER in (tmp_path / "home" / "graphmode" / START / f"{START}.ipynb").read_text()
