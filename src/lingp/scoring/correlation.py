"""Noise that rows share: a subject's own offset, or a drift that fades with time.

Both are one law. With the rows sorted by their keys, the correlation of rows i and j is
share·φ(i+1)·…·φ(j). In a series φ is exp(-gap/memory); it is 1 within a group, and 0 between two.
Subtracting φ times the row before leaves a tridiagonal covariance, so all takes linear time.
"""

import math
from typing import NamedTuple

import numpy as np
lazy from scipy.linalg import lapack
lazy from scipy.optimize import minimize

from lingp import deadline
from lingp.problem.splits import Draws
from lingp.scoring.newton import least_squares

SETTING_PRICE = 1.5  # In nats, for each of the share and the memory.
_LOG_RATIOS = (-12.0, 16.0)  # Of the shared noise that is new in a row, to the row's own.
_LEAST_MEMORY = 0.3  # In steps.


class Correlation(NamedTuple):
    share: float  # Of the variance.
    memory: float  # In the unit of the keys; infinite for groups.


class Links:
    """Which rows are neighbours. Tables here have a column for each row, in the rows' own order."""

    def __init__(self, draws: Draws) -> None:
        self.is_series = draws.dependence.ordered
        self.order = np.argsort(draws.keys, kind="stable")
        with np.errstate(invalid="ignore"):  # A row without a time is next to none.
            gaps = np.diff(draws.keys[self.order].astype(float), prepend=-math.inf)
        self._gaps = np.where(np.isnan(gaps), math.inf, gaps)
        steps = gaps[(gaps > 0) & (gaps < math.inf)]
        self.step = float(np.median(steps)) if len(steps) else 1.0
        self._most_memory = max(steps.sum() / self.step, 1.0)
        self.price = SETTING_PRICE * (1 + self.is_series)

    def is_level(self, column: np.ndarray) -> bool:
        """Whether rows with one key have one value."""
        return not np.diff(column[self.order])[self._gaps[1:] == 0].any()

    def whitened(self, table: np.ndarray, law: Correlation) -> np.ndarray:
        """What is new in each row, given those before it, in the order of the keys.

        Volumes are kept, so a mean square of these gives the likelihood as that of plain rows does.
        """
        news, variances = self._news(table.take(self.order, axis=-1), law)
        return news * np.sqrt(math.exp(np.log(variances).mean()) / variances)

    def surprises(self, residuals: np.ndarray) -> np.ndarray:
        """The residuals less what the rows before foretell, in their own order and size.

        A test that takes rows as independent can be made on these.
        """
        if not (law := self.likeliest(residuals[None])):
            return residuals
        news = np.empty_like(residuals)
        news[self.order] = self.whitened(residuals[None], law)[0]
        return news * np.sqrt(np.sum(residuals**2) / np.sum(news**2))

    def variance(self, residuals: np.ndarray, law: Correlation) -> float:
        """Of a single row. The residuals' own is less: a fit takes up some of the shared part."""
        news, variances = self._news(residuals[None, self.order], law)
        return float(np.mean(news**2 / variances))

    def likeliest(self, table: np.ndarray, near: Correlation | None = None) -> Correlation | None:
        """For the residuals in a table's last row; None unless it saves more than its price.

        With a formula's slopes above them, this is the restricted likelihood (REML).
        """
        table, (count, rows) = table.take(self.order, axis=-1), table.shape

        def length(news: np.ndarray, variances: np.ndarray) -> float:
            fit = least_squares(news / np.sqrt(variances))
            left, volume = fit.error, float(np.log(variances).sum())
            if count > 1:
                left -= fit.pull @ fit.step()
                volume += np.log(np.linalg.eigvalsh(fit.curvature).clip(0) + 1e-13).sum()
            return ((rows - count + 1) * math.log(max(left, 1e-300)) + volume) / 2

        sizes = np.linalg.norm(table, axis=1, keepdims=True)
        if not (np.isfinite(sizes).all() and sizes[-1, 0] > 0 and rows > count + 1):
            return None
        table /= np.where(sizes > 0, sizes, 1.0)
        bounds = [_LOG_RATIOS, (math.log(_LEAST_MEMORY), math.log(self._most_memory))]
        start = self._point(near) if near else np.array([0.0, bounds[1][1] / 2])
        start, bounds = start[: 1 + self.is_series], bounds[: 1 + self.is_series]
        corners = start - np.eye(len(start) + 1, len(start), -1) * (0.5 if near else 1.5)
        best = minimize(
            lambda point: length(*self._news(table, self._law(point))),
            start,
            method="Nelder-Mead",
            bounds=bounds,
            options={"initial_simplex": corners, "xatol": 0.7, "fatol": 0.1},
        )
        saving = length(table, np.ones(rows)) - best.fun
        return self._law(best.x) if saving > self.price else None

    def _law(self, point: np.ndarray) -> Correlation:
        """The rows tell these coordinates apart far better than the share and the memory."""
        steps = math.exp(point[1]) if self.is_series else math.inf
        odds = math.exp(point[0]) / (-math.expm1(-2 / steps) or 1.0)
        return Correlation(odds / (1 + odds), steps * self.step)

    def _point(self, law: Correlation) -> np.ndarray:
        steps = min(max(law.memory / self.step, _LEAST_MEMORY), self._most_memory)
        renewed = -math.expm1(-2 / steps) if self.is_series else 1.0
        ratio = math.log(law.share * renewed / max(1 - law.share, 1e-16))
        return np.array([np.clip(ratio, *_LOG_RATIOS), math.log(steps)])

    def _news(self, table: np.ndarray, law: Correlation) -> tuple[np.ndarray, np.ndarray]:
        """For sorted rows of variance 1: the errors of predicting each, and their variances."""
        kept = np.exp(self._gaps / -law.memory) if self.is_series else (self._gaps == 0) * 1.0
        own, band = max(1 - law.share, 1e-14), np.empty((2, len(kept)), order="F")
        diagonal = law.share * (1 - kept**2) + own * (1 + kept**2)
        variances, band[1, :-1], _ = lapack.dpttrf(diagonal, -own * kept[1:])
        deadline.check()
        changes = table.copy()
        changes[:, 1:] -= kept[1:] * table[:, :-1]
        deadline.check()
        return lapack.dtbtrs(band, changes.T, "L", diag="U", overwrite_b=True)[0].T, variances
