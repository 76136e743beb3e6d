"""Folders for a lesson's demonstrations to write in."""

import atexit
import shutil
import tempfile
from pathlib import Path


def new_folder() -> Path:
    """An empty folder, which is removed when the kernel ends."""
    folder = tempfile.mkdtemp(prefix="graphmode-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)
