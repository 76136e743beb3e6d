"""Tensorpack runs for lesson 20, and leaves the process as the other lessons expect it."""

import os
import threading

import msgpack
import numpy as np
import pytest

from graphmode.base.runtime import tf, tf2
from graphmode.base.tensorpack_support import isolated, prepare


def test_training_leaves_eager_execution_on_and_stderr_empty(tmp_path, capfd):
    with isolated() as tp, tf.Graph().as_default():

        class Model(tp.ModelDesc):
            def inputs(self):
                return [tf.TensorSpec([], tf.float32, "x")]

            def build_graph(self, x):
                return tf.identity(x * tf.get_variable("w", initializer=0.0), "score")

            def optimizer(self):
                return tf.train.GradientDescentOptimizer(1.0)

        tp.logger.set_logger_dir(str(tmp_path), "k")
        runner = tp.InferenceRunner(tp.DataFromList([[1.0]]), tp.ScalarStats("score"))
        callbacks = [tp.ModelSaver(), runner, tp.MaxSaver("validation_score")]
        flow = tp.DataFromList([[1.0]])
        config = tp.TrainConfig(flow, model=Model(), callbacks=callbacks, max_epoch=2)
        tp.launch_train_with_config(config, tp.SimpleTrainer())

    assert tf.train.load_variable(str(tmp_path / "max-validation_score"), "w") == -1
    assert capfd.readouterr().err == ""
    assert tp.logger.get_logger_dir() is None
    assert tf.executing_eagerly()
    # A new thread starts in the process's default mode, which is what Tensorpack would change.
    modes = []
    thread = threading.Thread(target=lambda: modes.append(tf.executing_eagerly()))
    thread.start()
    thread.join()
    assert modes == [True]


def test_the_import_alters_no_other_library():
    prepare()
    assert "TF_SYNC_ON_FINISH" not in os.environ
    assert not hasattr(tf2, "layers")
    assert "tensorpack" not in tf2.test.is_gpu_available.__module__
    with pytest.raises(TypeError):
        msgpack.packb(np.zeros(2))


def test_print_data_works_without_changing_numpy(capsys):
    tp = prepare()
    list(tp.PrintData(tp.DataFromList([[np.int64(6)]], shuffle=False)))
    printed = capsys.readouterr().out
    assert "Contents of DataFlow" in printed and "int64 with value 6" in printed
    assert not hasattr(np, "sctypes")


def test_an_error_inside_an_argscope_does_not_reach_the_next_check():
    with pytest.raises(ValueError), isolated() as tp, tp.argscope(tp.Conv2D, filters=3):
        raise ValueError
    with isolated() as tp:
        assert tp.get_arg_scope()["Conv2D"] == {}
