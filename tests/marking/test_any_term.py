"""Seeded sequences of a term's steps, some killed half way, against a model of what is owed."""

import csv
import io
import math
import os
import random
import signal
import sys
from datetime import timedelta
from types import SimpleNamespace

import pytest
from nbgrader.api import Gradebook
from nbgrader.coursedir import CourseDirectory
from sqlalchemy import Engine, event

from course.term import DUE, ESSAY, drop, editing, exported, filled, teach
from graphmode_autograde.formgrader.rows import Rows
from graphmode_autograde.gradebook.grades import grades
from graphmode_autograde.gradebook.students import Student, add_students
from graphmode_autograde.marking import batch, pool
from graphmode_autograde.marking.released import released_assignment
from graphmode_autograde.reports.analysis import summarise

WRITES = ("INSERT", "UPDATE", "DELETE")
STUDENTS = ("s1", "s2")
ANSWERS = {
    "right": "def negate(x): return -x",
    "small numbers only": "def negate(x): return -x % -100",
    "wrong": "def negate(x): return x",
}


class Term:
    """Takes each step through the command line, and notes what it should lead to."""

    def __init__(self, course, seed, grade):
        self.course, self.random, self.grade = course, random.Random(seed), grade
        self.points, self.lenient = {"own_test": 4, "why": 3, "sketch": 1}, False
        self.due, self.now, self.until = DUE, DUE - timedelta(hours=30), {}
        self.handed_in, self.collected, self.graded, self.marks = {}, {}, {}, {}
        self.kills = self.scores_seen = 0

    def release(self):
        change = self.random.choice(["points", "points", "check", "due"])
        if change == "points":
            name = self.random.choice(list(self.points))
            self.points = {**self.points, name: self.random.choice([0, 2, 4, 6])}
        elif change == "check":
            self.lenient = not self.lenient
        else:
            self.due = DUE + timedelta(hours=self.random.randint(-40, 40))
        with editing(self.course.source_notebook(ESSAY)) as cells:
            for name, points in self.points.items():
                cells[name].metadata.nbgrader.points = points
            big, small = "31337", "42"
            test = cells["own_test"].source.replace(small, big)
            cells["own_test"].source = test.replace(big, small) if self.lenient else test
        self.run("release", ESSAY, "--due", self.due.isoformat())

    def collect(self):
        for student in self.random.sample(STUDENTS, self.random.randint(1, 2)):
            self.now += timedelta(hours=self.random.randint(1, 30))
            answer = self.random.choice(list(ANSWERS))
            text = filled(self.course, ESSAY, negate=ANSWERS[answer], why=f"At {self.now}.")
            drop(self.course, student, ESSAY, self.now, {f"{ESSAY}.ipynb": text})
            self.handed_in[student] = (answer, self.now)
        self.run("collect", ESSAY)
        self.collected = dict(self.handed_in)

    def regrade(self):
        # Graded here first, so that a process that is killed holds none of the grader's pipes.
        assignment, limits = released_assignment(self.course, ESSAY), batch.Limits()
        for student in self.collected:
            self.grade(batch.job_for(self.course, assignment, student, limits))
        self.run("grade", "--jobs", "1", *self.random.choice([[], ["--force"]]))
        for student, work in self.collected.items():
            passes = work[0] == "right" or (work[0] != "wrong" and self.lenient)
            self.graded[student] = (work, self.points, passes)

    def mark(self):
        with Gradebook(self.course.db_url) as gradebook:
            for student in self.graded:
                for name, points in self.points.items():
                    if self.random.random() < (0.3 if name == "own_test" else 0.8):
                        row = gradebook.find_grade(name, ESSAY, ESSAY, student)
                        row.manual_score = points * self.random.choice([0, 0.5, 1])
                        row.extra_credit = self.random.choice([0, 0, 0, 0, 1])
                        row.needs_manual_grade = False
                        self.marks[student, name] = (row.manual_score, row.extra_credit)
            gradebook.db.commit()

    def extend(self):
        student = self.random.choice(STUDENTS)
        self.until[student] = self.due + timedelta(hours=self.random.randint(0, 80))
        self.run("extend", student, ESSAY, "--until", self.until[student].isoformat())

    def run(self, *command):
        if self.random.random() < 0.5:
            writes = {"release": 70, "collect": 20, "grade": 30, "extend": 8}[command[0]]
            self.kills += killed(self.course, command, self.random.randint(1, writes))
            self.check_what_always_holds()
        done = teach(self.course.root, *command)
        assert done.code == 0, done.err

    def owed(self, student):
        if student not in self.graded:
            return None
        work, points, passes = self.graded[student]
        if (work, points) != (self.collected[student], self.points):
            return None
        total = 0
        for name, worth in points.items():
            if (student, name) in self.marks:
                given, extra = self.marks[student, name]
                total += min(given, worth) + extra
            elif name == "own_test":
                total += worth * passes
            elif worth:
                return None
        late = work[1] - max(self.due, self.until.get(student, self.due))
        return total * (1 - min(10, max(0, math.ceil(late / timedelta(days=1)))) / 10)

    def check_what_always_holds(self):
        with Gradebook(self.course.db_url) as gradebook:
            for (student, name), given in self.marks.items():
                row = gradebook.find_grade(name, ESSAY, ESSAY, student)
                assert (row.manual_score, row.extra_credit) == given
        for grade in grades(self.course):
            extra = sum(mark[1] for key, mark in self.marks.items() if key[0] == grade.student)
            assert 0 <= (grade.score or 0) <= grade.max_score + extra

    def check_that_all_views_agree(self):
        rows = exported(self.course, ESSAY)
        table = csv.DictReader(io.StringIO(teach(self.course.root, "export", ESSAY).out))
        cells = {row["student"]: row["score"] and float(row["score"]) for row in table}
        assert teach(self.course.root, "feedback", ESSAY).code == 0
        config = self.course.config
        formgrader = Rows(self.course, CourseDirectory(config=config), config=config)
        shown = {row["student"]: row["score"] for row in formgrader.get_submissions(ESSAY)}
        for student, row in rows.items():
            score, page = row["score"], self.course.feedback(student, ESSAY) / f"{ESSAY}.html"
            assert score == pytest.approx(self.owed(student))
            assert shown.get(student) == score
            assert cells[student] == ("" if score is None else score)
            assert (row["status"] == "missing") == (student not in self.collected)
            if score is None:
                assert not page.exists() or "No score yet" in page.read_text(encoding="utf-8")
                continue
            self.scores_seen += 1
            if row["max_score"]:
                headline = f">{round(score, 2):g} of {row['max_score']:g} points<"
                assert headline in page.read_text(encoding="utf-8")
            with Gradebook(self.course.db_url) as gradebook:
                theirs = gradebook.find_submission(ESSAY, student)
                assert theirs.late_submission_penalty == row["late_penalty"]
        report = summarise(self.course, ESSAY, grades(self.course, [ESSAY]))
        raw = [row["raw_score"] for row in rows.values() if row["score"] is not None]
        assert list(report.scores) == raw


