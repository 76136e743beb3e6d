import re
from pathlib import Path

from graphmode.base.catalog import lesson_names
from graphmode.checking.judge import fresh_case
from graphmode.exercises.registry import lesson_exercises

PAGE = (Path(__file__).parents[2] / "docs" / "grading.md").read_text(encoding="utf-8")
EXERCISES = [one for lesson in lesson_names() for one in lesson_exercises(lesson).values()]


def has_fresh_inputs(exercise):
    return any(fresh_case(exercise, case, "a secret") for case in exercise.cases())


def test_an_exercise_has_inputs_that_only_the_judge_knows_or_says_that_it_has_none():
    bare = [one.id for one in EXERCISES if not (one.reported or has_fresh_inputs(one))]
    # Its graph takes no input. The judge draws the initial values itself.
    assert bare == ["layer_variables"]


def test_the_page_lists_those_that_rest_on_the_students_report():
    rows = re.findall(
        r"(?m)^\| \d\d \|(.*)\|(.*)\|$", PAGE.split("## What a pass")[1].split("\n## ")[0]
    )
    for column, fresh in ((0, False), (1, True)):
        listed = {name for row in rows for name in re.findall(r"`(\w+)`", row[column])}
        assert listed == {
            one.id for one in EXERCISES if one.reported and has_fresh_inputs(one) == fresh
        }
