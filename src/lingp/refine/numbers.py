"""Simple numbers: fractions times a power of π, and a few roots. They are never refitted."""

import math
from bisect import bisect_left
from functools import cache
from typing import NamedTuple

# Prior odds against a plain fraction.
_PI_POWERS = {0: 1.0, 1: 0.02, -1: 0.05, 2: 0.003, -2: 0.003}
_ROOTS = ((2, 1, 0), (1, 2, 0), (3, 1, 0), (1, 1, 1), (1, 1, -1), (2, 1, 1), (1, 2, -1), (2, 1, -1))
_ROOT_PRIOR = 0.001
_FREE_DENSITY = 0.08  # The prior of a constant that is not simple, per e-fold of its size.


class Simple(NamedTuple):
    """numerator / denominator · π^pi_power, or the square root of that."""

    value: float
    numerator: int
    denominator: int
    pi_power: int
    prior: float
    is_root: bool = False


def simple(value: float) -> Simple | None:
    """The simple number that this magnitude is, up to rounding."""
    return next(iter(_between(abs(value) * (1 - 1e-14), abs(value) * (1 + 1e-14))), None)


def is_exact(value: float) -> bool:
    return value == 0 or simple(value) is not None


def nearly_simple(value: float) -> float:
    """The simple number that this is to the precision of an exact fit, or else the value itself."""
    near = _between(abs(value) * (1 - 1e-9), abs(value) * (1 + 1e-9))
    return math.copysign(near[0].value, value) if near else value


def best_snap(value: float, deviation: float) -> tuple[float, float]:
    """The simple number that best explains an estimate, and the log odds that it is the truth.

    A vague estimate is near some simple number by chance, so its odds stay low.
    """
    size = abs(value)
    deviation = max(deviation, 1e-10 * size)
    best, best_odds = value, -math.inf
    for number in (
        _between(size - 4 * deviation, size + 4 * deviation) if deviation < size / 3 else ()
    ):
        density = number.prior * size / (deviation * math.sqrt(2 * math.pi))
        odds = math.log(density / _FREE_DENSITY) - 0.5 * ((size - number.value) / deviation) ** 2
        if odds > best_odds:
            best, best_odds = math.copysign(number.value, value), odds
    return best, best_odds


def _between(low: float, high: float) -> list[Simple]:
    table = _table()
    return table[bisect_left(table, (low,)) : bisect_left(table, (high, math.inf))]


@cache
def _table() -> list[Simple]:
    fractions = [(p, q) for p in range(1, 65) for q in range(1, 65) if p * q <= 200]
    plain = [
        Simple(p / q * math.pi**power, p, q, power, 0.25 * odds * _ease(p) * _ease(q))
        for p, q in fractions
        for power, odds in _PI_POWERS.items()
        if math.gcd(p, q) == 1 and (power == 0 or p * q <= 32)
    ]
    roots = [
        Simple(math.sqrt(p / q * math.pi**power), p, q, power, _ROOT_PRIOR, is_root=True)
        for p, q, power in _ROOTS
    ]
    return sorted(plain + roots)


def _ease(whole: int) -> float:
    """Doubling is more common than other factors of the same size."""
    twos = whole & -whole
    return twos**-1.2 * (whole // twos) ** -2.0
