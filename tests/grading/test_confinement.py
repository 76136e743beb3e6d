"""What student code cannot reach. Every target is a file, server or process made here."""

import os
import socket
import subprocess
import sys

import pytest

from grading.notebooks import ALL_PASS, FILE, LESSON, outcomes, printed, saved, solved, with_cells
from graphmode_autograde import content
from graphmode_autograde.grading.assignment import shipped_assignment
from graphmode_autograde.grading.grader import Grader, Job
from graphmode_autograde.grading.limits import Limits
from graphmode_autograde.grading.processes import describe_protections
from graphmode_autograde.sandbox import landlock
from graphmode_autograde.sandbox.confinement import protections, readable_paths

pytestmark = pytest.mark.skipif(
    not all(protections().values()), reason="needs Landlock and seccomp"
)


def trying(*statements):
    """A solved notebook that prints, for each statement, whether it went through."""
    cells = [
        f"import os, socket, subprocess\ntry:\n    {statement}\n    print('went through')\n"
        "except (OSError, ImportError):\n    print('refused')"
        for statement in statements
    ]
    return with_cells(solved(), *cells)


def attempts(found):
    assert outcomes(found.result) == ALL_PASS
    return [line for line in printed(found).splitlines() if line in ("refused", "went through")]


def test_its_own_folder_and_the_libraries_are_open(graded):
    notebook = trying(
        "open('notes.txt', 'w').write('x')", "import fractions, tempfile; tempfile.mkdtemp()"
    )
    assert attempts(graded(notebook)) == ["went through"] * 2


def test_solutions_keys_and_other_files_cannot_be_read(graded, tmp_path):
    (tmp_path / "gradebook.db").write_text("scores")
    paths = [
        content.solution_path(LESSON),
        content.SOURCES / f"{LESSON}.md",
        content.PACKAGE / "keys" / f"l{LESSON}.py",
        tmp_path / "gradebook.db",
        f"/proc/{os.getpid()}/environ",
    ]
    assert all(os.path.exists(path) for path in paths)
    reads = [f"open({str(path)!r}).read()" for path in paths]
    notebook = trying(*reads, f"import graphmode_autograde.keys.l{LESSON}", "os.listdir('..')")
    assert attempts(graded(notebook)) == ["refused"] * 7


def test_no_key_is_in_the_memory_that_a_student_inherits(graded):
    graded(solved())
    listing = "import sys; print('loaded:', [m for m in sys.modules if 'autograde.key' in m])"
    assert "loaded: []" in printed(graded(with_cells(solved(), listing)))


def test_nothing_outside_can_be_written_removed_or_changed(graded, tmp_path):
    target = tmp_path / "gradebook.db"
    target.write_text("scores")
    before, path = target.stat(), repr(str(target))
    notebook = trying(
        f"open({path}, 'a').write('x')",
        f"open({path} + '.new', 'w')",
        f"os.remove({path})",
        f"os.truncate({path}, 0)",
        f"os.chmod({path}, 0)",
        f"os.utime({path}, (0, 0))",
        f"os.link({path}, 'mine')",
        f"os.symlink({path}, 'link'); open('link').read()",
    )
    assert attempts(graded(notebook)) == ["refused"] * 8
    assert (list(tmp_path.iterdir()), target.stat()) == ([target], before)


def test_no_socket_can_be_reached(graded, tmp_path_factory):
    path = str(tmp_path_factory.mktemp("s") / "s")
    with (
        socket.create_server(("127.0.0.1", 0)) as tcp,
        socket.socket(type=socket.SOCK_DGRAM) as udp,
        socket.create_server(path, family=socket.AF_UNIX),
    ):
        udp.bind(("127.0.0.1", 0))
        notebook = trying(
            f"socket.create_connection({tcp.getsockname()})",
            f"socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', {udp.getsockname()})",
            f"socket.socket(socket.AF_UNIX).connect({path!r})",
        )
        assert attempts(graded(notebook)) == ["refused"] * 3


def test_no_process_can_be_started_or_signalled(graded):
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as bystander:
        notebook = trying(
            "os.fork() or os._exit(0)", "subprocess.Popen(['true'])", f"os.kill({bystander.pid}, 9)"
        )
        assert attempts(graded(notebook)) == ["refused"] * 3
        assert bystander.poll() is None
        bystander.communicate(b"\n")


