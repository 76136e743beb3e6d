import re
import subprocess
import sys

import pytest

from course.term import LESSON, configure, snapshot, teach
from graphmode.base.errors import GraphmodeError
from graphmode_autograde.content import SOLUTIONS
from graphmode_autograde.course.folder import CONFIG_FILE, MARKER, Course
from graphmode_autograde.gradebook.students import students


def test_init_makes_a_course_with_every_lesson_and_the_roster(tmp_path):
    (tmp_path / "roster.csv").write_text("id,email\n007,a@example.org\n")
    run = teach(tmp_path, "init", ".", "--roster", "roster.csv", "--course-id", "tf101")
    assert run.code == 0, run.err
    course = Course.open(tmp_path / "source")
    assert course.course_id == "tf101"
    assert course.lessons() == sorted(path.stem for path in SOLUTIONS.glob("*.ipynb"))
    assert [student.id for student in students(course)] == ["007"]
    assert str(tmp_path) not in (tmp_path / CONFIG_FILE).read_text()
    first = course.source_notebook(course.lessons()[0])
    links = re.findall(r"\]\(([^)]+\.ipynb)", first.read_text(encoding="utf-8"))
    assert links
    assert all(re.fullmatch(r"\.\./(\w+)/\1\.ipynb", link) for link in links)


def test_init_never_touches_existing_work_but_adds_lessons(own_course):
    (first,) = set(own_course.lessons()) - set(own_course.released())
    own_course.source_notebook(first).write_text("edited")
    before = snapshot(own_course.root)
    for extra in ([], ["--lesson", "0", "--no-exchange"]):
        assert "already a course" in teach(own_course.root, "init", ".", *extra).err
    assert snapshot(own_course.root) == before
    added = teach(own_course.root, "init", ".", "--lesson", "0", "--lesson", "1")
    assert added.out == "Added 00_start_here.\n"
    assert own_course.source_notebook(first).read_text() == "edited"


def test_init_leaves_another_nbgrader_course_alone(tmp_path):
    (tmp_path / CONFIG_FILE).write_text("# mine")
    assert "exists, and nothing was changed" in teach(tmp_path, "init", ".").err
    assert [path.name for path in tmp_path.iterdir()] == [CONFIG_FILE]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--lesson", "nothing"], "no lesson 'nothing'"),
        (["--timezone", "Mars/Olympus"], "not a time zone"),
        (["--course-id", "a+b"], "cannot be a course id"),
        (["--late-per-day", "150"], "0 to 100"),
        (["--exchange", "x", "--no-exchange"], "either"),
        (["--exchange", "."], "holds the course"),
        (["--roster", "absent.csv"], "absent.csv"),
    ],
)
def test_bad_options_get_one_message_and_make_nothing(tmp_path, options, cause):
    run = teach(tmp_path, "init", "course", *options)
    assert (run.code, cause in run.err) == (1, True), run.err
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "command", ["release", "collect", "grade", "feedback", "report", "export", "lab"]
)
def test_commands_outside_a_course_say_so(tmp_path, command):
    run = teach(tmp_path, command)
    assert (run.code, "not in a course folder" in run.err) == (1, True)


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        (MARKER, '{"version": 2}', "newer graphmode"),
        (MARKER, "[", "damaged"),
        (CONFIG_FILE, "c.x = (", "does not run"),
        (CONFIG_FILE, "", "course_id"),
    ],
)
def test_a_damaged_or_newer_course_is_refused(own_course, name, text, cause):
    (own_course.root / name).write_text(text)
    with pytest.raises(GraphmodeError, match=cause):
        Course.open(own_course.root)


def test_renamed_folders_are_followed(own_course):
    own_course.step("release").rename(own_course.root / "out")
    assert LESSON in configure(own_course, 'c.CourseDirectory.release_directory = "out"').released()


def test_a_lesson_that_is_unknown_or_unreleased_is_named(own_course):
    assert "is not released yet" in teach(own_course.root, "feedback", "1").err
    assert "no lesson 'zzz'" in teach(own_course.root, "collect", "zzz").err


def test_a_second_writer_is_refused_until_the_first_dies_and_reading_stays_light(own_course):
    script = (
        "import sys\n"
        "from graphmode_autograde import cli\n"
        "from graphmode_autograde.gradebook.grades import grades\n"
        "from graphmode_autograde.course.folder import Course\n"
        "course = Course.open()\n"
        "grades(course)\n"
        "with course.lock():\n"
        "    print({'nbgrader', 'tensorflow'} & set(sys.modules), flush=True)\n"
        "    input()\n"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", script], cwd=own_course.root, **pipes) as holder:
        assert holder.stdout.readline() == "set()\n"
        for command in ("release", "collect", "feedback"):
            assert "Another graphmode-teach command" in teach(own_course.root, command).err
        holder.kill()
    assert teach(own_course.root, "collect").code == 0
