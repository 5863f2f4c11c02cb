"""The loss for counts."""

import math

import numpy as np

from lingp.model.noise import Noise
from lingp.problem.rows import Problem
from lingp.scoring.losses.squared import Squared

_LEAST_MEAN = 1e-3  # Of the smallest positive target, or of the mean if that is less.


class Poisson(Squared):
    """The deviance of counts, or of rates whose weights are their exposures.

    Below a least mean it goes on as a steep parabola, so a fit can come back from negative values.
    Counts that scatter more than Poisson's law allows are scored at their own dispersion.
    """

    error_name = "mean Poisson deviance"
    is_quadratic = False
    counts = True

    def __init__(self, problem: Problem) -> None:
        self.scales, Y = np.ones((1, 1)), problem.Y
        self._floor = _LEAST_MEAN * float(Y[Y > 0].min(initial=Y.mean() or 1.0))
        self._expected = (problem.dispersion or 1.0) / float(self.weights(problem).mean())

    def of_rows(self, Y: np.ndarray, outputs: np.ndarray) -> np.ndarray:
        means = np.maximum(outputs, self._floor)
        excess = np.where(Y > 0, Y / means - 1, 0.0)
        halves = np.where(Y > 0, Y * np.log1p(excess) - means * excess, means)
        return (2 * halves + (outputs - means) * (outputs + means - 2 * Y) / self._floor)[0].clip(0)

    def as_variance(self, error: float) -> float:
        ratio = error / self._expected
        return ratio if ratio > 1 else math.exp(ratio - 1)

    def from_variance(self, variance: float) -> float:
        return self._expected * (variance if variance > 1 else 1 + math.log(variance))

    def dispersion(self, error: float) -> float:
        return max(error, self._expected)

    def noise(self, residuals: np.ndarray, predictions: np.ndarray) -> Noise:
        return Noise(math.sqrt(np.mean(residuals**2 / np.maximum(predictions, self._floor))), 0.5)

    def linearise(self, Y: np.ndarray, outputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return Y, 1 / np.maximum(outputs[0], self._floor)

    def whiten(self, Y: np.ndarray, outputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        roots = np.sqrt(self.linearise(Y, outputs)[1])
        return (Y - outputs) * roots, roots
