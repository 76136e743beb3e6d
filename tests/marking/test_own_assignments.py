"""Where an instructor's own assignment is not scored as by stock nbgrader, or cannot be."""

import json
import os
import shutil
import zipfile

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook
from nbgrader.converters import GenerateAssignment
from nbgrader.coursedir import CourseDirectory

from course.term import LESSON, cell, configure, editing, filled, put, standing, teach
from graphmode.base.errors import GraphmodeError
from graphmode.ipynb.layout import cell_id
from graphmode.ipynb.roles import master_cell
from graphmode_autograde.course.folder import Course
from graphmode_autograde.cycle.release import release
from graphmode_autograde.grading.assignment import Assignment
from graphmode_autograde.grading.grader import Grader, Job
from graphmode_autograde.lms.uploads.gradescope import write_autograder
from graphmode_autograde.marking.released import released_assignment
from marking.generated_assignments import write_source

STUB = "def f():\n    raise NotImplementedError()"
RIGHT, WRONG = "def f(): return 1", "def f(): return 2"


@pytest.fixture
def score(grader):
    """Of a test worth 2 under the answer, with the notes. `above` are the instructor's cells."""

    def grade(test, answer=RIGHT, above=(), files=None, **settings):
        cells = [
            *(new_code_cell(each) if isinstance(each, str) else each for each in above),
            cell(STUB, "f", solution=True),
            cell(test, "t", grade=True, locked=True, points=2),
        ]
        assignment = Assignment("own", tuple(map(master_cell, cells)), **settings)
        cells[-2].source = answer
        work = {"own.ipynb": nbformat.writes(new_notebook(cells=cells)).encode(), **(files or {})}
        result = grader.grade(Job(assignment, "s", work)).result
        return result.scores["t"], " ".join(result.notes)

    return grade


@pytest.fixture
def warm(grader, monkeypatch):
    """`grade` uses the processes that are already warm."""
    monkeypatch.setattr(
        "graphmode_autograde.marking.pool.Grader", lambda *_, **__: Borrowed(grader)
    )


class Borrowed(Grader):
    def __init__(self, grader):
        vars(self).update(vars(grader))

    def close(self):
        pass


def test_only_our_own_unchanged_demonstration_is_left_unrun(score):
    writes = "open('made', 'w').close()"
    ours = new_code_cell(writes, id=cell_id(writes, 1))
    edited = new_code_cell(f"{writes}  # mine", id=ours.id)
    scores = [score("open('made')", above=[each])[0] for each in (ours, edited, writes)]
    assert scores == [0, 2, 2]


@pytest.mark.parametrize(("answer", "expected"), [(STUB, 0), (WRONG, 0), (RIGHT, 2)])
def test_a_test_under_timeit_runs(score, answer, expected):
    assert score("%%timeit\nassert f() == 1", answer) == (expected, "")


@pytest.mark.parametrize("above", [["7", "k = _"], ["%env K=7", "k = %env K\nk = int(k)"]])
def test_a_cell_sees_what_it_would_in_a_kernel(score, above):
    assert score("assert k == 7", above=above) == (2, "")


@pytest.mark.parametrize(
    ("tally", "expected"),
    [("np.sum([False, False])", 0), ("np.mean([True, False])", 0.5), ("np.ones(2)", 2)],
)
def test_a_numpy_number_is_partial_credit(score, tally, expected):
    assert score(tally, above=["import numpy as np"]) == (expected, "")


@pytest.mark.parametrize(
    ("test", "reason"),
    [
        ("!python check.py", "shell command"),
        ("%%bash\nexit 1", "shell command"),
        ("%load_ext not_there\n%not_there", "magic"),
        ("assert not (lines := get_ipython().getoutput('ls'))", "shell command"),
        ("import subprocess; subprocess.run(['true'])", "another process"),
        ("import os; os.system('true')", "another process"),
        ("import not_there", "module"),
        ("f() + 5", "above its points"),
        ("import sys; print('wrong', file=sys.stderr)", "stderr"),
    ],
)
def test_a_test_that_cannot_be_scored_as_in_a_kernel_has_no_score_and_says_why(score, test, reason):
    found, notes = score(test)
    assert found is None
    assert notes.startswith("the test t has no automatic score")
    assert reason in notes


@pytest.mark.parametrize(
    ("line", "answer", "expected"),
    [
        ("!unzip data.zip", WRONG, None),
        ("!ls > names.txt", WRONG, None),
        ("!unzip data.zip", RIGHT, 2),
        ("!unzip data.zip", STUB, 0),
        ("!pip install numpy\n%pip install numpy\n!ls data\n%cat data.csv", WRONG, 0),
        ("", f"import not_there\n{WRONG}", 0),
    ],
)
def test_a_failure_below_what_could_not_run_is_no_proof(score, line, answer, expected):
    assert score("assert f() == 1", answer, [line])[0] == expected


