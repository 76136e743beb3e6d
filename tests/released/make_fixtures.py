"""Records what a release stored and offered, for the tests beside this file.

    PYTHONPATH=RELEASE/lessons:RELEASE/autograde python tests/released/make_fixtures.py v1

RELEASE is a checkout of that release: commit 6969b93 for v1. The imports here are that commit's.
All people and answers are generated.
"""

import ast
import inspect
import json
import os
import re
import subprocess
import sys
import tempfile
import zipfile
from importlib import import_module
from pathlib import Path

import nbformat
import typer
from nbclient import NotebookClient
from nbformat.v4 import new_code_cell, new_markdown_cell
from nbgrader.api import Gradebook

import graphmode

RELEASE = Path(graphmode.__file__).parents[2]
LESSON = "01_imperative_vs_declarative"
ROSTER = "id,first_name,last_name,email\n" + "".join(
    f"s{n},Generated,Élève {n},s{n}@example.org\n" for n in range(1, 7)
)
TIMES = """id,submitted_at
s1,2026-03-01 09:00
s2,2026-03-03 09:00
s3,2026-03-03 09:00
s4,2026-03-01 09:00
s5,2026-03-01 09:00
"""
RIGHT_OWN = {"cube": "def cube(x):\n    return x**3", "half": "def half(n):\n    return n / 2"}


def run(package, folder, *arguments):
    command = [sys.executable, "-m", package, *map(str, arguments)]
    return subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE).stdout.decode()


def teach(folder, *arguments):
    return run("graphmode_autograde", folder, *arguments)


def graded(source, name, make=new_code_cell, **kind):
    flags = {"grade": False, "solution": False, "locked": False, "task": False}
    return make(
        source, metadata={"nbgrader": {"schema_version": 3, "grade_id": name, **flags, **kind}}
    )


def by_id(notebook):
    return {cell.metadata.get("nbgrader", {}).get("grade_id"): cell for cell in notebook.cells}


def write_lesson(course):
    """Lesson 01, with the exercise of docs/customising.md, an assert cell and an essay."""
    page = (RELEASE / "docs" / "customising.md").read_text(encoding="utf-8")
    check, key, cell = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    (course / "source" / LESSON / "course_exercises.py").write_text(check)
    (course / "keys" / f"{LESSON}.py").write_text(key)
    path = course / "source" / LESSON / f"{LESSON}.ipynb"
    notebook = nbformat.read(path, 4)
    half = "def half(n):\n    ### BEGIN SOLUTION\n    return n / 2\n    ### END SOLUTION"
    test = (
        "assert half(4) == 2\n### BEGIN HIDDEN TESTS\nassert half(3) == 1.5\n### END HIDDEN TESTS"
    )
    notebook.cells[-2:-2] = [
        new_code_cell(cell, metadata={"tags": ["exercise"]}),
        graded(half, "half-answer", solution=True),
        graded(test, "half_test", grade=True, locked=True, points=1),
        new_markdown_cell("Why build a graph before running it?"),
        graded("To prune it.", "why", new_markdown_cell, grade=True, solution=True, points=3),
    ]
    nbformat.write(notebook, path)
    teach(course, "build")


def filled(released, answers):
    notebook = nbformat.read(released, 4)
    for name, source in answers.items():
        cells = by_id(notebook)
        cells.get(f"{name}-answer", cells.get(name)).source = source
    return notebook


def answer_sets():
    from graphmode_autograde.authoring.answers import sample_answers
    from graphmode_autograde.key import lesson_keys

    samples = {name: sample_answers(key) for name, key in lesson_keys(LESSON).items()}
    right = {name: next(a.source for a in found if a.right) for name, found in samples.items()}
    wrong = {name: next(a.source for a in found if a.mistake) for name, found in samples.items()}
    mixed = {
        **right,
        "polynomial": wrong["polynomial"],
        "cube": "def cube(x):\n    return x * x",
        "half": "def half(n):\n    return n // 2",
    }
    return {**right, **RIGHT_OWN}, mixed


def make_course(root, right, mixed):
    (root / "roster.csv").write_text(ROSTER, encoding="utf-8")
    (root / "times.csv").write_text(TIMES)
    options = "--lesson 1 --no-exchange --timezone Europe/Paris --late-per-day 10"
    teach(root, "init", "course", "--roster", "roster.csv", *options.split())
    course = root / "course"
    write_lesson(course)
    teach(course, "release", "--due", "2026-03-01 17:00")
    teach(course, "extend", "s3", "1", "--until", "2026-03-04")
    released = course / "release" / LESSON / f"{LESSON}.ipynb"
    # s1 is marked by hand, s2 is late, s3 has the extension, s4 awaits marking, s5 is damaged.
    work = {
        "s1": {**right, "why": "It can be pruned."},
        "s2": mixed,
        "s3": right,
        "s4": {**mixed, "why": "For speed."},
    }
    download = root / "download"
    download.mkdir()
    for student, answers in work.items():
        nbformat.write(filled(released, answers), download / f"{student}.ipynb")
    (download / "s5.ipynb").write_bytes(released.read_bytes()[:3000])
    teach(course, "collect", "1", "--from", download, "--times", root / "times.csv")
    teach(course, "grade")
    with Gradebook(f"sqlite:///{course / 'gradebook.db'}") as gradebook:
        mark = gradebook.find_grade("why", LESSON, LESSON, "s1")
        mark.manual_score, mark.needs_manual_grade = 2.5, False
        gradebook.find_comment("why", LESSON, LESSON, "s1").manual_comment = "Name the gradients."
        gradebook.db.commit()
    teach(course, "feedback")
    return course


