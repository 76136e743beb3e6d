"""Where an exercise in two cells stands in a notebook, and where `build` keeps its record.

Each record is a block in `course_exercises.py` and one in the lesson's key file, so that it
travels wherever an exercise in the long form does.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import Any

from graphmode.base.errors import GraphmodeError
from graphmode.exercises.registry import COURSE_EXERCISES
from graphmode.ipynb import layout
from graphmode.ipynb.names import needed_demonstrations
from graphmode.ipynb.reading import read_cells
from graphmode_autograde.course.folder import Course

_BEGIN = "# BEGIN what `graphmode-teach build` writes from the notebook. Edit the cells, not this."
_END = "# END what `graphmode-teach build` writes."
_BLOCK = re.compile(rf"\n*{re.escape(_BEGIN)}.*?{re.escape(_END)}\n?", re.DOTALL)


@dataclass(frozen=True)
class Pair:
    answer: Any
    cases: Any
    above: tuple[str, ...]
    """The sources of the earlier cells that those two need."""


def pairs_in(cells: Sequence[Any]) -> list[Pair]:
    code, found = [cell for cell in cells if cell["cell_type"] == "code"], []
    for cell in cells:
        if layout.has_tag(cell, layout.CASES_TAG) and cell["cell_type"] != "code":
            raise GraphmodeError("A cell tagged `cases` must be a code cell. Change its type.")
    for place, cell in enumerate(code):
        if not layout.has_tag(cell, layout.CASES_TAG):
            continue
        above = [one for one in code[:place] if not layout.checked_exercise(one)]
        if not (above and _is_exercise(above[-1])):
            start = cell["source"].strip().partition("\n")[0]
            raise GraphmodeError(
                f"The cell {start!r} is tagged `cases`. Put it under a cell tagged `exercise`."
            )
        given = [one["source"] for one in above if layout.has_tag(one, layout.SETUP_TAG)]
        others = [one["source"] for one in above[:-1] if not _is_withheld(one)]
        needed = needed_demonstrations(others, [above[-1]["source"], cell["source"]], given)
        found.append(Pair(above[-1], cell, tuple(s for s in others if s in needed or s in given)))
    return found


def record_files(course: Course, lesson: str) -> tuple[Path, Path]:
    """The student's, and the judge's."""
    return course.source_notebook(lesson).with_name(COURSE_EXERCISES), course.keys / f"{lesson}.py"


def is_built(course: Course, lesson: str, pairs: Sequence[Pair]) -> bool:
    blocks = [_BLOCK.search(_text(path)) for path in record_files(course, lesson)]
    return (
        all(block and _digest(pairs) in block[0] for block in blocks) if pairs else not any(blocks)
    )


def require_built(course: Course, lesson: str) -> None:
    """Students must not get the check of an earlier solution, or a cell that has no check."""
    try:
        cells = read_cells(course.source_notebook(lesson))
    except GraphmodeError as error:
        raise GraphmodeError(f"Nothing was released. {error}") from error
    waiting = any(layout.has_tag(cell, layout.EXERCISE_TAG) for cell in cells)
    if waiting or not is_built(course, lesson, pairs_in(cells)):
        raise GraphmodeError(
            f"Nothing was released: an exercise in {lesson} is new or has changed. Run "
            f"`graphmode-teach build {lesson}` first."
        )


def with_block(path: Path, pairs: Sequence[Pair], lines: Sequence[str]) -> str:
    """The file's text with these generated lines. What the instructor wrote there stays."""
    own = _BLOCK.sub("\n", _text(path)).strip("\n")
    block = "\n".join([_BEGIN, f"# {_digest(pairs)}", *lines, _END]) if pairs else ""
    return "\n\n\n".join(filter(None, [own, block])) + "\n"


def _is_exercise(cell: Any) -> bool:
    name = layout.grade_id(cell) or ""
    return layout.has_tag(cell, layout.EXERCISE_TAG) or layout.exercise_of(name) != name


def _is_withheld(cell: Any) -> bool:
    """A solution may use only what students have too."""
    tagged = layout.has_tag(cell, layout.EXERCISE_TAG) or layout.has_tag(cell, layout.CASES_TAG)
    return tagged or bool(cell["metadata"].get("nbgrader", {}).get("solution"))


def _digest(pairs: Sequence[Pair]) -> str:
    sources = [(pair.answer["source"], pair.cases["source"], pair.above) for pair in pairs]
    return sha256(ascii(sources).encode()).hexdigest()


def _text(path: Path) -> str:
    return path.read_text(encoding="utf-8-sig") if path.is_file() else ""
