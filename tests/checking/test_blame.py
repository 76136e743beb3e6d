"""An error or a long run counts against a graph only when the graph caused it."""

import pytest

from graphmode.base.errors import MachineFault
from graphmode.base.runtime import tf, tf2
from graphmode.checking.blame import GraphError, blaming_the_graph


def run(build, feeds=None):
    config = tf.ConfigProto(operation_timeout_in_ms=1000)
    with tf.Graph().as_default(), tf.Session(config=config) as session, blaming_the_graph(1):
        session.run(build(), feeds)


def test_a_run_that_spent_its_time_waiting_blames_no_graph():
    with pytest.raises(MachineFault, match="hardly ran"):
        run(lambda: tf.FIFOQueue(1, tf.int32).dequeue())


@pytest.mark.parametrize(
    ("kind", "message", "raised"),
    [
        ("Internal", "libdevice not found at ./libdevice.10.bc", MachineFault),
        ("Unknown", "JIT compilation failed.", MachineFault),
        ("FailedPrecondition", "DNN library initialization failed.", MachineFault),
        ("NotFound", "No algorithm worked!", MachineFault),
        ("ResourceExhausted", "OOM when allocating tensor by allocator GPU_0_bfc", MachineFault),
        ("ResourceExhausted", "OOM when allocating tensor by allocator cpu", GraphError),
        ("FailedPrecondition", "Could not find variable weights.", GraphError),
        ("InvalidArgument", "assertion failed: [CUDA]", GraphError),
    ],
)
def test_a_failing_device_is_told_from_a_failing_graph(kind, message, raised):
    with pytest.raises(raised) as caught, blaming_the_graph(1):
        raise getattr(tf.errors, f"{kind}Error")(None, None, f"{message}\n\t [[{{{{node a}}}}]]")
    assert raised is GraphError or message in str(caught.value)


def test_a_placeholder_of_the_wrong_type_is_the_graphs_fault():
    with pytest.raises(GraphError):
        run(lambda: tf.identity(tf.placeholder(tf.string, name="x")), {"x:0": [1.0]})


def test_tf32_is_off_before_any_check_has_run():
    assert not tf2.config.experimental.tensor_float_32_execution_enabled()
