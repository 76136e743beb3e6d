from datetime import UTC, datetime, timedelta

import pytest

from graphmode.base.errors import GraphmodeError
from graphmode_autograde.cli.wording import collected_lines
from graphmode_autograde.gradebook.grades import grades
from graphmode_autograde.gradebook.schedule import extend, set_due
from graphmode_autograde.gradebook.students import students
from graphmode_autograde.lms.uploads.moodle_export import fill_moodle
from lms.samples import LESSON, collect, record, roster, work, workbook, write

DUE = datetime(2020, 12, 1, 16, tzinfo=UTC)
PLAIN = {"s1.ipynb": work(1), "s2.ipynb": work(2)}
MOODLE = {"Student One_11_assignsubmission_file/hw.ipynb": work(1)}
THREE_DAYS_LATE = "Friday, 4 December 2020, 8:53 AM"
SATURDAY = "Saturday, 5 December 2020, 5:00 PM"
EXTENDED = f"Submitted for grading - Extension granted until: {SATURDAY} -  - "


@pytest.fixture
def course(course):
    set_due(course, [LESSON], DUE)
    return course


def sheet(*rows, status="Submitted for grading -  - ", due="", maximum="10.00"):
    """Rows are a participant id, a name and a group."""
    return (
        "Identifier,Full name,Status,Due date,Group,Grade,Maximum grade,Grade can be changed,"
        "Last modified (submission),Last modified (grade)\n"
    ) + "".join(
        f'Participant {key},{name},"{status}","{due}",{group},,"{maximum}",Yes,'
        f'"{THREE_DAYS_LATE}",-\n'
        for key, name, group in rows or [(11, "Student One", "")]
    )


def scores(course):
    record(course, dict.fromkeys(course.submitters(LESSON), 10))
    return [grade.score for grade in grades(course, [LESSON]) if grade.score is not None]


def table(*times):
    return "id,submitted_at\n" + "".join(f"s{i},{each}\n" for i, each in enumerate(times, 1))


@pytest.mark.parametrize(
    ("times", "remark"),
    [
        (table("24/12/2020 09:15", "02/12/2020 09:15"), ""),
        (table("12/24/2020 9:15 AM", "12/2/2020 9:15 AM"), ""),
        (table("24.12.2020 09:15", "2.12.2020 09:15"), ""),
        (table("2020-12-24 09:15", "02/12/2020 09:15"), "day first"),
        (table("2020-12-24 09:15", "12/2/20 9:15"), "month first"),
        (table("2020-12-24 17:15 JST", "2020-12-02 16:15 +08"), ""),
        (
            workbook(
                [["id", "Submitted at"]]
                + [
                    [f"s{i}", datetime(2020, 12, day, 9, 15, 0, 2000)]
                    for i, day in ((1, 24), (2, 2))
                ]
            ),
            "",
        ),
    ],
    ids=range(7),
)
def test_the_file_or_the_term_settles_a_date(course, times, remark):
    said = collect(course, PLAIN, times=times).remarks
    assert [remark in each for each in said] == [True] * bool(remark)
    assert [grade.submitted_at for grade in grades(course, [LESSON])] == [
        datetime(2020, 12, day, 8, 15, tzinfo=UTC) for day in (24, 2)
    ]


@pytest.mark.parametrize(
    ("times", "cause"),
    [
        (table("11/12/2020 09:15"), "line 2.*could begin with the day"),
        (table("24/12/2020 09:15", "12/24/2020 09:15"), "line 3.*another order"),
        (table("2020-12-24"), "no time of day"),
        (table("44189.385"), "is a number"),
        (table("2020-12-24 09:15 CST"), "zone"),
        (table("24. Dezember 2020 09:15"), "in English"),
    ],
)
def test_a_doubtful_time_is_refused_with_its_cause(course, times, cause):
    with pytest.raises(GraphmodeError, match=cause):
        collect(course, PLAIN, times=times)
    assert not students(course)


def test_the_later_of_two_rows_counts_and_those_without_a_time_are_listed(course):
    times = table("2020-12-02 09:15") + "s1,2020-12-01 09:15\nnobody,2020-12-01 09:15\n"
    said = "\n".join(collected_lines(collect(course, PLAIN, times=times)))
    assert scores(course) == [9, 10]
    assert "s1 has 2 times, on lines 2, 3; the latest counts, 2020-12-02 09:15 CET" in said
    assert "nobody (line 4) matches no student" in said
    assert "No time in times.csv, so no late penalty:\n  s2" in said


def test_a_time_for_namesakes_is_not_guessed(course):
    roster(course, "id,name\ns1,Same Name\ns2,Same Name\n")
    collected = collect(course, PLAIN, times="name,submitted_at\nSame Name,2020-12-02 09:15\n")
    assert "could be for s1 or s2" in collected.remarks[0]
    assert scores(course) == [10, 10]


