"""Starts the confined children that grading needs, and says how they are protected."""

import errno
import os
import shutil
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from graphmode.base import catalog
from graphmode.base.environment import DEVICE_VARIABLE, TENSORFLOW_SETTINGS, Device
from graphmode.base.errors import GraphmodeError, MachineFault
from graphmode_autograde import content
from graphmode_autograde.grading.limits import Limits
from graphmode_autograde.sandbox import landlock
from graphmode_autograde.sandbox.channel import Raised
from graphmode_autograde.sandbox.child import Child
from graphmode_autograde.sandbox.confinement import MEGABYTE, Confinement, protections
from graphmode_autograde.sandbox.launchers import ForkLauncher, Launcher, SpawnLauncher, can_fork

_WORKER = "graphmode_autograde.grading.worker"
# A child can read the environment that its server started with, so only these are passed on.
_PASSED_ON = (
    "PATH", "HOME", "USERPROFILE", "SYSTEMROOT", "LANG", "LC_", "LD_LIBRARY_PATH", "PYTHONPATH",
    "PYTHONUSERBASE", "PYTHONPYCACHEPREFIX", "MPLCONFIGDIR", "XDG_CACHE_HOME", "CUDA_", "NVIDIA_",
    "OPENBLAS_", "XLA_FLAGS", "TF_GPU_", "TF_CUDNN_",
)  # fmt: skip
_ONE_THREAD = ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "TF_NUM_INTRAOP_THREADS")
_LEAST_FREE_MB = 16


class GraderFault(MachineFault):
    """The grader or its machine failed. That is never the student's zero."""


def describe_protections(limits: Limits) -> str:
    found = protections(limits.confine)
    on, off = ([name for name in found if found[name] is state] for state in (True, False))
    return f"Protections on: {', '.join(on)}." + (f" MISSING: {', '.join(off)}." if off else "")


class Processes:
    def __init__(self, limits: Limits, device: str, secrets: Sequence[Path] = ()) -> None:
        """`secrets` are folders that no child may read, wherever they lie."""
        self.limits = limits
        self._secrets = tuple(map(str, secrets))
        self._scratch = tempfile.mkdtemp(prefix="graphmode-grade-")
        environment = {
            **{name: value for name, value in os.environ.items() if name.startswith(_PASSED_ON)},
            **TENSORFLOW_SETTINGS,
            **dict.fromkeys(_ONE_THREAD, "1"),
            "TF_NUM_INTEROP_THREADS": "2",
            "TF_OVERRIDE_GLOBAL_THREADPOOL": "1",
            "IPYTHONDIR": os.path.join(self._scratch, "ipython"),
            "MPLBACKEND": "agg",
            "NBGRADER_EXECUTION": "autograde",
            "PYTHONHASHSEED": "0",
            # `auto` means the faster one, and these graphs are far too small to gain from a GPU.
            DEVICE_VARIABLE: Device.CPU if device == Device.AUTO else device,
        }
        self._launcher: Launcher = (
            ForkLauncher(_WORKER, environment, self._scratch)
            if limits.fork and can_fork()
            else SpawnLauncher(_WORKER, environment)
        )

    def student(self, lesson: str, files: Mapping[str, bytes]) -> Child:
        """A fresh process in a private folder that holds `files`. It cannot read a key."""
        hidden = (*self._secrets, str(content.PACKAGE), str(content.SOLUTIONS))
        return self._start("student", lesson, (), hidden, files)[0]

    def judge(self, lesson: str) -> tuple[Child, str]:
        """A judge, and the device that it computes on."""
        child, greeting = self._start("judge", lesson, (content.PACKAGE,), self._secrets, {})
        return child, greeting["device"]

    def check_disk(self) -> None:
        """An answer that writes files must not fail because our disk is full."""
        if shutil.disk_usage(self._scratch).free < _LEAST_FREE_MB * MEGABYTE:
            raise GraderFault(f"the disk of {tempfile.gettempdir()} is full")

    def check_errors(self, errors: Iterable[str]) -> None:
        """An answer must not fail because our confinement refuses what it should allow."""
        refusal = os.strerror(errno.EXDEV)
        if self.limits.confine and landlock.version() == 1 and any(refusal in e for e in errors):
            raise GraderFault(
                "before Linux 5.19 confined code cannot move a file to another folder, as this "
                "work does; use a newer kernel, or c.GraphmodeLimits.confine = False"
            )

    def close(self) -> None:
        self._launcher.close()
        shutil.rmtree(self._scratch, ignore_errors=True)

    def _start(
        self,
        role: str,
        lesson: str,
        readable: Sequence[Path],
        hidden: tuple[str, ...],
        files: Mapping[str, bytes],
    ) -> tuple[Child, Any]:
        scratch = tempfile.mkdtemp(dir=self._scratch)
        for name, data in files.items():
            # A student's file may bear the name of a released folder, or the other way round.
            with suppress(FileExistsError, NotADirectoryError, IsADirectoryError):
                Path(scratch, name).parent.mkdir(parents=True, exist_ok=True)
                Path(scratch, name).write_bytes(data)
        limits = self.limits
        paths = tuple(map(str, (catalog.PACKAGE, catalog.ASSETS, *readable)))
        confinement = Confinement(
            scratch,
            paths,
            hidden,
            limits.memory_mb,
            limits.file_mb,
            limits.confine,
            landlock.version(),
        )
        try:
            child = self._launcher.launch(confinement, lesson)
        except (OSError, EOFError, psutil.Error) as error:
            raise GraderFault(
                f"no process could be started: {self._last_words() or error}"
            ) from error
        try:
            greeting = child.begin(role)
        except (OSError, EOFError, psutil.Error) as error:
            child.close()
            raise GraderFault(f"a new {role} process ended at once") from error
        if isinstance(greeting, Raised):
            child.close()
            kind = GraphmodeError if greeting.kind == GraphmodeError.__name__ else GraderFault
            raise kind(greeting.text)
        return child, greeting

    def _last_words(self) -> str:
        with suppress(OSError, IndexError):
            return Path(self._scratch, "server.log").read_text(errors="replace").splitlines()[-1]
        return ""
