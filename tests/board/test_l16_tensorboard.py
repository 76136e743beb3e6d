import subprocess
import sys
from urllib.parse import urlsplit

import psutil
import pytest

from graphmode.base.errors import GraphmodeError
from graphmode.base.runtime import tf
from graphmode.board.process import Board

CURVE = [(1, 4.0), (2, 2.5), (5, 0.125)]


@pytest.fixture
def board(monkeypatch):
    monkeypatch.delenv("NBGRADER_EXECUTION", raising=False)
    board = Board()
    yield board
    board.stop()


def test_it_serves_the_logged_scalars_on_loopback_until_it_is_stopped(board, tmp_path):
    with tf.Graph().as_default(), tf.Session() as session:
        loss = tf.placeholder(tf.float32, [])
        summary = tf.summary.scalar("loss", loss)
        with tf.summary.FileWriter(str(tmp_path / "train")) as writer:
            for step, value in CURVE:
                writer.add_summary(session.run(summary, {loss: value}), step)

    board.start(tmp_path)
    first = psutil.Process(board.pid)
    board.start(tmp_path)
    assert not first.is_running()

    server = psutil.Process(board.pid)
    listening = [c.laddr for c in server.net_connections() if c.status == psutil.CONN_LISTEN]
    assert listening == [("127.0.0.1", urlsplit(board.url).port)]
    assert board.scalars("train", "loss") == CURVE

    board.stop()
    assert not server.is_running()
    with pytest.raises(GraphmodeError, match="not running"):
        board.scalars("train", "loss")


@pytest.mark.usefixtures("board")
def test_it_ends_when_its_kernel_is_killed(tmp_path):
    script = (
        "import sys; from graphmode.board.process import Board\n"
        "board = Board(); board.start(sys.argv[1]); print(board.pid, flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script, tmp_path], **pipes) as kernel:
        server = psutil.Process(int(kernel.stdout.readline()))
        kernel.kill()
    for _ in range(300):
        # In a container, an orphan may stay a zombie because nothing collects it.
        if not psutil.wait_procs([server], timeout=0.1)[1] or _is_zombie(server):
            return
    server.kill()
    pytest.fail("TensorBoard outlived its kernel")


def _is_zombie(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_it_never_starts_under_nbgrader(board, tmp_path, monkeypatch):
    monkeypatch.setenv("NBGRADER_EXECUTION", "autograde")
    board.start(tmp_path)
    assert board.pid is None


def test_a_missing_folder_is_named(board, tmp_path):
    with pytest.raises(GraphmodeError, match="missing is not a folder"):
        board.start(tmp_path / "missing")


def test_a_failed_start_gives_the_reason(board, tmp_path, monkeypatch):
    (tmp_path / "tensorboard.py").write_text("raise ImportError('a broken installation')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    with pytest.raises(GraphmodeError, match="did not start.*a broken installation"):
        board.start(tmp_path)
    assert board.pid is None
