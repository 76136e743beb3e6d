"""What nbgrader's Assignment List and Validate do in a student's JupyterLab."""

from pathlib import Path

from traitlets.config import Config

from graphmode.handin.exchange import exchange_config
from graphmode.lab.validation import skip_demonstrations
from graphmode.workspace.folder import workspace_at

# nbgrader's 30 seconds a cell can end TensorFlow's first import on a slow machine.
_CELL_SECONDS = 180


def settings(root: str) -> Config:
    enrolment = workspace_at(Path(root)).enrolment
    has_exchange = enrolment is not None and enrolment.exchange is not None
    config = exchange_config(enrolment, Path(root)) if enrolment and has_exchange else Config()
    config.Execute.timeout = _CELL_SECONDS
    config.Execute.on_notebook_start = skip_demonstrations
    return config