def killed(course, command, writes):
    """Whether the command was killed, just before that many writes to the disk or the database."""
    if child := os.fork():
        return os.WIFSIGNALED(os.waitpid(child, 0)[1])
    left = iter(range(writes - 1))

    def write(*_):
        if next(left, None) is None:
            os.kill(os.getpid(), signal.SIGKILL)

    try:
        sys.addaudithook(lambda name, _: name in ("os.rename", "os.remove", "os.mkdir") and write())
        event.listen(Engine, "commit", write)
        event.listen(Engine, "after_cursor_execute", lambda *a: a[2][:6] in WRITES and write())
        teach(course.root, *command)
    finally:
        os._exit(0)


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("seed", range(2))
def test_every_view_shows_what_is_owed_and_no_mark_is_lost(own_course, grader, monkeypatch, seed):
    results = {}

    def grade(job):
        if (job.student, job.fingerprint) not in results:
            results[job.student, job.fingerprint] = grader.grade(job)
        return results[job.student, job.fingerprint]

    borrowed = SimpleNamespace(grade=grade, device=lambda lesson: "cpu", close=lambda: None)
    monkeypatch.setattr(pool, "Grader", lambda *_: borrowed)
    monkeypatch.setattr(pool, "describe_protections", lambda limits: "")
    add_students(own_course, map(Student, STUDENTS))
    term = Term(own_course, seed, grade)
    steps = [*[term.release, term.regrade] * 3, *[term.collect, term.mark, term.extend] * 2]
    term.random.shuffle(steps)
    for step in (term.collect, term.regrade, term.mark, *steps, term.regrade, term.mark):
        step()
        term.check_what_always_holds()
        term.check_that_all_views_agree()
    assert term.kills and term.scores_seen
