"""All that Tensorpack 0.11 needs to run in a notebook beside today's NumPy and TensorFlow.

Importing this module does nothing. `prepare` imports the real library and replaces a few names in
Tensorpack's own modules. Every other library is left as it was.

| Tensorpack | Here |
|---|---|
| Its layers need Keras 2. | `graphmode.base.runtime` has set `TF_USE_LEGACY_KERAS=1`. |
| Its import alters msgpack, TensorFlow, signal handlers and the environment. | It does not. |
| `launch_train_with_config` ends eager execution for good. | It does not. Use a `Graph` block. |
| `PrintData` reads `np.sctypes`, which NumPy 2 removed. | Its module sees a NumPy that has it. |
| Progress bars go to stderr, for which nbgrader fails a cell. | They are off. |
| Its log goes to the stdout that it was imported under. | It goes to the current one. |
"""

import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib import import_module
from types import SimpleNamespace
from typing import Any
from unittest.mock import patch

import numpy as np

from graphmode.base.runtime import tf2
from graphmode.base.tensorflow_private import global_switches_held


@cache
def prepare() -> Any:
    """Import Tensorpack, adapt it, and return it."""
    tensorpack = _import_without_side_effects()
    _names("train.interface")["is_tfv2"] = lambda: False
    _names("dataflow.common")["np"] = _NumPyWithScalarTypes()
    for module in ("callbacks.steps", "callbacks.inference_runner"):
        _names(module)["tqdm"] = _silent_tqdm()
    for handler in logging.getLogger("tensorpack").handlers:
        if type(handler) is logging.StreamHandler:
            handler.stream = _CurrentStdout()
    return tensorpack


@contextmanager
def isolated(seed: int = 0) -> Iterator[Any]:
    """Tensorpack, quiet and seeded, with no log folder and no argscope. Its state is put back.

    The library keeps these in globals, and an error inside an `argscope` leaves that one open.
    """
    tensorpack = prepare()
    log = logging.getLogger("tensorpack")
    handlers, level = log.handlers, log.level
    log.handlers = []
    log.setLevel(logging.CRITICAL)
    try:
        with (
            patch.dict(_names("utils.logger"), LOG_DIR=None, _FILE_HANDLER=None),
            patch.dict(_names("utils.utils"), _RNG_SEED=seed),
            patch.dict(_names("tfutils.argscope"), _ArgScopeStack=[]),
            patch.dict(_names("models.registry"), _LAYER_LOGGED=set()),
        ):
            yield tensorpack
    finally:
        for handler in log.handlers:
            handler.close()
        log.handlers = handlers
        log.setLevel(level)


def _import_without_side_effects() -> Any:
    had_layers = hasattr(tf2, "layers")
    with (
        patch.dict(os.environ),
        # Checks send their evidence through msgpack, and must not have its arrays re-encoded.
        patch("msgpack_numpy.patch"),
        global_switches_held(),
        patch.object(tf2.test, "is_gpu_available", tf2.test.is_gpu_available),
    ):
        tensorpack = import_module("tensorpack")
    if not had_layers:
        with suppress(AttributeError):
            del tf2.layers
    return tensorpack


def _names(module: str) -> dict[str, Any]:
    return vars(import_module(f"tensorpack.{module}"))


class _NumPyWithScalarTypes:
    sctypes = {"all": list(set(np.sctypeDict.values()))}

    def __getattr__(self, name: str) -> Any:
        return getattr(np, name)


class _CurrentStdout:
    def __getattr__(self, name: str) -> Any:
        return getattr(sys.stdout, name)


def _silent_tqdm() -> SimpleNamespace:
    from tqdm import tqdm

    class Silent(tqdm):
        # Even a disabled bar would start tqdm's monitoring thread.
        monitor_interval = 0

        def __init__(self, *args: Any, **options: Any) -> None:
            super().__init__(*args, **{**options, "disable": True})

    return SimpleNamespace(tqdm=Silent, trange=lambda n, **options: Silent(range(n), **options))
