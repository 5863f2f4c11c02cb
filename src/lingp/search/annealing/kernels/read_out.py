"""The exact linear read-out: least squares by Gram-Schmidt, and what follows from its factors."""

import math

import numpy as np

from lingp.kernels.gram_schmidt import normalise, orthogonalise
from lingp.kernels.jit import helper, inlined, summing
from lingp.kernels.memory import Row, dot, fill, nth_row, row_at, scale_into
from lingp.kernels.operators import VARIABLE
from lingp.kernels.tape import Record, values_of

# A term must have this share of its variance outside the other terms' span.
INDEPENDENT = 1e-9


@inlined
def basis_row(fit: Record, index: int) -> Row:
    return nth_row(fit.basis, index, fit.tape.rows)


@summing
def weigh(out: Row, values: Row, offset: float, weights: Row, n: int) -> float:
    """out = (values - offset)·weights. Returns its squared norm, or 0 if it is only rounding."""
    total = 0.0
    for i in range(n):
        out[i] = (values[i] - offset) * weights[i]
        total += out[i] * out[i]
    return total if not total <= 1e-16 * offset * offset else 0.0


@inlined
def triangle_row(fit: Record, index: int) -> Row:
    return nth_row(np.int64(fit.triangle.ctypes.data), index, fit.triangle.shape[1])


@inlined
def remove_term(fit: Record, k: int) -> None:
    fit.term_count -= 1
    for later in range(k, fit.term_count):
        fit.terms[later] = fit.terms[later + 1]


@helper
def read_out(chain: Record, fit: Record, first: int, may_drop: bool) -> bool:
    """Fit the read-out; terms before `first` are unchanged. False if a term is undefined.

    A term that the earlier ones span is dropped, or is a failure too.
    """
    n, k = fit.tape.rows, first
    while k < fit.term_count:
        values, row = values_of(fit.tape, fit.nodes, fit.terms[k]), basis_row(fit, k + 1)
        before = weigh(row, values, values[0], basis_row(fit, 0), n)
        if not before < math.inf:
            return False
        after = orthogonalise(row, fit.basis, k + 1, n, triangle_row(fit, k + 1))
        chain.passes += 2 * k + 8
        # A step that is nearly constant needs a huge weight, which the intercept then cancels.
        least = 0.0 if fit.nodes[fit.terms[k]].op == VARIABLE else INDEPENDENT * values[0] ** 2
        if before > least and after > INDEPENDENT * before + 1e-280:
            k += 1
            fit.triangle[k, 0] += values[0]
            fit.triangle[k, k] = normalise(row, after, n)
        elif may_drop:
            remove_term(fit, k)
        else:
            return False
    _solve(chain, fit)
    return True


@helper
def _solve(chain: Record, fit: Record) -> None:
    """Set the residuals, their squared norm and the read-out's weights."""
    n, size, along = fit.tape.rows, fit.term_count + 1, triangle_row(fit, fit.term_count + 1)
    fit.triangle[0, 0] = 1.0
    fit.squared_error = 0.0
    for output in range(chain.outputs):
        residual = nth_row(fit.residuals, output, n)
        scale_into(residual, 1.0, nth_row(chain.targets, output, n), n)
        fit.squared_error += orthogonalise(residual, fit.basis, size, n, along)
        for k in range(size - 1, -1, -1):
            weight = along[k] / fit.triangle[k, k]
            fit.weights[k, output] = weight
            for j in range(k):
                along[j] -= weight * fit.triangle[k, j]
    chain.passes += chain.outputs * (2 * size + 2)


@helper
def find_loners(chain: Record, fit: Record) -> None:
    """For each term, the unit direction that it alone spans, and the targets' share along it.

    Dropping term k raises the squared error by that share squared.
    """
    size = fit.term_count + 1
    for k in range(1, size):
        squares = 0.0
        for j in range(k, size):
            total = 1.0 if j == k else 0.0
            for i in range(k, j):
                total -= fit.loners[k, i] * fit.triangle[j, i]
            fit.loners[k, j] = total / fit.triangle[j, j]
            squares += fit.loners[k, j] ** 2
        scale = 1.0 / math.sqrt(squares)
        for j in range(k, size):
            fit.loners[k, j] *= scale
        for output in range(chain.outputs):
            fit.shares[k, output] = fit.weights[k, output] * scale


@summing
def leave_one_out(chain: Record, fit: Record) -> float:
    """Σ (residual / (1 - leverage))². By this, a term that rests on one row gains nothing."""
    n, slack, total = fit.tape.rows, row_at(chain.scratch), 0.0
    fill(slack, 1.0, n)
    for k in range(fit.term_count + 1):
        row = basis_row(fit, k)
        for i in range(n):
            slack[i] -= row[i] * row[i]
    for output in range(chain.outputs):
        residual = nth_row(fit.residuals, output, n)
        for i in range(n):
            total += (residual[i] ** 2 + 1e-32) / (slack[i] ** 2 + 1e-32)
    chain.passes += fit.term_count + 4 * chain.outputs
    return total


@helper
def project(chain: Record, fit: Record, row: Row, squares: float, count: int) -> float:
    """Return the squared norm of `row` outside the first `count` basis rows, leaving it as it is.

    Its coordinates and its products with the residuals (pulls) stay in the chain.
    """
    n = fit.tape.rows
    for k in range(count):
        chain.coordinates[k] = dot(basis_row(fit, k), row, n)
        squares -= chain.coordinates[k] ** 2
    for output in range(chain.outputs):
        chain.pulls[output] = dot(nth_row(fit.residuals, output, n), row, n)
    chain.passes += count + chain.outputs + 2
    return max(squares, 0.0)


@helper
def error_with(chain: Record, fit: Record, k: int, outside: float, least: float) -> float:
    """The squared error if the projected row replaced term k, or was added if k is past the end.

    With a the row along term k's loner, p the targets along it, g the pull and s `outside`:
    e + p² - (g + a·p)² / (s + a²).
    """
    along, error = 0.0, fit.squared_error
    for j in range(k + 1, fit.term_count + 1):
        along += fit.loners[k + 1, j] * chain.coordinates[j]
    span = outside + along * along
    if not span > least:
        return math.inf
    for output in range(chain.outputs):
        share = fit.shares[k + 1, output] if k < fit.term_count else 0.0
        error += share * share - (chain.pulls[output] + along * share) ** 2 / span
    return error
