import os
import sys
from types import SimpleNamespace

import pytest

from graphmode import cli
from graphmode.workspace import progress, running
from workspace.small_course import SmallCourse


@pytest.fixture(autouse=True)
def private_home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("JUPYTER_DATA_DIR", str(tmp_path / "home" / "jupyter"))
    monkeypatch.setenv("PATH", os.environ["PATH"])
    for name in ("GRAPHMODE_COURSE", "GRAPHMODE_COMMAND", "NBGRADER_EXECUTION", "JPY_SESSION_NAME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(running, "_lesson", None)
    monkeypatch.setattr(running, "_folder", None)
    monkeypatch.setattr(progress, "_in_this_kernel", {})
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def course(tmp_path, monkeypatch):
    """A student with a workspace, in a course that has released one small lesson."""
    made = SmallCourse(tmp_path)
    monkeypatch.setenv("GRAPHMODE_COURSE", str(made.file))
    made.release()
    made.open()
    return made


@pytest.fixture
def graphmode(monkeypatch, capsys):
    """Runs the command line, as its script does."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["graphmode", *arguments])
        with pytest.raises(SystemExit) as stop:
            cli.main()
        out, err = capsys.readouterr()
        return SimpleNamespace(code=stop.value.code or 0, out=out, err=err)

    return run
