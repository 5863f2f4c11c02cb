"""A loss on which wild rows have no pull."""

import numpy as np

from lingp.model.noise import Noise
from lingp.problem.rows import Problem
from lingp.scoring.losses.squared import Squared
from lingp.scoring.noise import likeliest_noise


class Robust(Squared):
    """Squared error, capped at three times the upper quartile of the absolute errors.

    A row beyond the cap has no pull at all, so up to a quarter of the rows may be wild.
    """

    error_name = "robust loss"
    is_quadratic = False

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        squares = super().of_rows(problem.Y, self.best_constant(problem))
        is_mostly_constant = squares.any() and not np.quantile(squares, 0.75)
        self._least_cap = float(np.median(squares[squares > 0])) if is_mostly_constant else 0.0

    def of_rows(self, Y: np.ndarray, outputs: np.ndarray) -> np.ndarray:
        squares = super().of_rows(Y, outputs)
        # The second part keeps a target that is mostly one value from being "exactly" constant.
        return np.minimum(squares, 9 * max(np.quantile(squares, 0.75), self._least_cap))

    def noise(self, residuals: np.ndarray, predictions: np.ndarray) -> Noise:
        return likeliest_noise(residuals, predictions, powers=(0.0,))[0]

    def best_constant(self, problem: Problem) -> np.ndarray:
        return np.median(problem.Y, axis=1, keepdims=True)

    def linearise(self, Y: np.ndarray, outputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        tame = self._tame(Y, outputs)
        return np.where(tame, Y, outputs) * self.scales, np.where(tame, 1.0, 1e-12)

    def whiten(self, Y: np.ndarray, outputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        scales = self.scales * self._tame(Y, outputs)
        return (Y - outputs) * scales, scales

    def _tame(self, Y: np.ndarray, outputs: np.ndarray) -> np.ndarray:
        return super().of_rows(Y, outputs) == self.of_rows(Y, outputs)
