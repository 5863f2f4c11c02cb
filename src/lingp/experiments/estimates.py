"""Repeated runs: their seeds, and estimates from them with 95% intervals."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats


class Estimate(NamedTuple):
    value: float
    low: float
    high: float

    def columns(self, name: str) -> dict[str, float]:
        return {name: self.value, f"{name}_low": self.low, f"{name}_high": self.high}


def run_seeds(name: tuple[int, ...], runs: int) -> list[int]:
    """Independent seeds for the runs at one point, whichever worker makes them."""
    return np.random.SeedSequence(name).generate_state(runs, np.uint64).tolist()


def mean_of(values: ArrayLike) -> Estimate:
    """The mean of two or more independent values, with Student's interval."""
    array = np.asarray(values, dtype=float)
    return _student(array.mean(), array.std(ddof=1) / np.sqrt(len(array)), len(array) - 1)


def exponent_of(x: ArrayLike, y: ArrayLike) -> Estimate:
    """k in y = a·xᵏ, by least squares on the logarithms of three or more points.

    The interval comes from the scatter about the line, so it holds curvature as well as noise.
    """
    fit = stats.linregress(np.log(x), np.log(y))
    return _student(fit.slope, fit.stderr, np.size(x) - 2)


def _student(value: float, standard_error: float, freedom: int) -> Estimate:
    margin = stats.t.ppf(0.975, freedom) * standard_error
    return Estimate(float(value), float(value - margin), float(value + margin))
