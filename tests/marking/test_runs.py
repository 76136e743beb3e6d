"""Whole runs on a course: interrupted, repeated, doubled, and short of disk."""

import errno
import os
import subprocess
import sys
import time
from contextlib import suppress

import psutil
import pytest
from nbgrader.api import Gradebook
from nbgrader.converters import Autograde, NbGraderException
from nbgrader.coursedir import CourseDirectory

from course.term import teach
from grading.notebooks import FILE, LESSON, hand_in, solved, with_cells
from graphmode.base.errors import GraphmodeError
from graphmode_autograde.gradebook.grades import grades
from graphmode_autograde.gradebook.ledger import Ledger
from graphmode_autograde.grading import processes
from graphmode_autograde.grading.limits import Limits
from graphmode_autograde.marking import batch, exporter, pool, recording
from graphmode_autograde.marking.batch import grade
from graphmode_autograde.trials.stock import automatic_scores

WRONG = "def affine_graph(x, w, b):\n    return x * w + b"
TEACH = [sys.executable, "-m", "graphmode_autograde"]


@pytest.fixture
def course(new_course, grader, monkeypatch):
    """Two submissions. Runs in this process borrow the warm grader, to spare an import each."""

    class Borrowed:
        grade, device = grader.grade, grader.device

        def close(self):
            pass

    monkeypatch.setattr(pool, "Grader", lambda *_: Borrowed())
    course = new_course("1")
    hand_in(course, "s1", solved())
    hand_in(course, "s2", solved(affine_graph=WRONG))
    return course


def scores(course):
    return {each.student: each.score for each in grades(course)}


def test_one_bad_submission_stops_no_other_and_no_submitted_file_changes(course):
    path = hand_in(course, "s0", b"%PDF-1.4")
    summary = grade(course)
    assert scores(course) == {"s0": None, "s1": 10, "s2": 8}
    assert [result.student for result in summary.attention] == ["s0"]
    assert path.read_bytes() == b"%PDF-1.4"
    assert (course.autograded("s1", LESSON) / FILE).is_file()


def test_only_a_resubmission_is_graded_again_and_manual_marks_stay(course):
    grade(course)
    with Gradebook(course.db_url, course.course_id) as book:
        book.find_grade("polynomial", LESSON, LESSON, "s2").manual_score = 0.5
        book.find_comment("polynomial-answer", LESSON, LESSON, "s2").manual_comment = "See me."
        book.db.commit()
    hand_in(course, "s2", solved())
    summary = grade(course)
    assert (summary.graded, summary.unchanged) == (1, 1)
    assert scores(course) == {"s1": 10, "s2": 8.5}
    assert grades(course)[1].exercises[1].comment == "See me."
    assert grade(course, force=True).graded == 2


def test_a_corrected_key_has_its_lesson_graded_again(course):
    grade(course)
    course.keys.mkdir(exist_ok=True)
    (course.keys / f"{LESSON}.py").write_text(
        "from graphmode.checking.toolkit import Case\nfrom graphmode_autograde.key import Key\n"
        "key = Key('polynomial')\n"
        "key.hidden(lambda: [Case('no answer passes', x=[float('nan')], coefficients=[1.0, 1.0])])"
    )
    assert grade(course).graded == 2
    assert scores(course) == {"s1": 8, "s2": 6}


