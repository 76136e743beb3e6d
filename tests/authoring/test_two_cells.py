"""An instructor's exercise in two cells, and each slip that can be made in writing them."""

import zipfile

import nbformat
import numpy as np
import pytest
from nbformat.v4 import new_code_cell, new_notebook
from nbgrader.converters import GenerateAssignment
from nbgrader.coursedir import CourseDirectory

from course.term import editing, teach
from graphmode.base.runtime import tf
from graphmode.checking.check import check_all, check_visible
from graphmode.checking.recorded import like
from graphmode.exercises.registry import course_exercises_in, find_exercise
from graphmode_autograde.key import find_key

LESSON = "92_mine"
FIRST = "import numpy as np\nfrom graphmode import check\nfrom graphmode.base.runtime import tf"
CASES = """[
    Case("two", x=np.array([1.5, -2.0]), k=3),
    Case("WITHHELD", x=np.array([[7.0]]), k=2, hidden=True),
]"""
KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}


@pytest.fixture
def build(own_course):
    def write_and_build(body="return k * x", cases=CASES, first=FIRST, tags=("exercise", "cases")):
        solution = f"def scaled(x, k):\n    ### BEGIN SOLUTION\n    {body}\n    ### END SOLUTION"
        cells = [new_code_cell(f"%matplotlib inline\n{first}")] + [
            new_code_cell(source, metadata={"tags": [tag]})
            for source, tag in zip((solution, cases), tags, strict=True)
        ]
        own_course.source_notebook(LESSON).parent.mkdir(exist_ok=True)
        notebook = new_notebook(cells=cells, metadata={"kernelspec": KERNEL})
        nbformat.write(notebook, own_course.source_notebook(LESSON))
        return teach(own_course.root, "build", LESSON)

    return write_and_build


def students_copy(course):
    return find_exercise(
        "scaled", LESSON, course_exercises_in(course.release_notebook(LESSON).parent)
    )


def test_students_get_a_check_and_neither_the_solution_nor_the_cases(own_course, build):
    assert build("return k * x, tf.reduce_sum(x)").code == 0
    assert teach(own_course.root, "verify", LESSON, "--no-notebooks").code == 0
    assert teach(own_course.root, "release", LESSON).code == 0
    with zipfile.ZipFile(next(own_course.dist.glob("*.zip"))) as bundle:
        sent = b"".join(bundle.read(name) for name in bundle.namelist() if LESSON in name)
    assert b"def scaled" in sent and b"WITHHELD" not in sent and b"reduce_sum" not in sent
    exercise = students_copy(own_course)
    assert "graphs" not in exercise.record and "WITHHELD" not in str(exercise.record)
    assert check_visible(exercise, lambda v, n: (v * n, v[0] + v[1])).passed
    constants = check_visible(exercise, lambda x, k: (k * x, tf.constant(-0.5)))
    assert constants.summary.startswith("part 2 of your result")
    key = find_key("scaled", LESSON, (own_course.keys / f"{LESSON}.py").read_text())
    assert check_all(
        key.exercise, lambda x, k: (3 * x, tf.reduce_sum(x)), key.hidden_cases()
    ).hidden


def test_nbgraders_own_generate_withholds_the_cases_too(own_course, build):
    build()
    directory = CourseDirectory(config=own_course.config, assignment_id=LESSON)
    GenerateAssignment(coursedir=directory, config=own_course.config).start()
    assert "WITHHELD" not in own_course.release_notebook(LESSON).read_text()


def test_an_edit_must_be_built_before_it_is_released_and_the_own_files_stay(own_course, build):
    key = own_course.keys / f"{LESSON}.py"
    key.write_text("# My own notes.\n")
    build()
    assert "up to date" in teach(own_course.root, "build", LESSON).out
    with editing(own_course.source_notebook(LESSON)) as cells:
        cells["scaled-answer"].source = cells["scaled-answer"].source.replace("k * x", "k + x")
        cells["scaled"].metadata.nbgrader.points = 4
    assert "graphmode-teach build" in teach(own_course.root, "release", LESSON).err
    assert teach(own_course.root, "build", LESSON).code == 0
    assert "4 points" in teach(own_course.root, "release", LESSON).out
    assert check_visible(students_copy(own_course), lambda x, k: x + k).passed
    assert key.read_text().startswith("# My own notes.\n")
    assert key.read_text().count("recorded_key(") == 1


@pytest.mark.parametrize(
    ("slip", "message"),
    [
        ({"cases": "[]"}, "It has no cases"),
        ({"cases": f"cases = {CASES}"}, "It has no cases"),
        ({"tags": ("exercise", "note")}, "has no cases. Put a cell tagged `cases`"),
        ({"tags": ("note", "cases")}, "Put it under a cell tagged `exercise`"),
        ({"cases": CASES.replace("k=3", "k=3, hidden=True")}, "Every case is hidden"),
        ({"cases": CASES.replace("k=3", "n=3")}, "does not fit the function"),
        ({"cases": CASES.replace("np.array([[7.0]])", "7.0")}, "array in some cases"),
        ({"cases": CASES.replace("k=3", "k=len")}, "k is a builtin_function"),
        ({"cases": CASES.replace("np.", "numpy.")}, "raises NameError"),
        ({"cases": f"points = -1\n{CASES}"}, "`points` is -1"),
        ({"cases": f"hints = 'one'\n{CASES}"}, "`hints` as a list"),
        ({"cases": f"wrong = {{'thrice': lambda x, k: 3 * x}}\n{CASES}"}, "from the solution"),
        ({"body": "return tf.matmul(k * x, x)"}, "fails on the case 'two'"),
        ({"body": "return k * tf.gather(x, [5])"}, "graph fails on the case 'two'"),
        ({"body": "return float(k) * len(x.shape)"}, "must return a tensor"),
        ({"body": "return k * tf.log(x)"}, "NaN or an infinity"),
        ({"body": "return k * x + tf.random_normal([])"}, "is random"),
        ({"body": "return k * x + np.random.rand()"}, "is random"),
        ({"body": "return 3 * x"}, "ignores k"),
        ({"body": "return tf.fill(x.shape, k)"}, "ignores x"),
        ({"first": FIRST.replace("import check", "import hint")}, "import check, hint"),
    ],
)
def test_a_slip_in_the_two_cells_is_named_and_nothing_is_written(own_course, build, slip, message):
    done = build(**slip)
    assert done.code == 1 and message in done.err, done.err
    assert [path.name for path in own_course.source_notebook(LESSON).parent.iterdir()] == [
        f"{LESSON}.ipynb"
    ]


def test_fresh_inputs_keep_what_a_statement_usually_promises():
    inputs = {
        "mask": np.array([1.0, 0, 1]),
        "shares": np.array([[0.2, 0.8], [0.5, 0.5]]),
        "symmetric": np.array([[0.9, 0.1], [0.1, 1.0]]),
        "sorted": np.array([-3.0, -2.9, 0, 4, 4.1]),
    }
    for seed in range(20):
        new = like(inputs, np.random.default_rng(seed))
        assert (new["mask"] == inputs["mask"]).all() and np.allclose(new["shares"].sum(1), 1)
        assert (new["symmetric"] == new["symmetric"].T).all() and new["symmetric"].max() <= 1
        assert (np.diff(new["sorted"]) > 0).all() and new["sorted"][2] == 0
        assert (new["sorted"] != inputs["sorted"]).any()
