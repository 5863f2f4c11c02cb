import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binom

from lingp.pac.kernels.odds import acceptance, tail


@given(st.sampled_from([0, 1, 2, 9, 64, 1001, 10**6]), st.floats(-15, 15))
def test_tail_keeps_its_relative_precision(trials, distance):
    heads = round(trials / 2 + distance * trials**0.5)
    assert tail(trials, heads) == pytest.approx(binom.sf(heads, trials, 0.5), rel=1e-8, abs=0)


@pytest.mark.parametrize("rows", [1, 2, 3, 10, 33, 60, 100, 533, 5000, 100_000])
def test_acceptance_equals_the_sum_over_rows_that_count(rows):
    near_half = 0.5 + np.linspace(-14, 14, 29) / np.sqrt(rows)
    counting = np.arange(rows + 1)
    weights = binom.pmf(counting, rows, 0.5)
    counting, weights = counting[weights > 0], weights[weights > 0]
    for gain in [0, 1e-12, 1e-4, 0.01, 0.1, 0.25, 0.9, 1, *near_half.clip(0, 1)]:
        expected = weights @ binom.sf((counting + 1) // 2 - 1, counting, gain)
        assert acceptance(float(gain), float(rows)) == pytest.approx(expected, 1e-10, 1e-280)
