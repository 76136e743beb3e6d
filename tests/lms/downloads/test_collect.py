import stat
import struct
import unicodedata
import zipfile
from datetime import UTC, datetime

import pytest

from graphmode.base.errors import GraphmodeError
from graphmode_autograde.cli.wording import collected_lines
from graphmode_autograde.course.intake import Intake, collection_notes
from graphmode_autograde.gradebook.grades import grades
from graphmode_autograde.gradebook.schedule import set_due
from graphmode_autograde.gradebook.students import students
from graphmode_autograde.lms.downloads.collect import collect_download
from graphmode_autograde.lms.formats.canvas import parse_name
from lms.samples import (
    CANVAS_HEADER,
    LESSON,
    OTHER,
    collect,
    record,
    roster,
    submitted,
    work,
    worksheet,
    write,
    zipped,
)

ROSTER = (
    "id,first_name,last_name,email\n"
    "s001,Première,Élève,first@example.org\ns002,甲,学生,second@example.org\n"
    "s003,Same,Name,third@example.org\ns004,Same,Name,fourth@example.org\n"
)
FOLDER = "_assignsubmission_file/hw.ipynb"
NFD = unicodedata.normalize("NFD", "Première Élève")


def reasons(collected):
    return {each.file: each.reason for each in collected.left_out}


def with_field(data, offset, code, value):
    """A zip whose last entry has another value in a field of the central directory."""
    patched = bytearray(data)
    struct.pack_into(code, patched, data.rindex(b"PK\x01\x02") + offset, value)
    return bytes(patched)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("élèvepremière_501_9001_hw.ipynb", "学生甲_LATE_502_9002_hw.ipynb"),
        ("submissions/eleve_premiere_501_1_hw.ipynb", "submissions/学生甲_502_2_hw.ipynb"),
        (f"{NFD}_11_assignsubmission_file/hw.ipynb", "甲 学生_12_assignsubmission_file_/hw.ipynb"),
        (f"{NFD}_11_assignsubmission_file_hw.ipynb", "学生甲_12_assignsubmission_file_hw.ipynb"),
        (f"Première Élève_1{FOLDER}".encode("cp437"), f"学生甲_2{FOLDER}"),
        (f"{NFD}/hw.ipynb".encode(), "学生甲/hw.ipynb".encode("gbk")),
        ("class/S001/hw.ipynb", "class\\second@example.org\\hw.ipynb"),
    ],
)
def test_each_layout_is_recognised_and_matched_to_the_roster(course, first, second):
    roster(course, ROSTER)
    collected = collect(course, {first: work(1), second: work(2), "__MACOSX/._hw.ipynb": b"x"})
    assert submitted(course) == {"s001": {"hw.ipynb": work(1)}, "s002": {"hw.ipynb": work(2)}}
    assert collected.missing == ("s003", "s004")
    assert list(reasons(collected)) == ["__MACOSX/._hw.ipynb"]


@pytest.mark.parametrize(
    "name",
    ["s001", f"s001_{LESSON}", "hw3-S001 (1)", "first", "Élève, Première", "premiere_eleve_hw2"],
)
def test_a_loose_file_is_matched_by_id_email_or_name(course, name):
    roster(course, ROSTER)
    collect_download(course, write(course, f"in/{name}.ipynb", work(1)).parent)
    assert submitted(course) == {"s001": {f"{name}.ipynb": work(1)}}


def test_every_plain_file_is_assigned_or_listed(course):
    roster(course, ROSTER)
    files = ["s001_2027_12_01.ipynb", "s002_2027_12_01.ipynb", "s001_data.txt", "guest.ipynb"]
    lost = ["Same Name.ipynb", "notes.txt", f"{LESSON}.ipynb"]
    collected = collect(course, {name: work(name) for name in files + lost})
    assert {student: sorted(names) for student, names in submitted(course).items()} == {
        "s001": ["s001_2027_12_01.ipynb", "s001_data.txt"],
        "s002": ["s002_2027_12_01.ipynb"],
        "guest": ["guest.ipynb"],
    }
    assert set(reasons(collected)) == set(lost)
    assert "s003 or s004" in reasons(collected)["Same Name.ipynb"]
    assert collected.remarks == ("guest matches nobody on the roster",)


def test_one_students_folder_is_not_taken_for_the_class(course):
    collect(course, {f"s9/{LESSON}/{LESSON}.ipynb": work(1)})
    collect(course, {"class/Case/hw.ipynb": work(2), "class/case/hw.ipynb": work(3)})
    assert len({student.casefold() for student in submitted(course)}) == 3
    assert {"s9", "Case"} < submitted(course).keys()


