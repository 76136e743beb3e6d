import gzip
import os
import struct
from pathlib import Path

import numpy as np
import pytest

from graphmode.base.errors import GraphmodeError
from graphmode.datasets import digits
from graphmode.datasets.digits import Digits, load_digits

FASHION = Path("/usr/share/datasets/fashion-mnist")
PIXELS = np.random.RandomState(0).randint(256, size=(3, 28, 28))


def idx(values):
    array = np.asarray(values, np.uint8)
    return struct.pack(f">I{array.ndim}I", 0x800 + array.ndim, *array.shape) + array.tobytes()


def write_set(folder, pack=bytes, joint="-", suffix=""):
    for part, count in (("train", 3), ("t10k", 2)):
        (folder / f"{part}-images{joint}idx3-ubyte{suffix}").write_bytes(pack(idx(PIXELS[:count])))
        labels = idx([9, 0, 4][:count])
        (folder / f"{part}-labels{joint}idx1-ubyte{suffix}").write_bytes(pack(labels))


def test_the_bundled_digits_are_balanced_shuffled_and_scaled():
    for part, each in zip(load_digits(), (400, 100), strict=True):
        assert part.images.shape == (10 * each, 784)
        assert (part.images.dtype, part.labels.dtype) == (np.float32, np.int64)
        assert (part.images.min(), part.images.max()) == (0, 1)
        assert np.bincount(part.labels).tolist() == [each] * 10
        assert len(set(part.labels[:100])) == 10


def test_no_test_digit_is_a_training_digit():
    train, test = ({row.tobytes() for row in part.images} for part in load_digits())
    assert not train & test


def test_labels_belong_to_their_images():
    train, test = load_digits()
    means = np.stack([train.images[train.labels == label].mean(axis=0) for label in range(10)])
    nearest = np.square(test.images[:, None] - means).sum(axis=2).argmin(axis=1)
    assert np.mean(nearest == test.labels) > 0.75


def test_changing_the_arrays_does_not_reach_the_next_caller():
    train, _ = load_digits()
    train.images[:], train.labels[:] = 0, 0
    again, _ = load_digits()
    assert again.images.any() and again.labels.any()


def test_batches_are_full_repeatable_and_without_repeats_in_an_epoch():
    numbered = Digits(np.arange(7.0)[:, None], np.arange(7))
    batches = list(numbered.batches(size=3, steps=5))
    assert [images[:, 0].tolist() for images, _ in batches] == [
        labels.tolist() for _, labels in numbered.batches(size=3, steps=5)
    ]
    assert [len(labels) for _, labels in batches] == [3] * 5
    assert len({*batches[0][1], *batches[1][1]}) == 6
    with pytest.raises(GraphmodeError, match="Choose 1 to 7"):
        next(numbered.batches(size=8, steps=1))


@pytest.mark.parametrize(
    ("pack", "joint", "suffix"),
    [(bytes, "-", ""), (gzip.compress, "-", ".gz"), (bytes, ".", ""), (bytes, "-", ".gz")],
)
def test_idx_files_load_packed_or_not(tmp_path, pack, joint, suffix):
    write_set(tmp_path, pack, joint, suffix)
    train, test = load_digits(str(tmp_path))
    np.testing.assert_allclose(train.images * 255, PIXELS.reshape(3, 784), rtol=1e-6)
    assert (train.labels.tolist(), test.labels.tolist()) == ([9, 0, 4], [9, 0])


@pytest.mark.skipif(
    not FASHION.is_dir() and not os.environ.get("CI"), reason="needs dataset-fashion-mnist"
)
def test_a_full_size_data_set_loads():
    train, test = load_digits(FASHION)
    assert (train.images.shape, test.images.shape) == ((60_000, 784), (10_000, 784))
    assert np.bincount(train.labels).tolist() == [6_000] * 10


@pytest.mark.parametrize(
    ("name", "content", "complaint"),
    [
        ("train-images-idx3-ubyte", b"", "does not start as an IDX file"),
        ("train-images-idx3-ubyte", b"<html>404 Not Found</html>", "does not start as an IDX"),
        ("train-images-idx3-ubyte", idx(range(20)), "rank 3"),
        ("train-images-idx3-ubyte", idx(PIXELS)[:-1], "promises 2,352 bytes and it holds 2,351"),
        ("train-images-idx3-ubyte", idx(PIXELS) + b"x", "holds 2,353"),
        ("train-images-idx3-ubyte", idx(PIXELS[:0]), "holds no data"),
        ("train-images-idx3-ubyte", gzip.compress(idx(PIXELS))[:-20], "cannot be unpacked"),
        ("train-images-idx3-ubyte", gzip.compress(idx(PIXELS))[:-8] + bytes(8), "be unpacked"),
        ("train-images-idx3-ubyte", idx(PIXELS[:, :8, :8]), "8×8, not 28×28"),
        ("t10k-images-idx3-ubyte", idx(PIXELS), "3 images for 2 labels"),
        ("t10k-labels-idx1-ubyte", idx([1, 26]), "label 26"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_damaged_file_is_named(tmp_path, name, content, complaint):
    write_set(tmp_path)
    (tmp_path / name).write_bytes(content)
    with pytest.raises(GraphmodeError, match=f"{name}.*{complaint}"):
        load_digits(tmp_path)


def test_a_missing_file_or_folder_is_named(tmp_path):
    with pytest.raises(GraphmodeError, match="no file train-images-idx3-ubyte"):
        load_digits(tmp_path)
    with pytest.raises(GraphmodeError, match="absent is not a folder"):
        load_digits(tmp_path / "absent")


@pytest.mark.parametrize("length", [0, 2, 5000])
def test_a_damaged_installation_says_so(tmp_path, monkeypatch, length):
    cut = tmp_path / "mnist_5k.npz"
    cut.write_bytes(digits.BUNDLED.read_bytes()[:length])
    monkeypatch.setattr(digits, "BUNDLED", cut)
    with pytest.raises(GraphmodeError, match="Install graphmode again"):
        load_digits()
