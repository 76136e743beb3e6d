"""Commands that hand results out: feedback, the class report and grades."""

import sys
from contextlib import redirect_stdout
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from graphmode_autograde.cli.opening import open_course
from graphmode_autograde.cli.parameters import Encoding, Lessons, OneStudent, Output
from graphmode_autograde.course.folder import Course
from graphmode_autograde.course.output import write_output
from graphmode_autograde.plain import counted, say


class Format(StrEnum):
    CSV = "csv"
    JSON = "json"
    CANVAS = "canvas"
    MOODLE = "moodle"


def feedback(
    lessons: Lessons = None,
    student: OneStudent = None,
    preview: Annotated[
        bool, typer.Option("--preview", help="Only write feedback/, and send nothing.")
    ] = False,
) -> None:
    """Write feedback/, and return it through the exchange or pack it for the LMS."""
    from graphmode_autograde.cli.wording import pack_line
    from graphmode_autograde.lms.uploads.feedback_pack import pack_feedback
    from graphmode_autograde.reports.feedback import write_feedback

    course = Course.open()
    done = write_feedback(course, course.choose_released(lessons or ()), student, not preview)
    for each in done:
        if each.written:
            returned = f", {len(each.returned)} returned through the exchange" * bool(each.returned)
            print(f"{each.lesson}: {counted(len(each.written), 'page')} in feedback/{returned}.")
        for pack in () if preview else pack_feedback(course, each.lesson):
            print(pack_line(pack))
        if each.ungraded:
            print(
                f"{each.lesson}: no page for {counted(len(each.ungraded), 'submission')}. "
                f"Run `graphmode-teach grade {each.lesson}` first."
            )
    if not any(each.written or each.ungraded for each in done):
        print("There are no submissions. Run `graphmode-teach collect` and `grade` first.")


def report(lessons: Lessons = None, output: Output = None) -> None:
    """Write the class report, report.html in the course folder."""
    from graphmode_autograde.reports.report import write_report

    course = Course.open()
    print(f"Wrote {write_report(course, course.choose_released(lessons or ()), output)}")


def export(
    lessons: Lessons = None,
    format: Annotated[Format, typer.Option()] = Format.CSV,
    into: Annotated[
        Path | None,
        typer.Option(metavar="LMS_FILE", help="The LMS's own export. A filled copy is written."),
    ] = None,
    column: Annotated[
        str | None, typer.Option(metavar="TITLE", help="The Canvas column for one lesson.")
    ] = None,
    output: Output = None,
    encoding: Encoding = None,
) -> None:
    """Print the grades, one row for each student and lesson, or fill an LMS's gradebook file."""
    from graphmode_autograde.gradebook.export import as_csv, as_json
    from graphmode_autograde.gradebook.grades import Status, grades
    from graphmode_autograde.gradebook.students import students

    course = open_course()
    for name in () if lessons else course.withdrawn():
        print(f"Left out until it is released again: {name}, which has work.", file=sys.stderr)
    if into or column or format in (Format.CANVAS, Format.MOODLE):
        from graphmode_autograde.lms.uploads.export import fill_gradebook

        filled = fill_gradebook(course, format.value, into, lessons or (), column, encoding, output)
        if output:
            write_output(output, filled.content)
        else:
            sys.stdout.buffer.write(filled.content)
        with redirect_stdout(sys.stdout if output else sys.stderr):
            say("\n".join(filled.messages) + f"\nWrote {output}" * bool(output))
        return
    found = grades(course, course.choose_released(lessons) if lessons else None)
    text = as_json(found) if format is Format.JSON else as_csv(found, students(course))
    if output:
        # Without a byte order mark, Excel reads names outside ASCII wrongly.
        marked = format is Format.CSV and not text.isascii()
        write_output(output, text.encode("utf-8-sig" if marked else "utf-8"))
        print(f"Wrote {output}")
    else:
        sys.stdout.buffer.write(text.encode())
    if waiting := sum(each.status is Status.NEEDS_ATTENTION for each in found):
        print(
            f"Without a score, needing attention: {counted(waiting, 'submission')}.",
            file=sys.stderr,
        )
