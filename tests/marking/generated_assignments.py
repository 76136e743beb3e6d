"""Small nbgrader assignments and submissions, drawn from a seed. None needs TensorFlow.

They hold nothing that the grader scores otherwise on purpose, which docs/nbgrader.md lists.
"""

import copy
import random
from dataclasses import dataclass, field

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from course.term import cell

KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}
_STUB = "### BEGIN SOLUTION\npass\n### END SOLUTION"


@dataclass
class Generated:
    name: str
    cells: list = field(default_factory=list)
    files: dict = field(default_factory=dict)
    students_files: dict = field(default_factory=dict)
    """For each file that students edit, what they may write in it."""
    answers: dict = field(default_factory=dict)
    """For each answer cell, what students may write in it."""


def write_source(course, lesson, cells, files=None):
    folder = course.source_notebook(lesson).parent
    _write(folder, lesson, new_notebook(cells=cells, metadata={"kernelspec": KERNEL}), files or {})


def generate(seed, questions=8):
    rng, made = random.Random(seed), Generated(f"own{seed:03}")
    if rng.random() < 0.3:
        made.cells.append(new_code_cell("%matplotlib inline\n%load_ext autoreload\n%autoreload 2"))
    for n in range(questions):
        _question(made, rng, n)
        if rng.random() < 0.3:
            made.cells.append(_manual(made, rng, n))
    return made


def hand_in(course, made, student):
    """A student's copy of the release, with some mix of right, wrong and missing answers."""
    rng = random.Random(f"{made.name} {student}")
    release = course.release_notebook(made.name)
    notebook = nbformat.read(release, 4)
    cells = []
    for each in notebook.cells:
        marks = each.metadata.get("nbgrader", {})
        if marks.get("solution"):
            each.source = rng.choice([each.source, *made.answers[marks.grade_id]])
        elif marks and rng.random() < 0.1:
            each.source = "pass"
        elif not marks and rng.random() < 0.05:
            continue
        cells.append(each)
        if each.cell_type == "code" and not marks.get("grade") and rng.random() < 0.1:
            cells.append(new_code_cell(rng.choice(["print(1 / 0)", "tried = 1", "def (:", ""])))
    notebook.cells = cells
    files = {name: "spoilt" for name in made.files if rng.random() < 0.3}
    files |= {name: rng.choice(texts) for name, texts in made.students_files.items()}
    _write(course.submitted(student, made.name), made.name, notebook, files)


def _write(folder, lesson, notebook, files):
    folder.mkdir(parents=True, exist_ok=True)
    nbformat.write(copy.deepcopy(notebook), folder / f"{lesson}.ipynb")
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)


def _question(made, rng, n):
    """Multiply by a factor, which the test gets in one way or another."""
    k = rng.randint(2, 9)
    factor = _give(made, rng, n, k)
    name = rng.choice([f"f{n}", f"f{n}", "answer"])
    right, wrong = (f"def {name}(x):\n    return {each} * x" for each in (k, k + 1))
    choices = [right, right, wrong, f"def {name}(x):\n    return {k} * min(x, 1)"]
    if rng.random() < 0.2:
        made.files[f"work{n}.py"] = f"def {name}(x):\n    raise NotImplementedError()"
        made.students_files[f"work{n}.py"] = [*choices, made.files[f"work{n}.py"]]
        load = rng.choice([f"from work{n} import {name}", f"%run work{n}.py"])
        made.cells.append(new_code_cell(load))
    else:
        stub = rng.choice([f"def {name}(x):\n    " + _STUB.replace("\n", "\n    "), _STUB])
        made.cells.append(cell(stub, f"answer{n}", solution=True))
        spoilt = [f"{right}\n1 / 0", f"1 / 0\n{right}", f"{right}(", f"%%time\n{right}"]
        made.answers[f"answer{n}"] = [*choices, *rng.sample(spoilt, 2)]
    for part in range(rng.randint(1, 2)):
        test = _test(rng, *(f"{name}({x}) == {factor} * {x}" for x in (1, 3)))
        points = rng.choice([2, 2.5, 3])
        made.cells.append(cell(test, f"test{n}_{part}", grade=True, locked=True, points=points))


