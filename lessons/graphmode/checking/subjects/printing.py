"""Collects what print ops write, which goes past Python's streams to those of the process."""

import io
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout

from graphmode.base.streams import diverted


@contextmanager
def captured_printing() -> Iterator[io.StringIO]:
    """Divert stdout and stderr. The buffer holds all of the text once the block has ended."""
    text = io.StringIO()
    with tempfile.TemporaryFile() as file:
        try:
            # Under IPython, TensorFlow hands tf.print's text to sys.stdout instead.
            with redirect_stdout(text), redirect_stderr(text), diverted(1, file), diverted(2, file):
                yield text
        finally:
            file.seek(0)
            text.write(file.read().decode(errors="replace"))
