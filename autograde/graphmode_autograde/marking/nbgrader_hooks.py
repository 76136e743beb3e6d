"""What a course's nbgrader_config.py changes in nbgrader."""

from pathlib import Path

from traitlets.config import Config

from graphmode_autograde.course.folder import gradebook_url
from graphmode_autograde.course.materials import HELD_BACK


def configure(config: Config) -> None:
    """Send Formgrader's Autograde and `nbgrader autograde` through graphmode's grader."""
    config.Autograde.exporter_class = "graphmode_autograde.marking.exporter.GradingExporter"
    # So that nbgrader's own commands do not copy it to release/ or feedback/ either.
    config.CourseDirectory.ignore.append(HELD_BACK)
    directory = config.CourseDirectory
    # nbgrader puts the path into a URL as it is.
    if {"?", "%"}.intersection(str(directory.get("root", ""))):
        directory.setdefault("db_url", gradebook_url(Path(directory.root)))
    withheld = "graphmode_autograde.cycle.generation.WithholdCases"
    config.GenerateAssignment.preprocessors.insert(0, withheld)
