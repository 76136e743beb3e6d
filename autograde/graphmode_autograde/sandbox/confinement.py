"""What a child gives up before it touches anything of a student's."""

import ctypes
import os
import struct
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import psutil

from graphmode.checking.codec import portable
from graphmode_autograde.sandbox import landlock, seccomp

MEGABYTE = 1 << 20
_SYSTEM = """/lib /lib64 /usr/lib /usr/lib64 /usr/share/fonts /usr/share/fontconfig
    /usr/share/zoneinfo /etc/fonts /etc/ld.so.cache /etc/localtime /etc/mime.types /dev/urandom
    /proc/cpuinfo /proc/meminfo /sys/devices/system/cpu"""
_KEPT_VARIABLES = ("TF_", "OPENBLAS_", "OMP_", "MPL", "NBGRADER_", "GRAPHMODE_DEVICE", "SYSTEMROOT")
_NO_NEW_PRIVILEGES, _CAPABILITIES_V3 = 38, 0x20080522


@portable
@dataclass(frozen=True)
class Confinement:
    scratch: str
    """The one folder that may be written."""
    readable: tuple[str, ...]
    """What may be read besides Python and its libraries."""
    hidden: tuple[str, ...]
    """What may not be read even if it lies among the libraries."""
    memory_mb: int
    file_mb: int
    restrict: bool = True
    """Whether to use Landlock and seccomp where the kernel has them."""
    landlock_abi: int = 0
    """The version of Landlock's interface to use, by default the kernel's own."""


def protections(restrict: bool = True) -> dict[str, bool]:
    """Which protections this machine gives."""
    filtered = restrict and seccomp.available()
    return {
        "separate processes": True,
        "time and memory limits": True,
        "files": restrict and landlock.version() > 0,
        "network": filtered,
        "no new processes": filtered,
    }


def confine(confinement: Confinement) -> None:
    """Raises OSError rather than go on without a protection that `protections` promised."""
    _enter_scratch(confinement.scratch)
    if sys.platform != "linux":
        return
    _limit_resources(confinement)
    if not confinement.restrict:
        return
    _drop_privileges()
    if landlock.version():
        readable = readable_paths(confinement.readable, confinement.hidden)
        own = Path(f"/proc/{os.getpid()}")
        writable = [Path(confinement.scratch), Path(os.devnull)]
        landlock.restrict([*readable, own], _library_folders(), writable, confinement.landlock_abi)
    if seccomp.available():
        seccomp.restrict()


@cache
def readable_paths(extra: tuple[str, ...], hidden: tuple[str, ...]) -> list[Path]:
    libraries = _library_folders()
    roots = {*map(Path, _SYSTEM.split()), Path(sys.base_prefix, "lib"), *libraries}
    secrets = [Path(path).resolve() for path in hidden]
    # A second copy of a hidden package may be installed further along the path.
    packages = [path.name for path in secrets if os.path.isfile(path / "__init__.py")]
    secrets += [folder / name for folder in libraries for name in packages]
    secrets = [secret for secret in secrets if os.path.exists(secret)]
    allowed = {path for root in roots for path in _without(root.resolve(), secrets)}
    return [*allowed, *map(Path, extra)]


def _library_folders() -> list[Path]:
    """The import path, less any checkout on it: a repository's history holds everything."""
    folders = [Path(entry).resolve() for entry in sys.path if os.path.isabs(entry)]
    return [folder for folder in folders if not os.path.exists(folder / "pyproject.toml")]


def _without(root: Path, secrets: Iterable[Path]) -> Iterator[Path]:
    """Landlock only allows whole trees, so a tree that holds a secret is listed piece by piece."""
    inside = [secret for secret in secrets if secret.is_relative_to(root)]
    if not inside:
        yield root
    elif root not in inside:
        for child in root.iterdir():
            if not child.is_symlink():
                yield from _without(child, inside)


def _enter_scratch(scratch: str) -> None:
    os.chdir(scratch)
    for name in [name for name in os.environ if not name.startswith(_KEPT_VARIABLES)]:
        del os.environ[name]
    os.environ.update(dict.fromkeys(("HOME", "USERPROFILE", "TMPDIR", "TEMP", "TMP"), scratch))
    tempfile.tempdir = scratch
    sys.dont_write_bytecode = True


def _limit_resources(confinement: Confinement) -> None:
    import resource

    # Short of memory, the kernel should end a child, which is tried again, and not the grader.
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")
    limits = {
        resource.RLIMIT_DATA: psutil.Process().memory_info().data
        + confinement.memory_mb * MEGABYTE,
        resource.RLIMIT_FSIZE: confinement.file_mb * MEGABYTE,
        resource.RLIMIT_NOFILE: 1024,
        resource.RLIMIT_CORE: 0,
    }
    for kind, wanted in limits.items():
        ceiling = resource.getrlimit(kind)[1]
        limit = wanted if ceiling == resource.RLIM_INFINITY else min(wanted, ceiling)
        resource.setrlimit(kind, (limit, limit))


def _drop_privileges() -> None:
    """Root keeps its user id, and loses every power that would let it lift a limit."""
    libc = ctypes.CDLL(None, use_errno=True)
    header = ctypes.create_string_buffer(struct.pack("Ii", _CAPABILITIES_V3, 0))
    if libc.prctl(_NO_NEW_PRIVILEGES, 1, 0, 0, 0) or libc.capset(header, bytes(24)):
        raise OSError(ctypes.get_errno(), "could not drop privileges")
