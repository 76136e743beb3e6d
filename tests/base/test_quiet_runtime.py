import subprocess
import sys

# In a process of its own, because pytest resets the warning filters for each test.
SCRIPT = """
import warnings
from graphmode.runtime import tf
with tf.Graph().as_default(), warnings.catch_warnings(record=True) as shown:
    x = tf.ones([2, 3])
    tf.layers.dropout(tf.layers.batch_normalization(tf.layers.dense(x, 2)))
    warnings.warn("something else")
print([str(warning.message) for warning in shown])
"""


def test_tf_layers_gives_no_deprecation_warning_and_other_warnings_still_show():
    done = subprocess.run(
        [sys.executable, "-c", SCRIPT], capture_output=True, text=True, check=True
    )
    assert done.stdout.strip() == "['something else']"
