"""The classifier's check, on the lesson's own solution with one thing changed at a time."""

import nbformat
import pytest

from graphmode.base.catalog import NOTEBOOKS
from graphmode.base.runtime import tf
from graphmode.checking.check import check_visible
from graphmode.exercises import l13_digit_classifier as checks

SMALL_START = "tf.truncated_normal_initializer(stddev=0.1)"
DROPPED = "tf.nn.dropout(hidden, keep_prob=keep_prob)"


def verdict_with(*changes):
    notebook = nbformat.read(NOTEBOOKS.parent / "solutions" / "13_digit_classifier.ipynb", 4)
    (source,) = (c.source for c in notebook.cells if c.source.startswith("def digit_classifier"))
    for old, new in changes:
        assert old in source
        source = source.replace(old, new)
    namespace = {"tf": tf}
    exec(source, namespace)
    return check_visible(checks.DigitClassifier(), namespace["digit_classifier"])


def test_the_solution_clears_the_pass_mark_with_room(monkeypatch):
    monkeypatch.setattr(checks, "PASS_MARK", 0.92)
    assert verdict_with().passed


def test_the_most_cautious_choices_clear_the_pass_mark_with_room(monkeypatch):
    monkeypatch.setattr(checks, "PASS_MARK", checks.PASS_MARK + 0.02)
    changes = ("decay(0.8", "decay(0.1"), ("keep_prob=0.8", "keep_prob=0.5"), ("1e-4", "1e-2")
    assert verdict_with(*changes).passed


@pytest.mark.parametrize(
    ("old", "new", "mistake"),
    [
        ("Optimizer(rate)", "Optimizer(0.5)", "constant_rate"),
        ("keep_prob=0.8", "keep_prob=1.0", "no_dropout"),
        ("keep_prob=1.0", "keep_prob=0.8", "dropout_at_test"),
        (DROPPED, f"keep_prob * {DROPPED}", "no_rescaling"),
        (f"{DROPPED} @ w2 + b2", "tf.nn.dropout(hidden @ w2 + b2, keep_prob)", "dropout_on_logits"),
        ("minimize(loss", "minimize(tf.reduce_mean(each)", "penalty_not_trained"),
        ("tf.reduce_mean(each)", "tf.reduce_sum(each)", "summed_loss"),
        ("1e-4", "0.0", "penalty_missing"),
        ("shape[1:],", "shape[1:], regularizer=tf.nn.l2_loss,", "biases_penalised"),
        ("tf.nn.relu", "tf.identity", "no_relu"),
        ("return train_op", "return step", "part_not_run"),
        (SMALL_START, "tf.zeros_initializer()", "equal_units"),
    ],
)
def test_a_structural_mistake_is_named_before_any_training(monkeypatch, old, new, mistake):
    monkeypatch.setattr(checks, "load_digits", lambda: pytest.fail("the judge began to train"))
    assert verdict_with((old, new)).mistake == mistake


def test_a_hidden_layer_that_gets_no_gradient_fails():
    verdict = verdict_with(
        ("dropout(hidden", "dropout(tf.stop_gradient(hidden)"), ("b2\n", "b2 + 0 * b1[0]\n")
    )
    assert "no gradient" in verdict.summary


@pytest.mark.parametrize(
    ("changes", "mistake"),
    [
        (
            [(SMALL_START, "tf.random_normal_initializer()"), ("decay(0.8", "decay(0.1")],
            "wide_start",
        ),
        ([("GradientDescentOptimizer", "AdamOptimizer")], "dead_units"),
        ([("40, 0.96", "1, 0.04")], "rate_collapses"),
    ],
)
def test_the_cause_of_a_low_accuracy_is_named_after_training(changes, mistake):
    assert verdict_with(*changes).mistake == mistake
