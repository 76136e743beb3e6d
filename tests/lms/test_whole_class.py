import os
import subprocess
import sys
import zipfile

from graphmode_autograde.course.outline import outline
from graphmode_autograde.gradebook.grades import grades
from lms.messy_class import gradebook, messy_class
from lms.samples import roster, write

SIZE = int(os.environ.get("GRAPHMODE_CLASS_SIZE", "24"))


def test_a_messy_class_goes_from_a_download_to_a_gradebook_in_five_commands(new_course):
    course = new_course("1")
    with (course.root / "nbgrader_config.py").open("a") as config:
        config.write("c.GraphmodeLimits.cell_seconds = 4\n")
    (lesson,) = course.released()
    maximum = sum(part.points for part in outline(course.release_notebook(lesson)))
    members, download = messy_class(course.release_notebook(lesson), SIZE)
    at_first = [each for each in members if each.mess != "not on the roster"]
    roster(course, gradebook(at_first, lesson, maximum))
    write(course, "submissions.zip", download)
    write(course, "grades.csv", gradebook(members, lesson, maximum))

    said = []
    for command in (
        "collect --from ../submissions.zip",
        "grade",
        "export --format canvas --into ../grades.csv -o filled.csv",
        "feedback",
        "report",
    ):
        arguments = [sys.executable, "-m", "graphmode_autograde", *command.split()]
        done = subprocess.run(arguments, cwd=course.root, capture_output=True, encoding="utf-8")
        assert done.returncode == 0, done.stdout + done.stderr
        said.append(done.stdout)

    found = {grade.student: grade for grade in grades(course)}
    assert len(found) == SIZE
    assert [(each.mess, found[each.login].status, found[each.login].score) for each in members] == [
        (each.mess, each.status, each.score) for each in members
    ]
    filled = gradebook(members, lesson, maximum, filled=True)
    assert (course.root / "filled.csv").read_bytes() == filled

    handed_in = [each for each in members if each.status != "missing"]
    with zipfile.ZipFile(course.root / "upload" / f"{lesson}-feedback-canvas.zip") as archive:
        pages = {int(name.split("_")[-3]): archive.read(name) for name in archive.namelist()}
    assert pages == {
        each.user: (course.feedback(each.login, lesson) / f"{lesson}.html").read_bytes()
        for each in handed_in
    }
    report = (course.root / "report.html").read_text(encoding="utf-8")
    assert all(each.login in report for each in members if each.status == "needs_attention")
    assert "<b>Bold</b>" not in report
    assert "Marked late" in said[0]
    assert "50 MB" in said[0]
    assert said[2].count("needs attention") == sum(e.status == "needs_attention" for e in members)
