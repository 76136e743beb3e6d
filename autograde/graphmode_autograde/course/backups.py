"""Keeps copies of gradebook.db, and notices when it is lost.

SQLite and nbgrader both make a missing database anew without a word.
"""

import sqlite3
from contextlib import closing
from datetime import date
from pathlib import Path

from graphmode.base.errors import GraphmodeError

KEPT = 7
_CONTENTS = {"student": "students", "assignment": "lessons", "submitted_assignment": "grades"}


def backups(folder: Path) -> list[Path]:
    """The oldest first."""
    return sorted(folder.glob("gradebook-????-??-??.db"))


def back_up(gradebook: Path, folder: Path) -> None:
    """Each of the last days on which the gradebook changed has a copy of how that day left it."""
    earlier = backups(folder)
    if not gradebook.is_file() or (
        earlier and gradebook.stat().st_mtime_ns < earlier[-1].stat().st_mtime_ns
    ):
        return
    folder.mkdir(exist_ok=True)
    partial = folder / ".partial"
    partial.unlink(missing_ok=True)
    try:
        with closing(sqlite3.connect(gradebook)) as database:
            # Unlike a copy of the file, this fails on a damaged one, so a good backup stays.
            database.execute("VACUUM INTO ?", (str(partial),))
    except sqlite3.Error as error:
        raise GraphmodeError(
            f"The work was done, but {gradebook} could not be copied to {folder}: {error}."
        ) from error
    partial.replace(folder / f"gradebook-{date.today()}.db")
    for old in backups(folder)[:-KEPT]:
        old.unlink()


def refuse_if_lost(gradebook: Path, folder: Path, autograded: Path) -> None:
    latest = backups(folder)[-1:]
    expected = (latest and _contents(latest[0])) or set()
    if any(autograded.glob("[!.]*/*")):
        expected.add("lessons")
    held = _contents(gradebook)
    if held is None or held >= expected:
        return
    state = f"has lost its {' and '.join(sorted(expected - held))}"
    anew = (
        f"To begin again without its names, dates and manual marks, move {autograded.name}/ and "
        f"{folder.name}/ out of the course, and run `roster`, `release --due` and `grade`."
    )
    # Version 1 took all from a question mark on for the options of a URL.
    stray = Path(str(gradebook).partition("?")[0])
    if latest:
        remedy = f"To restore it, copy {latest[0]} to that name and run `graphmode-teach grade`."
    elif stray != gradebook and stray.is_file():
        remedy = f"An earlier graphmode kept it in the file {stray}. Move that file to this name."
    else:
        remedy = "The course has no backup of it, so restore it from a copy of your own."
    raise GraphmodeError(
        f"{gradebook} {state if gradebook.exists() else 'is missing'}, and nothing was changed. "
        f"{remedy} {anew}"
    )


def _contents(path: Path) -> set[str] | None:
    """None for a file that is locked or damaged, which its next reader explains."""
    if not path.is_file():
        return set()
    try:
        with closing(sqlite3.connect(path, timeout=1)) as database:
            present = {name for (name,) in database.execute("SELECT name FROM sqlite_master")}
            return {
                what
                for table, what in _CONTENTS.items()
                if table in present and database.execute(f"SELECT 1 FROM {table}").fetchone()
            }
    except sqlite3.Error:
        return None
