"""Squared error as a share of the target."""

import numpy as np

from lingp.errors import LingpError
from lingp.model.noise import Noise
from lingp.problem.rows import Problem
from lingp.scoring.losses.squared import Squared
from lingp.scoring.noise import likeliest_noise


class Relative(Squared):
    error_name = "mean squared relative error"
    divides_by_target = True

    def __init__(self, problem: Problem) -> None:
        if not problem.Y.all():
            raise LingpError("the relative loss divides by the target, which is 0 in some rows")
        super().__init__(problem)

    def weights(self, problem: Problem) -> np.ndarray:
        return super().weights(problem) / self._magnitudes(problem.Y)

    def of_rows(self, Y: np.ndarray, outputs: np.ndarray) -> np.ndarray:
        return super().of_rows(Y, outputs) / self._magnitudes(Y)

    def noise(self, residuals: np.ndarray, predictions: np.ndarray) -> Noise:
        return likeliest_noise(residuals, predictions, powers=(1.0,), tails=())[0]

    def _magnitudes(self, Y: np.ndarray) -> np.ndarray:
        return np.sum((Y * self.scales) ** 2, axis=0)
