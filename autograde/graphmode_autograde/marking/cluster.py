"""The same work on a Dask cluster. Jobs carry their files, so no disk has to be shared."""

import logging
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import Any

from distributed import Client, KilledWorker, wait

from graphmode.base.errors import GraphmodeError
from graphmode_autograde.grading.code_version import code_version
from graphmode_autograde.grading.grader import Graded, Job, faulted
from graphmode_autograde.grading.limits import Limits
from graphmode_autograde.grading.processes import describe_protections
from graphmode_autograde.marking.resident import Settings, dismiss, grade_with, resident_grader
from graphmode_autograde.plain import counted

CONNECT_SECONDS = 10
WORKERLESS_SECONDS = 60


class ClusterPool:
    def __init__(self, address: str, limits: Limits, device: str, secrets: Sequence[Path]) -> None:
        self._address = address
        self._settings: Settings = (limits, device, tuple(secrets))
        self._versions: dict[str, str] = {}
        # Dask gives the client's logger a level of its own, at which it prints tracebacks.
        for name in ("distributed", "distributed.client"):
            logging.getLogger(name).setLevel(logging.CRITICAL)
        try:
            self._client = Client(address, timeout=CONNECT_SECONDS)
        except (OSError, ValueError) as error:
            raise GraphmodeError(
                f"No Dask scheduler answers at {address}. Start one with `dask scheduler` and "
                "give the address that it prints, or grade without --scheduler."
            ) from error

    def prepare(self, lessons: Sequence[str]) -> str:
        self._versions = {lesson: code_version(lesson) for lesson in lessons}
        with self._connected():
            self._threads()
            replies = self._client.run(
                _worker_state, self._versions, self._settings[0], on_error="return"
            )
        for worker, reply in replies.items():
            if isinstance(reply, Exception):
                cause = reply if isinstance(reply, GraphmodeError) else "graphmode does not load."
                raise GraphmodeError(
                    f"The worker {worker} is refused: {cause} Install this same graphmode there, "
                    "or stop that worker."
                )
        return f"{counted(len(replies), 'worker')}. " + " ".join(sorted(set(replies.values())))

    def grade(self, jobs: Iterable[Job]) -> Iterator[list[Graded]]:
        waiting = iter(jobs)
        running: dict[Any, Job] = {}
        with self._connected():
            while True:
                for job in islice(waiting, max(2 * self._threads() - len(running), 0)):
                    task = _Task(self._versions, self._settings, job)
                    running[self._client.submit(task, key=None, pure=False)] = job
                if not running:
                    return
                with suppress(TimeoutError):
                    finished = wait(list(running), timeout=2, return_when="FIRST_COMPLETED").done
                    yield [_outcome(future, running.pop(future)) for future in finished]

    def close(self) -> None:
        if self._client.status == "running":
            with suppress(OSError):
                self._client.run(dismiss, self._settings, on_error="ignore")
        self._client.close()

    @contextmanager
    def _connected(self) -> Iterator[None]:
        try:
            yield
        except (OSError, CancelledError) as error:
            raise GraphmodeError(
                f"The scheduler at {self._address} was lost. What had finished is recorded, so "
                "grade again to go on from there."
            ) from error

    def _threads(self) -> int:
        deadline = time.monotonic() + WORKERLESS_SECONDS
        while True:
            if self._client.status != "running":
                raise OSError("the connection to the scheduler is closed")
            if threads := sum(self._client.nthreads().values()):
                return threads
            if time.monotonic() > deadline:
                raise GraphmodeError(
                    f"The scheduler has no worker. Start some with `dask worker {self._address}` "
                    "and grade again."
                )
            time.sleep(0.5)


class _Task:
    """An object, so that Dask sends the job as it is and does not look inside for tasks."""

    def __init__(self, versions: Mapping[str, str], settings: Settings, job: Job) -> None:
        self.versions, self.settings, self.job = versions, settings, job

    def __call__(self) -> Graded:
        # Checked for each job too, because a worker may join in the middle of a run.
        _worker_state(self.versions, self.settings[0])
        resident_grader(self.settings).device(self.job.assignment.lesson)
        return grade_with(self.settings, self.job)


def _worker_state(versions: Mapping[str, str], limits: Limits) -> str:
    for lesson, version in versions.items():
        if code_version(lesson) != version:
            raise GraphmodeError(f"A worker has another version of {lesson} or of its key.")
    return describe_protections(limits)


def _outcome(future: Any, job: Job) -> Graded:
    try:
        return future.result()
    except KilledWorker as error:
        return faulted(job, error)
