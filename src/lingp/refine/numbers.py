"""Simple numbers: fractions times a power of π, and a few roots. They are never refitted."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from enum import Enum
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from lingp.kernels.operators import (
    ADD,
    CONSTANT,
    DIV,
    MUL,
    NEG,
    PARAMETER,
    POW,
    SUB,
    VARIABLE,
    arity,
    is_number,
)

# Prior odds against a plain fraction.
_PI_POWERS = {0: 1.0, 1: 0.15, -1: 0.15, 2: 0.01, -2: 0.01}
_ROOTS = ((2, 1, 0), (1, 2, 0), (3, 1, 0), (1, 1, 1), (1, 1, -1), (2, 1, 1), (1, 2, -1), (2, 1, -1))
_ROOT_PRIOR = 0.001
# In nats. A fitted constant pays this for its sign and its order of magnitude, and then its digits.
FITTED_PRICE = 0.8


class Role(Enum):
    """A number's place in a formula, and the nats against its being simple there."""

    NEUTRAL = -1.3  # A 1 that only fixes the scale, as in 1/x or 1 + exp(x).
    EXPONENT = 0.0
    INNER = 1.2  # It may have a unit, and then it is seldom simple.
    OUTER = 3.5  # A term's factor, or the offset: it has the target's unit.


_USUAL_EXPONENTS = 0.1, 8.0
LAW_PRICE = Role.OUTER.value
_NO_FACTOR_PRICE = 2.0  # A term without a factor claims that it is exactly 1.


class Simple(NamedTuple):
    """numerator / denominator · π^pi_power, or the square root of that."""

    value: float
    numerator: int
    denominator: int
    pi_power: int
    prior: float
    is_root: bool = False


@lru_cache(maxsize=4096)
def simple(value: float) -> Simple | None:
    """The simple number that this magnitude is, up to rounding."""
    return next(iter(_between(abs(value) * (1 - 1e-14), abs(value) * (1 + 1e-14))), None)


def is_exact(value: float) -> bool:
    return value == 0 or simple(value) is not None


def digits_of(value: float) -> int:
    """The significant digits, as far as an exact fit shows them."""
    return len(f"{abs(value):.8e}".split("e")[0].replace(".", "").rstrip("0"))


def nearly_simple(value: float) -> float:
    """The simple number that this is to the precision of an exact fit, or else the value itself."""
    near = _between(abs(value) * (1 - 1e-9), abs(value) * (1 + 1e-9))
    return math.copysign(near[0].value, value) if near else value


def uses_in(nodes: np.ndarray, outputs: Sequence[int]) -> list[tuple[int, Role]]:
    """Each use of a node, and the role that a number has there."""
    table, sums = nodes[["op", "a", "b", "value"]].tolist(), _outer_sums(nodes, outputs)
    uses, factors = [(k, Role.OUTER) for k in outputs], set(outputs)
    for index, (op, a, b, _) in reversed(list(enumerate(table))):
        is_outer = index in sums or (index in factors and op in (MUL, DIV, NEG))
        factors |= {a, b} if is_outer else set()
        for operand, other in ((a, b), (b, a))[: arity(op)]:
            role = (
                Role.EXPONENT
                if (op, operand) == (POW, b)
                else Role.OUTER
                if is_outer
                else Role.INNER
            )
            is_scale = op == DIV or (not is_outer and table[other][0] != VARIABLE)
            uses.append(
                (operand, Role.NEUTRAL if abs(table[operand][3]) == 1 and is_scale else role)
            )
    return uses


