import numpy as np
import pytest

from graphmode.helpers import l08_regularization as lab


@pytest.mark.parametrize("kind", ["L1", "L2"])
def test_every_fit_in_the_explorer_is_a_minimum_of_its_objective(kind):
    powers = np.vander(lab.train_x, lab.DEGREE + 1, increasing=True)[:, 1:]
    for scale in np.logspace(-8, 1, 37):
        fit = lab.best_fit(kind, scale)
        errors = fit(lab.train_x) - lab.train_y
        pull = -2 * powers.T @ errors / len(errors) / scale
        assert abs(errors.mean()) < 1e-9
        if kind == "L2":
            np.testing.assert_allclose(pull, fit.weights, rtol=1e-3, atol=1e-3)
        else:
            alive = fit.weights != 0
            np.testing.assert_allclose(pull[alive], np.sign(fit.weights[alive]), atol=1e-3)
            assert (np.abs(pull[~alive]) <= 1.001).all()
