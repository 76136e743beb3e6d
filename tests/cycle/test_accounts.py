"""An instructor and two students on one exchange, each under a Unix user id of their own.

The ids are unused numbers, so no account is made. Only their names are stood in for: every
permission is the kernel's. Each step runs in a fork, since other users may be unable to read this
Python's own files.
"""

import json
import os
import shutil
import sys
import tempfile
import traceback
from contextlib import ExitStack
from pathlib import Path
from unittest import mock

import pytest

from course import term
from course.term import LESSON
from graphmode.handin.feedback import latest_feedback
from graphmode.handin.submitting import hand_in
from graphmode.workspace.enrolment import Enrolment
from graphmode_autograde.course.folder import Course

pytestmark = pytest.mark.skipif(
    sys.platform != "linux" or os.geteuid() != 0, reason="only root can act as other users"
)

NAMES = ("instructor", "ada", "bob")


class Term:
    def __init__(self, root, template, ids, umask):
        self.root, self.ids, self.umask = root, ids, umask
        self.exchange = root / "exchange"
        self.enrolment = Enrolment("course", str(self.exchange))
        self.folder = root / "instructor" / "course"
        shutil.copytree(template, self.folder, ignore=shutil.ignore_patterns("exchange"))
        for name in NAMES[1:]:
            (root / name).mkdir()
        self.exchange.mkdir()
        for path in (self.exchange, root / "instructor", *(root / "instructor").rglob("*")):
            os.chown(path, ids["instructor"], ids["instructor"])
        for name in NAMES:
            os.chown(root / name, ids[name], ids[name])
        # As the instructors' page says to. The instructor's home is left open.
        for closed in (self.folder, root / "ada", root / "bob"):
            closed.chmod(0o700)

    def run(self, name, step):
        """The step's value, which must be JSON."""
        home, names = self.root / name, {number: each for each, number in self.ids.items()}
        with (
            mock.patch.dict(os.environ, HOME=str(home), JUPYTER_DATA_DIR=str(home / "jupyter")),
            mock.patch("nbgrader.utils.get_osusername", lambda: name),
            mock.patch("nbgrader.utils.find_owner", lambda path: names[os.stat(path).st_uid]),
        ):
            if not self.ids[name]:
                return step(self, name)
            reader, writer = os.pipe()
            if (pid := os.fork()) == 0:
                try:
                    os.setgroups([])
                    os.setgid(self.ids[name])
                    os.setuid(self.ids[name])
                    os.umask(self.umask)
                    os.write(writer, json.dumps([step(self, name), ""]).encode())
                except BaseException:
                    os.write(writer, json.dumps([None, traceback.format_exc()]).encode())
                finally:
                    os._exit(0)
        os.close(writer)
        with open(reader) as pipe:
            value, error = json.load(pipe)
        os.waitpid(pid, 0)
        assert not error, error
        return value

    def teach(self, *arguments):
        done = term.teach(self.folder, *arguments)
        assert done.code == 0, done.err
        return done.out

    def release(self, _):
        term.configure(Course.open(self.folder), f"c.Exchange.root = {str(self.exchange)!r}")
        self.teach("release", LESSON)

    def hand_in(self, name):
        posted = self.exchange / "course" / "outbound" / LESSON / f"{LESSON}.ipynb"
        notebook = self.root / name / LESSON / posted.name
        notebook.parent.mkdir()
        notebook.write_text(posted.read_text().replace("YOUR CODE HERE", f"work of {name}"))
        return hand_in(LESSON, notebook, self.enrolment).student

    def mark(self, _):
        collected, course = self.teach("collect"), Course.open(self.folder)
        term.record(course, term.result("ada"), term.result("bob"))
        for name in NAMES[1:]:
            term.mark(course, name, LESSON, "double-answer", comment=f"feedback for {name}")
        self.teach("feedback")
        return collected

    def feedback(self, name):
        page = latest_feedback(LESSON, self.root / name / LESSON, self.enrolment).page
        return [each for each in NAMES if f"feedback for {each}" in page.read_text()]

    def look_around(self, _):
        """Whose work and feedback is in the files that this user can find and read."""
        texts = [
            Path(folder, file).read_bytes()
            for folder, _, files in os.walk(self.root)
            for file in files
            if os.access(Path(folder, file), os.R_OK)
        ]
        wanted = [f"{kind} {name}" for kind in ("work of", "feedback for") for name in NAMES]
        return [words for words in wanted if any(words.encode() in text for text in texts)]

    def replace_the_course(self, _):
        """With an inbound folder of their own in its place, a student would get everyone's work."""
        try:
            (self.exchange / "course").rename(self.exchange / "aside")
        except PermissionError:
            return "refused"

    def play(self):
        self.run("instructor", Term.release)
        assert [self.run(name, Term.hand_in) for name in NAMES[1:]] == ["ada", "bob"]
        assert "Skipped" not in self.run("instructor", Term.mark)
        assert [self.run(name, Term.feedback) for name in NAMES[1:]] == [["ada"], ["bob"]]


@pytest.fixture
def terms(own_course):
    """With a generous umask and with a strict one. pytest's own folder is closed to other users."""
    import pwd

    taken = {account.pw_uid for account in pwd.getpwall()}
    unused = dict(zip(NAMES, sorted(set(range(61000, 62000)) - taken), strict=False))
    with ExitStack() as stack:

        def new_term(ids, umask):
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            folder.chmod(0o755)
            return Term(folder, own_course.root, ids, umask)

        # Played once as root, so that the forks find everything imported.
        new_term(dict.fromkeys(NAMES, 0), 0o022).play()
        yield [new_term(unused, umask) for umask in (0o002, 0o077)]


def test_each_student_can_read_only_their_own_work_and_feedback(terms):
    if not terms[0].run("instructor", lambda *_: os.access(term.__file__, os.R_OK)):
        pytest.skip("other users cannot read this checkout")
    for each in terms:
        each.play()
        for name in NAMES[1:]:
            assert each.run(name, Term.look_around) == [f"work of {name}", f"feedback for {name}"]
            assert each.run(name, Term.replace_the_course) == "refused"
        assert len(each.run("instructor", Term.look_around)) == 4
