from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from lingp import LingpError, Model, Program, SymbolicRegressor, load
from lingp.model.noise import Noise
from lingp.program.formula import Constant, Formula
from lingp.tables.encoding import Encoding

FORMULA = Formula(Program.parse("2*sqrt(x)"), (Constant(True, error=0.3),))
MODEL = Model(FORMULA, Encoding.numeric("x"), noises=(Noise(0.2, power=1),), typical_weight=8.0)


def line_through(x, y, weights=None, **options):
    estimator = SymbolicRegressor(forms=["k*x0 + c"], effort=0.001, n_jobs=1, **options)
    estimator.fit(x[:, None], y, weights)
    return estimator.choose(next(k for k, model in enumerate(estimator.front_) if model.form))


def test_a_weighted_line_has_the_textbooks_prediction_error():
    random = np.random.default_rng(0)
    x, weights = np.linspace(1, 5, 12), 10 ** random.uniform(1, 3, 12)
    y = 1.366 * x + 4.3 + random.normal(size=12) / np.sqrt(weights)
    estimator = line_through(x, y, weights, loss="squared")
    line, covariance = np.polyfit(x, y, 1, w=np.sqrt(weights), cov=True)
    variance = np.sum(weights * (y - np.polyval(line, x)) ** 2) / 10
    new, precisions = np.array([[3.0, 1], [50, 1]]), np.array([40, 900])
    expected = np.sqrt(variance / precisions + np.einsum("ij,jk,ik->i", new, covariance, new))
    values, found = estimator.predict(new[:, :1], return_std=True, sample_weight=precisions)
    np.testing.assert_array_equal(values, estimator.predict(new[:, :1]))
    np.testing.assert_allclose(found, expected, rtol=0.01)
    np.testing.assert_allclose(estimator.model_.constants.covariance, covariance, rtol=0.02)


@pytest.mark.parametrize("share", [0.03, 0.3])
def test_deviations_follow_noise_that_grows(share):
    random = np.random.default_rng(1)
    x = random.uniform(1, 30, 1000)
    estimator = line_through(x, (2.7 * x + 5) * (1 + share * random.normal(size=1000)))
    deviations = estimator.predict([[2.0], [28.0]], return_std=True)[1]
    np.testing.assert_allclose(deviations, share * np.array([10.4, 80.6]), rtol=0.2)
    covariance = estimator.model_.constants.covariance
    np.testing.assert_allclose(covariance, covariance.T)


def test_weights_scale_the_noise_alone_and_undefined_rows_have_no_deviation():
    with pytest.warns(RuntimeWarning, match="undefined on 2"):
        _, found = MODEL.predict({"x": [4, 4, -1, None]}, return_std=True, sample_weight=[8, 2] * 2)
    np.testing.assert_allclose(found, [1, np.hypot(1.6, 0.6), np.nan, np.nan])


def test_several_targets_have_a_column_each():
    noises = Noise(0.5), Noise(0.1, power=1)
    model = Model(Program.parse("x; 2*x"), MODEL.encoding, ("p", "q"), noises=noises)
    assert model.predict({"x": [10]}, return_std=True)[1].tolist() == [[0.5, 2]]


@pytest.mark.parametrize(
    ("model", "weights", "message"),
    [
        (MODEL, [1, 2], "each of the 1 rows"),
        (MODEL, [-1], "row 1: a weight cannot be negative"),
        (replace(MODEL, classes=(0, 1), noises=()), None, "classifier has probabilities"),
        (load(Path(__file__).parent / "fixtures/version-1/relative.json"), None, "fit it again"),
    ],
)
def test_what_has_no_deviation_says_why(model, weights, message):
    with pytest.raises(LingpError, match=message):
        model.predict([[1.0]], return_std=True, sample_weight=weights)
