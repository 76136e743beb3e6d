"""The cores and memory that this process may use. In a container, psutil sees the host's."""

import math
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

import psutil

_MEMBERSHIPS = Path("/proc/self/cgroup")
_MOUNT = Path("/sys/fs/cgroup")
# The files of Linux's control groups, in version 2 and in version 1.
_QUOTAS = (("cpu.max",), ("cpu.cfs_quota_us", "cpu.cfs_period_us"))
_MEMORY_LIMITS = (
    ("memory.max", "memory.current"),
    ("memory.high", "memory.current"),
    ("memory.limit_in_bytes", "memory.usage_in_bytes"),
)


def cores() -> int:
    process = psutil.Process()
    own = len(process.cpu_affinity()) if hasattr(process, "cpu_affinity") else psutil.cpu_count()
    quotas = [math.ceil(quota / period) for _, quota, period in _limits(_QUOTAS)]
    return min([own or 1, *quotas])


def free_memory() -> int:
    """In bytes."""
    rooms = [limit - used + _cache(group) for group, limit, used in _limits(_MEMORY_LIMITS)]
    return min([psutil.virtual_memory().available, *rooms])


def _limits(spellings: tuple[tuple[str, ...], ...]) -> Iterator[tuple[Path, int, int]]:
    """Each group that sets this limit, with the two numbers in its files."""
    for group in _groups():
        for names in spellings:
            # No limit is written as "max" or as -1.
            with suppress(OSError, ValueError):
                text = " ".join((group / name).read_text() for name in names)
                limit, other = map(int, text.split())
                if limit > 0:
                    yield group, limit, other


def _groups() -> Iterator[Path]:
    """This process's groups and those above them. A container may see its own as the topmost."""
    with suppress(OSError):
        for line in _MEMBERSHIPS.read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            own = PurePosixPath(path.lstrip("/"))
            yield from (_MOUNT / controllers / group for group in (own, *own.parents))


def _cache(group: Path) -> int:
    """Copies of files, which count as used until the kernel needs the room."""
    with suppress(OSError):
        sizes = dict(line.split() for line in (group / "memory.stat").read_text().splitlines())
        prefix = "total_" if "total_inactive_file" in sizes else ""
        return sum(int(sizes.get(f"{prefix}{kind}_file", 0)) for kind in ("active", "inactive"))
    return 0
