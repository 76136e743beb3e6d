"""Brings released lessons into a workspace, and never at the cost of a student's work."""

import json
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from itertools import count
from pathlib import Path
from typing import Any

from graphmode.base.errors import GraphmodeError
from graphmode.base.invocation import command
from graphmode.base.stored import write_atomically
from graphmode.ipynb.reading import parse_document
from graphmode.ipynb.saved import grading, sources
from graphmode.workspace.baseline import Baseline
from graphmode.workspace.folder import Workspace
from graphmode.workspace.merging import carry_work
from graphmode.workspace.releases import Offer, Release, digest


class Action(StrEnum):
    ADDED = "added"
    UPDATED = "updated"
    KEPT = "kept"
    MERGED = "merged"
    REPLACED = "replaced"
    SKIPPED = "skipped"


@dataclass(frozen=True)
class Change:
    lesson: str
    action: Action
    detail: str = ""
    """The folder that keeps the earlier files, or why the lesson was skipped."""


def new_release_notice(lesson: str) -> str:
    return (
        f"A new version of {lesson} is out. Your work is untouched. To move it into the new "
        f"version, save and close the notebook, then run {command(f'update {lesson}')}."
    )


def bring_in(workspace: Workspace, offer: Offer) -> list[Change]:
    """Add what is missing and renew what is untouched. A lesson with work in it stays as it is."""
    changes = []
    for lesson, release in offer.releases.items():
        if offer.problem and workspace.notebook(lesson).exists():
            continue
        try:
            action = _bring_in(release, workspace.notebook(lesson))
        except GraphmodeError as error:
            changes.append(Change(lesson, Action.SKIPPED, str(error)))
        else:
            changes += [Change(lesson, action)] if action else []
    return changes


def _bring_in(release: Release, notebook: Path) -> Action | None:
    folder = notebook.parent
    latest, baseline = Baseline.of(release), Baseline.read(folder)
    present = notebook.exists()
    if present and is_current(release, notebook):
        _write({k: v for k, v in release.files().items() if not (folder / k).exists()}, folder)
        if baseline is None:
            latest.write(folder)
        return None
    edited = _edited_files(notebook, baseline, latest)
    if edited and present:
        return Action.KEPT
    _write({name: one for name, one in release.files().items() if name not in edited}, folder)
    latest.write(folder)
    return Action.UPDATED if present else Action.ADDED


def is_current(release: Release, notebook: Path) -> bool:
    latest, baseline = Baseline.of(release), Baseline.read(notebook.parent)
    if baseline is not None:
        return baseline.digests == latest.digests
    # Someone else made this copy. It is current if it holds all that the lesson itself says.
    work = _readable(notebook)
    fixed = [cell for cell in latest.cells if not grading(cell).get("solution")]
    return work is not None and set(sources({"cells": fixed})) <= set(sources(work))


def update(release: Release, notebook: Path) -> Change | None:
    """Take the latest release, with the student's work moved into it and their files kept."""
    folder = notebook.parent
    work = _readable(notebook)
    if not notebook.exists() or work is not None:
        action = _bring_in(release, notebook)
        if action is not Action.KEPT:
            return Change(release.lesson, action) if action else None
    latest, baseline = Baseline.of(release), Baseline.read(folder)
    edited = _edited_files(notebook, baseline, latest)
    earlier = _new_folder(folder / "earlier")
    _write({name: (folder / name).read_bytes() for name in edited}, earlier)
    files = release.files()
    for name in edited - {notebook.name}:
        if baseline and baseline.digests.get(name) == latest.digests[name]:
            del files[name]
    if work is not None:
        merged = parse_document(files[notebook.name])
        merged["cells"] = carry_work(
            work["cells"], baseline.cells if baseline else None, latest.cells
        )
        files[notebook.name] = (json.dumps(merged, indent=1) + "\n").encode()
    _write(files, folder)
    latest.write(folder)
    return Change(release.lesson, Action.MERGED if work else Action.REPLACED, str(earlier))


def _edited_files(notebook: Path, baseline: Baseline | None, latest: Baseline) -> set[str]:
    """The files of the release that would overwrite something the student wrote."""
    versions = [one for one in (baseline, latest) if one]
    edited = set()
    for name in latest.digests:
        path = notebook.parent / name
        if not path.exists():
            continue
        if path == notebook:
            work = _readable(path)
            untouched = work is not None and any(one.matches(work) for one in versions)
        else:
            untouched = digest(path.read_bytes()) in [one.digests.get(name) for one in versions]
        if not untouched:
            edited.add(name)
    return edited


def _readable(notebook: Path) -> dict[str, Any] | None:
    try:
        return parse_document(notebook.read_bytes())
    except (FileNotFoundError, ValueError):
        return None


def _write(files: dict[str, bytes], folder: Path) -> None:
    for name, content in files.items():
        write_atomically(folder / name, content)


def _new_folder(parent: Path) -> Path:
    today = f"{datetime.now():%Y-%m-%d}"
    return next(path for n in count(1) if not (path := parent / f"{today}_{n}").exists())
