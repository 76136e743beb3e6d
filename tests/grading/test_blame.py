"""The machine's trouble is tried again, then needs attention, and is never a student's zero."""

import itertools
import signal
import subprocess
import sys
import time
from dataclasses import replace

import pytest

from grading.notebooks import (
    ALL_PASS,
    FILE,
    LESSON,
    blank,
    load,
    outcomes,
    saved,
    solved,
    with_cells,
)
from graphmode.base.catalog import notebook_path
from graphmode.ipynb import layout
from graphmode_autograde.grading.assignment import shipped_assignment
from graphmode_autograde.grading.grader import Job
from graphmode_autograde.sandbox import landlock
from graphmode_autograde.sandbox.child import Child

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's signals and /proc")

SLEEPER = "def polynomial(x, coefficients):\n    import time; time.sleep(1e6)"


@pytest.fixture
def before_each(monkeypatch):
    """`before_each("probe", act)` calls `act(child, number)` before each such request."""

    def install(wanted, act):
        numbers, ask = itertools.count(), Child.ask

        def asking(child, seconds, method, *rest):
            if method == wanted:
                act(child, next(numbers))
            return ask(child, seconds, method, *rest)

        monkeypatch.setattr(Child, "ask", asking)

    return install


@pytest.fixture
def limit(grader, monkeypatch):
    def change(**settings):
        limits = replace(grader._processes.limits, **settings)
        monkeypatch.setattr(grader._processes, "limits", limits)

    return change


def is_ours(result):
    return "no fault of the student's" in result.problem and not (
        result.scores or result.fingerprint
    )


@pytest.mark.parametrize("request_", ["probe", "judge"])
def test_kills_change_no_mark_however_often_they_repeat(result, before_each, limit, request_):
    limit(reuse_verdicts=False)
    before_each(request_, lambda child, number: number < 5 and child._process.kill())
    found = result(solved())
    assert is_ours(found) and "runs out of memory" in found.problem
    assert outcomes(result(solved())) == ALL_PASS


def test_an_answer_that_sleeps_is_blamed_only_in_a_second_process(result, before_each, limit):
    limit(cell_seconds=0.5)
    processes = set()
    before_each("probe", lambda child, number: processes.add(child))
    assert outcomes(result(solved(polynomial=SLEEPER))) == {**ALL_PASS, "polynomial": "timed_out"}
    assert len(processes) == 3


def test_a_wait_that_does_not_repeat_costs_nothing(result, before_each, limit):
    limit(cell_seconds=0.5)
    before_each("probe", lambda child, number: number or child.ask(60, "cell", "stuck = True", 0))
    answer = (
        "import time\ndef affine_graph(x, w, b):\n"
        "    if 'stuck' in globals(): time.sleep(1e6)\n    return x @ w + b"
    )
    assert outcomes(result(solved(affine_graph=answer))) == ALL_PASS


def test_a_submission_that_spends_all_its_time_needs_attention(result, limit):
    limit(submission_seconds=0.5)
    found = result(with_cells(solved(), "import time; time.sleep(3)"))
    assert "more than 0.5 seconds in all" in found.problem
    assert (found.scores, found.correctable) == ({}, True)


PAUSED = """
import sys
from graphmode_autograde.grading.assignment import shipped_assignment
from graphmode_autograde.grading.grader import Grader, Job
from graphmode_autograde.grading.limits import Limits
with Grader(Limits(cell_seconds=1, submission_seconds=5)) as grader:
    files = {"work.ipynb": open("work.ipynb", "rb").read()}
    result = grader.grade(Job(shipped_assignment(sys.argv[1]), "s1", files)).result
print(sum(result.scores.values()), result.problem)
"""


