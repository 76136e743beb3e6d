from unittest import mock

import pytest

from grading.notebooks import ALL_PASS, FILE, LESSON, outcomes, saved, solved
from graphmode.base.errors import GraphmodeError
from graphmode.base.runtime import chosen_device
from graphmode_autograde.grading import processes
from graphmode_autograde.grading.assignment import shipped_assignment
from graphmode_autograde.grading.grader import Grader, Job
from graphmode_autograde.grading.limits import Limits
from graphmode_autograde.marking.batch import grade

HAS_GPU = chosen_device() == "gpu"


@pytest.mark.skipif(HAS_GPU, reason="needs a machine without a GPU")
def test_asking_for_a_gpu_where_there_is_none_is_an_error(new_course):
    with pytest.raises(GraphmodeError, match="TensorFlow finds none"):
        grade(new_course("1"), device="gpu")


@pytest.mark.skipif(not HAS_GPU, reason="needs a GPU")
@pytest.mark.parametrize("device", ["gpu", "cpu"])
def test_with_a_gpu_both_devices_give_the_same_verdicts(device):
    with Grader(Limits(), device) as grader:
        result = grader.grade(Job(shipped_assignment(LESSON), "s1", {FILE: saved(solved())})).result
    assert (outcomes(result), result.device) == (ALL_PASS, device)


@pytest.mark.parametrize(("asked", "taken"), [("auto", "cpu"), ("cpu", "cpu"), ("gpu", "gpu")])
def test_the_worker_is_given_its_device_and_the_settings_for_a_card(asked, taken, monkeypatch):
    monkeypatch.setenv("XLA_FLAGS", "--xla_gpu_cuda_data_dir=/opt/cuda")
    with mock.patch.object(processes, "SpawnLauncher") as launcher:
        Grader(Limits(fork=False), asked).close()
    environment = launcher.call_args.args[1]
    assert environment["GRAPHMODE_DEVICE"] == taken
    assert environment["XLA_FLAGS"] == "--xla_gpu_cuda_data_dir=/opt/cuda"


def test_an_answer_that_names_an_absent_device_is_placed_softly(result):
    answer = "def affine_graph(x, w, b):\n    with tf.device('/gpu:7'):\n        return x @ w + b"
    assert outcomes(result(solved(affine_graph=answer))) == ALL_PASS
