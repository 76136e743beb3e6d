"""The files in a submission's folder, and those of them that the course itself puts there."""

import io
import os
import zipfile
from collections.abc import Mapping
from pathlib import Path

TIMESTAMP_FILE = "timestamp.txt"
NOTES_FILE = "graphmode_notes.json"
SECRET_FILE = "submission_secret.txt"
BOOKKEEPING = (TIMESTAMP_FILE, NOTES_FILE, SECRET_FILE)


def plain_files(folder: Path) -> dict[str, os.stat_result]:
    """The regular files under `folder` by relative path. Links and devices are never followed."""
    found = {}
    waiting = [""]
    while waiting:
        prefix = waiting.pop()
        if prefix.rstrip("/") in BOOKKEEPING:
            continue
        try:
            with os.scandir(folder / prefix) as entries:
                for entry in entries:
                    if entry.is_dir(follow_symlinks=False):
                        waiting.append(f"{prefix}{entry.name}/")
                    elif entry.is_file(follow_symlinks=False):
                        found[prefix + entry.name] = entry.stat(follow_symlinks=False)
        except OSError:
            continue
    return dict(sorted(found.items()))


def zipped(files: Mapping[str, bytes]) -> bytes:
    """A zip that changes only when its content does."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for path, data in sorted(files.items()):
            entry = zipfile.ZipInfo(path)
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED)
    return packed.getvalue()