def numbers_price(nodes: np.ndarray, outputs: Sequence[int]) -> float:
    """The nats that a formula's fixed numbers take to write down."""
    uses = [(nodes[node], role) for node, role in uses_in(nodes, outputs)]
    written = sum(simple_price(x["value"], role) for x, role in uses if x["op"] == CONSTANT)
    exponents = [x["value"] for x, role in uses if (x["op"], role) == (PARAMETER, Role.EXPONENT)]
    written += sum(map(_oddness, exponents))
    sums = nodes[list(_outer_sums(nodes, outputs))]
    factors = sum(is_number(x["op"]) for x, role in uses if role is Role.OUTER)
    bare_terms = len(outputs) + len(sums) - factors
    doubted = _NO_FACTOR_PRICE * max(bare_terms, 0)
    doubted += sum(max(role.value, 0.0) for x, role in uses if x["op"] == CONSTANT and x["value"])
    # A formula with nothing fitted claims to be a law, and pays for that claim only once.
    relief = 0.0 if PARAMETER in nodes["op"] else max(doubted - LAW_PRICE, 0.0)
    return written + _NO_FACTOR_PRICE * max(bare_terms, 0) - relief


def simple_price(value: float, role: Role) -> float:
    number = simple(value)
    return -math.log(number.prior if number else _ROOT_PRIOR) + role.value if value else 0.0


def best_snap(value: float, deviation: float, role: Role) -> tuple[float, float]:
    """The simple number that best explains an estimate, and about how many nats it would save.

    A vague estimate is cheap as it is, so it seldom snaps.
    """
    size = abs(value)
    deviation = max(deviation, 1e-10 * size)
    best, most = value, -math.inf
    if 0 < deviation < size / 2:
        fitted = math.log(size / deviation) + FITTED_PRICE - role.value
        for number in _between(size - 4 * deviation, size + 4 * deviation, math.ceil(fitted)):
            misfit = 0.5 * ((size - number.value) / deviation) ** 2
            if (saving := fitted - misfit + math.log(number.prior)) > most:
                best, most = math.copysign(number.value, value), saving
    return best, most


def offsets_in(nodes: np.ndarray, outputs: Sequence[int]) -> int:
    """The numbers that are added. Inside a curve in one input they only place it, and are free.

    In a factor, as in x*(x + 3), one stands for a further term.
    """
    table, priced = nodes[["op", "a", "b"]].tolist(), _outer_sums(nodes, outputs)
    inputs: list[set[int]] = []
    for op, a, b in table:
        inputs.append(inputs[a] | inputs[b] if op >= ADD else {a} if op == VARIABLE else set())
        if op in (MUL, DIV) and inputs[a] and inputs[b]:
            # The divisor of a saturation, x/(x + 3), is part of its curve.
            is_plain = table[b][0] >= ADD and VARIABLE in (table[k][0] for k in table[b][1:])
            priced |= {a} if op == DIV and is_plain else {a, b}
    return sum(
        op in (ADD, SUB) and not (inputs[a] and inputs[b]) and (k in priced or len(inputs[k]) > 1)
        for k, (op, a, b) in enumerate(table)
    )


def _oddness(exponent: float) -> float:
    """A huge fitted exponent is an exponential in disguise, and a tiny one a logarithm."""
    least, most = _USUAL_EXPONENTS
    size = min(max(abs(exponent), 1e-9), 1e9)
    return math.log(1 + (size / most) ** 2 + (least / size) ** 2)


def _outer_sums(nodes: np.ndarray, outputs: Sequence[int]) -> set[int]:
    """The steps that add up the outputs' terms."""
    sums, summed = set(), set(outputs)
    for index, (op, a, b) in reversed(list(enumerate(nodes[["op", "a", "b"]].tolist()))):
        if index in summed and op in (ADD, SUB):
            sums.add(index)
            summed |= {a, b}
    return sums


def _between(low: float, high: float, most_price: float = math.inf) -> list[Simple]:
    table = _table(most_price)
    return table[bisect_left(table, (low,)) : bisect_left(table, (high, math.inf))]


@cache
def _table(most_price: float) -> list[Simple]:
    if most_price < math.inf:
        return [number for number in _table(math.inf) if -math.log(number.prior) < most_price]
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
