"""What a course's nbgrader_config.py changes in nbgrader."""

from traitlets.config import Config


def configure(config: Config) -> None:
    """Send Formgrader's Autograde and `nbgrader autograde` through graphmode's grader."""
    config.Autograde.exporter_class = "graphmode_autograde.marking.exporter.GradingExporter"
