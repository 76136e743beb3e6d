import re

from graphmode_autograde.gradebook.grades import grades
from graphmode_autograde.gradebook.students import Student, students
from lms.samples import CANVAS_HEADER, LESSON, collect, roster, work, worksheet

CANVAS = (
    f"{CANVAS_HEADER},Quiz (5),Current Score\n"
    ",,,,,Manual Posting,\n"
    "    Points Possible,,,,,5.00,(read only)\n"
    '"One, Student",501,0001,s1,A,,\n'
    '"Two, Student",502,0002,s2,A,,\n'
    f'"Student, Test",999,,{"ab12" * 10},A,,\n'
)


def test_a_canvas_export_is_a_roster_without_its_extra_rows(course):
    change = roster(course, CANVAS)
    assert students(course) == [
        Student("s1", "Student", "One", lms_user_id="501"),
        Student("s2", "Student", "Two", lms_user_id="502"),
    ]
    assert "test student" in change.remarks[0]
    assert {grade.status for grade in grades(course)} == {"missing"}


def test_a_worksheet_is_a_roster_whose_participant_ids_are_not_student_ids(course):
    roster(course, worksheet((11, "Student One", "s1@example.org")))
    again = roster(course, worksheet((77, "Student One", "s1@example.org")))
    assert students(course) == [Student("s1", "Student", "One", "s1@example.org")]
    assert not again.added


def test_students_join_and_nobody_is_removed(course):
    roster(course, "id,name\n001,Student One\n002,Student Two\n")
    change = roster(course, "id,name,email\n1,Student One,a@example.org\n003,Student Two,\n")
    assert (change.added, change.updated, change.absent) == (("003",), ("001",), ("002",))
    assert students(course)[0].email == "a@example.org"


def test_the_same_roster_twice_changes_nothing(course):
    roster(course, CANVAS)
    before = (course.root / "gradebook.db").read_bytes()
    assert roster(course, CANVAS).unchanged == ("s1", "s2")
    assert (course.root / "gradebook.db").read_bytes() == before


def test_a_later_roster_names_those_known_from_a_download(course):
    collect(course, {"onestudent_501_9_hw.ipynb": work(1)})
    assert roster(course, CANVAS).added == ("s2",)
    assert students(course)[0] == Student("501", "Student", "One", lms_user_id="501")


def test_awkward_ids_get_safe_folders_and_still_match(course):
    ids = ["../up", "a/b", "a_b", "a+b", "s*", "Case", "case", "NUL", ".hidden", "=1+1"]
    text = "id,name\n" + "".join(f"{each},Student {i}\n" for i, each in enumerate(ids))
    added = roster(course, text).added
    assert len({each.casefold() for each in added}) == len(ids)
    assert all(re.fullmatch(r"\w[\w-]*", each) and each != "NUL" for each in added)
    assert not roster(course, text).added
    collect(course, {"a+b.ipynb": work(1), "case.ipynb": work(2)}, LESSON)
    assert set(course.submitters(LESSON)) == {added[3], added[6]}
