"""Checkpoints in checks: written for an answer to restore, and carried to the judge as bytes.

A checkpoint travels as a list of its files' contents, the index first. It holds no file name, so
nothing from the student's process can become a path in the judge's.
"""

import math
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from graphmode.base.runtime import tf
from graphmode.checking.mistakes import Failed

MAX_SHARDS = 16
MAX_ELEMENTS = 25_000_000

_UNREADABLE = "your checkpoint's files cannot be read"


@contextmanager
def temporary_folder() -> Iterator[Path]:
    # An answer may have left a writer open there, or removed the folder itself.
    with tempfile.TemporaryDirectory(prefix="graphmode-", ignore_cleanup_errors=True) as folder:
        yield Path(folder)


def write_checkpoint(prefix: Path, values: Mapping[str, Any]) -> str:
    """Write arrays by name as a `Saver` would, whatever the default graph. Returns the prefix."""
    with tf.Graph().as_default():
        save = tf.raw_ops.SaveV2(
            prefix=str(prefix),
            tensor_names=list(values),
            shape_and_slices=[""] * len(values),
            tensors=[tf.constant(np.asarray(value)) for value in values.values()],
        )
        with tf.Session(config=tf.ConfigProto(device_count={"GPU": 0})) as session:
            session.run(save)
    return str(prefix)


def checkpoints_in(folder: Path) -> dict[str, list[bytes]]:
    """For the probe: the files of each checkpoint in a folder, by a name such as `model-100`."""
    files = sorted(path for path in folder.glob("*") if path.is_file())
    return {
        index.stem: [
            path.read_bytes()
            for path in (index, *(f for f in files if f.name.startswith(f"{index.stem}.data-")))
        ]
        for index in files
        if index.suffix == ".index"
    }


def read_checkpoint(files: Any) -> dict[str, np.ndarray]:
    """For the judge: the numeric arrays, by name, in one value of `checkpoints_in`."""
    if not (
        isinstance(files, list)
        and 2 <= len(files) <= 1 + MAX_SHARDS
        and all(isinstance(file, bytes) for file in files)
    ):
        raise Failed(_UNREADABLE, "a checkpoint is an .index file and its .data files")
    index, *shards = files
    with temporary_folder() as folder:
        (folder / "saved.index").write_bytes(index)
        for number, shard in enumerate(shards):
            (folder / f"saved.data-{number:05d}-of-{len(shards):05d}").write_bytes(shard)
        try:
            return _arrays(tf.train.load_checkpoint(str(folder / "saved")))
        except (tf.errors.OpError, ValueError, RuntimeError, IndexError) as error:
            raise Failed(_UNREADABLE, "they are damaged or incomplete") from error


def _arrays(reader: Any) -> dict[str, np.ndarray]:
    shapes, dtypes = reader.get_variable_to_shape_map(), reader.get_variable_to_dtype_map()
    # The reader allocates what the index claims before it looks at the data.
    if sum(math.prod(shape) for shape in shapes.values()) > MAX_ELEMENTS:
        raise Failed("your checkpoint is larger than a check will read")
    return {
        name: np.asarray(reader.get_tensor(name))
        for name, dtype in sorted(dtypes.items())
        if dtype.is_floating or dtype.is_integer or dtype.is_bool
    }