@pytest.mark.parametrize(
    "pattern", ["namesame_{}_900_hw.ipynb", "Same Name_{}_assignsubmission_file/hw.ipynb"]
)
@pytest.mark.parametrize("listed", ["", ROSTER, "id,name\ns003,Same Name\n"])
@pytest.mark.parametrize("together", [True, False])
def test_two_students_with_one_name_are_never_merged(course, pattern, listed, together):
    if listed:
        roster(course, listed)
    files = {pattern.format(key): work(key) for key in (71, 72)}
    for batch in [files] if together else [dict([each]) for each in files.items()]:
        collect(course, batch)
    found = submitted(course)
    assert sorted(each["hw.ipynb"] for each in found.values()) == [work(71), work(72)]
    if together or listed == ROSTER:
        assert not found.keys() & {"s003", "s004"}


def test_a_worksheet_tells_namesakes_apart(course):
    roster(course, ROSTER)
    rows = [(71, "Same Name", "fourth@example.org"), (72, "Same Name", "third@example.org")]
    roster(course, worksheet(*rows))
    collect(course, {"Same Name_71_assignsubmission_file/hw.ipynb": work(71)})
    assert list(submitted(course)) == ["s004"]


@pytest.mark.parametrize(
    ("name", "export"),
    [
        (f"Same Name_71{FOLDER}", worksheet((71, "Same Name", "fourth@example.org"))),
        ("namesame_71_9_hw.ipynb", f'{CANVAS_HEADER}\n"Name, Same",71,,s004,A\n'),
    ],
    ids=["moodle", "canvas"],
)
def test_a_later_export_moves_a_namesakes_graded_work_to_its_student(course, name, export):
    roster(course, ROSTER)
    (provisional,) = collect(course, {name: work(71)}).intakes
    record(course, {provisional: 6})
    assert not roster(course, export).added
    scores = {grade.student: grade.score for grade in grades(course, [LESSON])}
    assert scores == {"s001": None, "s002": None, "s003": None, "s004": 6}
    assert collect(course, {name: work(71)}).intakes == {"s004": Intake.SAME}


def test_two_submissions_of_one_lesson_are_not_merged(course):
    roster(course, ROSTER)
    collect(course, {"namesame_71_9_hw.ipynb": work(71)})
    collect(course, {"s004/hw.ipynb": work(4)})
    change = roster(course, f'{CANVAS_HEADER}\n"Name, Same",71,,s004,A\n')
    assert "stay apart" in change.remarks[0]
    assert submitted(course) == {"71": {"hw.ipynb": work(71)}, "s004": {"hw.ipynb": work(4)}}


def test_one_students_file_name_does_not_change_the_layout(course):
    odd = "Some Name_3_assignsubmission_file_hw.ipynb"
    assert collect(course, {f"one_5_6_{odd}": work(1)}).intakes.keys() == {"5"}
    plain = {f"s1/{odd}": work(1), "s2/hw.ipynb": work(2), "s3/a_1_2_hw.ipynb": work(3)}
    assert collect(course, plain).intakes.keys() == {"s1", "s2", "s3"}


def test_a_participant_id_holds_for_one_lesson_only(course):
    name = "Student {}_{}_assignsubmission_file/hw.ipynb"
    collect(course, {name.format("One", 1): work("one"), name.format("Two", 2): work("two")})
    collect(course, {name.format("One", 2): work("one", OTHER)})
    assert submitted(course, OTHER) == {"student_one": {"hw.ipynb": work("one", OTHER)}}
    assert len(students(course)) == 2


def test_anonymous_downloads_keep_everyone_apart(course):
    collect(course, {"anon_aB3dE_1_hw.ipynb": work(1), "LATE_anon_Ab3De_2_hw.ipynb": work(2)})
    collect(course, {"Participant_5_assignsubmission_file/hw.ipynb": work(3, OTHER)})
    assert len({student.casefold() for student in submitted(course)}) == 2
    assert list(submitted(course, OTHER)) == ["participant-5"]


def test_collecting_twice_changes_nothing(course):
    def snapshot():
        files = (path for path in course.root.rglob("*") if path.is_file())
        return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in files}

    roster(course, ROSTER)
    files = {"学生甲_LATE_5_6_w.zip": zipped({"a.ipynb": work(1)}), "namesame_7_8_b.ipynb": work(2)}
    collect(course, files)
    before = snapshot()
    assert set(collect(course, files).intakes.values()) == {Intake.SAME}
    assert snapshot() == before


