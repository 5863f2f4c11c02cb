"""Interval rules: the range of an operator's value, given the ranges of its operands.

A rule raises ArithmeticError or ValueError where the operator may be undefined or unbounded.
"""

import math
from collections.abc import Callable

Interval = tuple[float, float]
_GAMMA_MINIMUM = 1.4616321449683622


def monotone(function: Callable[[float], float]) -> Callable[[Interval], Interval]:
    return lambda a: _hull(function(a[0]), function(a[1]))


def even(function: Callable[[float], float]) -> Callable[[Interval], Interval]:
    """For a function that grows with the distance from 0."""
    return lambda a: monotone(function)(absolute(a))


def increasing(function: Callable[[float, float], float]) -> Callable[..., Interval]:
    return lambda a, b: (function(a[0], b[0]), function(a[1], b[1]))


def add(a: Interval, b: Interval) -> Interval:
    return a[0] + b[0], a[1] + b[1]


def subtract(a: Interval, b: Interval) -> Interval:
    return a[0] - b[1], a[1] - b[0]


def multiply(a: Interval, b: Interval) -> Interval:
    return _hull(*(x * y for x in a for y in b))


def divide(a: Interval, b: Interval) -> Interval:
    if b[0] <= 0 <= b[1]:
        raise ZeroDivisionError
    return _hull(*(x / y for x in a for y in b))


def absolute(a: Interval) -> Interval:
    return max(a[0], -a[1], 0.0), max(-a[0], a[1])


def square(a: Interval) -> Interval:
    return multiply(absolute(a), absolute(a))


def power(a: Interval, b: Interval) -> Interval:
    if a[0] < 0 and b[0] != b[1]:
        raise ValueError("a negative base needs a whole exponent")
    bases = (*a, 0.0) if a[0] < 0 < a[1] else a
    return _hull(*(math.pow(x, y) for x in bases for y in b))


def sine(a: Interval) -> Interval:
    peaks = [sign for sign in (1.0, -1.0) if _meets(a, sign * math.pi / 2, 2 * math.pi)]
    return _hull(math.sin(a[0]), math.sin(a[1]), *peaks)


def cosine(a: Interval) -> Interval:
    return sine((a[0] + math.pi / 2, a[1] + math.pi / 2))


def tangent(a: Interval) -> Interval:
    if _meets(a, math.pi / 2, math.pi):
        raise ZeroDivisionError
    return math.tan(a[0]), math.tan(a[1])


def gamma(a: Interval) -> Interval:
    if a[0] > 0:
        return _hull(*map(math.gamma, (*a, min(max(a[0], _GAMMA_MINIMUM), a[1]))))
    if _meets(a, 0, 1):
        raise ZeroDivisionError
    # Γ(x) Γ(1 - x) = π / sin(πx)
    sines = sine(multiply(a, (math.pi, math.pi)))
    return divide((math.pi, math.pi), multiply(sines, gamma(subtract((1, 1), a))))


def _meets(a: Interval, point: float, period: float) -> bool:
    return math.ceil((a[0] - point) / period) <= (a[1] - point) / period


def _hull(*values: float) -> Interval:
    return min(values), max(values)