def _give(made, rng, n, k):
    """Adds what makes the factor known, and returns an expression for it."""
    plain, read = new_code_cell, f"int(open('k{n}.txt').read())"
    write = f"with open('k{n}.txt', 'w') as file:\n    file.write('{k}')"
    append = f"with open('k{n}.txt', 'a') as file:\n    file.write('{k}')"
    environment = f"int(__import__('os').environ['K{n}'])"
    seed = f"import random\nrandom.seed({n})"
    draw = f"(__import__('random').random() == {random.Random(n).random()}) * {k}"
    skipped = plain(f"k{n} = 0", metadata={"tags": ["skip-execution"]})
    cells, files, expression = rng.choice(
        [
            ([plain(f"k{n} = {k}")], {}, f"k{n}"),
            ([cell(f"k{n} = {k}", f"given{n}", locked=True)], {}, f"k{n}"),
            ([plain(f"k{n} = {k}"), skipped], {}, f"k{n}"),
            ([plain(f"k{n} = []"), plain(f"k{n}.append({k})")], {}, f"sum(k{n})"),
            ([plain(f"exec('k{n} = {k}')")], {}, f"k{n}"),
            ([plain(f"%%capture\nk{n} = {k}\nprint(k{n})")], {}, f"k{n}"),
            ([plain(f"!ls\n%time k{n} = {k}")], {}, f"k{n}"),
            ([plain(f"{k}"), plain(f"k{n} = _")], {}, f"k{n}"),
            ([plain(write)], {}, read),
            ([plain(append, metadata={"tags": ["setup"]})], {}, read),
            ([plain(f"%%writefile k{n}.txt\n{k}")], {}, read),
            ([plain(f"%%writefile m{n}.py\nk = {k}"), plain(f"%run m{n}.py")], {}, "k"),
            ([plain(f"%env K{n}={k}")], {}, environment),
            ([plain(f"%set_env K{n} {k}")], {}, environment),
            ([plain(seed), plain(f"k{n} = {draw}"), cell(seed, f"s{n}", locked=True)], {}, f"k{n}"),
            ([], {f"k{n}.txt": f"{k}"}, read),
            ([], {f"data/k{n}.txt": f"{k}"}, read.replace("'k", "'data/k")),
            ([], {f"held_back/k{n}.txt": f"{k}"}, read.replace("'k", "'held_back/k")),
            ([plain(f"import given{n}")], {f"given{n}.py": f"k = {k}"}, f"given{n}.k"),
        ]
    )
    made.cells += cells
    made.files |= files
    return expression


def _test(rng, easy, hard):
    hidden = f"### BEGIN HIDDEN TESTS\nassert {hard}\n### END HIDDEN TESTS"
    return rng.choice(
        [
            f"assert {hard}",
            f"assert {easy}\n{hidden}",
            hidden,
            f"assert {easy}\nprint('Well done')",
            f"assert {easy}\n'a text'",
            f"{hard}",
            f"({easy}) + ({hard})",
            f"0.5 * ({hard})",
            f"0.5 * ({hard});",
            f"({hard}) - 1",
            f"%%time\n0.5 * ({hard})",
            f"%%timeit -n2 -r1\nassert {hard}",
            f"%timeit -n 1 -r 1 assert {hard}",
            f"%%capture\nassert {hard}",
            f"%%prun -q\nassert {hard}",
            f"import unittest\nunittest.TestCase().assertTrue({hard})",
            f"import asyncio\nawait asyncio.sleep(0)\nassert {hard}",
            f"if not {hard}:\n    raise SystemExit(1)",
        ]
    )


def _manual(made, rng, n):
    if rng.random() < 0.3:
        return cell("Draw it.", f"task{n}", new_markdown_cell, task=True, locked=True, points=1)
    make = rng.choice([new_markdown_cell, new_code_cell])
    made.answers[f"essay{n}"] = ["# Because $w<c$."]
    return cell("'The model answer.'", f"essay{n}", make, grade=True, solution=True, points=2)
