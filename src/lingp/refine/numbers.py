"""Simple numbers: fractions times a power of π, and a few roots. They are never refitted."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from enum import Enum
from functools import cache
from typing import NamedTuple

import numpy as np

from lingp.kernels.operators import ADD, POW, SUB, arity

# Prior odds against a plain fraction.
_PI_POWERS = {0: 1.0, 1: 0.02, -1: 0.05, 2: 0.003, -2: 0.003}
_ROOTS = ((2, 1, 0), (1, 2, 0), (3, 1, 0), (1, 1, 1), (1, 1, -1), (2, 1, 1), (1, 2, -1), (2, 1, -1))
_ROOT_PRIOR = 0.001
# In nats. A fitted constant pays this for its sign and its order of magnitude, and then its digits.
FITTED_PRICE = 1.5


class Role(Enum):
    """A number's place in a formula, and the nats against its being simple there."""

    EXPONENT = 0.0
    INNER = 2.3  # It may have a unit, and then it is seldom simple.
    OFFSET = 4.6  # It has the target's unit.


_ONE_PRICE = 0.7  # As in 1/x or 1 + exp(x), where it only fixes the scale.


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


def uses_in(nodes: np.ndarray, outputs: Sequence[int]) -> list[tuple[int, Role]]:
    """Each use of a node by a live step, and the role that a number has there."""
    uses, summed = [], set(outputs)
    for index, (op, a, b) in reversed(list(enumerate(nodes[["op", "a", "b"]].tolist()))):
        role = Role.OFFSET if index in summed and op in (ADD, SUB) else Role.INNER
        summed |= {a, b} if role is Role.OFFSET else set()
        uses += [(a, role), (b, Role.EXPONENT if op == POW else role)][: arity(op)]
    return uses


def simple_price(value: float, role: Role) -> float:
    """The nats that a fixed number takes to write down."""
    if not value or (abs(value) == 1 and role is not Role.OFFSET):
        return _ONE_PRICE
    number = simple(value)
    return -math.log(number.prior if number else _ROOT_PRIOR) + role.value


def best_snap(value: float, deviation: float, role: Role) -> tuple[float, float]:
    """The simple number that best explains an estimate, and about how many nats it would save.

    A vague estimate is cheap as it is, so it seldom snaps.
    """
    size = abs(value)
    deviation = max(deviation, 1e-10 * size)
    best, most = value, -math.inf
    for number in (
        _between(size - 4 * deviation, size + 4 * deviation) if deviation < size / 2 else ()
    ):
        fitted = math.log(size / deviation) + FITTED_PRICE + 1  # 1 for predicting left-out rows.
        misfit = 0.5 * ((size - number.value) / deviation) ** 2
        if (saving := fitted - misfit - simple_price(number.value, role)) > most:
            best, most = math.copysign(number.value, value), saving
    return best, most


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
