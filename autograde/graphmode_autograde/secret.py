"""The secret that seeds the inputs which only the judge knows."""

import secrets
from contextlib import suppress
from pathlib import Path

SECRET_PATH = Path("keys", "secret.txt")
WITHOUT_A_COURSE = "learning alone"


def secret_of(course: Path | None) -> str:
    """Made when it is first needed, and then kept, so that grading again gives the same."""
    if course is None:
        return WITHOUT_A_COURSE
    path = course / SECRET_PATH
    if not (path.is_file() and path.read_bytes().strip()):
        path.parent.mkdir(exist_ok=True)
        with suppress(FileExistsError), path.open("w" if path.exists() else "x") as file:
            file.write(secrets.token_hex(16) + "\n")
    return path.read_bytes().strip().hex()
