"""Checks on the arguments that the PAC functions share."""

import math
from numbers import Integral, Real
from typing import Any

from lingp.errors import LingpError, whole_number

MAX_WEIGHTS = 10**8
MAX_SAMPLE_SIZE = 10**12
MAX_ITERATIONS = 2**62


def whole(name: str, value: Any, least: int = 0, most: int = MAX_WEIGHTS) -> int:
    return whole_number(name, value, least, most)


def non_negative(name: str, value: Any, below: float = math.inf) -> float:
    if not isinstance(value, Real) or not 0 <= float(value) < below:
        ceiling = "finite" if below == math.inf else f"below {below:g}"
        raise LingpError(f"{name} must be a number, at least 0 and {ceiling}, not {value!r}")
    return float(value)


def confidence_level(value: Any) -> float:
    if not isinstance(value, Real) or not 0 < float(value) < 1:
        raise LingpError(f"confidence must lie between 0 and 1, such as 0.95, not {value!r}")
    return float(value)


def rows_or_ideal(sample_size: Any) -> float:
    """A sample size as the kernels take it. Infinity stands for comparisons that never err."""
    if sample_size == math.inf:
        return math.inf
    return float(whole("sample_size", sample_size, 1, MAX_SAMPLE_SIZE))


def goal(epsilon: Any, delta: Any) -> tuple[float, float]:
    """(epsilon, delta) as the kernels take them: (0, 0) is exact learning, NaN a mean error."""
    tolerance = 0.0 if delta is None else non_negative("delta", delta)
    if epsilon is None:
        return (math.nan if tolerance else 0.0), tolerance
    return non_negative("epsilon", epsilon, below=1), tolerance


def iteration_limit(max_iterations: Any, default: int) -> int:
    if max_iterations is None:
        return min(default, MAX_ITERATIONS)
    return whole("max_iterations", max_iterations, 0, MAX_ITERATIONS)


def seed_or_none(seed: Any) -> int | None:
    if seed is not None and not (isinstance(seed, Integral) and int(seed) >= 0):
        raise LingpError(f"seed must be None or a whole number from 0 up, not {seed!r}")
    return None if seed is None else int(seed)
