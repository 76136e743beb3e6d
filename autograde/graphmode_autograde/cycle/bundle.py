"""The students' bundle: a project to install, with the released lessons and none of our package."""

import io
import json
import tempfile
import zipfile
from importlib import metadata
from pathlib import Path

import graphmode
from graphmode.base import catalog
from graphmode.base.stored import write_atomically
from graphmode.workspace.enrolment import Enrolment
from graphmode_autograde import content
from graphmode_autograde.course.folder import Course
from graphmode_autograde.files import plain_files

_AS_SHIPPED = ("run.py", "constraints.txt", "LICENSE")
_PYPROJECT = """\
[build-system]
requires = ["hatchling>=1.27"]
build-backend = "hatchling.build"

[project]
name = "graphmode"
version = "{version}"
description = "The lessons of the course {course_id}"
requires-python = "{python}"
dependencies = {dependencies}

[project.optional-dependencies]
gpu = {gpu}

[project.scripts]
graphmode = "graphmode.cli:main"

[tool.hatch.build]
ignore-vcs = true

[tool.hatch.build.targets.wheel]
packages = ["graphmode"]
"""
_README = """\
# {course_id}

Lessons on TensorFlow's graph mode. You need Python 3.11, 3.12 or 3.13.

    python3 run.py                  sets everything up in this folder and opens JupyterLab
    python3 run.py status           shows your progress
    python3 run.py submit LESSON    {submit}
{feedback}
Or install it into an environment of your own with `pip install -c constraints.txt .`, and use
`graphmode lab`, `graphmode status` and `graphmode submit LESSON`.

When your instructor sends a newer bundle, unpack it over this one. Your work is not part of it.
"""


def write_bundle(course: Course) -> Path:
    """A zip in dist/ that changes only when its content does."""
    name = f"{course.course_id}-students"
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for path, data in sorted(_contents(course).items()):
            entry = zipfile.ZipInfo(f"{name}/{path}")
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED)
    bundle = course.dist / f"{name}.zip"
    write_atomically(bundle, packed.getvalue())
    return bundle


def _contents(course: Course) -> dict[str, bytes]:
    paths = {
        f"graphmode/{name}": catalog.PACKAGE / name
        for name in plain_files(catalog.PACKAGE)
        if not name.startswith("data/") and "__pycache__" not in name and "/." not in f"/{name}"
    }
    for asset in catalog.ASSETS.glob("[!.]*.*"):
        paths[f"graphmode/data/assets/{asset.name}"] = asset
    for lesson in course.released():
        notebook = course.release_notebook(lesson)
        for name in plain_files(notebook.parent):
            place = name if name == notebook.name else f"{lesson}/{name}"
            paths[f"graphmode/data/lessons/{place}"] = notebook.parent / name
    paths |= {name: content.SOLUTIONS.parent / name for name in _AS_SHIPPED}
    return {
        **{name: path.read_bytes() for name, path in paths.items()},
        "graphmode/data/course.json": _enrolment(course),
        "pyproject.toml": _pyproject(course).encode(),
        "README.md": _README.format(
            course_id=course.course_id,
            submit="hands a lesson in" if course.exchange else "names the file to upload",
            feedback="    python3 run.py feedback         fetches your feedback\n"
            if course.exchange
            else "",
        ).encode(),
    }


def _enrolment(course: Course) -> bytes:
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "course.json")
        Enrolment(course.course_id, str(course.exchange) if course.exchange else None).write(path)
        return path.read_bytes()


def _pyproject(course: Course) -> str:
    installed = metadata.metadata("graphmode")
    needs = installed.get_all("Requires-Dist", [])
    gpu = [need.split(";")[0] for need in needs if need.replace('"', "'").endswith("== 'gpu'")]
    return _PYPROJECT.format(
        version=graphmode.__version__,
        course_id=course.course_id,
        python=installed["Requires-Python"],
        dependencies=json.dumps([need for need in needs if "extra ==" not in need], indent=4),
        gpu=json.dumps(gpu),
    )
