"""Work that the worker does once, so that no child has to: first calls into TensorFlow are slow."""

from graphmode.base.environment import requested_device
from graphmode.base.runtime import tf
from graphmode.checking.evidence import Evidence

# Python specialises a function's bytecode once it has run a few times.
_ROUNDS = 4


def rehearse() -> None:
    _build()
    _run()


def _build() -> None:
    for _ in range(_ROUNDS):
        with tf.Graph().as_default():
            x = tf.placeholder(tf.float32, [None, 2])
            weights = tf.get_variable("weights", [2, 2])
            loss = tf.reduce_mean(tf.square(tf.nn.relu(x @ weights + 1.0)[:, 0]))
            Evidence(step=tf.train.AdamOptimizer().minimize(loss)).seal()


def _run() -> None:
    """A process's first run indexes every kernel, which takes about a tenth of a second.

    A fork copies no threads, so a child would wait for ever on a thread pool that outlived this
    session. The session therefore owns its pools, and they end with it. For the pool inside ops,
    that takes TF_OVERRIDE_GLOBAL_THREADPOOL in the worker's environment.
    """
    # Any session would start CUDA, and CUDA does not survive a fork.
    if requested_device() != "cpu":
        return
    with tf.Graph().as_default():
        x = tf.placeholder(tf.float32, [2])
        variable = tf.Variable([1.0, 2.0])
        total = tf.reduce_sum(variable * x + tf.square(2.0))
        with tf.Session(config=tf.ConfigProto(use_per_session_threads=True)) as session:
            session.run(variable.initializer)
            session.run(total, {x: [1.0, 2.0]})
