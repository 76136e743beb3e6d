"""What ended a child: its own work, or the machine."""

import os
import signal
import sys
import tempfile
from contextlib import ExitStack, closing
from pathlib import Path

import psutil
import pytest

from graphmode.base.errors import MachineFault
from graphmode_autograde.sandbox.child import Cause, ChildEnded
from graphmode_autograde.sandbox.confinement import Confinement
from graphmode_autograde.sandbox.launchers import ForkLauncher, SpawnLauncher
from graphmode_autograde.sandbox.meter import Meter

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads Linux's /proc")

SLEEP = "import time; time.sleep(1e6)"


@pytest.fixture
def environment():
    folders = [str(Path(__file__).parent), os.environ.get("PYTHONPATH", "")]
    return {**os.environ, "PYTHONPATH": os.pathsep.join(filter(None, folders))}


@pytest.fixture
def forking(environment, tmp_path):
    with closing(ForkLauncher("toy_worker", environment, tempfile.mkdtemp(dir=tmp_path))) as made:
        yield made


@pytest.fixture
def start(tmp_path):
    with ExitStack() as stack:

        def started(launcher):
            child = launcher.launch(Confinement(tempfile.mkdtemp(dir=tmp_path), (), (), 64, 1), "")
            stack.callback(child.close)
            assert child.begin("toy") == "ready"
            return child

        yield started


def cause_of(child, source, seconds=0.5):
    with pytest.raises(ChildEnded) as ended:
        child.ask(seconds, "run", source)
    return ended.value.cause


@pytest.mark.parametrize(
    ("source", "cause", "is_proof"),
    [
        ("while True: pass", Cause.TIME, True),
        (SLEEP, Cause.WAIT, False),
        ("import ctypes; ctypes.string_at(0)", Cause.CRASH, False),
        ("bytearray(1 << 30)", Cause.MEMORY, False),
    ],
)
def test_only_what_was_measured_is_proof(forking, start, source, cause, is_proof):
    found = cause_of(start(forking), source)
    assert (found, found.is_proof) == (cause, is_proof)


def test_a_kill_from_outside_is_the_machines(forking, start):
    child = start(forking)
    assert Path(f"/proc/{child._process.pid}/oom_score_adj").read_text() == "1000\n"
    child._process.kill()
    with pytest.raises(MachineFault, match="killed from outside"):
        child.ask(60, "run", SLEEP)


def test_a_child_that_is_stopped_is_not_waiting(forking, start):
    child = start(forking)
    child._process.send_signal(signal.SIGSTOP)
    with pytest.raises(MachineFault, match="could not run"):
        child.ask(0.1, "run", "")


def test_a_child_that_waits_for_the_disk_uses_none_of_its_time(forking, start, monkeypatch):
    child = start(forking)
    monkeypatch.setattr(psutil.Process, "status", lambda self: psutil.STATUS_DISK_SLEEP)
    with pytest.raises(MachineFault, match="swapping"):
        child.ask(0.2, "run", SLEEP)
    assert child.spent < 0.1


def test_a_leap_in_processor_time_after_a_suspension_is_not_charged(monkeypatch):
    readings = iter([0, 3600])
    monkeypatch.setattr(Meter, "_processor_time", lambda self: next(readings))
    meter = Meter(psutil.Process())
    meter.tick()
    assert meter.computed == 1


def test_a_server_that_was_killed_is_replaced(forking, start):
    start(forking)
    forking._server.kill()
    forking._server.wait()
    assert start(forking).ask(60, "run", "") is None


def test_limits_watch_the_interpreter_behind_a_launcher(environment, start, tmp_path, monkeypatch):
    """A virtual environment's python.exe on Windows starts the interpreter, and waits for it."""
    stand_in = tmp_path / "python"
    stand_in.write_text(f'#!/bin/sh\n"{sys.executable}" "$@"\nexit $?\n')
    stand_in.chmod(0o755)
    monkeypatch.setattr(sys, "executable", str(stand_in))
    with closing(SpawnLauncher("toy_worker", environment)) as launcher:
        child = start(launcher)
        child.ask(60, "run", "import sys; sys.hoard = b'x' * (40 << 20)")
        assert child.grown_mb() > 30
        assert cause_of(child, "while True: pass") is Cause.TIME
