"""Makes `nbgrader generate_feedback` write our page.

A course names this class in `c.GenerateFeedback.exporter_class`.
"""

from typing import Any

from nbconvert.exporters import Exporter
from traitlets import default

from graphmode.base.errors import GraphmodeError
from graphmode_autograde.course.folder import Course
from graphmode_autograde.course.outline import outline
from graphmode_autograde.gradebook.grades import Grade, grades
from graphmode_autograde.reports.feedback import page_for


class FeedbackExporter(Exporter):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._grades: dict[tuple[str, str], Grade] = {}

    @default("file_extension")
    def _html(self) -> str:
        return ".html"

    def from_filename(self, filename: str, resources: Any = None, **_: Any) -> tuple[Any, Any]:
        course = Course.open(filename)
        student, lesson = resources["nbgrader"]["student"], resources["nbgrader"]["assignment"]
        if (student, lesson) not in self._grades:
            self._grades |= {(each.student, lesson): each for each in grades(course, [lesson])}
        grade = self._grades[student, lesson]
        if grade.awaits_grading:
            # As with `feedback`, there is then no page, where any would mislead.
            raise GraphmodeError(f"No feedback for {student}: {grade.notes[0]}.")
        page = page_for(course, outline(course.release_notebook(lesson)), grade)
        return page, {**resources, "output_extension": self.file_extension}
