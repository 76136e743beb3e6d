"""Writes to a file that the user named with `-o`."""

from pathlib import Path

from graphmode.base.stored import write_atomically


def write_output(path: Path, content: bytes) -> None:
    """A link, a pipe or a device such as /dev/stdout is written through, and not replaced."""
    if path.is_symlink() or (path.exists() and not path.is_file()):
        path.write_bytes(content)
    else:
        write_atomically(path, content)
