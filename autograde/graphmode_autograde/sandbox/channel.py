"""Messages of plain data over a pair of pipes."""

import struct
from contextlib import suppress
from dataclasses import dataclass
from typing import IO, Any

from graphmode.checking.codec import decode, encode, portable

MAX_MESSAGE_BYTES = 128 << 20
OUT_OF_MEMORY = "out of memory"
"""The reply of a child that has reached its memory limit and should be ended."""
_LENGTH = struct.Struct("!Q")


@portable
@dataclass(frozen=True)
class Raised:
    """The last reply of a child whose role raised an exception."""

    kind: str
    text: str


class Channel:
    def __init__(self, reader: IO[bytes], writer: IO[bytes]) -> None:
        self._reader, self._writer = reader, writer

    def send(self, message: Any) -> None:
        data = encode(message)
        self._writer.write(_LENGTH.pack(len(data)) + data)
        self._writer.flush()

    def receive(self) -> Any:
        """Raises EOFError when the other side has gone, and ValueError when it sends nonsense."""
        (length,) = _LENGTH.unpack(self._read(_LENGTH.size))
        if length > MAX_MESSAGE_BYTES:
            raise ValueError("the message is too large")
        return decode(self._read(length))

    def close(self) -> None:
        for pipe in (self._reader, self._writer):
            with suppress(OSError):
                pipe.close()

    def _read(self, count: int) -> bytes:
        data = self._reader.read(count)
        if len(data) < count:
            raise EOFError
        return data