def test_a_pause_longer_than_every_limit_changes_no_mark(tmp_path, monkeypatch):
    """As with Ctrl-Z and `fg`. The answer's cell is under way from before until after it."""
    answer = (
        "import os, time\nopen('begun', 'w')\nwhile not os.path.exists('go'): time.sleep(0.1)\n"
        "def affine_graph(x, w, b): return x @ w + b"
    )
    (tmp_path / "work.ipynb").write_bytes(saved(solved(affine_graph=answer)))
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    command = [sys.executable, "-c", PAUSED, LESSON]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as run:
        while not (begun := list(tmp_path.glob("*/*/begun"))):
            assert run.poll() is None
            time.sleep(0.05)
        run.send_signal(signal.SIGSTOP)
        time.sleep(6)
        run.send_signal(signal.SIGCONT)
        time.sleep(0.3)
        begun[0].with_name("go").touch()
        assert run.stdout.read() == "10.0 None\n"


@pytest.mark.parametrize(
    ("error", "cause"),
    [("InternalError", "cudaSetDevice() failed"), ("DeadlineExceededError", "hardly ran")],
)
def test_a_session_that_fails_in_the_judge_is_no_zero(grader, result, limit, error, cause):
    """A key's module runs in the judge, so it can stand in for a broken card or a stalled run."""
    limit(reuse_verdicts=False)
    sabotage = (
        "from graphmode.base.runtime import tf\ndef run(*_, **__):\n"
        f"    raise tf.errors.{error}(None, None, 'cudaSetDevice() failed')\ntf.Session.run = run"
    )
    assignment = replace(shipped_assignment(LESSON), course_keys=sabotage)
    found = grader.grade(Job(assignment, "s1", {FILE: saved(solved())})).result
    assert is_ours(found) and cause in found.problem
    assert outcomes(result(solved())) == ALL_PASS


@pytest.mark.parametrize(
    "error", ["MemoryError()", "tf.errors.ResourceExhaustedError(None, None, '')"]
)
def test_a_judge_that_others_have_worn_out_costs_nothing(result, before_each, limit, error):
    limit(reuse_verdicts=False)
    wear = (
        f"from graphmode.base.runtime import tf\ndef run(*_): raise {error}\ntf.Session.run = run"
    )
    source = (LESSON, "", wear, "")
    before_each(
        "judge", lambda child, number: number or child.ask(60, "cases", source, "polynomial")
    )
    assert outcomes(result(solved())) == ALL_PASS


def test_a_judge_that_ends_on_a_gpu_blames_no_graph(
    grader, result, before_each, limit, monkeypatch
):
    limit(reuse_verdicts=False)
    grader.device(LESSON)
    monkeypatch.setattr(grader._judges, "_device", "gpu")
    before_each("judge", lambda child, number: child._process.send_signal(signal.SIGABRT))
    found = result(solved())
    assert is_ours(found) and "--device cpu" in found.problem


@pytest.mark.skipif(landlock.version() < 2, reason="needs a Landlock that can move files")
def test_a_move_that_an_old_kernel_refuses_is_no_zero(grader, result, monkeypatch):
    lesson = "14_checkpoints"
    notebook = load(notebook_path(lesson))
    layout.answer_cell(notebook, "train_and_save")["source"] = (
        "def train_and_save(sess, loss, optimizer, steps, every, folder):\n"
        "    step = optimizer.minimize(loss, tf.train.get_global_step())\n"
        "    sess.run(tf.global_variables_initializer())\n"
        "    saver = tf.train.Saver(max_to_keep=None, sharded=True)\n"
        "    for done in range(1, steps + 1):\n"
        "        sess.run(step)\n"
        "        if done % every == 0: saver.save(sess, f'{folder}/model-{done}')"
    )
    job = Job(shipped_assignment(lesson), "s1", {f"{lesson}.ipynb": saved(notebook)})
    assert outcomes(grader.grade(job).result)["train_and_save"] == "passed"
    monkeypatch.setattr(landlock, "version", lambda: 1)
    found = grader.grade(job).result
    assert is_ours(found) and "Linux 5.19" in found.problem
    assert set(result(blank()).scores.values()) == {0}