@pytest.mark.parametrize(
    ("name", "times"),
    [
        (
            "Team 1_1_assignsubmission_file/hw.ipynb",
            sheet((1, "Student One", "Team 1"), (2, "Student Two", "Team 1")),
        ),
        ("team_1_5001_9001_hw.ipynb", "id,group,submitted_at\nother,Team 1,2020-12-04 08:53\n"),
        ("team_1_5001_9001_hw.ipynb", "id,submitted_at\nTeam 1,2020-12-04 08:53\n"),
    ],
    ids=["moodle", "column", "id"],
)
def test_a_groups_work_gets_its_members_time(course, name, times):
    assert not collect(course, {name: work(1)}, times=times).untimed
    assert scores(course) == [7]


def test_a_group_does_not_get_the_time_of_a_participant_with_its_number(course):
    files = {"Team A_1_assignsubmission_file/hw.ipynb": work(1)}
    assert collect(course, files, times=sheet((1, "Student One", "Team B"))).untimed == ("team_a",)


@pytest.mark.parametrize(
    "times",
    [
        sheet(status=EXTENDED),
        sheet(status=f"Submitted for grading - 2 days late - Extension granted until: {SATURDAY}"),
        sheet(status=EXTENDED.replace("-", "–")),
        sheet(due=SATURDAY),
        sheet(status=EXTENDED, due="Tuesday, 1 December 2020, 5:00 PM"),
        "name,submitted_at,due_date\nStudent One,2020-12-04 08:53,2020-12-05 17:00\n",
    ],
    ids=range(6),
)
def test_a_students_own_deadline_is_honoured_once(course, times):
    with course.lock():
        said = collect(course, MOODLE, times=times).remarks
    assert said == ("extended to 2020-12-05 17:00 CET: student_one",)
    assert scores(course) == [10]
    assert not collect(course, MOODLE, times=times).remarks


def test_a_deadline_in_the_file_never_shortens_one(course):
    collect(course, MOODLE)
    extend(course, "student_one", LESSON, DUE + timedelta(days=9))
    (said,) = collect(course, MOODLE, times=sheet(due="1 December 2020, 5:00 PM")).remarks
    assert "keeping a later deadline" in said
    assert scores(course) == [10]
    set_due(course, [LESSON], None)
    assert "no due date here" in collect(course, MOODLE, times=sheet(status=EXTENDED)).remarks[0]


def test_an_extension_granted_after_collection_holds_the_grade_back(course):
    collect(course, MOODLE, times=sheet())
    assert scores(course) == [7]
    path = write(course, "w.csv", sheet(status=EXTENDED))
    filled = fill_moodle(course, path)
    assert filled.content == path.read_bytes() and "--times" in filled.messages[1]
    collect(course, MOODLE, times=sheet(status=EXTENDED))
    assert b',10.00,"10.00"' in fill_moodle(course, path).content


def test_a_translated_extension_is_listed_beside_a_penalty(course):
    collect(course, MOODLE, times=sheet())
    scores(course)
    status = "Abgegeben - Verlängert bis: Samstag, 5. Dezember 2020, 17:00 - "
    said = fill_moodle(course, write(course, "w.csv", sheet(status=status))).messages
    assert said[1].endswith("Moodle's deadline, 'Samstag, 5. Dezember 2020, 17:00'")


def test_a_draft_is_graded_and_listed(course):
    times = sheet(status="Draft (not submitted) -  - ")
    assert "draft" in collect(course, MOODLE, times=times).remarks[0]
    assert scores(course) == [7]
    assert "draft" in grades(course, [LESSON])[0].notes[0]
    assert "draft" in fill_moodle(course, write(course, "w.csv", times)).messages[1]


@pytest.mark.parametrize(("maximum", "grade"), [("10.000", ",7.00,"), ("100,000", ',"70,00",')])
def test_a_maximum_may_have_three_decimals(course, maximum, grade):
    collect(course, MOODLE, times=sheet())
    scores(course)
    filled = fill_moodle(course, write(course, "w.csv", sheet(maximum=maximum)))
    assert grade in filled.content.decode()


def test_a_worksheets_time_is_found_by_its_title(course):
    titles = "Last modified (grade),Last modified (submission)"
    times = f'Identifier,{titles}\nParticipant 11,-,"{THREE_DAYS_LATE}"\n'
    collect(course, MOODLE, times=times)
    assert scores(course) == [7]


def test_a_blind_worksheet_that_shows_names_is_a_roster(course):
    roster(course, sheet((9, "Participant 9 (Student One)", "")))
    assert [each.name for each in students(course)] == ["Student One"]
