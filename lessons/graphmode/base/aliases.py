"""Keeps the module paths of earlier releases importable, from a table and with no files."""

import sys
from collections.abc import Mapping
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder
from pkgutil import resolve_name
from types import ModuleType
from typing import Any


def keep_old_names(package: str, table: Mapping[str, str | None]) -> None:
    """`table` leads from `module` or `module:name` to where that is now.

    Old paths are relative to `package`, and so are new ones that begin with a dot. None stands
    for a module that is gone but for what the table lists under it.
    """
    sys.meta_path.insert(0, _OldNames(package, table))


class _OldNames(MetaPathFinder, Loader):
    def __init__(self, package: str, table: Mapping[str, str | None]) -> None:
        self._homes: dict[str, str | None] = {}
        self._names: dict[str, dict[str, str]] = {}
        for old, new in table.items():
            module, _, name = f"{package}.{old}".partition(":")
            home = package + new if new and new.startswith(".") else new
            if name and home:
                self._names.setdefault(module, {})[name] = home if ":" in home else f"{home}:{name}"
            else:
                self._homes[module] = home

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name in self._homes:
            return ModuleSpec(name, self, is_package=self._homes[name] is None)
        if name in self._names and (spec := PathFinder.find_spec(name, path)):
            # The module is still there, and has lost some names.
            vars(spec.loader)["create_module"] = lambda _: self._with_names(name, ModuleType(name))
            return spec
        return None

    def exec_module(self, module: ModuleType) -> None:
        """The old path gives the very same module, so that its state and classes exist once."""
        old, home = module.__name__, self._homes[module.__name__]
        sys.modules[old] = self._with_names(old, import_module(home) if home else module)

    def _with_names(self, old: str, module: ModuleType) -> ModuleType:
        def moved(name: str) -> Any:
            if name not in self._names[old]:
                raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")
            return resolve_name(self._names[old][name])

        if old in self._names:
            vars(module)["__getattr__"] = moved
        return module
