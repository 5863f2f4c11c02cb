"""The loss of a classifier."""

import math

import numpy as np

from lingp.problem.rows import Problem
from lingp.scoring.losses.squared import Squared


class Log(Squared):
    """Cross-entropy of one logit, or of a softmax over several scores.

    Each label is softened by half a row's worth, so that separable classes keep finite scores.
    """

    error_name = "log loss"
    classifies = True
    is_quadratic = False
    newton_scale = 0.5
    leverage_power = 1

    def __init__(self, problem: Problem) -> None:
        self.scales = np.ones((len(problem.Y), 1))
        self.softening = 1 / (problem.rows + 1)

    def observations(self, rows: int) -> int:
        return rows

    def as_variance(self, error: float) -> float:
        return math.exp(min(2 * error, 700.0))

    def from_variance(self, variance: float) -> float:
        return math.log(variance) / 2

    def dispersion(self, error: float) -> float:
        return 1.0

    def noise(self, residuals: np.ndarray, predictions: np.ndarray) -> None:
        return None

    def of_rows(self, Y: np.ndarray, outputs: np.ndarray) -> np.ndarray:
        if len(Y) == 1:
            return np.logaddexp(0, outputs[0]) - self._soft(Y)[0] * outputs[0]
        shifted = outputs - outputs.max(axis=0)
        return np.log(np.exp(shifted).sum(axis=0)) - np.sum(self._soft(Y) * shifted, axis=0)

    def best_constant(self, problem: Problem) -> np.ndarray:
        shares = self._soft(super().best_constant(problem))
        return np.log(shares / (1 - shares if len(shares) == 1 else shares[0]))

    def linearise(self, Y: np.ndarray, outputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        chances = self._chances(outputs)
        # One weight serves all classes. Its floor tames the targets of badly missed rows.
        weights = np.sum(chances * (1 - chances), axis=0) + 0.005
        weights = np.maximum(weights, 0.15 * np.abs(Y - chances).max(axis=0))
        return outputs + (self._soft(Y) - chances) / weights, weights

    def whiten(self, Y: np.ndarray, outputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        chances = self._chances(outputs)
        roots = np.sqrt((chances * (1 - chances) if len(Y) == 1 else chances) + 1e-12)
        return (self._soft(Y) - chances) / roots, roots

    def coupling(self, outputs: np.ndarray) -> np.ndarray | None:
        return self._chances(outputs) if len(outputs) > 1 else None

    def _soft(self, Y: np.ndarray) -> np.ndarray:
        return Y + self.softening * (1 / max(len(Y), 2) - Y)

    @staticmethod
    def _chances(outputs: np.ndarray) -> np.ndarray:
        if len(outputs) == 1:
            return 0.5 + 0.5 * np.tanh(0.5 * outputs)
        powers = np.exp(outputs - outputs.max(axis=0))
        return powers / powers.sum(axis=0)
