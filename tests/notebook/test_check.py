import pytest

from graphmode.base import time_limit
from graphmode.notebook.checks import check
from graphmode.workspace.progress import checks_of
from workspace.small_course import LESSON

ENDLESS = """\
def to_fahrenheit(celsius):
    while True:
        try:
            celsius = celsius
        except Exception:
            pass
"""


def test_an_endless_loop_ends_the_check_with_a_message(course, capsys, monkeypatch):
    monkeypatch.setattr(time_limit, "SECONDS", 1)
    course.run(ENDLESS)
    check(course.namespace["to_fahrenheit"])
    shown = capsys.readouterr().out
    assert "your function was still running after 1 seconds" in shown
    assert "a loop that never ends" in shown
    assert checks_of(LESSON, course.notebook)["to_fahrenheit"].outcome == "timed_out"


def test_an_interrupt_shows_the_students_line_and_none_of_ours(course):
    course.run("def to_fahrenheit(celsius):\n    raise KeyboardInterrupt")
    with pytest.raises(KeyboardInterrupt) as stop:
        check(course.namespace["to_fahrenheit"])
    assert stop.value._render_traceback_() == [
        "The check of to_fahrenheit was interrupted, at your line 2: raise KeyboardInterrupt"
    ]


def test_a_missing_file_of_exercises_is_told_from_a_misspelt_name(course, capsys):
    course.run("")
    check("double")
    assert "course_exercises.py, and that file is not beside" in capsys.readouterr().out
    check("doubel")
    assert "There is no exercise 'doubel'" in capsys.readouterr().out
