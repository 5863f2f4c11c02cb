"""Small symmetric systems, without BLAS, whose threads would make results differ between runs."""

import math

import numpy as np

from lingp.kernels.jit import kernel
from lingp.kernels.memory import add_scaled, dot, nth_row

_STRIP = 512  # Columns at a time, so that a hundred rows of them stay in the cache.


@kernel
def solve_damped(
    matrix: np.ndarray, right: np.ndarray, n: int, damping: float, factor: np.ndarray, x: np.ndarray
) -> float:
    """Solve (A + damping·diag A) x = right from A's lower triangle, and return x·right.

    `factor` receives the Cholesky factor. An unknown that A does not determine is set to 0.
    """
    gain = 0.0
    for i in range(n):
        for j in range(i + 1):
            total = matrix[i, j] * (1.0 + damping if i == j else 1.0)
            for k in range(j):
                total -= factor[i, k] * factor[j, k]
            if j < i:
                factor[i, j] = total / factor[j, j]
            else:
                factor[i, i] = math.sqrt(total) if total > 1e-15 * matrix[i, i] else math.inf
        total = right[i]
        for k in range(i):
            total -= factor[i, k] * x[k]
        x[i] = total / factor[i, i]
        gain += x[i] * x[i]
    for i in range(n - 1, -1, -1):
        total = x[i]
        for k in range(i + 1, n):
            total -= factor[k, i] * x[k]
        x[i] = total / factor[i, i]
    return gain


@kernel
def add_products(table: np.ndarray, total: np.ndarray) -> None:
    """Add table·tableᵀ to the lower triangle of `total`."""
    count, n = table.shape
    for first in range(0, n, _STRIP):
        address, width = np.int64(table.ctypes.data) + 8 * first, min(_STRIP, n - first)
        for i in range(count):
            for j in range(i + 1):
                total[i, j] += dot(nth_row(address, i, n), nth_row(address, j, n), width)


@kernel
def substitute(factor: np.ndarray, table: np.ndarray) -> None:
    """Multiply the table's first rows by the inverse of a Cholesky factor, in place."""
    n = table.shape[1]
    for first in range(0, n, _STRIP):
        address, width = np.int64(table.ctypes.data) + 8 * first, min(_STRIP, n - first)
        for i in range(len(factor)):
            row = nth_row(address, i, n)
            for j in range(i):
                add_scaled(row, -factor[i, j], nth_row(address, j, n), width)
            for k in range(width):
                row[k] *= 1.0 / factor[i, i]
