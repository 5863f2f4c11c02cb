from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from lingp.kernels.jit import kernel
from lingp.kernels.rng import new_state
from lingp.pac.kernels import learner as pac_learner
from lingp.pac.kernels.learner import add_column, draw_column, total_error


@kernel
def packed_error(random, sample, factors, columns):
    for position in range(len(factors)):
        draw_column(random, sample, position)
        add_column(sample, sample.parent, len(sample.parent), factors[position])
        for word in range(len(sample.column)):
            columns[position, word] = sample.column[word]
    return total_error(sample.parent, len(sample.parent))


def draw(rows, bias, factors):
    """The kernel's total error, and the sample behind it as plain bits, a column to a row."""
    sample = pac_learner.new_sample(rows, np.array(bias), sum(map(abs, factors)))
    sample.parent[:] = 0
    columns = np.empty((len(factors), len(sample.column)), np.uint64)
    error = packed_error(new_state(rows), sample, np.array(factors), columns)
    return error, np.unpackbits(columns.view(np.uint8), axis=1, bitorder="little")


@given(st.integers(1, 700), st.lists(st.integers(-(10**9), 10**9) | st.integers(-2, 2), min_size=1))
def test_bit_planes_give_the_error_of_plain_arithmetic(rows, factors):
    error, bits = draw(rows, [0.5] * len(factors), factors)
    assert not bits[:, rows:].any()
    assert error == np.abs(np.array(factors) @ bits).sum()


def test_bits_have_their_bias():
    bias, rows = [0.001, 0.25, 0.3, 0.5, 0.9], 64_000
    for chance, column in zip(bias, draw(rows, bias, [1] * 5)[1], strict=True):
        assert stats.binomtest(int(column.sum()), rows, chance).pvalue > 0.001


def children(flips, values, count):
    random, parent = new_state(0), np.zeros(4, np.int64)
    made = np.empty((count, 4), np.int64)
    for child in made:
        pac_learner.mutate(random, parent, child, np.array(values), flips)
    return made


@pytest.mark.parametrize(("flips", "kinds"), [(1, 8), (2, 24), (4, 16)])
def test_all_changes_of_k_weights_are_equally_likely(flips, kinds):
    made = children(flips, [-3, 0, 5], 3000)
    counts = Counter(map(tuple, made))
    assert (np.count_nonzero(made, axis=1) == flips).all()
    assert len(counts) == kinds
    assert stats.chisquare(list(counts.values())).pvalue > 0.001


def test_weights_change_independently_with_probability_one_in_n():
    made = children(pac_learner.EACH_WITH_ONE_IN_N, [0, 1], 8000)
    changed = np.array([pattern.bit_count() for pattern in range(16)])
    expected = 8000 * 0.25**changed * 0.75 ** (4 - changed)
    assert stats.chisquare(np.bincount(made @ [1, 2, 4, 8]), expected).pvalue > 0.001
