"""Algorithm 1 against a known weight vector, on samples packed 64 rows to a word.

A sample's residuals f(x) - target(x) are held as bit planes: plane p has bit p of every row's
residual, in two's complement. A column on which parent, child and target agree adds nothing to
either residual, so it is never drawn.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import int64

from lingp.kernels.jit import helper, kernel
from lingp.kernels.memory import intrinsic
from lingp.kernels.rng import below, next_bits

EACH_WITH_ONE_IN_N = 0
_ALL_ROWS = np.uint64(2**64 - 1)


class Sample(NamedTuple):
    """Room for one sample. `present` masks the rows that exist in the last word."""

    bias: np.ndarray
    present: np.uint64
    column: np.ndarray
    carry: np.ndarray
    parent: np.ndarray
    child: np.ndarray


def new_sample(rows: int, bias: np.ndarray, largest_residual: int) -> Sample:
    words = -(-rows // 64)
    column, carry = np.empty((2, words), np.uint64)
    parent, child = np.empty((2, largest_residual.bit_length() + 1, words), np.uint64)
    return Sample(bias, _ALL_ROWS >> np.uint64(-rows % 64), column, carry, parent, child)


@intrinsic
def _count_ones(typing_context: Any, word: Any) -> Any:
    return int64(word), lambda context, builder, signature, arguments: builder.ctpop(arguments[0])


@kernel
def mutate(
    random: np.ndarray, parent: np.ndarray, child: np.ndarray, values: np.ndarray, flips: int
) -> None:
    """Copy `parent` to `child`, giving `flips` distinct weights another of the values at random."""
    n = len(parent)
    for position in range(n):
        child[position] = parent[position]
    if flips == EACH_WITH_ONE_IN_N:
        for _ in range(n):
            flips += below(random, n) == 0
    while flips > 0:
        position = below(random, n)
        if child[position] == parent[position]:
            value = values[below(random, len(values) - 1)]
            child[position] = values[-1] if value == parent[position] else value
            flips -= 1


@helper
def _biased_word(random: np.ndarray, probability: float) -> np.uint64:
    """64 bits that are 1 with `probability`: 64 uniform numbers are compared digit by digit."""
    ones, undecided = np.uint64(0), _ALL_ROWS
    while undecided and probability > 0.0:
        digits = next_bits(random)
        probability *= 2.0
        if probability >= 1.0:
            probability -= 1.0
            ones |= undecided & ~digits
            undecided &= digits
        else:
            undecided &= ~digits
    return ones


@helper
def draw_column(random: np.ndarray, sample: Sample, position: int) -> None:
    column, probability = sample.column, sample.bias[position]
    if probability == 0.5:
        for word in range(len(column)):
            column[word] = next_bits(random)
    else:
        for word in range(len(column)):
            column[word] = _biased_word(random, probability)
    column[-1] &= sample.present


@helper
def add_column(sample: Sample, planes: np.ndarray, depth: int, factor: int) -> None:
    """Add factor × column to the residuals in the first `depth` planes, by rippling the carry."""
    column, carry = sample.column, sample.carry
    borrow = _ALL_ROWS if factor < 0 else np.uint64(0)
    for lowest in range(depth):
        if abs(factor) >> lowest & 1:
            for word in range(len(column)):
                carry[word] = column[word]
            for level in range(lowest, depth):
                plane = planes[level]
                for word in range(len(column)):
                    before, carried = plane[word], carry[word]
                    plane[word] = before ^ carried
                    carry[word] = (before ^ borrow) & carried


@helper
def total_error(planes: np.ndarray, depth: int) -> int:
    """Σ|residual|, from |r| = (r xor sign) + sign."""
    sign = planes[depth - 1]
    total = 0
    for word in range(len(sign)):
        total += _count_ones(sign[word])
    for level in range(depth - 1):
        plane, ones = planes[level], 0
        for word in range(len(sign)):
            ones += _count_ones(plane[word] ^ sign[word])
        total += ones << level
    return total


@helper
def _distance(weights: np.ndarray, target: np.ndarray) -> int:
    total = 0
    for position in range(len(target)):
        total += abs(weights[position] - target[position])
    return total


@helper
def _child_is_no_worse(
    random: np.ndarray, sample: Sample, target: np.ndarray, parent: np.ndarray, child: np.ndarray
) -> bool:
    """Lines 7 and 8: compare both functions on one fresh sample."""
    largest = max(_distance(parent, target), _distance(child, target))
    depth = 1
    while largest >> (depth - 1):
        depth += 1
    for level in range(depth):
        for word in range(len(sample.column)):
            sample.parent[level, word] = 0
    for position in range(len(target)):
        if parent[position] != target[position] and child[position] == parent[position]:
            draw_column(random, sample, position)
            add_column(sample, sample.parent, depth, parent[position] - target[position])
    for level in range(depth):
        for word in range(len(sample.column)):
            sample.child[level, word] = sample.parent[level, word]
    for position in range(len(target)):
        if child[position] != parent[position]:
            draw_column(random, sample, position)
            add_column(sample, sample.parent, depth, parent[position] - target[position])
            add_column(sample, sample.child, depth, child[position] - target[position])
    return total_error(sample.child, depth) <= total_error(sample.parent, depth)


class Functions(NamedTuple):
    """Weight vectors, and how the child is made from the parent."""

    target: np.ndarray
    parent: np.ndarray
    child: np.ndarray
    values: np.ndarray
    flips: int


@kernel
def evolve(
    random: np.ndarray, sample: Sample, functions: Functions, budget: int, until_change: bool
) -> int:
    """Iterate until the parent is the target, or has changed if so asked. Returns the count."""
    target, parent, child, values, flips = functions
    for iteration in range(1, budget + 1):
        mutate(random, parent, child, values, flips)
        if _child_is_no_worse(random, sample, target, parent, child):
            changed = _distance(parent, child) > 0
            for position in range(len(parent)):
                parent[position] = child[position]
            if (changed and until_change) or _distance(parent, target) == 0:
                return iteration
    return budget
