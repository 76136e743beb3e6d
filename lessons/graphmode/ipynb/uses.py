"""What an answer uses: each name that it depends on, with a fingerprint of the code behind it.

The same function reads a kernel's history and a saved notebook, so the two can be compared.
"""

import ast
import builtins
import hashlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from graphmode.ipynb.names import names_in, parse_cell

Uses = dict[str, str]
"""By name, or by "./" and the name of a file. A name that no cell binds has the empty string."""
FILE = "./"
_ANY_NAME = "*"
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_CHANGING_METHODS = {
    "add", "append", "clear", "discard", "extend", "fill", "insert", "pop", "remove", "reverse",
    "setdefault", "sort", "update",
}  # fmt: skip


@dataclass(frozen=True)
class _Statement:
    code: str
    binds: frozenset[str]
    needs: frozenset[str] = frozenset()
    changes: frozenset[str] = frozenset()
    """The names whose object it alters, as `rates["a"] = 1` does."""
    late: bool = False
    """Whether it looks its names up when it is called, and not when it is run."""
    files: frozenset[str] = frozenset()
    """What may be the names of files that it reads."""


def uses_of(names: Iterable[str], cells: Iterable[str], folder: Path | None = None) -> Uses:
    """Once the cells have run in this order. Files are looked for in `folder`."""
    statements = [one for source in cells for one in _statements(source)]
    found: dict[str, set[_Statement]] = {}
    waiting, seen = [(name, len(statements)) for name in sorted(names)], set()
    while waiting:
        name, moment = asked = waiting.pop(0)
        if asked not in seen:
            seen.add(asked)
            places = _behind(name, statements[:moment])
            found.setdefault(name, set()).update(statements[place] for place in places)
            for place in places:
                then = len(statements) if statements[place].late else place
                waiting += [(need, then) for need in sorted(statements[place].needs)]
    uses = {name: _digest(sorted(one.code for one in some)) for name, some in found.items()}
    files = {name for some in found.values() for one in some for name in one.files}
    return uses | files_in(folder, files)


def files_in(folder: Path | None, names: Iterable[str]) -> Uses:
    """Those of the names that are files in the folder."""
    if folder is None:
        return {}
    found = {}
    for name in names:
        with suppress(OSError, ValueError):
            if (folder / name).is_file():
                content = (folder / name).read_bytes()
                found[FILE + name] = hashlib.sha256(content).hexdigest()[:16]
    return found


def unbound(uses: Uses) -> list[str]:
    return [name for name, code in uses.items() if not code and not hasattr(builtins, name)]


def _behind(name: str, statements: list[_Statement]) -> list[int]:
    """The last statement that binds the name, and those that alter its object afterwards."""
    changing: list[int] = []
    for place in reversed(range(len(statements))):
        one = statements[place]
        if name in one.binds:
            # `tf.add(...)` alters nothing.
            return [place] if one.code.startswith(("import ", "from ")) else [place, *changing]
        if name in one.changes:
            changing.append(place)
    return [place for place, one in enumerate(statements) if _ANY_NAME in one.binds]


@lru_cache(maxsize=2048)
def _statements(source: str) -> tuple[_Statement, ...]:
    tree = parse_cell(source) if names_in(source).valid else None
    return tuple(one for node in (tree.body if tree else ()) for one in _described(node))


def _described(node: ast.stmt) -> Iterator[_Statement]:
    if isinstance(node, ast.Import | ast.ImportFrom):
        # One for each name, so that importing one more changes nothing for the others.
        origin = getattr(node, "module", None)
        for alias in node.names:
            code = f"from {origin} " * bool(origin) + f"import {ast.unparse(alias)}"
            name = alias.asname or alias.name.partition(".")[0]
            yield _Statement(code, frozenset([name]), files=frozenset(_files(node)))
        return
    code = ast.unparse(node)
    names, defines = names_in(code), isinstance(node, _DEFINITIONS)
    yield _Statement(
        code,
        names.binds | ({_ANY_NAME} if ".run_line_magic('run'," in code else set()),
        names.needs,
        frozenset(() if defines else _changed(node)),
        late=defines or isinstance(getattr(node, "value", None), ast.Lambda),
        files=frozenset(_files(node)),
    )


def _changed(statement: ast.stmt) -> Iterator[str]:
    for node in ast.walk(statement):
        if isinstance(node, ast.Attribute | ast.Subscript):
            is_method = getattr(node, "attr", None) in _CHANGING_METHODS
            if is_method or not isinstance(node.ctx, ast.Load):
                yield from (part.id for part in ast.walk(node.value) if isinstance(part, ast.Name))


def _files(statement: ast.stmt) -> Iterator[str]:
    for node in ast.walk(statement):
        match node:
            case ast.Constant(str(text)) if "." in text and len(text) < 100:
                yield text
            case ast.ImportFrom(module=str(name)) | ast.alias(name=name):
                yield f"{name.replace('.', '/')}.py"


def _digest(codes: list[str]) -> str:
    text = "\n".join(codes).encode(errors="replace")
    return hashlib.sha256(text).hexdigest()[:16] if codes else ""