def test_a_limit_costs_an_own_test_its_points_only_if_the_course_chose_it(score):
    greedy = "def f(): return bytearray(10**10)"
    assert score("f()", greedy)[0] == 0
    found, notes = score("f()", greedy, unchosen_limits=("memory_mb",))
    assert found is None
    assert "c.GraphmodeLimits.memory_mb" in notes


def test_a_file_that_was_replaced_or_is_missing_is_noted(grader):
    cells = [cell("import given", "t", grade=True, locked=True, points=1)]
    assignment = Assignment(
        "own", (master_cell(cells[0]),), {"given.py": b""}, students_files=("model.py",)
    )
    work = {"own.ipynb": nbformat.writes(new_notebook(cells=cells)).encode(), "given.py": b"1 / 0"}
    result = grader.grade(Job(assignment, "s", work)).result
    assert result.scores == {"t": 1}
    assert result.notes == (
        "model.py was not handed in",
        "given.py differs from the instructor's file, which was used instead",
    )


def test_held_back_files_reach_grading_and_gradescope_and_no_student(own_course, tmp_path):
    course = Course.open(own_course.root.rename(tmp_path / "tf [spring]"))
    course = configure(course, f"c.Autograde.exclude_overwriting = {{{LESSON!r}: ['model.py']}}")
    source = course.source_notebook(LESSON).parent
    for name in ("held_back/cases.csv", ".ipynb_checkpoints/old.ipynb", "model.py", "data.csv"):
        (source / name).parent.mkdir(exist_ok=True)
        (source / name).write_text("1,2")
    (source / "linked.csv").symlink_to("data.csv")
    (released,) = release(course, [LESSON]).lessons
    assert released.files == ("data.csv", "linked.csv", "model.py")
    before = released_assignment(course, LESSON)
    (source / "data.csv").write_text("3,4")
    assignment = released_assignment(course, LESSON)
    assert assignment.files == {
        "data.csv": b"3,4",
        "linked.csv": b"3,4",
        "held_back/cases.csv": b"1,2",
    }
    assert assignment.version != before.version
    with zipfile.ZipFile(write_autograder(course, LESSON)) as archive:
        inside = [name for name in archive.namelist() if name.startswith("course/")]
        archive.extractall(tmp_path / "box", inside)
    there = released_assignment(Course.open(tmp_path / "box" / "course"), LESSON)
    assert there.version == assignment.version


def test_nbgraders_own_command_does_not_release_them_either(own_course):
    held = own_course.source_notebook(LESSON).parent / "held_back" / "cases.csv"
    held.parent.mkdir()
    held.touch()
    directory = CourseDirectory(config=own_course.config, assignment_id=LESSON)
    GenerateAssignment(coursedir=directory, config=own_course.config, force=True).start()
    assert os.listdir(own_course.release_notebook(LESSON).parent) == [f"{LESSON}.ipynb"]


def test_more_data_than_a_submission_may_hold_is_refused(own_course):
    (own_course.source_notebook(LESSON).parent / "big.bin").write_bytes(bytes(3 << 20))
    with pytest.raises(GraphmodeError, match="3 MB in 1 file.*file_mb"):
        released_assignment(configure(own_course, "c.GraphmodeLimits.file_mb = 1"), LESSON)


def test_a_model_answers_picture_is_removed_with_it(own_course):
    def pictured(source, **kind):
        made = cell(source, f"c{len(source)}", new_markdown_cell, **kind)
        made.attachments = {
            "the task.png": {"image/png": "VEFTSw=="},
            "answer.png": {"image/png": "U0VDUkVU"},
        }
        return made

    task, answer = "![](attachment:the%20task.png)", "![](attachment:answer.png)"
    region = f"{task}\n### BEGIN SOLUTION\n{answer}\n### END SOLUTION"
    marks = {"grade": True, "solution": True, "points": 1}
    write_source(own_course, "draw", [pictured(answer, **marks), pictured(region, **marks)])
    release(own_course, ["draw"])
    cells = json.loads(own_course.release_notebook("draw").read_bytes())["cells"]
    assert [list(each["attachments"]) for each in cells] == [[], ["the task.png"]]