def test_with_nothing_changed_tensorflow_is_not_loaded(course, monkeypatch):
    grade(course)
    monkeypatch.delattr(batch, "LocalPool")
    assert grade(course).unchanged == 2
    done = subprocess.run(
        [sys.executable, "-X", "importtime", *TEACH[1:], "grade"],
        cwd=course.root,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0
    assert "tensorflow" not in done.stderr


def test_a_second_run_at_once_is_refused(course):
    with course.lock():
        done = subprocess.run([*TEACH, "grade"], cwd=course.root, capture_output=True, text=True)
    assert done.returncode == 1
    assert "Another graphmode-teach command" in done.stderr


def test_a_killed_run_leaves_no_process_and_the_next_finishes_its_work(course):
    hand_in(course, "s3", with_cells(solved(), "import time; time.sleep(3)"))
    with subprocess.Popen([*TEACH, "grade", "--jobs", "1"], cwd=course.root) as run:
        while not automatic_scores(course.root):
            assert run.poll() is None
            time.sleep(0.05)
        descendants = psutil.Process(run.pid).children(recursive=True)
        run.kill()
    for process in psutil.wait_procs(descendants, timeout=20)[1]:
        with suppress(psutil.NoSuchProcess):
            assert process.status() == psutil.STATUS_ZOMBIE
    finished = len(automatic_scores(course.root))
    assert scores(course)["s3"] is None
    summary = grade(course)
    assert (summary.unchanged, summary.graded) == (finished, 3 - finished)
    assert scores(course) == {"s1": 10, "s2": 8, "s3": 10}


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_a_full_disk_is_ours_and_records_no_zero(course, monkeypatch):
    def write_to_a_full_disk(path, data):
        with open("/dev/full", "wb", buffering=0) as full:
            full.write(data)

    monkeypatch.setattr(recording, "write_atomically", write_to_a_full_disk)
    with pytest.raises(GraphmodeError, match=os.strerror(errno.ENOSPC)):
        grade(course)
    assert scores(course) == {"s1": None, "s2": None}
    assert "Free some space" in teach(course.root, "export", "-o", "/dev/full").err


def test_a_fault_of_the_grader_is_no_zero_and_is_tried_again(course, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(processes, "_LEAST_FREE_MB", 1 << 40)
        done = teach(course.root, "grade")
    assert (done.code, done.out.count("Not graded: ")) == (1, 2)
    assert "0 graded" in done.out
    assert "through no fault of the student's" in grades(course)[0].notes[0]
    assert scores(course) == {"s1": None, "s2": None}
    with Ledger(course) as ledger:
        assert set(ledger.fingerprints(LESSON).values()) == {""}
    grade(course)
    assert scores(course) == {"s1": 10, "s2": 8}


def test_a_fault_in_a_forced_run_keeps_only_the_scores_that_still_hold(course, monkeypatch):
    grade(course)
    hand_in(course, "s2", solved())
    notebook = (course.autograded("s1", LESSON) / FILE).read_bytes()
    monkeypatch.setattr(processes, "_LEAST_FREE_MB", 1 << 40)
    assert len(grade(course, force=True).faults) == 2
    assert scores(course) == {"s1": 10, "s2": None}
    assert (course.autograded("s1", LESSON) / FILE).read_bytes() == notebook


def test_a_fault_under_the_autograde_button_keeps_a_valid_score(course, grader, monkeypatch):
    grade(course)
    monkeypatch.setattr(exporter, "grade_with", lambda settings, job: grader.grade(job))
    monkeypatch.setattr(processes, "_LEAST_FREE_MB", 1 << 40)
    directory = CourseDirectory(config=course.config, assignment_id=LESSON, student_id="s1")
    with pytest.raises(NbGraderException):
        Autograde(coursedir=directory, config=course.config, force=True).start()
    assert scores(course) == {"s1": 10, "s2": 8}


def test_a_lesson_in_another_language_is_refused_and_records_no_zero(course):
    released = course.release_notebook(LESSON)
    released.write_text(released.read_text().replace('"language": "python"', '"language": "R"'))
    with pytest.raises(GraphmodeError, match="not a Python notebook"):
        grade(course)
    assert scores(course) == {"s1": None, "s2": None}


@pytest.mark.parametrize(
    "settings", [{"cell_second": 1}, {"memory_mb": "1G"}, {"cell_seconds": 0}, {"confine": 0}]
)
def test_a_bad_limit_is_named(settings):
    with pytest.raises(GraphmodeError, match=next(iter(settings))):
        Limits.from_settings(settings)
