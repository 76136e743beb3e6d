"""run.py, in a copy of its own. A recording stands in for pip, which would need the network."""

import ast
import importlib.util
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[2] / "run.py"


@pytest.fixture
def script(tmp_path, monkeypatch):
    for name in ("run.py", "constraints.txt", "pyproject.toml"):
        shutil.copy(SCRIPT.with_name(name), tmp_path)
    spec = importlib.util.spec_from_file_location("run", tmp_path / "run.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    module.steps, module.pip_does = [], lambda: 0

    def call(words, **_):
        if "venv" in words:
            module.steps.append("venv")
            Path(module.SCRIPTS).mkdir(parents=True)
            Path(module.PYTHON).touch()
            Path(module.SCRIPTS, "activate").write_text(module.VENV)
        if "install" in words:
            module.steps.append(words[-1])
            return module.pip_does()
        return 0

    monkeypatch.setattr(subprocess, "call", call)
    return module


def test_it_installs_again_only_for_new_pins_or_extras(script, tmp_path):
    for extras in ([], [], ["dev"], [], ["dev"]):
        script.set_up(extras)
    assert script.steps == ["venv", ".", ".[dev]"]
    (tmp_path / "constraints.txt").write_text("numpy==2.0")
    script.set_up([])
    assert script.steps[3:] == [".[dev]"]


def test_an_interrupted_install_starts_afresh(script):
    def interrupt():
        raise KeyboardInterrupt

    script.pip_does = interrupt
    with pytest.raises(KeyboardInterrupt):
        script.set_up([])
    script.pip_does = lambda: 0
    script.set_up([])
    assert script.steps == ["venv", ".", "venv", "."]


def test_a_failed_install_is_reported_and_retried(script):
    script.pip_does = lambda: 1
    for _ in range(2):
        with pytest.raises(SystemExit, match="pip could not install"):
            script.set_up([])
    assert script.steps == ["venv", ".", "."]


@pytest.mark.parametrize("version", [(2, 7, 18), (3, 10, 13), (3, 14, 0)])
def test_an_unsupported_python_is_told_the_supported_ones(script, monkeypatch, version):
    with monkeypatch.context() as patch, pytest.raises(SystemExit, match="3.11, 3.12 or 3.13"):
        patch.setattr(sys, "version_info", version)
        script.main([])
    assert script.steps == []


def test_it_has_no_syntax_that_python_2_lacks():
    tree = ast.parse(SCRIPT.read_text(), feature_version=(3, 4))
    for node in ast.walk(tree):
        assert not isinstance(node, ast.JoinedStr | ast.Starred | ast.AnnAssign | ast.Nonlocal)
        assert not any(getattr(node, field, None) for field in ("returns", "annotation", "cause"))


@pytest.mark.parametrize(
    ("arguments", "command"),
    [
        ("", "graphmode lab"),
        ("-- --no-browser", "graphmode lab -- --no-browser"),
        ("status --json", "graphmode status --json"),
        ("demo here", "graphmode-teach demo here"),
        ("teach grade 8", "graphmode-teach grade 8"),
    ],
)
def test_arguments_pass_on(script, arguments, command):
    assert script.command_for(arguments.split()) == command.split()


def test_a_mistyped_command_makes_no_workspace(script):
    with pytest.raises(SystemExit, match="no command or folder 'stauts'"):
        script.main(["stauts"])


def test_a_students_bundle_has_no_instructors_commands(script):
    with pytest.raises(SystemExit, match="a student's bundle"):
        script.main(["demo"])