def test_a_resubmission_keeps_the_earlier_work_and_an_old_download_does_not_undo_it(course):
    collect(course, {"one_5_20_hw.ipynb": work("first")})
    assert collect(course, {"one_5_30_hw-1.ipynb": work("second")}).intakes == {"5": "replaced"}
    for old in ({"one_5_20_hw.ipynb": work("first")}, {"one_5_10_hw.ipynb": work("unseen")}):
        assert "later submission" in reasons(collect(course, old))[next(iter(old))]
    assert submitted(course) == {"5": {"hw-1.ipynb": work("second")}}
    assert (course.superseded("5", LESSON) / "1" / "hw.ipynb").read_bytes() == work("first")


def test_the_later_of_two_uploads_is_told_by_its_attachment_id(course):
    files = {"a_5_100_hw-1.ipynb": work("new"), "a_5_99_hw-2.ipynb": work("old")}
    collected = collect(course, files | {"a_5_98_hw.ipynb": work("other", OTHER)}, LESSON)
    assert submitted(course)["5"] == {"hw-1.ipynb": work("new"), "hw.ipynb": work("other", OTHER)}
    assert list(reasons(collected)) == ["a_5_99_hw-2.ipynb"]


def test_a_late_mark_is_reported_and_costs_points_only_with_a_time(course):
    set_due(course, [LESSON], datetime(2020, 3, 1, 16, tzinfo=UTC))
    files = {"one_LATE_5_6_hw.ipynb": work(1), "one_LATE_5_7_timestamp.txt": "2020-01-01 00:00"}
    collected = collect(course, files)
    assert collected.late == ("5",)
    assert "--times" in "".join(collected_lines(collected))
    record(course, {"5": 10})
    (grade,) = grades(course, [LESSON])
    assert (grade.score, grade.submitted_at) == (10, None)
    assert "late" in grade.notes[0]

    assert not collect(course, files, times="id,submitted_at\n5,2020-03-02 17:01\n").late
    record(course, {"5": 10})
    assert grades(course, [LESSON])[0].score == 8


def test_times_come_from_a_worksheet_in_the_courses_zone(course):
    files = {"Student One_11_assignsubmission_file/hw.ipynb": work(1)}
    row = (11, "Student One", "s1@example.org")
    with pytest.raises(GraphmodeError, match="line 2.*01/03/2027"):
        collect(course, files, times=worksheet((*row, "01/03/2027 17:05")))
    assert not students(course)
    collect(course, files, times=worksheet((*row, "Monday, 1 March 2027, 5:05 PM")))
    assert grades(course, [LESSON])[0].submitted_at == datetime(2027, 3, 1, 16, 5, tzinfo=UTC)


def test_the_lesson_is_read_from_the_notebooks_or_asked_for(course):
    utf16 = work(1, OTHER).decode().encode("utf-16")
    assert collect(course, {"s1.zip": zipped({"x.ipynb": utf16})}).lesson == OTHER
    with pytest.raises(GraphmodeError, match="Name it"):
        collect(course, {"s1.ipynb": work(1), "s2.ipynb": work(2, OTHER)})
    with pytest.raises(GraphmodeError, match=f"not submissions of {LESSON}"):
        collect(course, {f"s{i}.ipynb": work(i, OTHER) for i in range(3)}, LESSON)
    assert not submitted(course)


def test_zips_in_zips_are_unpacked_with_their_names(course):
    inner = zipped({"deep/Hw.ipynb": work(1), "deep/hw.ipynb": work(2), "deep": b"file"})
    download = zipped({"one_5_6_work.zip": zipped({"more.zip": inner})})
    collect(course, {"submissions.zip": download})
    assert submitted(course)["5"] == {
        "work/more/deep/Hw.ipynb": work(1),
        "work/more/deep/hw (2).ipynb": work(2),
        "work/more/deep (2)": b"file",
    }


def link_entry():
    entry = zipfile.ZipInfo("hw.ipynb")
    entry.external_attr = (stat.S_IFLNK | 0o777) << 16
    return entry


