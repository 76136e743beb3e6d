import pytest
from typer.testing import CliRunner

from graphmode.base.errors import GraphmodeError
from graphmode_autograde.cli import app
from lms.samples import CANVAS_HEADER, LESSON, collect, record, work, write


def teach(*words):
    return CliRunner().invoke(app, [str(word) for word in words], catch_exceptions=False)


def test_a_bad_roster_is_refused_before_a_course_is_made(tmp_path):
    (tmp_path / "roster.xlsx").write_bytes(b"PK\x03\x04")
    with pytest.raises(GraphmodeError, match="CSV"):
        teach("init", tmp_path / "new", "--roster", tmp_path / "roster.xlsx")
    assert not (tmp_path / "new").exists()


def test_the_instructors_file_is_replaced_only_when_output_names_it(course, monkeypatch):
    monkeypatch.chdir(course.root)
    collect(course, {"one_5_6_hw.ipynb": work(1)})
    record(course, {"5": 7})
    text = f"{CANVAS_HEADER},{LESSON} (1)\r\nPoints Possible,,,,,10\r\nOne,5,,s1,A,"
    path = write(course, "grades.csv", text)
    printed = teach("export", "--format", "canvas", "--into", path)
    assert printed.stdout_bytes == f"{text}7.00".encode()
    assert "1 of 1 rows" in printed.stderr
    assert path.read_bytes() == text.encode()
    teach("export", "--format", "canvas", "--into", path, "-o", path)
    assert path.read_bytes() == printed.stdout_bytes
    with pytest.raises(GraphmodeError, match="--into"):
        teach("export", "--format", "moodle")


def test_the_exchange_knows_a_student_by_the_rosters_login(new_course, monkeypatch):
    course = new_course("1")
    monkeypatch.chdir(course.root)
    (lesson,) = course.released()
    assert "1 added" in teach("roster", write(course, "r.csv", "id,login\n0042,first\n")).stdout
    for login in ("first", "stranger"):
        entry = course.exchange / "course" / "inbound" / f"{login}+{lesson}+2020-03-01 10:00:00 UTC"
        entry.mkdir()
        (entry / "timestamp.txt").write_text("2020-03-01 10:00:00 UTC")
    assert "under the login: stranger\n" in teach("collect").stdout
    assert course.submitters(lesson) == ["0042", "stranger"]
