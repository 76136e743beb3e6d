"""A generated class as Canvas would give it: the download, and the gradebook export."""

import csv
import io
import json
from dataclasses import dataclass

import nbformat

from graphmode.ipynb import layout
from graphmode_autograde.course.outline import outline
from graphmode_autograde.trials.generated_class import generate_class
from lms.samples import CANVAS_HEADER, OTHER, small_lesson, zipped

NAMES = ("Élève, Générée", "学生, 测试", "Студент, Тест", "=1+1, <b>Bold</b>")
NAMESAKE = "Name, Same"


@dataclass(frozen=True)
class Member:
    user: int
    login: str
    name: str
    mess: str
    status: str
    score: float | None


def saved(notebook):
    return json.dumps(notebook, indent=1, ensure_ascii=False).encode()


def with_cell(source):
    def add(notebook):
        notebook.cells.insert(2, nbformat.v4.new_code_cell(source))
        return {"hw.ipynb": saved(notebook)}

    return add


def without_metadata(notebook):
    for part in (notebook, *notebook.cells):
        part.metadata = {}
    return {"hw.ipynb": saved(notebook)}


def with_copied_cells(notebook):
    notebook.cells += [cell for cell in notebook.cells if layout.grade_id(cell)][:2]
    return {"hw.ipynb": saved(notebook)}


def without_tests(notebook):
    notebook.cells = [cell for cell in notebook.cells if not layout.checked_exercise(cell)]
    return {"hw.ipynb": saved(notebook)}


def in_zips(notebook):
    files = {"作业/HW (1).IPYNB".encode("gbk"): saved(notebook), "__MACOSX/._hw.ipynb": b"x"}
    files["作业/.ipynb_checkpoints/hw-checkpoint.ipynb"] = b"{}"
    return {"work.zip": zipped({"inner.zip": zipped(files)})}


GRADED = {
    "late": lambda notebook: {"hw3 (1).ipynb": saved(notebook)},
    "zips": in_zips,
    "utf-16": lambda notebook: {"hw.ipynb": saved(notebook).decode().encode("utf-16")},
    "bom": lambda n: {"hw.ipynb": b"\xef\xbb\xbf" + saved(n).replace(b"\n", b"\r\n")},
    "no metadata": without_metadata,
    "copied cells": with_copied_cells,
    "no tests": without_tests,
    "syntax error": with_cell("def broken(:"),
    "magics": with_cell("%matplotlib inline\n!pip install numpy\ninput()"),
    "noise": with_cell("import sys\nprint('<script>x</script>' * 10**5, file=sys.stderr)"),
    "patched check": with_cell("def check(name):\n    pass"),
    "endless loop": with_cell("while True:\n    pass"),
    "crash": with_cell("import os\nos._exit(1)"),
    "two uploads": lambda n: {"hw.ipynb": saved(n)[:-9], "hw-1.ipynb": saved(n), "notes.txt": b"x"},
    "not on the roster": lambda notebook: {"hw.ipynb": saved(notebook)},
}
UNREADABLE = {
    "empty": lambda notebook: {"hw.ipynb": b""},
    "truncated": lambda notebook: {"hw.ipynb": saved(notebook)[:200]},
    "pdf": lambda notebook: {"hw.ipynb": b"%PDF-1.7"},
    "another lesson": lambda notebook: {"hw.ipynb": small_lesson(OTHER).encode()},
    "damaged zip": lambda notebook: {"hw.zip": zipped({"hw.ipynb": saved(notebook)})[:500]},
    "too large": lambda notebook: {"hw.ipynb": saved(notebook) + b" " * 51 * 2**20},
}
MESSES = (*GRADED, *UNREADABLE, "missing")


def messy_class(released, size):
    """The members and the download. Each hundred has every mess once."""
    points = {part.id: part.points for part in outline(released)}
    generated = generate_class(released.stem, nbformat.read(released, 4), size)
    members, files = [], {}
    for index, submission in enumerate(generated):
        mess = MESSES[index % 100] if index % 100 < len(MESSES) else "none"
        name = NAMES[index] if index < len(NAMES) else f"Student{index}, Generated"
        name = NAMESAKE if index >= size - 2 else name
        score = sum(
            points[each] for each, (got, _) in submission.expected.items() if got == "passed"
        )
        status = "needs_attention" if mess in UNREADABLE else "graded"
        status = "missing" if mess == "missing" else status
        user = 5000 + index
        login = str(user) if mess == "not on the roster" else f"s{index:03d}"
        members.append(
            Member(user, login, name, mess, status, score if status == "graded" else None)
        )
        if mess != "missing":
            make = (GRADED | UNREADABLE).get(
                mess, lambda notebook: {released.name: saved(notebook)}
            )
            prefix = "".join(filter(str.isalnum, name.lower())) + "_LATE" * (mess == "late")
            for order, (file, data) in enumerate(make(submission.notebook).items()):
                files[f"{prefix}_{user}_{user}{order}_{file}"] = data
    return members, zipped(files)


def gradebook(members, lesson, maximum, *, filled=False):
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow([*CANVAS_HEADER.split(","), f"{lesson} (77)", "Current Score"])
    writer.writerow(["    Points Possible", "", "", "", "", f"{maximum:.2f}", "(read only)"])
    for each in members:
        grade = f"{each.score:.2f}" if filled and each.score is not None else ""
        writer.writerow([each.name, each.user, f"{each.user:07d}", each.login, "A", grade, ""])
    writer.writerow(["Student, Test", 99, "", "ab12" * 10, "A", "", ""])
    return text.getvalue().encode("utf-8-sig")
