import json
import os
import subprocess
import sys
import zipfile

import nbformat
import pytest

from graphmode.ipynb import layout
from graphmode_autograde.content import solution_path
from graphmode_autograde.course.outline import outline
from graphmode_autograde.cycle.release import release
from graphmode_autograde.lms.uploads.gradescope import write_autograder
from graphmode_autograde.trials.generated_class import generate_class
from lms.samples import LESSON, collect, roster, work, zipped


def run_autograder(package, root, files):
    """Gradescope's layout. This environment stands in for the one that setup.sh makes."""
    with zipfile.ZipFile(package) as archive:
        archive.extractall(root / "source")
    (root / "venv").symlink_to(sys.prefix)
    for folder in ("submission", "results"):
        (root / folder).mkdir()
    for name, data in files.items():
        (root / "submission" / name).write_bytes(data)
    environment = {"PATH": os.defpath, "AUTOGRADER_ROOT": str(root)}
    subprocess.run(["bash", "source/run_autograder"], cwd=root, env=environment, check=True)
    return json.loads((root / "results" / "results.json").read_text())


def test_the_autograder_scores_with_the_courses_own_points_and_tests(new_course, tmp_path):
    course = new_course("1")
    (lesson,) = course.released()
    source = nbformat.read(course.source_notebook(lesson), 4)
    next(filter(layout.checked_exercise, source.cells)).metadata.nbgrader.points = 7
    marks = {"grade": True, "locked": True, "solution": False, "points": 3, "schema_version": 3}
    for name, test in (("own_holds", "assert 1 == 1"), ("own_fails", "assert 1 == 2")):
        hidden = f"### BEGIN HIDDEN TESTS\n{test}\n### END HIDDEN TESTS"
        metadata = {"nbgrader": {**marks, "grade_id": name}}
        source.cells.append(nbformat.v4.new_code_cell(hidden, metadata=metadata))
    nbformat.write(source, course.source_notebook(lesson))
    release(course)
    submission = next(
        each
        for each in generate_class(lesson, nbformat.read(course.release_notebook(lesson), 4), 30)
        if {"passed", "failed"} <= {outcome for outcome, _ in each.expected.values()}
    )
    outcomes = {name: outcome for name, (outcome, _) in submission.expected.items()}
    outcomes |= {"own_holds": "passed", "own_fails": "error"}
    upload = zipped({"mine/hw (1).ipynb": nbformat.writes(submission.notebook)})

    results = run_autograder(write_autograder(course, lesson), tmp_path / "box", {"w.zip": upload})

    expected = [
        (part.id, part.points * (outcomes[part.id] == "passed"), part.points)
        for part in outline(course.release_notebook(lesson))
    ]
    assert [
        (each["name"], each["score"], each["max_score"]) for each in results["tests"]
    ] == expected
    assert results["tests"][0]["max_score"] == 7
    assert results["score"] == sum(score for _, score, _ in expected)
    for each in results["tests"][:-2]:
        assert ("✗" in each["output"]) == (outcomes[each["name"]] == "failed")


def test_an_unreadable_submission_is_told_why(new_course, tmp_path):
    course = new_course("1")
    package = write_autograder(course, course.released()[0])
    results = run_autograder(package, tmp_path / "box", {"hw.ipynb": b"%PDF-1.7"})
    assert results["tests"] == []
    assert results["output"].startswith("Not graded")
    assert "PDF" in results["output"]


def test_a_check_that_fails_is_an_error_and_no_zero(new_course, tmp_path, capfd):
    course = new_course("1")
    (lesson,) = course.released()
    (course.keys / f"{lesson}.py").write_text(
        "from graphmode.base.runtime import tf\ntf.Session.run = lambda *_: {}['typo']"
    )
    files = {"hw.ipynb": solution_path(lesson).read_bytes()}
    with pytest.raises(subprocess.CalledProcessError):
        run_autograder(write_autograder(course, lesson), tmp_path / "box", files)
    assert "The fault is in the check" in capfd.readouterr().err
    assert not list((tmp_path / "box" / "results").iterdir())


def test_the_zip_holds_its_scripts_and_keys_and_no_student(course):
    roster(course, "id,name\nprivate-id,Student One\n")
    collect(course, {"private-id.ipynb": work(1)})
    (course.keys / f"{LESSON}.py").write_text("# the course's own key")
    with zipfile.ZipFile(write_autograder(course, LESSON)) as archive:
        for script in ("setup.sh", "run_autograder"):
            assert archive.getinfo(script).external_attr >> 16 & 0o111
            subprocess.run(["bash", "-n"], input=archive.read(script), check=True)
        assert archive.read(f"course/keys/{LESSON}.py") == b"# the course's own key"
        assert b"submission_seconds = 240" in archive.read("course/nbgrader_config.py")
        assert b"tensorflow" in archive.read("requirements.txt")
        assert not any(b"private-id" in archive.read(name) for name in archive.namelist())
