"""Whether this machine can run the course, and the fix for whatever it cannot."""

import os
import platform
import shutil
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

from jupyter_client.kernelspec import KernelSpecManager, NoSuchKernel
from jupyter_core.paths import jupyter_path
from nbgrader.utils import get_username
from packaging.requirements import Requirement

from graphmode import __version__
from graphmode.base.environment import requested_device
from graphmode.base.errors import GraphmodeError
from graphmode.base.invocation import command
from graphmode.workspace.enrolment import installed_enrolment
from graphmode.workspace.folder import NoWorkspaceError, find_workspace
from graphmode.workspace.releases import exchange_problem, on_offer
from graphmode.workspace.status import workspace_status

_REINSTALL = "Install graphmode again in a new environment. With run.py, delete .venv and rerun it."
_RUN_A_GRAPH = """
from graphmode.base.runtime import chosen_device, tf, tf2
device = chosen_device()
with tf.Graph().as_default(), tf.device(f"/{device}:0"), tf.Session() as session:
    x = tf.placeholder(tf.float32)
    assert session.run(tf.matmul(x, x), {x: [[3.0]]}) == 9
print(f"{tf2.__version__}, ran a graph on the {device.upper()}")
"""
_DRAW_A_GRAPH = """
from graphmode.pictures.graphviz import load_graphviz
pygraphviz = load_graphviz()
assert b"<svg" in pygraphviz.AGraph({"a": ["b"]}).draw(format="svg", prog="dot")
print(f"pygraphviz {pygraphviz.__version__}, drew a graph")
"""


@dataclass(frozen=True)
class Finding:
    subject: str
    found: str
    fix: str = ""
    sound: bool = True
    """A finding can be sound and still carry advice."""


def examine() -> Iterator[Finding]:
    yield Finding("graphmode", __version__)
    yield Finding("Python", f"{platform.python_version()} at {sys.executable}")
    for test in (_packages, _kernel, _widgets, _pictures, _tensorflow, _workspace, _course):
        try:
            yield test()
        except (GraphmodeError, OSError) as error:
            yield Finding(test.__name__[1:].capitalize(), str(error), sound=False)


def _packages() -> Finding:
    try:
        requirements = [Requirement(line) for line in metadata.requires("graphmode") or []]
    except metadata.PackageNotFoundError:
        return Finding("Packages", "graphmode is not installed", _REINSTALL, sound=False)
    wrong = []
    for needed in requirements:
        if needed.marker and not needed.marker.evaluate({"extra": ""}):
            continue
        try:
            version = metadata.version(needed.name)
        except metadata.PackageNotFoundError:
            wrong.append(f"{needed.name} is missing")
            continue
        if not needed.specifier.contains(version, prereleases=True):
            wrong.append(f"{needed.name} is {version}, and {needed.specifier} is needed")
    if wrong:
        return Finding("Packages", "; ".join(wrong), _REINSTALL, sound=False)
    shown = ("jupyterlab", "nbgrader", "ipywidgets", "numpy")
    return Finding("Packages", ", ".join(f"{name} {metadata.version(name)}" for name in shown))


def _kernel() -> Finding:
    register = f"`{sys.executable} -m ipykernel install --sys-prefix`"
    try:
        spec = KernelSpecManager().get_kernel_spec("python3")
    except NoSuchKernel:
        return Finding("Kernel", "there is no python3 kernel", f"Run {register}.", sound=False)
    program = shutil.which(spec.argv[0])
    if program and Path(program).parent.samefile(Path(sys.executable).parent):
        return Finding("Kernel", "python3 runs in this environment")
    return Finding(
        "Kernel",
        f"python3 runs {program or spec.argv[0]}, which is not this environment's Python",
        f"Remove {spec.resource_dir}, then run {register}.",
        sound=False,
    )


def _widgets() -> Finding:
    if any(map(os.path.isdir, jupyter_path("labextensions", "@jupyter-widgets"))):
        return Finding("Widgets", "JupyterLab has the extension for sliders")
    return Finding("Widgets", "JupyterLab has no extension for sliders", _REINSTALL, sound=False)


def _pictures() -> Finding:
    return _try_apart("Pictures", _DRAW_A_GRAPH)


def _tensorflow() -> Finding:
    device = requested_device()
    finding = _try_apart("TensorFlow", _RUN_A_GRAPH)
    if device == "auto" and finding.found.endswith("CPU") and shutil.which("nvidia-smi"):
        advice = "No lesson needs a GPU. To use this machine's, install graphmode's `gpu` extra."
        return Finding(finding.subject, finding.found, advice)
    return finding


def _try_apart(subject: str, code: str) -> Finding:
    """In a process of its own, since a broken native library takes the interpreter with it."""
    done = subprocess.run(
        [sys.executable, "-P", "-c", code], capture_output=True, text=True, errors="replace"
    )
    if done.returncode == 0:
        return Finding(subject, done.stdout.strip())
    if done.returncode < 0:
        fix = "Its build may not suit this processor, or memory ran out. Try another machine."
        return Finding(subject, f"crashed with signal {-done.returncode}", fix, sound=False)
    last = (done.stderr.strip() or f"ended with status {done.returncode}").splitlines()[-1]
    _, ours, message = last.partition("GraphmodeError: ")
    return Finding(subject, message or last, "" if ours else _REINSTALL, sound=False)


def _workspace() -> Finding:
    try:
        workspace = find_workspace()
    except NoWorkspaceError:
        return Finding("Workspace", "none yet", f"{command('lab')} makes one.")
    if not os.access(workspace.root, os.W_OK):
        fix = f"Fix its permissions, or choose another folder with {command('lab DIR')}."
        return Finding("Workspace", f"{workspace.root} is read-only", fix, sound=False)
    problems = [one.problem for one in workspace_status(workspace) if one.problem]
    return Finding("Workspace", str(workspace.root), " ".join(problems), sound=not problems)


def _course() -> Finding:
    try:
        course = find_workspace().enrolment
    except GraphmodeError:
        course = installed_enrolment()
    if course is None:
        return Finding("Course", "none: what you hand in is graded on this machine")
    if course.exchange is None:
        return Finding("Course", f"{course.course_id}: you upload your notebooks")
    if problem := exchange_problem(course):
        return Finding("Course", course.course_id, problem, sound=False)
    inbound = Path(course.exchange, course.course_id, "inbound")
    if not all(os.access(folder, os.W_OK | os.X_OK) for folder in (course.exchange, inbound)):
        fix = f"You cannot write to {inbound}, so you cannot hand in. Tell your instructor."
        return Finding("Course", course.course_id, fix, sound=False)
    user = os.environ.get("JUPYTERHUB_USER")
    # Some hubs put a prefix before the name.
    if user and not (login := get_username()).lower().endswith(user.lower()):
        fix = (
            f"Your work is handed in as {login}, not as {user}. If students share that account, "
            "each replaces the others' work. Tell your instructor."
        )
        return Finding("Course", course.course_id, fix, sound=False)
    released = len(on_offer(course).releases)
    return Finding("Course", f"{course.course_id} at {course.exchange}, {released} released")
