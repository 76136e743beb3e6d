from graphmode.notebook.startup import start
from graphmode.workspace.running import current_lesson
from workspace.small_course import DOUBLE, LESSON, lesson_cells


def test_the_one_line_tells_of_a_new_release(course, capsys, monkeypatch):
    monkeypatch.chdir(course.folder)
    course.save(DOUBLE)
    start(LESSON)
    course.release(lesson_cells("Corrected."))
    start(LESSON)
    before, after = capsys.readouterr().out.splitlines()
    assert "TensorFlow 2." in before
    assert after == f"{before} · a new version of this lesson is out: `graphmode update {LESSON}`"


def test_in_grading_it_prints_and_writes_nothing(capsys, monkeypatch, tmp_path):
    monkeypatch.setenv("NBGRADER_EXECUTION", "autograde")
    start(LESSON)
    assert current_lesson() == LESSON
    assert capsys.readouterr().out == ""
    assert list(tmp_path.iterdir()) == []
