"""Ends Python code that computes for too long, on any platform and in any thread."""

import ctypes
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

SECONDS = 30.0


class OutOfTime(KeyboardInterrupt):
    """An interrupt, so that the code's own `except Exception` does not swallow it."""


@contextmanager
def time_limit() -> Iterator[None]:
    """Counts processor time, so that a busy machine or a debugger's prompt costs nothing."""
    thread, done = ctypes.c_ulong(threading.get_ident()), threading.Event()
    started = time.process_time(), time.monotonic()

    def watch() -> None:
        while not done.wait(SECONDS / 30):
            # Many cores at once add up to more than the time that has passed.
            if min(time.process_time() - started[0], time.monotonic() - started[1]) > SECONDS:
                ctypes.pythonapi.PyThreadState_SetAsyncExc(thread, ctypes.py_object(OutOfTime))

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        done.set()
        watcher.join()
