import json
import os
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from graphmode import cli
from graphmode.base import catalog
from graphmode.lab import doctor
from graphmode.lab import launching as lab
from graphmode.workspace.enrolment import Enrolment
from workspace.small_course import DOUBLE, LESSON


@pytest.fixture
def launched(monkeypatch):
    """What would have replaced this process. The browser tests start the real thing."""
    calls = []

    def record(workspace, device, options):
        calls.append(lab.lab_command(workspace, options))

    monkeypatch.setattr(cli, "launch", record)
    return calls


def test_alone_the_workspace_has_every_lesson_and_opens_at_the_first(graphmode, launched, tmp_path):
    assert graphmode("lab", "my work").code == 0
    copied = sorted(path.stem for path in tmp_path.glob("my work/*/*.ipynb"))
    assert copied == catalog.lesson_names()
    assert "--LabApp.default_url=/lab/tree/00_start_here/00_start_here.ipynb" in launched[0]
    assert not [word for word in launched[0] if "token" in word or ".ip=" in word]


def test_prepare_renews_the_workspace_and_keeps_the_work(course, graphmode, launched):
    course.save(DOUBLE)
    course.release(lesson="91_more")
    assert graphmode("prepare").code == 0
    assert (course.workspace / "91_more" / "91_more.ipynb").exists()
    assert (course.workspace / ".graphmode" / "jupyter" / "nbgrader_config.py").exists()
    assert DOUBLE in course.sources()
    assert launched == []


def test_on_a_hub_lab_starts_no_second_server_unless_told_how(
    course, graphmode, launched, monkeypatch
):
    monkeypatch.setenv("JUPYTERHUB_SERVICE_PREFIX", "/user/s1/")
    course.release(lesson="91_more")
    assert "You are on a JupyterHub" in graphmode("lab").out
    assert (course.workspace / "91_more").exists()
    assert launched == []
    graphmode("lab", "--", "--port=9000")
    assert len(launched) == 1


def test_options_after_the_dashes_go_to_jupyterlab(course, graphmode, launched):
    graphmode("lab", "--", "--no-browser", "--LabApp.default_url=/lab")
    assert f"--ServerApp.root_dir={course.workspace}" in launched[0]
    assert launched[0][-2:] == ["--no-browser", "--LabApp.default_url=/lab"]
    assert sum("default_url" in word for word in launched[0]) == 1


def test_the_workspace_around_you_comes_before_the_last_one(
    course, graphmode, launched, monkeypatch
):
    graphmode("lab", "second")
    assert json.loads(graphmode("status", "--json").out)["workspace"].endswith("second")
    monkeypatch.chdir(course.folder)
    assert json.loads(graphmode("status", "--json").out)["workspace"] == str(course.workspace)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["submit", "99"], "There is no lesson '99'"),
        (["feedback", "nonsense"], "There is no lesson 'nonsense'"),
        (["update", "99"], f"Choose from: {LESSON}"),
        (["lab", "course.json"], "is a file"),
        (["lab", "course.json/inside"], "Not a directory"),
    ],
)
def test_bad_input_gets_one_message(course, graphmode, launched, arguments, message):
    result = graphmode(*arguments)
    assert (result.code, result.err.count("\n")) == (1, 1)
    assert message in result.err


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"version": 2}', "newer graphmode"),
        ("{", "cannot be read"),
        ('{"version": 1}', "no course"),
    ],
)
def test_a_bad_course_file_is_refused(course, graphmode, content, message):
    course.file.write_text(content)
    assert message in graphmode("status").err


def test_two_courses_do_not_share_a_workspace(course, graphmode, launched):
    Enrolment("other", None).write(course.file)
    assert "holds work for the course graphs101" in graphmode("lab", str(course.workspace)).err


def test_advice_names_the_command_that_this_student_has(course, graphmode, monkeypatch):
    monkeypatch.setenv("GRAPHMODE_COMMAND", "python3 run.py")
    assert "`python3 run.py submit LESSON`" in graphmode("feedback").out


def test_status_imports_neither_tensorflow_nor_nbgrader(course):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "graphmode", "status"],
        capture_output=True,
        text=True,
        check=True,
    )
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert LESSON in done.stdout
    assert "typer" in imported
    assert imported.isdisjoint({"tensorflow", "nbgrader"})


def test_doctor_finds_this_installation_sound(course, graphmode):
    result = graphmode("doctor")
    assert result.code == 0, result.out
    assert "ran a graph on the" in result.out


def test_doctor_gives_the_fix_for_each_fault(course, graphmode, monkeypatch, tmp_path):
    spec = tmp_path / "elsewhere" / "kernels" / "python3"
    spec.mkdir(parents=True)
    (spec / "kernel.json").write_text('{"argv": ["/gone/python"], "display_name": "Old"}')
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path / "elsewhere"))
    monkeypatch.setattr(doctor, "_RUN_A_GRAPH", "import os; os.kill(os.getpid(), 9)")
    os.rename(course.exchange, tmp_path / "unmounted")
    result = graphmode("doctor")
    assert result.code == 1
    for advice in (f"Remove {spec}", "crashed with signal 9", "cannot be reached"):
        assert advice in result.out


def test_doctor_warns_when_a_hubs_users_hand_in_under_one_login(course, monkeypatch):
    monkeypatch.setenv("JUPYTERHUB_USER", "s042")
    for login, sound in (("shared", False), ("jupyter-s042", True), ("jovyan", True)):
        monkeypatch.setattr("nbgrader.utils.get_osusername", lambda login=login: login)
        finding = doctor._course()
        assert (finding.sound, f"handed in as {login}" in finding.fix) == (sound, not sound)


@pytest.fixture
def server_image(tmp_path, monkeypatch):
    """pygraphviz fails as it does where the system lacks its libraries."""
    failure = "libX11.so.6: cannot open shared object file: No such file or directory"
    (tmp_path / "bare").mkdir()
    (tmp_path / "bare" / "pygraphviz.py").write_text(f"raise ImportError({failure!r})")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "bare"), prepend=os.pathsep)
    monkeypatch.syspath_prepend(tmp_path / "bare")
    monkeypatch.delitem(sys.modules, "pygraphviz", raising=False)


def test_doctor_names_the_system_packages_that_pictures_need(server_image, graphmode, monkeypatch):
    monkeypatch.setattr(doctor, "_RUN_A_GRAPH", "")
    result = graphmode("doctor")
    assert result.code == 1
    assert "apt-get install libglib2.0-0 libx11-6 libxext6 libxrender1" in result.out
    assert "Install graphmode again" not in result.out


def test_without_them_a_graph_is_shown_in_words(server_image):
    from graphmode import draw
    from graphmode.base.runtime import tf

    with tf.Graph().as_default():
        picture = draw(tf.square(tf.constant(2.0), name="area"))
    shown = [node.text or "" for node in ElementTree.fromstring(picture.svg).findall("{*}text")]
    assert "apt-get install libglib2.0-0" in " ".join(shown)
    assert any("area: Square" in line for line in shown)
