"""Generated assignments get the same scores from stock nbgrader and from our grader.

GRAPHMODE_SEEDS=100-112 tries more of them.
"""

import os

from course.term import configure
from graphmode_autograde.course.folder import CONFIG_FILE
from graphmode_autograde.cycle.release import release
from graphmode_autograde.grading.limits import Limits
from graphmode_autograde.marking.batch import job_for
from graphmode_autograde.marking.released import released_assignment
from graphmode_autograde.trials.stock import automatic_scores, stock_autograde, stock_copy
from marking.generated_assignments import generate, hand_in, write_source

SEEDS = range(*map(int, os.environ.get("GRAPHMODE_SEEDS", "5-6").split("-")))
STUDENTS = ["s1", "s2", "s3"]


def test_every_score_is_the_one_that_stock_nbgrader_gives(own_course, grader, tmp_path):
    assignments = [generate(seed, questions=20) for seed in SEEDS]
    edited = {made.name: list(made.students_files) for made in assignments}
    option = f"c.Autograde.exclude_overwriting = {edited}"
    course = configure(own_course, option)
    for made in assignments:
        write_source(course, made.name, made.cells, made.files)
    release(course, list(edited))
    ours = {}
    for made in assignments:
        assignment = released_assignment(course, made.name)
        for student in STUDENTS:
            hand_in(course, made, student)
            result = grader.grade(job_for(course, assignment, student, Limits())).result
            assert result.problem is None
            ours[student, made.name] = result.scores

    stock = tmp_path / "stock"
    stock_copy(course, stock, STUDENTS)
    with (stock / CONFIG_FILE).open("a") as config:
        config.write(f"{option}\n")
    stock_autograde(stock, "own*")
    expected = automatic_scores(stock)

    assert expected.keys() == ours.keys()
    compared = [
        (*submission, name, score, ours[submission][name])
        for submission, scores in expected.items()
        for name, score in scores.items()
    ]
    different = [row for row in compared if row[-2] != row[-1]]
    assert different == [], f"{len(different)} of {len(compared)} scores differ"
    assert {0, 0.5, 2, None} <= {row[-1] for row in compared}
