from grading.conftest import grader  # noqa: F401
