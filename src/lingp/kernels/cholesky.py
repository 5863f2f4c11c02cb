"""Small symmetric systems, without BLAS, whose threads would make results differ between runs."""

import math

import numpy as np

from lingp.kernels.jit import kernel, summing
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
            top = i - i % 4
            tiled = top if top + 4 <= count else 0
            for j in range(0, tiled if i == top else 0, 2):
                _add_tile(address, n, width, i, j, total)
            for j in range(tiled, i + 1):
                total[i, j] += dot(nth_row(address, i, n), nth_row(address, j, n), width)


@summing
def _add_tile(address: int, n: int, width: int, i: int, j: int, total: np.ndarray) -> None:
    """Four rows times two at once. Single products would wait for memory."""
    a, b = nth_row(address, i, n), nth_row(address, i + 1, n)
    c, d = nth_row(address, i + 2, n), nth_row(address, i + 3, n)
    x, y = nth_row(address, j, n), nth_row(address, j + 1, n)
    ax = bx = cx = dx = ay = by = cy = dy = 0.0
    for k in range(width):
        ax, bx, cx, dx = ax + a[k] * x[k], bx + b[k] * x[k], cx + c[k] * x[k], dx + d[k] * x[k]
        ay, by, cy, dy = ay + a[k] * y[k], by + b[k] * y[k], cy + c[k] * y[k], dy + d[k] * y[k]
    for k, (with_x, with_y) in enumerate(((ax, ay), (bx, by), (cx, cy), (dx, dy))):
        total[i + k, j] += with_x
        total[i + k, j + 1] += with_y


@kernel
def substitute(factor: np.ndarray, table: np.ndarray) -> None:
    """Multiply the table's first rows by the inverse of a Cholesky factor, in place."""
    n = table.shape[1]
    for first in range(0, n, _STRIP):
        address, width = np.int64(table.ctypes.data) + 8 * first, min(_STRIP, n - first)
        for i in range(len(factor)):
            row = nth_row(address, i, n)
            for j in range(0, i - 3, 4):  # Four at once, as storing a row is what takes the time.
                a, b = nth_row(address, j, n), nth_row(address, j + 1, n)
                c, d = nth_row(address, j + 2, n), nth_row(address, j + 3, n)
                p, q, r, s = factor[i, j], factor[i, j + 1], factor[i, j + 2], factor[i, j + 3]
                for k in range(width):
                    row[k] = row[k] - p * a[k] - q * b[k] - r * c[k] - s * d[k]
            for j in range(i - i % 4, i):
                add_scaled(row, -factor[i, j], nth_row(address, j, n), width)
            for k in range(width):
                row[k] *= 1.0 / factor[i, i]
