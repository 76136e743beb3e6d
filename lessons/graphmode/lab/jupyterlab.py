"""Starts JupyterLab, for a student or an instructor. Its token and address stay Jupyter's own."""

import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NoReturn

from graphmode.base.environment import TENSORFLOW_SETTINGS


def is_root() -> bool:
    """True in most containers, where there is no other user to be."""
    return hasattr(os, "geteuid") and os.geteuid() == 0


def served_by_hub(options: Sequence[str]) -> bool:
    """On a JupyterHub nobody could reach a second server, unless their `options` arrange it."""
    return "JUPYTERHUB_SERVICE_PREFIX" in os.environ and not options


def jupyterlab_command(defaults: Mapping[str, str], options: Sequence[str]) -> list[str]:
    """Jupyter refuses a setting that is given twice, so the user's `options` displace ours."""
    if is_root() and "--allow-root" not in options:
        defaults = {**defaults, "ServerApp.allow_root": "True"}
    given = {option.lstrip("-").partition("=")[0] for option in options}
    ours = [f"--{name}={value}" for name, value in defaults.items() if name not in given]
    return [sys.executable, "-P", "-m", "jupyterlab", *ours, *options]


def jupyterlab_environment() -> dict[str, str]:
    return {**TENSORFLOW_SETTINGS, "JUPYTER_PREFER_ENV_PATH": "1", **os.environ}


def become(command: Sequence[str], environment: Mapping[str, str], folder: Path) -> NoReturn:
    os.chdir(folder)
    sys.stdout.flush()
    if os.name == "posix":
        os.execve(command[0], list(command), environment)
    sys.exit(subprocess.call(command, env=environment))