def test_a_lesson_with_no_graded_cell_is_recognised(own_course, warm):
    write_source(own_course, "reading", [new_markdown_cell("# Read me"), new_code_cell("1")])
    release(own_course, ["reading"])
    put(own_course, "s1", filled(own_course, "reading"), "reading")
    put(own_course, "s2", filled(own_course), "reading")
    teach(own_course.root, "grade", "reading")
    read, other = (standing(own_course, student, "reading") for student in ("s1", "s2"))
    assert (read.status, read.score, read.notes) == ("graded", 0, ())
    assert "is another notebook" in other.notes[0]


def test_a_renamed_copy_of_a_lesson_is_not_taken_for_the_original(own_course, grader):
    write_source(own_course, "hw", [cell("pass", "t", grade=True, locked=True, points=1)])
    notebook = nbformat.read(own_course.source_notebook("hw"), 4)
    notebook.metadata["graphmode"] = {"format": 1, "lesson": "00_start_here"}
    nbformat.write(notebook, own_course.source_notebook("hw"))
    release(own_course, ["hw"])
    work = {"hw.ipynb": filled(own_course, "hw").encode()}
    result = grader.grade(Job(released_assignment(own_course, "hw"), "s", work)).result
    assert result.scores == {"t": 1}


def test_grade_names_what_it_could_not_run(own_course, warm):
    write_source(own_course, "hw", [cell("!make check", "t", grade=True, locked=True, points=1)])
    release(own_course, ["hw"])
    put(own_course, "s1", filled(own_course, "hw"), "hw")
    said = teach(own_course.root, "grade", "hw").out
    assert "hw, 1 submission: the test t has no automatic score: it needs a shell command" in said
    assert standing(own_course, "s1", "hw").status == "needs_attention"
    assert "no automatic score" in (own_course.autograded("s1", "hw") / "hw.ipynb").read_text()


@pytest.mark.parametrize("command", [["release", "ps1"], ["grade"], ["export"]])
def test_an_assignment_of_several_notebooks_is_named_with_what_to_do(own_course, command):
    folder = own_course.step("source") / "ps1"
    folder.mkdir()
    for name in ("problem1", "problem2"):
        shutil.copy(own_course.source_notebook(LESSON), folder / f"{name}.ipynb")
    said = teach(own_course.root, *command).err
    assert "source/ps1 holds problem1.ipynb, problem2.ipynb. Give each a folder" in said


def test_one_that_nbgrader_released_whole_is_not_graded_in_part(own_course):
    released = own_course.release_notebook(LESSON)
    shutil.copy(released, released.with_name("part2.ipynb"))
    put(own_course, "s1", filled(own_course))
    run = teach(own_course.root, "grade")
    assert run.code == 1
    assert "part2.ipynb" in run.err
    assert standing(own_course, "s1").score is None


@pytest.mark.parametrize(
    ("option", "value"),
    [
        ("c.Execute.kernel_name", "'other'"),
        ("c.ExecutePreprocessor.extra_arguments", "['--pylab']"),
        ("c.Autograde.pre_convert_hook", "print"),
        ("c.OverwriteCells.enabled", "False"),
        ("c.Execute.timeout", "5"),
    ],
)
def test_an_option_that_cannot_be_followed_is_refused_by_name(own_course, option, value):
    course = configure(own_course, f"{option} = {value}")
    with pytest.raises(GraphmodeError, match=option):
        released_assignment(course, LESSON)


def test_the_options_for_generating_are_followed(own_course):
    course = configure(own_course, "c.ClearHiddenTests.begin_test_delimeter = 'BEGIN SECRET'")
    course = configure(course, "c.CourseDirectory.ignore.append('*.bak')")
    (course.source_notebook(LESSON).parent / "old.bak").touch()
    with editing(course.source_notebook(LESSON)) as cells:
        for name in ("double", "own_test"):
            cells[name].source = cells[name].source.replace("BEGIN HIDDEN TESTS", "BEGIN SECRET")
    assert release(course, [LESSON]).lessons[0].files == ()
    assignment = released_assignment(course, LESSON)
    test = assignment.cells[-1]
    assert ("31337" in test.released, "31337" in test.source, assignment.files) == (False, True, {})


def test_a_cell_that_fails_while_autotests_are_made_is_named(own_course):
    (own_course.root / "autotests.yml").write_text(
        "python3: {templates: {}, dispatch: '', normalize: '', check: ''}"
    )
    test = cell("1 / 0\n### AUTOTEST 1", "t", grade=True, locked=True, points=1)
    write_source(own_course, "hw", [test])
    assert (
        "one of its cells raises ZeroDivisionError" in teach(own_course.root, "release", "hw").err
    )
