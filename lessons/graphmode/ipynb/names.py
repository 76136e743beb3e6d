"""Which global names a cell binds and which it needs, found without running it."""

import ast
import re
import symtable
import threading
import warnings
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache

# Python's parser can exhaust memory on a huge cell, and the grader runs this unconfined.
_LONGEST_PARSED = 100_000
# IPython reads the whole cell again for each magic in it.
_MOST_REREAD = 2_000_000
_PYTHON_BODIED = ("time", "prun", "capture")
"""The cell magics whose body runs in the notebook's own namespace."""
_UNPARSABLE = (SyntaxError, ValueError, RecursionError, MemoryError)
_DEFINITION = re.compile(r"^[ \t]{0,40}(?:async +)?def +(\w+)", re.MULTILINE)
# Neither the parser's warnings nor its recursion counter are safe across threads.
_parser = threading.Lock()


@dataclass(frozen=True)
class Names:
    binds: frozenset[str]
    needs: frozenset[str] = frozenset()
    valid: bool = True
    """False if the cell does not parse. `binds` then holds what it seems to define."""
    functions: frozenset[str] = frozenset()
    """Those of `binds` that get a definition, an import or a lambda, and not some other value."""


def names_in(source: str) -> Names:
    return _analysed(source) if len(source) <= _LONGEST_PARSED else _guessed(source)


def parse_cell(source: str) -> ast.Module | None:
    """The Python that IPython would run for the cell, or None if there is none."""
    if len(source) > _LONGEST_PARSED:
        return None
    if (tree := _parsed(source)) or len(source) * sum(map(source.count, "%!?")) > _MOST_REREAD:
        return tree
    from IPython.core.inputtransformer2 import TransformerManager

    try:
        tree = _parsed(TransformerManager().transform_cell(source))
    except Exception:  # IPython itself reports whatever its transformers raise as the cell's error.
        return None
    match tree.body if tree else None:
        case [ast.Expr(ast.Call(ast.Attribute(attr="run_cell_magic"), [magic, _, body]))]:
            if getattr(magic, "value", None) in _PYTHON_BODIED and isinstance(body, ast.Constant):
                return parse_cell(str(body.value))
    return tree


def needed_demonstrations(
    demonstrations: Iterable[str], running: Iterable[str], given: Iterable[str] = ()
) -> set[str]:
    """The demonstrations that the running cells depend on, directly or not. All are cell sources.

    `given` are the cells that run first in any case, so their names need no demonstration.
    """
    waiting = {source: names_in(source) for source in demonstrations}
    shown = {name for names in waiting.values() for name in names.binds}
    shown -= {name for source in given for name in names_in(source).binds}
    needed = {name for source in running for name in names_in(source).needs} & shown
    chosen: set[str] = set()
    # A cell that only uses a name may still change the object, as `items.append(...)` does.
    while more := [s for s, names in waiting.items() if needed & (names.binds | names.needs)]:
        chosen.update(more)
        needed |= {name for source in more for name in waiting.pop(source).needs} & shown
    return chosen


def _parsed(code: str) -> ast.Module | None:
    with _parser, warnings.catch_warnings(action="ignore"), suppress(*_UNPARSABLE):
        return ast.parse(code)
    return None


@lru_cache(maxsize=512)
def _analysed(source: str) -> Names:
    if tree := parse_cell(source):
        with _parser, warnings.catch_warnings(action="ignore"), suppress(*_UNPARSABLE):
            return _names(tree, symtable.symtable(ast.unparse(tree), "<cell>", "exec"))
    return _guessed(source)


def _guessed(source: str) -> Names:
    defined = frozenset(_DEFINITION.findall(source))
    return Names(defined, valid=False, functions=defined)


def _names(tree: ast.Module, table: symtable.SymbolTable) -> Names:
    symbols = table.get_symbols()
    binds = {s.get_name() for s in symbols if s.is_assigned() or s.is_imported()}
    needs = {s.get_name() for s in symbols if s.is_referenced()}
    scopes = table.get_children()
    while scopes:
        scope = scopes.pop()
        scopes += scope.get_children()
        needs |= {s.get_name() for s in scope.get_symbols() if s.is_global()}
    needs = (needs - binds) | (_read_first(tree) & binds) | _words_in_magics(tree)
    return Names(frozenset(binds), frozenset(needs), functions=frozenset(_functions(tree) & binds))


def _words_in_magics(tree: ast.Module) -> set[str]:
    """A magic such as `%timeit` gets its code as a string."""
    words: set[str] = set()
    for node in ast.walk(tree):
        match node:
            case ast.Call(ast.Attribute(attr="run_line_magic" | "run_cell_magic"), [_, *texts]):
                for text in texts:
                    words.update(re.findall(r"\w+", str(getattr(text, "value", ""))))
    return words


def _functions(tree: ast.Module) -> set[str]:
    found = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            found.add(node.name)
        elif isinstance(node, ast.alias):
            found.add(node.asname or node.name)
        elif isinstance(node, ast.Assign) and isinstance(node.value, ast.Lambda):
            found.update(target.id for target in node.targets if isinstance(target, ast.Name))
    return found


def _read_first(tree: ast.Module) -> set[str]:
    """Names that may be read before the cell binds them, as `x` in `x = x + 1`."""
    bound: set[str] = set()
    read: set[str] = set()

    def visit(node: ast.AST) -> None:
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            bound.add(node.name)
        elif isinstance(node, ast.alias):
            bound.add(node.asname or node.name.partition(".")[0])
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            bound.add(node.id)
        elif isinstance(node, ast.Name):
            read.update({node.id} - bound)
        else:
            if isinstance(node, ast.AugAssign) and isinstance(node.target, ast.Name):
                read.update({node.target.id} - bound)
            first = [node.value] if isinstance(node, ast.Assign) else []
            for child in (*first, *ast.iter_child_nodes(node)):
                visit(child)

    visit(tree)
    return read
