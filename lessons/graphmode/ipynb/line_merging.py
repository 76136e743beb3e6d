"""The three-way merge of one cell's lines."""

import ast

from graphmode.ipynb.answers import lines_of
from graphmode.ipynb.names import parse_cell
from graphmode.ipynb.saved import Cell


def merge_lines(old: Cell, new: Cell, mine: Cell) -> str | None:
    """The source with both sides' changes, or None if they conflict."""
    # Imported late: a hosted kernel has no nbdime, and merges nothing.
    from nbdime import apply_decisions, decide_merge

    if lines_of(old["source"]) == lines_of(new["source"]):
        return mine["source"]
    if new["cell_type"] != mine["cell_type"]:
        return None
    base, theirs, ours = ({"lines": cell["source"].split("\n")} for cell in (old, new, mine))
    decisions = decide_merge(base, ours, theirs)
    for decision in (one for one in decisions if one.conflict):
        replaces = [
            any(step.op != "addrange" for step in side)
            for side in (decision.local_diff, decision.remote_diff)
        ]
        if all(replaces):
            return None
        # Lines that one side only adds at a place go before the line that the other replaces.
        decision.action = "remote_then_local" if replaces[0] else "local_then_remote"
    merged = "\n".join(apply_decisions(base, decisions)["lines"])
    is_code = mine["cell_type"] == "code"
    return None if is_code and _spoils(merged, old["source"], mine["source"]) else merged


def _spoils(merged: str, old: str, mine: str) -> bool:
    """Lines can fit and the code not: a parameter is renamed, and the answer uses the old name."""
    if parse_cell(mine) is None:
        return False
    return parse_cell(merged) is None or bool(_defined(mine) - _defined(old) - _defined(merged))


def _defined(source: str) -> set[str]:
    """The code of the cell's functions and classes, without their docstrings."""
    tree, kinds = parse_cell(source), (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
    found = [node for node in (tree.body if tree else ()) if isinstance(node, kinds)]
    for node in found:
        node.body = node.body[ast.get_docstring(node) is not None :]
    return set(map(ast.dump, found))