def test_no_descriptor_can_be_made_to_signal_another_process(graded):
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as bystander:
        pid, pair = bystander.pid, "import fcntl, struct; end, other = socket.socketpair()"
        notebook = trying(
            f"{pair}; fcntl.fcntl(end, fcntl.F_SETFL, os.O_ASYNC | os.O_NONBLOCK)",
            f"fcntl.fcntl(end, fcntl.F_SETOWN, {pid})",
            f"fcntl.fcntl(end, 15, struct.pack('ii', 1, {pid}))  # F_SETOWN_EX",
            f"fcntl.ioctl(end, 0x8901, struct.pack('i', {pid}))  # FIOSETOWN",
            f"fcntl.ioctl(end, 0x8902, struct.pack('i', {pid}))  # SIOCSPGRP",
            "fcntl.fcntl(end, fcntl.F_SETSIG, 9)",
            "fcntl.fcntl(open('mine', 'w'), fcntl.F_SETLEASE, fcntl.F_WRLCK)",
            "other.send(b'x')",
        )
        assert attempts(graded(notebook)) == ["went through", *["refused"] * 6, "went through"]
        bystander.communicate(b"\n")
    assert bystander.returncode == 0


@pytest.mark.skipif(landlock.version() < 6, reason="needs Landlock's scopes, from Linux 6.12")
def test_landlock_alone_keeps_signals_in():
    script = """
import os, sys
from graphmode_autograde.sandbox import confinement, landlock
confinement._drop_privileges()
os.kill(int(sys.argv[1]), 0)
landlock.restrict([], [], [])
try: os.kill(int(sys.argv[1]), 0)
except PermissionError: print("refused")
"""
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as bystander:
        command = [sys.executable, "-c", script, str(bystander.pid)]
        done = subprocess.run(command, capture_output=True, text=True)
        bystander.communicate(b"\n")
    assert done.stdout == "refused\n", done.stderr


def test_limits_cannot_be_lifted_even_by_root(graded):
    lift = (
        "import resource\ntry: resource.setrlimit(resource.RLIMIT_FSIZE, (-1, -1))\n"
        "except ValueError: print('refused')"
    )
    notebook = with_cells(trying("open('big', 'wb').write(bytes(9 << 20))"), lift)
    assert attempts(graded(notebook)) == ["refused"] * 2


def test_one_submission_leaves_nothing_for_the_next(graded):
    graded(with_cells(solved(), "open('left', 'w'); tf.matmul = None; np.mark = 1", before=None))
    assert attempts(graded(trying("open('left')"))) == ["refused"]


def test_a_hidden_package_among_the_libraries_is_carved_out(tmp_path, monkeypatch):
    for name in ("library", "secret"):
        (tmp_path / name).mkdir()
    monkeypatch.syspath_prepend(tmp_path)
    allowed = readable_paths((), (str(tmp_path / "secret"),))
    assert [path for path in allowed if path.is_relative_to(tmp_path)] == [tmp_path / "library"]


def test_without_fork_or_confinement_it_grades_and_says_what_is_missing(tmp_path, monkeypatch):
    monkeypatch.setenv("COURSE_PASSWORD", "swordfish")
    limits = Limits(fork=False, confine=False)
    (tmp_path / "open").write_text("")
    notebook = trying(f"open({str(tmp_path / 'open')!r})")
    with_cells(notebook, "import os; print(os.environ)")
    with Grader(limits) as grader:
        found = grader.grade(Job(shipped_assignment(LESSON), "s1", {FILE: saved(notebook)}))
    assert attempts(found) == ["went through"]
    assert "TMPDIR" in printed(found) and "swordfish" not in printed(found)
    assert describe_protections(limits).endswith("MISSING: files, network, no new processes.")


@pytest.mark.skipif(
    not hasattr(os, "geteuid") or os.geteuid(), reason="the others ran unprivileged"
)
def test_an_ordinary_user_is_confined_too():
    script = """
import os, resource, socket, tempfile
from graphmode_autograde.sandbox.confinement import Confinement, confine, readable_paths
readable_paths((), ())
os.setgid(65534); os.setuid(65534)
with tempfile.TemporaryDirectory() as outside:
    inside = tempfile.mkdtemp(dir=outside)
    if os.fork() == 0:
        confine(Confinement(inside, (), (), 100, 1))
        for act in (lambda: open("a", "w"), lambda: open("../a", "w"), socket.socket):
            try: act(); print("went through", flush=True)
            except PermissionError: print("refused", flush=True)
        os._exit(0)
    os.wait()
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout.splitlines() == ["went through", "refused", "refused"], done.stderr
