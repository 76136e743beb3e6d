"""The process's own output streams, to which C and C++ write past `sys.stdout` and `sys.stderr`."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO


@contextmanager
def diverted(descriptor: int, file: IO[bytes]) -> Iterator[None]:
    saved = os.dup(descriptor)
    try:
        os.dup2(file.fileno(), descriptor)
        yield
    finally:
        os.dup2(saved, descriptor)
        os.close(saved)


@contextmanager
def muted_stderr() -> Iterator[None]:
    with open(os.devnull, "wb") as nowhere, diverted(2, nowhere):
        yield
