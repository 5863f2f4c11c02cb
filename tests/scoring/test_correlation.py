"""The banded arithmetic against dense matrices."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lingp.problem.dependence import Dependence
from lingp.problem.splits import Draws
from lingp.scoring.correlation import Correlation, Links
from lingp.scoring.forecasts import forecast_error

SERIES, GROUPS = Dependence(ordered=True), Dependence("subject")


@given(
    st.lists(st.integers(0, 12), min_size=3, max_size=20),
    st.floats(0.01, 0.999),
    st.sampled_from([0.5, 3.0, 40.0, math.inf]),
)
def test_whitening_gives_the_dense_likelihood(keys, share, memory):
    keys, rows = np.array(keys), len(keys)
    gaps = np.abs(keys - keys[:, None])
    kernel = gaps == 0 if memory == math.inf else np.exp(-gaps / memory)
    dense = share * kernel + (1 - share) * np.eye(rows)
    table = np.random.default_rng(0).normal(size=(2, rows))
    links = Links(Draws(keys, GROUPS if memory == math.inf else SERIES))
    white = links.whitened(table, Correlation(share, memory))
    expected = table @ np.linalg.solve(dense, table.T) * np.linalg.det(dense) ** (1 / rows)
    assert white @ white.T == pytest.approx(expected, rel=1e-6, abs=1e-8)


def test_a_drift_is_measured_on_uneven_shuffled_times():
    random = np.random.default_rng(0)
    times = random.uniform(0, 800, 800)
    dense = 0.8 * np.exp(-np.abs(times - times[:, None]) / 6) + 0.2 * np.eye(800)
    residuals = np.linalg.cholesky(dense) @ random.normal(size=800)
    law = Links(Draws(times, SERIES)).likeliest(residuals[None])
    assert law.share == pytest.approx(0.8, abs=0.08)
    assert 4 < law.memory < 9


@pytest.mark.parametrize("dependence", [SERIES, GROUPS])
def test_independent_residuals_seldom_get_a_correlation(dependence):
    links = Links(Draws(np.arange(120) // (1 if dependence.ordered else 6), dependence))
    tables = np.random.default_rng(0).normal(size=(40, 1, 120))
    assert sum(links.likeliest(table) is not None for table in tables) <= 3


def test_rows_without_a_time_share_nothing():
    links = Links(Draws(np.array([-np.inf, -np.inf, 1.0, 2.0]), SERIES))
    white = links.whitened(np.eye(4), Correlation(0.9, 5.0))
    assert np.count_nonzero(white[:2]) == 2


def test_forecasts_come_from_earlier_rows_alone():
    y = np.arange(20.0)
    table = np.array([np.ones(20), y - y.mean()])
    errors = [y[cut : cut + 3] - y[:cut].mean() for cut in (10, 12, 14, 16, 18)]
    assert forecast_error(table, table) == pytest.approx(np.mean(np.concatenate(errors) ** 2))
