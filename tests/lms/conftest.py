import shutil

import pytest

from graphmode_autograde.course.folder import Course
from graphmode_autograde.cycle.creation import create_course
from graphmode_autograde.cycle.release import release
from lms.samples import LESSON, OTHER, small_lesson


@pytest.fixture(scope="session")
def two_small_lessons(tmp_path_factory):
    root = tmp_path_factory.mktemp("lms") / "course"
    course = create_course(
        root, lessons=["1"], exchange=None, timezone="Europe/Paris", late_per_day=10
    )
    for lesson in (LESSON, OTHER):
        course.source_notebook(lesson).parent.mkdir()
        course.source_notebook(lesson).write_text(small_lesson(lesson))
    release(course, [LESSON, OTHER])
    return root


@pytest.fixture
def course(two_small_lessons, tmp_path):
    """Two released lessons of 10 points, and no students."""
    return Course.open(shutil.copytree(two_small_lessons, tmp_path / "course"))
