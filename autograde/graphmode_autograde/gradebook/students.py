"""The course's students, as the gradebook holds them."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass

from graphmode_autograde.course.folder import Course, check_student_id
from graphmode_autograde.gradebook.tables import STUDENT, transaction


@dataclass(frozen=True)
class Student:
    id: str
    first_name: str = ""
    last_name: str = ""
    email: str = ""
    lms_user_id: str = ""

    @property
    def name(self) -> str:
        return f"{self.first_name} {self.last_name}".strip()


def students(course: Course) -> list[Student]:
    with transaction(course.db_url) as connection:
        rows = connection.execute(STUDENT.select().order_by(STUDENT.c.id)).mappings()
        return [Student(**{name: value or "" for name, value in row.items()}) for row in rows]


def add_students(course: Course, students: Iterable[Student]) -> None:
    """Add or update students, all or none. An empty field keeps what the gradebook has."""
    with transaction(course.db_url) as connection:
        for student in students:
            check_student_id(student.id)
            known = {name: value for name, value in asdict(student).items() if value}
            update = STUDENT.update().where(STUDENT.c.id == student.id)
            if not connection.execute(update, known).rowcount:
                connection.execute(STUDENT.insert(), known)
