import subprocess
import sys

import pytest

from graphmode.base.runtime import tf
from graphmode.checking.screening import silenced
from graphmode.checking.subjects.printing import captured_printing


def test_both_print_ops_are_captured_on_either_stream(capfd):
    with tf.Graph().as_default(), tf.Session() as session:
        x = tf.constant([1.5])
        ops = [
            tf.Print(x, [x], "old "),
            tf.print("new", x),
            tf.print("out", x, output_stream=sys.stdout),
        ]
        with captured_printing() as text:
            for op in ops:
                session.run(op)
    assert text.getvalue().splitlines() == ["old [1.5]", "new [1.5]", "out [1.5]"]
    assert capfd.readouterr() == ("", "")


def test_the_streams_come_back_after_an_error(capfd):
    with pytest.raises(ZeroDivisionError), captured_printing() as text:
        print("inside", 1)
        print(1 // 0)
    subprocess.run([sys.executable, "-c", "print('after')"], check=True)
    assert text.getvalue() == "inside 1\n"
    assert capfd.readouterr().out.strip() == "after"


def test_the_judges_copy_has_no_op_that_could_reach_a_notebook_cell():
    with tf.Graph().as_default() as graph:
        x = tf.constant(2.0)
        inner = tf.cond(x > 0, lambda: tf.print("in a branch"), tf.no_op)
        with tf.control_dependencies([tf.print(x), inner]):
            tf.identity(x, name="y")
    quiet = silenced(graph.as_graph_def())
    assert "PrintV2" not in {
        node.op
        for nodes in (quiet.node, *(body.node_def for body in quiet.library.function))
        for node in nodes
    }
    with tf.Graph().as_default(), tf.Session() as session:
        tf.import_graph_def(quiet, name="")
        assert session.run("y:0") == 2.0
