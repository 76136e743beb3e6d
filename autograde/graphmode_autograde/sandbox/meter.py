"""Where a child's time goes. No clock is read, so a pause of the grader or the machine is free."""

import sys
from contextlib import suppress

import psutil

TICK_SECONDS = 0.1
# A virtual machine that was suspended can charge the whole gap to whatever was running.
_MOST_IN_A_TICK = 1.0


class Meter:
    """Seconds since it was made. Raises psutil.Error once the process has gone."""

    def __init__(self, process: psutil.Process) -> None:
        self._process = process
        self._last = self._processor_time()
        self.computed = 0.0
        self.waited = 0.0
        """Of its own accord, as in a sleep."""
        self.held = 0.0
        """Ready to go on, but kept waiting for a core or a disk, as on a machine that swaps."""

    def tick(self) -> None:
        """Call this every TICK_SECONDS."""
        if self.catch_up():
            return
        if _is_held(self._process):
            self.held += TICK_SECONDS
        else:
            self.waited += TICK_SECONDS

    def catch_up(self) -> bool:
        """Count the processor time since the last call, and say whether there was any."""
        before, self._last = self._last, self._processor_time()
        self.computed += min(self._last - before, _MOST_IN_A_TICK)
        return self._last > before

    def _processor_time(self) -> float:
        times = self._process.cpu_times()
        return times.user + times.system


def _is_held(process: psutil.Process) -> bool:
    """Only Linux tells a thread that sleeps from one that cannot run."""
    held = (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP, psutil.STATUS_STOPPED)
    for thread in process.threads() if sys.platform == "linux" else ():
        with suppress(psutil.NoSuchProcess):
            if psutil.Process(thread.id).status() in held:
                return True
    return False
