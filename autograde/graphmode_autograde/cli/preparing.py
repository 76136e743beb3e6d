"""Commands that set a course up: its folder, students, lessons and deadlines."""

from pathlib import Path
from typing import Annotated

import typer

from graphmode.base.errors import GraphmodeError
from graphmode_autograde.cli.opening import open_course
from graphmode_autograde.cli.parameters import Encoding, Lesson, Lessons
from graphmode_autograde.course.dates import parse_when, show_time
from graphmode_autograde.course.folder import CONFIG_FILE, MARKER, Course
from graphmode_autograde.plain import counted, number, say

_WHEN = "Such as 2027-03-01 or '2027-03-01 17:00', in the course's time zone unless one follows."


def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR")],
    roster: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The list of students.")
    ] = None,
    lesson: Annotated[
        list[str] | None,
        typer.Option("--lesson", metavar="LESSON", help="Repeat to choose several. Default: all."),
    ] = None,
    course_id: Annotated[
        str | None, typer.Option(metavar="ID", help="Default: the folder's name.")
    ] = None,
    exchange: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", help="A folder that students can reach. Default: one inside the course."
        ),
    ] = None,
    no_exchange: Annotated[
        bool, typer.Option("--no-exchange", help="Students upload to an LMS.")
    ] = False,
    timezone: Annotated[
        str | None,
        typer.Option(metavar="ZONE", help="For deadlines, such as Europe/Paris. Default: UTC."),
    ] = None,
    late_per_day: Annotated[
        float | None,
        typer.Option(metavar="PERCENT", help="What each started day of lateness costs."),
    ] = None,
    encoding: Encoding = None,
) -> None:
    """Make a course. Given a course and only --lesson, add those lessons to it."""
    from graphmode_autograde.cycle.creation import DEFAULT_EXCHANGE, add_lessons, create_course
    from graphmode_autograde.lms.roster.enrolling import enrol, read_roster

    settings = (roster, course_id, exchange, no_exchange, timezone, late_per_day)
    if lesson and (folder / MARKER).exists() and not any(settings):
        added = add_lessons(Course.open(folder), lesson)
        print(f"Added {', '.join(added)}." if added else "The course has these lessons already.")
        return
    if exchange and no_exchange:
        raise GraphmodeError("Give either --exchange or --no-exchange.")
    listed = read_roster(roster, encoding) if roster else None
    place = exchange.expanduser().resolve() if exchange else DEFAULT_EXCHANGE
    course = create_course(
        folder,
        lessons=lesson or (),
        course_id=course_id,
        exchange=None if no_exchange else place,
        timezone=timezone or "UTC",
        late_per_day=late_per_day,
    )
    size = counted(len(course.lessons()), "lesson")
    print(f"Made the course {course.course_id} in {course.root}, with {size}.")
    if listed:
        enrolled = enrol(course, listed)
        print(f"Added {counted(len(enrolled.added), 'student')}.")
        for remark in enrolled.remarks:
            say(f"  {remark}")
    if not (course.exchange or no_exchange):
        print("Windows has no exchange, so students upload their notebooks to your LMS.")
    elif not (exchange or no_exchange):
        print(
            "The exchange is inside the course, which suits a trial. For a class, set "
            f"c.Exchange.root in {CONFIG_FILE} to a shared folder, or remove it to use an LMS."
        )
    print("Next, in that folder: graphmode-teach release LESSON --due WHEN")


def roster(
    file: Annotated[Path, typer.Argument(metavar="FILE")], encoding: Encoding = None
) -> None:
    """Add or update students, from a CSV list or an LMS's own export. Nobody is removed."""
    from graphmode_autograde.cli.wording import roster_lines
    from graphmode_autograde.lms.roster.enrolling import enrol, read_roster

    course = Course.open()
    with course.lock():
        say("\n".join(roster_lines(enrol(course, read_roster(file, encoding)))))


def release(
    lessons: Lessons = None,
    due: Annotated[
        str | None, typer.Option(metavar="WHEN", help=f"{_WHEN} `none` removes it.")
    ] = None,
    standalone: Annotated[
        bool,
        typer.Option(
            "--standalone", help="From now on also write notebooks that work alone, as on Colab."
        ),
    ] = False,
) -> None:
    """Write release/, post to the exchange, and write the students' bundle to dist/."""
    course = open_course()
    when = None if due is None or due.lower() == "none" else parse_when(due, course.timezone)
    from graphmode_autograde.cycle.release import release
    from graphmode_autograde.cycle.standalone import standalone_folder

    alone = standalone_folder(course)
    if standalone:
        alone.mkdir(parents=True, exist_ok=True)
    done = release(course, lessons or (), "keep" if due is None else when)
    for each in done.lessons:
        rubric = each.rubric
        deadline = f"due {show_time(rubric.due, course.timezone)}" if rubric.due else "no due date"
        print(
            f"Released {rubric.lesson}: {number(sum(rubric.points.values()))} points, {deadline}."
        )
        if each.files:
            say(f"  Students also get: {', '.join(each.files)}")
        if each.left_out:
            say(f"  Left out, since a lesson has one notebook: {', '.join(each.left_out)}")
        if each.submissions:
            print(f"  If tests or points changed, run `graphmode-teach grade {rubric.lesson}`.")
    if course.exchange:
        print(f"Posted to {course.exchange / course.course_id}")
    print(f"The students' bundle is {done.bundle}")
    if alone.is_dir():
        print(f"The notebooks that work alone are in {alone}")


def extend(
    student: Annotated[str, typer.Argument(metavar="STUDENT")],
    lesson: Lesson,
    until: Annotated[str, typer.Option(metavar="WHEN", help=_WHEN)],
) -> None:
    """Give one student a later deadline, before or after they submit."""
    from graphmode_autograde.gradebook.schedule import extend

    course = Course.open()
    (name,), when = course.choose_released([lesson]), parse_when(until, course.timezone)
    standing = extend(course, student, name, when)
    print(f"{name} is due {show_time(when, course.timezone)} for {student}.")
    if standing.score is not None:
        print(
            f"The score is {number(standing.score)}, with a late penalty of "
            f"{number(standing.late_penalty)}. Run `graphmode-teach feedback {name}` to tell them."
        )
