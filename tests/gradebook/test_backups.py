import shutil
import sqlite3
from contextlib import closing
from datetime import timedelta

import pytest
from nbgrader.api import Gradebook
from nbgrader.coursedir import CourseDirectory

from course.term import DUE, ESSAY, LESSON, exported, mark, put, record, result, snapshot, teach
from graphmode.base.errors import GraphmodeError
from graphmode_autograde.course.backups import KEPT, backups
from graphmode_autograde.course.folder import Course
from graphmode_autograde.cycle.release import release
from graphmode_autograde.gradebook import tables


@pytest.fixture
def graded(own_course):
    """s1 has 9 points, one of them taken by hand, and is three days late."""
    put(own_course, "s1", at=DUE + timedelta(hours=60))
    record(own_course, result("s1"))
    mark(own_course, "s1", LESSON, "double", 5)
    assert teach(own_course.root, "feedback").code == 0
    return own_course


@pytest.mark.parametrize("loss", ["deleted", "emptied", "made anew by nbgrader"])
def test_a_lost_gradebook_stops_every_command_until_the_backup_is_restored(graded, loss):
    before, path = exported(graded), graded.root / "gradebook.db"
    path.unlink()
    if loss == "emptied":
        path.touch()
    elif loss != "deleted":
        with Gradebook(graded.db_url) as gradebook:
            gradebook.add_assignment(LESSON)
    (backup,) = backups(graded.backups)[-1:]
    files = snapshot(graded.root)
    for command in ("release", "collect", "grade", "feedback", "report", "export", "lab"):
        run = teach(graded.root, command)
        assert run.code == 1
        assert f"To restore it, copy {backup}" in run.err
    with pytest.raises(GraphmodeError, match="To restore it"):
        release(graded, [LESSON])
    assert snapshot(graded.root) == files
    shutil.copy(backup, path)
    assert exported(graded) == before
    assert before["s1"]["score"] == 6.3


def test_without_a_backup_the_graded_notebooks_show_the_loss_and_one_can_begin_again(graded):
    shutil.rmtree(graded.backups)
    (graded.root / "gradebook.db").unlink()
    assert "has no backup" in teach(graded.root, "release").err
    graded.step("autograded").rename(graded.root.parent / "aside")
    release(graded, [LESSON, ESSAY])
    assert exported(graded)["s1"]["status"] == "needs_attention"


def test_a_first_grading_that_was_killed_before_it_recorded_is_no_loss(own_course):
    put(own_course, "s1")
    shutil.copytree(own_course.submitted("s1", LESSON), own_course.autograded("s1", LESSON))
    assert teach(own_course.root, "export").code == 0


def test_only_the_latest_days_are_kept_and_other_files_are_left(own_course):
    (newest,) = backups(own_course.backups)
    old = [own_course.backups / f"gradebook-2001-01-{day:02}.db" for day in range(1, 11)]
    for path in (*old, own_course.backups / "gradebook-mine.db"):
        shutil.copy(newest, path)
    teach(own_course.root, "extend", "s1", LESSON, "--until", "2021-01-01")
    kept = backups(own_course.backups)
    assert (len(kept), kept[0] in old[4:], kept[-1] in old) == (KEPT, True, False)
    assert (own_course.backups / "gradebook-mine.db").exists()


def test_a_damaged_gradebook_never_replaces_a_backup(graded):
    before, path = snapshot(graded.backups), graded.root / "gradebook.db"
    path.write_bytes(path.read_bytes()[:20_000])
    assert "Copy the newest file in backups/" in teach(graded.root, "feedback").err
    with pytest.raises(GraphmodeError, match="could not be copied"), graded.lock():
        pass
    assert snapshot(graded.backups).items() >= before.items()


def test_a_locked_gradebook_is_named_as_locked(graded, monkeypatch):
    monkeypatch.setattr(tables, "PATIENCE_SECONDS", 0.01)
    with closing(sqlite3.connect(graded.root / "gradebook.db")) as other:
        other.execute("begin immediate")
        message = teach(graded.root, "feedback").err
    assert "Another program has it open" in message
    assert "disk" not in message


@pytest.mark.parametrize("name", ["why? not", "100%41"])
def test_the_gradebook_stays_in_a_course_whose_path_is_no_url(graded, name):
    before = exported(graded)
    course = Course.open(graded.root.rename(graded.root.with_name(name)))
    assert exported(course) == before
    with Gradebook(CourseDirectory(config=course.config).db_url) as gradebook:
        assert gradebook.find_submission(LESSON, "s1").score == 9
    release(course, [LESSON])
    assert [path.name for path in course.root.parent.iterdir()] == [name]


def test_a_gradebook_that_version_1_put_outside_such_a_course_is_found(graded):
    root = graded.root.rename(graded.root.with_name("why? not"))
    shutil.rmtree(root / "backups")
    (root / "gradebook.db").rename(root.with_name("why"))
    assert f"kept it in the file {root.with_name('why')}." in teach(root, "export").err