def make_workspace(root, course, answers):
    """As a student of the course has it: from the bundle, worked on, run and saved."""
    with zipfile.ZipFile(course / "dist" / "course-students.zip") as bundle:
        bundle.extractall(root)
    os.environ["PYTHONPATH"] = str(root / "course-students")
    opening = (
        "from pathlib import Path\n"
        "from graphmode.student import releases, updating, workspace\n"
        "opened = workspace.open_workspace(Path('workspace'))\n"
        "updating.bring_in(opened, releases.on_offer(opened.enrolment))"
    )
    subprocess.run([sys.executable, "-c", opening], cwd=root, check=True)
    path = root / "workspace" / LESSON / f"{LESSON}.ipynb"
    notebook = filled(path, answers)
    notebook.cells.insert(3, new_code_cell("my_note = 'a cell of my own'"))
    nbformat.write(notebook, path)
    resources = {"metadata": {"path": str(path.parent)}}
    NotebookClient(notebook, timeout=600, allow_errors=True, resources=resources).execute()
    notebook.metadata.pop("widgets", None)
    for cell in notebook.cells:
        if cell.cell_type == "code" and "nbgrader" not in cell.metadata:
            cell.outputs = []
    nbformat.write(notebook, path)
    return json.loads(run("graphmode", path.parent, "status", "--json"))["lessons"]


def module_names():
    """The names that each module defines, with the parameters of those that can be called."""
    found = {}
    for top in ("lessons/graphmode", "autograde/graphmode_autograde"):
        for path in sorted((RELEASE / top).rglob("*.py")):
            parts = path.relative_to((RELEASE / top).parent).with_suffix("").parts
            name = ".".join(parts).removesuffix(".__init__")
            if parts[-1] in ("__main__", "op_memo", "worker"):
                continue
            defined = []
            for node in ast.parse(path.read_bytes()).body:
                targets = getattr(node, "targets", [getattr(node, "target", node)])
                defined += [getattr(each, "name", getattr(each, "id", "_")) for each in targets]
            module = import_module(name)
            found[name] = {
                each: parameters(getattr(module, each)) for each in defined if each[0] != "_"
            }
    return found


def parameters(item):
    try:
        ours = (
            inspect.isfunction(item) or inspect.isclass(item)
        ) and "graphmode" in item.__module__
        return " ".join(inspect.signature(item).parameters) if ours else ""
    except ValueError:
        return ""


def command_options():
    found = {}
    for package in ("graphmode", "graphmode_autograde"):
        commands = typer.main.get_command(import_module(f"{package}.cli").app).commands
        for name, command in commands.items():
            options = [option for each in command.params for option in each.opts]
            found[f"{package} {name}"] = [option for option in options if option[0] == "-"]
    return found


def exercises():
    """Each exercise's points and right answers, and each lesson's mistakes."""
    from graphmode.catalog import lesson_names
    from graphmode.checking.registry import lesson_exercises

    from graphmode_autograde.authoring.answers import sample_answers
    from graphmode_autograde.key import lesson_keys

    found = {}
    for lesson in lesson_names():
        solutions = by_id(nbformat.read(RELEASE / "solutions" / f"{lesson}.ipynb", 4))
        checks, keys = lesson_exercises(lesson), lesson_keys(lesson)
        found[lesson] = {
            "mistakes": sorted(next(iter(checks.values())).mistakes()),
            "points": {name: check.points for name, check in checks.items()},
            "right": {
                name: [solutions[f"{name}-answer"].source]
                + [answer.source for answer in sample_answers(keys[name]) if answer.right]
                for name in checks
            },
        }
    return found


def cases():
    """An instructor's own key for a shipped exercise has cases of these forms."""
    from graphmode.catalog import lesson_names
    from graphmode.checking.registry import lesson_exercises

    from graphmode_autograde.key import lesson_keys

    return {
        name: [case.to_bytes().hex() for case in (*check.cases(), *keys[name].hidden_cases())]
        for lesson in lesson_names()
        for keys in [lesson_keys(lesson)]
        for name, check in lesson_exercises(lesson).items()
    }


def main(version):
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        os.environ["JUPYTER_DATA_DIR"] = str(root / "jupyter")
        os.environ["PATH"] = os.pathsep.join(
            [str(Path(sys.executable).parent), *os.get_exec_path()]
        )
        right, mixed = answer_sets()
        course = make_course(root, right, mixed)
        recorded = {
            "export.json": teach(course, "export", "--format", "json"),
            "export.csv": teach(course, "export"),
            "modules.json": json.dumps(module_names(), indent=1),
            "commands.json": json.dumps(command_options(), indent=1),
            "exercises.json": json.dumps(exercises(), indent=1),
            "cases.json": json.dumps(cases(), indent=1),
            "status.json": json.dumps(make_workspace(root, course, mixed), indent=1),
        }
        target = Path(__file__).with_name(f"{version}.zip")
        with zipfile.ZipFile(target, "w", zipfile.ZIP_LZMA) as archive:
            for name, text in recorded.items():
                archive.writestr(name, text)
            for path in sorted([*course.rglob("*"), *(root / "workspace").rglob("*")]):
                if path.is_file() and path.parent.name not in ("dist", "__pycache__"):
                    assert scratch.encode() not in path.read_bytes(), path
                    archive.write(path, path.relative_to(root))


if __name__ == "__main__":
    main(sys.argv[1])