ONE = zipped({"hw.ipynb": work(1)})


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (with_field(ONE, 24, "<I", 51 * 2**20), "50 MB"),
        (with_field(zipped({"data.bin": b"0"}), 24, "<I", 3 * 2**30), "200 MB"),
        (with_field(ONE, 8, "<H", 1), "encrypted"),
        (with_field(ONE, 16, "<I", 0), "damaged"),
        (ONE[:40], "damaged"),
        (zipped({"a.zip": zipped({"b.zip": zipped({"c.zip": ONE})})}), "nested"),
        (zipped({"a/" * 30 + "hw.ipynb": work(1)}), "nested"),
        (zipped({"../../../../out.ipynb": work(1)}), "leaves the folder"),
        (zipped({link_entry(): "../../elsewhere"}), "link"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refused_file_leaves_its_student_needing_attention(course, content, reason):
    collected = collect(course, {"one_5_6_w.zip": content, "two_7_8_hw.ipynb": work(2)})
    assert submitted(course) == {"5": {}, "7": {"hw.ipynb": work(2)}}
    assert reason in collected.left_out[0].reason
    assert reason in collection_notes(course.submitted("5", LESSON))[0]
    assert grades(course, [LESSON])[0].status == "needs_attention"
    assert not list(course.root.parent.rglob("out.ipynb"))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (with_field(ONE, 24, "<I", 2**31 + 1), "2 GB"),
        (with_field(ONE, 8, "<H", 1), "encrypted"),
        (ONE[:-30], "damaged"),
        (zipped({}), "Nothing"),
        (zipped({"../s1.ipynb": work(1)}), "leaves the folder"),
        (zipped({"/s1/hw.ipynb": work(1)}), "leaves the folder"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unusable_download_is_refused_and_changes_nothing(course, content, cause):
    with pytest.raises(GraphmodeError, match=cause):
        collect_download(course, write(course, "download.zip", content), LESSON)
    assert not students(course)
    assert not submitted(course)


def test_the_course_is_not_collected_into_itself(course):
    collect(course, {"s1.ipynb": work(1)})
    for folder in (course.root.parent, course.step("submitted"), course.submitted("s1", LESSON)):
        with pytest.raises(GraphmodeError, match="overlaps"):
            collect_download(course, folder, LESSON)


def test_links_out_of_a_folder_are_not_followed(course):
    folder = write(course, "in/s1/hw.ipynb", work(1)).parent
    (folder / "key.ipynb").symlink_to(course.source_notebook(LESSON))
    (folder / "all").symlink_to(course.root)
    collected = collect_download(course, folder.parent)
    assert submitted(course) == {"s1": {"hw.ipynb": work(1)}}
    assert set(reasons(collected)) == {"s1/key.ipynb", "s1/all"}


@pytest.mark.parametrize(
    ("name", "users", "user", "file", "rivals"),
    [
        ("team_1_5001_9001_x.ipynb", [], "5001", "x.ipynb", ("1",)),
        ("team_1_5001_9001_x.ipynb", ["5001"], "5001", "x.ipynb", ()),
        ("team_1_5001_text.html", [], "5001", "text.html", ("1",)),
        ("team_1_2_LATE_5001_9001_x.ipynb", [], "5001", "x.ipynb", ()),
        ("team_101_5001_9001_x.ipynb", ["5001"], "5001", "x.ipynb", ()),
        (f"team_1_5001_9001_{LESSON}.ipynb", [], "5001", f"{LESSON}.ipynb", ("1",)),
        (f"one_42_9001_{LESSON}.ipynb", [], "42", f"{LESSON}.ipynb", ()),
        ("one_42_9001_2027_x.ipynb", ["42"], "42", "2027_x.ipynb", ()),
        ("one_501_9001_2027_x.ipynb", [], "501", "2027_x.ipynb", ("9001",)),
        ("one_5_6_x_700_800_y.ipynb", [], "5", "x_700_800_y.ipynb", ()),
    ],
)
def test_canvas_ids_are_told_from_other_numbers(name, users, user, file, rivals):
    found = parse_name(name, users, [LESSON])
    assert (found.user, found.file, found.rivals) == (user, file, rivals)


def test_numbered_canvas_groups_go_to_their_users_and_a_doubt_is_listed(course):
    files = {"team_1_5001_9001_x.ipynb": work(1), "lab_1_5002_9002_x.ipynb": work(2)}
    collected = collect(course, files)
    assert submitted(course) == {"5001": {"x.ipynb": work(1)}, "5002": {"x.ipynb": work(2)}}
    assert "user 5001, but could be from 1" in collected.remarks[0]
    roster(course, f"{CANVAS_HEADER}\nOne,5001,,s1,A\nTwo,5002,,s2,A\n")
    assert "could be" not in "".join(collect(course, files).remarks)
