import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from lingp.model.noise import Noise
from lingp.scoring.noise import likeliest_noise, working_weights

F = np.geomspace(1, 300, 1000)
NORMAL, HEAVY = np.random.default_rng(0).normal(size=1000), stats.t(2.5).rvs(1000, random_state=0)


@pytest.mark.parametrize("power", [0, 0.5, 1])
@pytest.mark.parametrize(("draws", "tails"), [(NORMAL, math.inf), (HEAVY, 2.5)])
def test_each_law_is_recognised_and_saves_what_scipy_says(power, draws, tails):
    residuals = 0.03 * F**power * draws
    noise, saving = likeliest_noise(residuals, F)
    assert (noise.power, noise.floor, noise.tails) == (power, 0, tails)
    assert noise.scale == pytest.approx(0.03, rel=0.08)
    own = stats.t(min(tails, 1e9), scale=noise.scale * F**power).logpdf(residuals).sum()
    even = stats.norm(scale=np.sqrt(np.mean(residuals**2))).logpdf(residuals).sum()
    assert saving == pytest.approx(own - even - 2 * bool(power) - 2 * (tails < math.inf), abs=0.01)


def test_noise_that_stops_falling_gets_a_floor():
    noise, _ = likeliest_noise(0.03 * np.hypot(F, 8) * NORMAL, F)
    assert noise.power == 1
    assert 4 < noise.floor < 16


def test_exact_zeros_do_not_take_all_the_weight():
    predictions = np.where(np.arange(1000) < 100, 0, F)
    residuals = 0.03 * predictions * NORMAL
    weights = working_weights(likeliest_noise(residuals, predictions)[0], residuals, predictions)
    assert weights[0] < 10 * weights[100:].max()


@settings(max_examples=30)
@given(st.integers(-100, 100), st.sampled_from([0, 0.5, 1]))
def test_the_unit_does_not_change_the_law(exponent, power):
    residuals, unit = 0.03 * F[::10] ** power * NORMAL[:100], 10.0**exponent
    noise, scaled = (likeliest_noise(u * residuals, u * F[::10])[0] for u in (1, unit))
    np.testing.assert_allclose(scaled.spread(unit * F), unit * noise.spread(F))


@pytest.mark.parametrize(
    ("noise", "words"),
    [
        (Noise(0.312), "about 0.31, whatever the prediction"),
        (Noise(0.03, 1), "about 3% of the prediction"),
        (
            Noise(1.2, 1, 2, 4),
            "about 120% of the prediction, and at least 2.4, with some rows far out",
        ),
    ],
)
def test_noise_in_words(noise, words):
    assert str(noise) == words
