"""Makes files in the shapes that Canvas, Moodle and spreadsheets give them."""

import io
import json
import zipfile

import nbformat
import openpyxl

from graphmode_autograde.gradebook.ledger import Ledger
from graphmode_autograde.grading.result import Result
from graphmode_autograde.lms.downloads.collect import collect_download
from graphmode_autograde.lms.roster.enrolling import enrol, read_roster

LESSON, OTHER = "41_sorting", "42_searching"
CANVAS_HEADER = "Student,ID,SIS User ID,SIS Login ID,Section"
MOODLE_HEADER = (
    'Identifier,"Full name","Email address",Status,Grade,"Maximum Grade","Grade can be changed",'
    '"Last modified (submission)","Last modified (grade)","Feedback comments"'
)


def small_lesson(lesson):
    marks = {"grade": True, "grade_id": "all", "points": 10, "locked": True, "solution": False}
    cells = [
        nbformat.v4.new_code_cell(f'import graphmode\ngraphmode.start("{lesson}")'),
        nbformat.v4.new_code_cell("assert 1", metadata={"nbgrader": marks | {"schema_version": 3}}),
    ]
    kernel = {"name": "python3", "language": "python", "display_name": "Python 3"}
    return nbformat.writes(nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": kernel}))


def work(mark, lesson=LESSON):
    return json.dumps({"cells": [{"source": f'graphmode.start("{lesson}")'}], "by": mark}).encode()


def zipped(files):
    """A name given as bytes is stored as it is, without the flag for UTF-8."""
    packed = io.BytesIO()
    stand_ins = {}
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            if isinstance(name, bytes):
                stand_in = str(len(stand_ins)).rjust(len(name), "~")
                stand_ins[stand_in.encode()] = name
                name = stand_in
            archive.writestr(name, data)
    data = packed.getvalue()
    for stand_in in sorted(stand_ins, key=len, reverse=True):
        data = data.replace(stand_in, stand_ins[stand_in])
    return data


def workbook(*sheets):
    """An .xlsx file with a sheet for each list of rows."""
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for index, rows in enumerate(sheets):
        sheet = book.create_sheet(f"Page {index + 1}", index)
        for row in rows:
            sheet.append(row)
    book.save(saved)
    return saved.getvalue()


def write(course, name, content):
    path = course.root.parent / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def collect(course, files, lesson=None, times=None):
    times = times and write(course, "times.csv", times)
    return collect_download(course, write(course, "download.zip", zipped(files)), lesson, times)


def roster(course, text):
    return enrol(course, read_roster(write(course, "roster.csv", text)))


def submitted(course, lesson=LESSON):
    """Each student's files."""
    return {
        student: {
            path.relative_to(course.submitted(student, lesson)).as_posix(): path.read_bytes()
            for path in course.submitted(student, lesson).rglob("*")
            if path.is_file() and path.name not in ("graphmode_notes.json", "timestamp.txt")
        }
        for student in course.submitters(lesson)
    }


def record(course, scores, lesson=LESSON):
    """A score of None is a submission that needs attention."""
    results = [
        Result(student, lesson, "x", scores={"all": score})
        if score is not None
        else Result(student, lesson, "x", problem="the notebook is empty")
        for student, score in scores.items()
    ]
    with Ledger(course) as ledger:
        ledger.record(results)


def worksheet(*rows, maximum="10.00"):
    """Rows are a participant id, a name, an email and optionally a time."""
    lines = [
        f'"Participant {key}","{name}",{email},"Submitted for grading",,{maximum},Yes,'
        f'"{time[0] if time else "-"}",-,'
        for key, name, email, *time in rows
    ]
    return "\ufeff" + "\n".join([MOODLE_HEADER, *lines]) + "\n"
