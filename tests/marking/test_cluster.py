"""A real Dask scheduler and real workers, on loopback."""

import os
import socket
import subprocess
import sys
from contextlib import ExitStack

import pytest
from distributed import Client

from grading.notebooks import LESSON, hand_in, solved, with_cells
from graphmode.base.errors import GraphmodeError
from graphmode_autograde.gradebook.grades import grades
from graphmode_autograde.marking import cluster
from graphmode_autograde.marking.batch import grade

WRONG = "def affine_graph(x, w, b):\n    return x * w + b"


def free_address():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return f"tcp://127.0.0.1:{server.getsockname()[1]}"


@pytest.fixture
def start(tmp_path):
    """Starts a `dask` command, which ends with the test."""
    local = ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    with ExitStack() as stack:

        def started(*arguments, stderr=subprocess.DEVNULL):
            process = subprocess.Popen(
                [sys.executable, "-m", "dask", *arguments, *local],
                cwd=tmp_path,
                env={**os.environ, "TMPDIR": str(tmp_path)},
                stderr=stderr,
            )
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        yield started


@pytest.fixture
def dask(start):
    """The scheduler's address and the two workers' processes."""
    address = free_address()
    start("scheduler", "--host", address)
    options = ["--nthreads", "1", "--no-nanny", "--host", "127.0.0.1"]
    workers = [start("worker", address, *options) for _ in range(2)]
    with Client(address, timeout=120, set_as_default=False) as client:
        client.wait_for_workers(2, timeout=120)
    return address, workers


def test_losing_the_scheduler_is_one_message(start, new_course):
    address = free_address()
    scheduler = start("scheduler", "--host", address, stderr=subprocess.PIPE)
    assert any(b"Scheduler at" in line for line in scheduler.stderr)
    command = [sys.executable, "-m", "graphmode_autograde", "grade", "--scheduler", address]
    with subprocess.Popen(command, cwd=new_course("1").root, stderr=subprocess.PIPE) as run:
        assert any(b"Receive client connection" in line for line in scheduler.stderr)
        scheduler.kill()
        (message,) = run.stderr.read().decode().splitlines()
    assert message.startswith("Error: ") and address in message
    assert run.returncode == 1


def test_a_cluster_refuses_other_versions_and_survives_losing_a_worker(
    dask, new_course, monkeypatch
):
    address, workers = dask
    course = new_course("1")
    for number in range(8):
        notebook = solved(affine_graph=WRONG) if number % 2 else solved()
        hand_in(course, f"s{number}", with_cells(notebook, "import time; time.sleep(0.3)"))

    with monkeypatch.context() as patch, pytest.raises(GraphmodeError, match="another version"):
        patch.setattr(cluster, "code_version", lambda lesson: "a later one")
        grade(course, scheduler=address)

    class Saboteur:
        def begin(self, total, protections):
            assert (total, protections[:10]) == (8, "2 workers.")

        def done(self, result):
            workers[0].kill()

    summary = grade(course, [LESSON], scheduler=address, watcher=Saboteur())
    assert (summary.graded, summary.faults) == (8, [])
    assert [each.score for each in grades(course)] == [10, 8] * 4


def test_an_unreachable_scheduler_is_a_clear_error(new_course, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 1)
    with pytest.raises(GraphmodeError, match="No Dask scheduler answers"):
        grade(new_course("1"), scheduler=free_address())
