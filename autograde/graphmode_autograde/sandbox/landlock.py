"""Landlock: the kernel's unprivileged allow-list for files, which also fences in signals."""

import ctypes
import os
import stat
import struct
import sys
from collections.abc import Iterable
from pathlib import Path

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_WRITE_FILE, _READ_FILE, _READ_DIR, _TRUNCATE = 1 << 1, 1 << 2, 1 << 3, 1 << 14
_EXECUTE, _MAKE_CHAR, _MAKE_BLOCK = 1 << 0, 1 << 6, 1 << 11
_FILE_RIGHTS = _WRITE_FILE | _READ_FILE | _TRUNCATE
# How many kinds of file access each version of the interface knows.
_KINDS = {1: 13, 2: 14, 3: 15, 4: 15}
_FIRST_WITH_SCOPES, _SCOPE_ABSTRACT_SOCKETS, _SCOPE_SIGNALS = 6, 1 << 0, 1 << 1


def version() -> int:
    """0 where the kernel has no Landlock."""
    if sys.platform != "linux":
        return 0
    return max(ctypes.CDLL(None).syscall(_CREATE_RULESET, None, ctypes.c_size_t(0), 1), 0)


def restrict(
    readable: Iterable[Path], listable: Iterable[Path], writable: Iterable[Path], abi: int = 0
) -> None:
    """Refuse this thread, and those it starts, every path that is not under one of these.

    `abi` is the version of the interface to use, by default the kernel's own.
    """
    abi = abi or version()
    everything = (1 << _KINDS.get(abi, 16)) - 1
    scopes = _SCOPE_ABSTRACT_SOCKETS | _SCOPE_SIGNALS if abi >= _FIRST_WITH_SCOPES else 0
    # An older kernel accepts the fields that it does not know, as long as they are zero.
    handled = struct.pack("QQQ", everything, 0, scopes)
    ruleset = _call(_CREATE_RULESET, handled, ctypes.c_size_t(len(handled)), 0)
    for paths, rights in (
        (readable, _READ_FILE | _READ_DIR),
        (listable, _READ_DIR),
        (writable, everything & ~(_EXECUTE | _MAKE_CHAR | _MAKE_BLOCK)),
    ):
        for path in paths:
            _allow(ruleset, path, rights)
    _call(_RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)


def _allow(ruleset: int, path: Path, rights: int) -> None:
    try:
        handle = os.open(path, os.O_PATH)
    except OSError:
        return
    if not stat.S_ISDIR(os.fstat(handle).st_mode):
        rights &= _FILE_RIGHTS
    if rights:
        _call(_ADD_RULE, ruleset, 1, struct.pack("=Qi", rights, handle), 0)
    os.close(handle)


_libc = ctypes.CDLL(None, use_errno=True) if sys.platform == "linux" else None


def _call(number: int, *arguments: object) -> int:
    assert _libc is not None
    result = _libc.syscall(number, *arguments)
    if result < 0:
        raise OSError(ctypes.get_errno(), f"Landlock: {os.strerror(ctypes.get_errno())}")
    return result
