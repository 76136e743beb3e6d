"""The NumPy convolutions against outputs of real PyTorch, made by make_torch_outputs.py."""

import json
from pathlib import Path

import numpy as np
import pytest

from graphmode.checking.subjects import convolution

RECORDS = json.loads(Path(__file__).with_name("torch_outputs.json").read_text())["records"]
TRANSPOSED = [record for record in RECORDS if record["function"] == "conv_transpose2d"]


def arrays(record):
    return (np.array(record[key]) for key in ("images", "kernel", "output"))


@pytest.mark.parametrize("record", RECORDS, ids=lambda record: record["function"])
def test_the_reference_gives_what_pytorch_gave(record):
    images, kernel, output = arrays(record)
    reference = getattr(convolution, f"torch_{record['function']}")
    assert (
        reference(images, kernel, record["stride"], record["padding"]).tolist() == output.tolist()
    )


@pytest.mark.parametrize("record", TRANSPOSED)
def test_inserting_zeros_gives_what_pytorch_gave_only_with_a_turned_kernel(record):
    images, kernel, output = arrays(record)
    top, left = record["padding"]

    def cropped(laid_out):
        full = convolution.zero_inserting_engine(images, laid_out, record["stride"])
        return full[:, :, top : full.shape[2] - top, left : full.shape[3] - left].tolist()

    unturned = kernel.transpose(1, 2, 3, 0)
    assert cropped(unturned[:, ::-1, ::-1]) == output.tolist()
    assert cropped(unturned) != output.tolist()
