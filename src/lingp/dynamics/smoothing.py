"""A first guess at a path and its slopes, from a penalised spline (Eilers and Marx 1996)."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.interpolate import BSpline
from scipy.linalg import cho_solve_banded, cholesky_banded
from scipy.ndimage import gaussian_filter1d

from lingp import deadline
from lingp.model.noise import Noise

_DEGREE, _ORDER = 5, 3  # The penalty is on differences of this order.
_PENALTIES = np.logspace(-7, 9, 25)
_ROWS_A_KNOT, _FEWEST_THINNED_KNOTS = 4, 100
_FLOOR = 0.1  # Of proportional noise, as a share of the typical value.
_PROBES = 24


class Smooth(NamedTuple):
    derivatives: np.ndarray  # The value, the slope and the acceleration at each time.
    deviations: np.ndarray  # The standard errors of those.
    noise: Noise
    freedom: float  # The number of constants that the curve is worth.
    length: float

    def every(self, stride: int) -> Smooth:
        rows = np.s_[:, ::stride]
        return self._replace(derivatives=self.derivatives[rows], deviations=self.deviations[rows])


def smoothed(times: np.ndarray, values: np.ndarray) -> Smooth:
    """The knots, the penalty and even or proportional noise are chosen by their evidence."""
    count = int(np.isfinite(values).sum())
    counts = [count]
    while counts[-1] > _ROWS_A_KNOT * _FEWEST_THINNED_KNOTS:
        counts.append(counts[-1] // _ROWS_A_KNOT)
    typical = math.sqrt(np.nanmean(values**2)) or 1.0
    laws = Noise(1.0), Noise(1.0, 1.0, _FLOOR * typical)
    fits = (_spline(times, values, knots, law) for knots in counts for law in laws)
    return min(deadline.in_time(fits, 1), key=lambda fit: fit[0])[1]()


def _knots(times: np.ndarray, count: int) -> np.ndarray:
    """As dense as the times are, in a gentle way, and going on past both ends."""
    marks = np.interp(np.linspace(0, len(times) - 1, count), np.arange(len(times)), times)
    gaps = gaussian_filter1d(np.diff(marks), 4.0, mode="reflect")
    knots = np.cumsum([0, *np.pad(gaps, _DEGREE, "edge")])
    return np.asarray(knots - knots[_DEGREE] + times[0])


def _spline(
    times: np.ndarray, values: np.ndarray, count: int, law: Noise
) -> tuple[float, Callable[[], Smooth]]:
    """The length, and a way to the curve, which takes longer and only the best spline needs."""
    known = np.isfinite(values)
    knots, shape = _knots(times[known], count), law.shape(values[known])
    unit, centre = math.exp(np.log(shape).mean()), values[known].mean()
    weights = unit / shape
    design = sparse.diags_array(weights) @ BSpline.design_matrix(times[known], knots, _DEGREE, True)
    target, size, spare = weights * (values[known] - centre), design.shape[1], known.sum() - _ORDER
    stencil = np.diff(np.eye(_ORDER + 1), _ORDER, axis=0)[0].tolist()
    rough = sparse.diags_array(stencil, offsets=range(_ORDER + 1), shape=(size - _ORDER, size))
    gram, roughness, pull = _bands(design.T @ design), _bands(rough.T @ rough), design.T @ target

    def fit(penalty: float) -> tuple[float, float, np.ndarray, np.ndarray]:
        factor = cholesky_banded(gram + penalty * roughness, lower=True)
        solution = cho_solve_banded((factor, True), pull)
        misfit = np.sum((design @ solution - target) ** 2)
        variance = (misfit + penalty * np.sum(np.diff(solution, _ORDER) ** 2)) / spare + 1e-300
        volume = np.log(factor[0]).sum() - (size - _ORDER) / 2 * math.log(penalty)
        return spare / 2 * math.log(variance) + volume, variance, solution, factor

    length, variance, solution, factor = min(map(fit, _PENALTIES), key=lambda fitted: fitted[0])

    def smooth() -> Smooth:
        # What the smoother makes of pure noise shows its errors and its freedom.
        probes = design.T @ np.random.default_rng(0).standard_normal((len(target), _PROBES))
        echoes = cho_solve_banded((factor, True), probes)
        curve = BSpline(knots, np.column_stack([solution + centre, echoes]), _DEGREE)
        curves = np.array([curve(np.clip(times, *times[known][[0, -1]]), k) for k in range(3)])
        return Smooth(
            curves[..., 0],
            np.sqrt(variance * np.mean(curves[..., 1:] ** 2, axis=-1)),
            Noise(math.sqrt(variance) / unit, law.power, law.floor),
            float(np.sum(probes * echoes)) / _PROBES,
            length,
        )

    return length, smooth


def _bands(matrix: sparse.sparray) -> np.ndarray:
    return np.array([np.pad(matrix.diagonal(-k), (0, k)) for k in range(_DEGREE + 1)])
