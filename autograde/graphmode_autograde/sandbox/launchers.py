"""Two ways to get a fresh child: fork a warm server, or start a new interpreter."""

import os
import socket
import subprocess
import sys
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, Protocol

from graphmode.checking.codec import encode
from graphmode_autograde.sandbox.channel import Channel
from graphmode_autograde.sandbox.child import Child
from graphmode_autograde.sandbox.confinement import Confinement


class Launcher(Protocol):
    def launch(self, confinement: Confinement, warm_for: str) -> Child:
        """`warm_for` names what the child will need, so that a server can load it only once."""

    def close(self) -> None: ...


def can_fork() -> bool:
    """macOS has fork, but its system libraries do not survive it."""
    return sys.platform == "linux"


def _start(module: str, arguments: Sequence[str], **options: Any) -> subprocess.Popen[bytes]:
    command = [sys.executable, "-P", "-m", module, *arguments]
    return subprocess.Popen(command, start_new_session=True, **options)


class ForkLauncher:
    """The server sees only pipes and names. What children are told never enters its memory."""

    def __init__(self, module: str, environment: Mapping[str, str], scratch: str) -> None:
        self._module, self._environment, self._scratch = module, environment, scratch
        self._lock = threading.Lock()
        self._ended = False
        self._start_server()

    def _start_server(self) -> None:
        self._socket, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with theirs, open(os.path.join(self._scratch, "server.log"), "wb") as log:
            self._server = _start(
                self._module,
                ["server"],
                env=self._environment,
                cwd=self._scratch,
                stdin=theirs,
                stdout=log,
                stderr=log,
            )
        # A server that never served would fail again, so only one that did is replaced.
        self._replaceable = False

    def launch(self, confinement: Confinement, warm_for: str) -> Child:
        (their_input, our_output), (our_input, their_output) = os.pipe(), os.pipe()
        channel = Channel(os.fdopen(our_input, "rb"), os.fdopen(our_output, "wb"))
        request = encode(["fork", warm_for, confinement.readable, confinement.hidden])
        try:
            with self._lock:
                if self._replaceable and not self._ended and self._server.poll() is not None:
                    self._socket.close()
                    self._start_server()
                control = self._socket
                socket.send_fds(control, [request], [their_input, their_output])
                reply = control.recv(32)
                self._replaceable |= bool(reply)
        finally:
            os.close(their_input)
            os.close(their_output)
        if not reply:
            channel.close()
            raise EOFError("the process that holds TensorFlow has ended")
        return Child(int(reply), channel, confinement, lambda: _release(control, int(reply)))

    def close(self) -> None:
        """The server ends its children when its socket closes, also when this process is killed."""
        self._ended = True
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)
        self._socket.close()
        try:
            self._server.wait(2)
        except subprocess.TimeoutExpired:
            self._server.kill()
            self._server.wait()


def _release(control: socket.socket, pid: int) -> None:
    with suppress(OSError):
        control.send(encode(["release", pid]))


class SpawnLauncher:
    """Each child imports everything for itself."""

    def __init__(self, module: str, environment: Mapping[str, str]) -> None:
        self._module, self._environment = module, environment
        self._running: set[subprocess.Popen[bytes]] = set()

    def launch(self, confinement: Confinement, warm_for: str) -> Child:
        process = _start(
            self._module,
            ["child", warm_for],
            env=self._environment,
            cwd=confinement.scratch,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        assert process.stdin and process.stdout
        self._running.add(process)
        channel = Channel(process.stdout, process.stdin)
        return Child(process.pid, channel, confinement, lambda: self._release(process))

    def close(self) -> None:
        for process in list(self._running):
            self._release(process)

    def _release(self, process: subprocess.Popen[bytes]) -> None:
        process.kill()
        process.wait()
        self._running.discard(process)
