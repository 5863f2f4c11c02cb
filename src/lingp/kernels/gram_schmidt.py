"""Modified Gram-Schmidt, over an orthonormal basis whose rows of n numbers follow each other."""

import math

from lingp.kernels.jit import helper
from lingp.kernels.memory import Row, add_scaled, dot, nth_row


@helper
def orthogonalise(row: Row, basis: int, count: int, n: int, coordinates: Row) -> float:
    """Take the first `count` basis rows out of `row`, and return its squared norm."""
    for k in range(count):
        unit = nth_row(basis, k, n)
        coordinates[k] = dot(unit, row, n)
        add_scaled(row, -coordinates[k], unit, n)
    return dot(row, row, n)


@helper
def normalise(row: Row, squared_norm: float, n: int) -> float:
    """Scale the row to length 1, and return the length that it had."""
    norm = math.sqrt(squared_norm)
    for i in range(n):
        row[i] *= 1.0 / norm
    return norm
