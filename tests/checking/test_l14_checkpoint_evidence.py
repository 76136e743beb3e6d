import numpy as np
import pytest

from graphmode.base.runtime import tf
from graphmode.checking.codec import decode, encode
from graphmode.checking.mistakes import Failed
from graphmode.checking.subjects.checkpoints import (
    checkpoints_in,
    read_checkpoint,
    write_checkpoint,
)

VALUES = {"hidden/weights": np.float32([[1, 2, 3], [4, 5, 6]]), "global_step": np.int64(7)}


@pytest.fixture
def files(tmp_path):
    write_checkpoint(tmp_path / "model-7", VALUES)
    return checkpoints_in(tmp_path)["model-7"]


def test_a_checkpoint_survives_the_trip_as_bytes(files):
    np.testing.assert_equal(read_checkpoint(decode(encode(files))), VALUES)


def test_a_saver_restores_what_was_written(tmp_path):
    with tf.Graph().as_default(), tf.Session() as session:
        weights = tf.get_variable("hidden/weights", [2, 3])
        tf.train.Saver().restore(session, write_checkpoint(tmp_path / "model", VALUES))
        np.testing.assert_equal(session.run(weights), VALUES["hidden/weights"])


def test_sharded_checkpoints_with_similar_names_are_kept_apart(tmp_path):
    with tf.Graph().as_default():
        for number in range(2):
            with tf.device(f"/cpu:{number}"):
                tf.Variable(float(number), name=f"v{number}")
        saver = tf.train.Saver(sharded=True)
        with tf.Session(config=tf.ConfigProto(device_count={"CPU": 2})) as session:
            session.run(tf.global_variables_initializer())
            for step in (1, 10):
                saver.save(session, str(tmp_path / "model"), global_step=step)
    found = checkpoints_in(tmp_path)
    assert {name: len(files) for name, files in found.items()} == {"model-1": 3, "model-10": 3}
    assert read_checkpoint(found["model-1"]) == {"v0": 0.0, "v1": 1.0}


@pytest.mark.parametrize(
    "damage",
    [
        lambda index, data: None,
        lambda index, data: {"../saved.index": index, "saved.data": data},
        lambda index, data: [index],
        lambda index, data: [index, "text"],
        lambda index, data: [b"", data],
        lambda index, data: [index[:-9], data],
        lambda index, data: [index[:20] + b"\xff" + index[21:], data],
        lambda index, data: [index, data[:4]],
        lambda index, data: [index, data[::-1]],
        lambda index, data: [index, data, data],
    ],
)
def test_damaged_files_fail_the_answer_and_not_the_judge(files, damage):
    with pytest.raises(Failed, match="cannot be read"):
        read_checkpoint(damage(*files))


def test_an_oversized_checkpoint_is_refused(files, monkeypatch):
    monkeypatch.setattr("graphmode.checking.subjects.checkpoints.MAX_ELEMENTS", 6)
    with pytest.raises(Failed, match="larger"):
        read_checkpoint(files)
