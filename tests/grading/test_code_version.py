import shutil
from importlib.util import find_spec
from pathlib import Path

import grimp
import pytest

from graphmode.base import catalog
from graphmode_autograde import content
from graphmode_autograde.grading import code_version as versions

LESSON = "08_regularization"


def test_all_that_the_grader_imports_counts_wherever_it_lives():
    graph = grimp.build_graph("graphmode", "graphmode_autograde", cache_dir=None)
    starts = [
        "graphmode_autograde.grading.grader",
        "graphmode_autograde.grading.worker.__main__",
        f"graphmode_autograde.keys.l{LESSON}",
        f"graphmode.exercises.l{LESSON}",
        f"graphmode.helpers.l{LESSON}",
    ]
    imported = {name for start in starts for name in (start, *graph.find_upstream_modules(start))}
    paths = {Path(find_spec(name).origin) for name in imported}
    assert len(paths) > 50
    assert paths - set(versions.deciding_files(LESSON)) == set()


@pytest.mark.parametrize(
    ("name", "counts"),
    [
        ("graphmode/checking/accepted_ops.txt", True),
        ("graphmode/a_new_folder/moved_here.py", True),
        (f"graphmode_autograde/keys/l{LESSON}.py", True),
        ("graphmode_autograde/keys/l11_dropout.py", False),
        ("graphmode_autograde/reports/templates/report.html", False),
    ],
)
def test_only_a_change_that_can_bear_on_a_result_counts(tmp_path, monkeypatch, name, counts):
    copies = {
        shutil.copytree(package, tmp_path / package.name): versions._BEARS_ON_NO_RESULT[package]
        for package in (catalog.PACKAGE, content.PACKAGE)
    }
    monkeypatch.setattr(versions, "_BEARS_ON_NO_RESULT", copies)
    before = versions.code_version.__wrapped__(LESSON)
    assert before == versions.code_version(LESSON)
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("changed")
    assert (versions.code_version.__wrapped__(LESSON) != before) == counts
