"""A standalone notebook as a student on a hosted kernel solves, runs and downloads it."""

import copy
import json
import os
import re
import subprocess

import nbformat
from jupyter_client import AsyncKernelManager
from nbclient import NotebookClient

from graphmode.ipynb import layout
from graphmode_autograde.cycle.standalone import standalone_folder

# TensorFlow 2.20 writes these at its first session, whatever level is set.
_GREETING = re.compile(r".*(before absl::InitializeLog|MLIR V1 optimization pass).*")


def solved(course, lesson):
    notebook = nbformat.read(standalone_folder(course) / f"{lesson}.ipynb", 4)
    source = nbformat.read(course.source_notebook(lesson), 4)
    for name in layout.exercise_ids(notebook):
        layout.answer_cell(notebook, name).source = layout.answer_cell(source, name).source
    return notebook


def run(notebook, python, folder):
    """In a kernel of that Python, which is given no path to this checkout."""
    kernel = AsyncKernelManager()
    kernel.kernel_spec.argv = [str(python), "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    client = NotebookClient(notebook, kernel, timeout=900, startup_timeout=600, allow_errors=True)
    environment = {
        name: value
        for name, value in os.environ.items()
        # Under pytest's name, a kernel would not show what C++ writes.
        if not name.startswith(("PYTHONPATH", "NBGRADER", "GRAPHMODE", "TF_", "JPY_", "PYTEST"))
    }
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    return client.execute(cwd=str(folder), env=environment, cleanup_kc=True, **quiet)


def text_of(cell):
    outputs = cell.get("outputs", [])
    return "\n".join(
        one.get("text") or one.get("data", {}).get("text/plain", "") for one in outputs
    )


def troubles(notebook):
    """Errors, red text, and checks that did not pass."""
    found = []
    for cell in notebook.cells:
        for output in cell.get("outputs", []):
            red = output.get("name") == "stderr" and _GREETING.sub("", output.text).strip()
            if red or output.output_type == "error":
                found.append(f"{cell.source:.80}: {output.get('evalue', output.get('text')):.600}")
        if layout.checked_exercise(cell) and "✓" not in text_of(cell):
            found.append(f"{cell.source:.80}: {text_of(cell):.600}")
    return found


def downloaded(notebook):
    """Colab writes nbformat 4.0, and keeps each cell's id in its metadata."""
    saved = copy.deepcopy(notebook)
    saved.nbformat_minor = 0
    saved.metadata["colab"] = {"provenance": []}
    for cell in saved.cells:
        cell.metadata["id"] = cell.pop("id")
        cell.source = cell.source.splitlines(keepends=True)
    return json.dumps(saved, indent=2).encode()
