from graphmode_autograde.course.folder import Course
from graphmode_autograde.marking.released import released_assignment
from released.test_v1 import FIXTURES, LESSON


def test_a_course_of_version_1_gets_a_secret_of_its_own_and_keeps_it(tmp_path):
    found = []
    for name in ("one", "one", "other"):
        FIXTURES.extractall(tmp_path / name)
        found.append(released_assignment(Course.open(tmp_path / name / "course"), LESSON).secret)
    assert found[0] == found[1] != found[2]
