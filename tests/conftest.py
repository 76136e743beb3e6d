import itertools
import shutil

import pytest


@pytest.fixture(scope="session")
def course_template(tmp_path_factory):
    """The folder of a released course, made once for each choice of lessons. Do not change it."""
    made = {}

    def template(*lessons):
        from graphmode_autograde.cycle.creation import create_course
        from graphmode_autograde.cycle.release import release

        if lessons not in made:
            course = create_course(tmp_path_factory.mktemp("template") / "course", lessons=lessons)
            release(course)
            made[lessons] = course.root
        return made[lessons]

    return template


@pytest.fixture
def new_course(course_template, tmp_path):
    """`new_course("1", "2")` is a course of the test's own, with those lessons released.

    It has the id `course`, an exchange inside its folder, no students and no due dates.
    """
    numbers = itertools.count(1)

    def copy(*lessons):
        from graphmode_autograde.course.folder import Course

        root = tmp_path / f"course{next(numbers)}"
        shutil.copytree(course_template(*(lessons or ("1",))), root)
        return Course.open(root)

    return copy


@pytest.fixture
def own_course(tmp_path_factory, tmp_path):
    """A course whose two small lessons are the instructor's own. See course/term.py."""
    from course import term

    return term.own_course(tmp_path_factory, tmp_path / "course")
