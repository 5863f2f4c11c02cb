"""Squared error, and what every loss says: a row's cost, and its weight in least squares."""

from copy import copy

import numpy as np

from lingp.model.noise import Noise
from lingp.problem.rows import Problem


class Squared:
    """Tables here are (outputs, rows). Several outputs count equally, whatever their units."""

    error_name = "mean squared error"
    classifies = False
    learns_noise = False
    is_adaptive = False  # Whether the residuals may set the weights, where the target allows it.
    divides_by_target = False
    counts = False  # Whether the target is never negative, and the noise's size is known.
    is_likelihood = True  # Otherwise constants get no standard errors.
    is_worst_row = False
    is_quadratic = True
    newton_scale = 1.0  # The loss per squared whitened residual, near the optimum.
    softening = 0.0
    leverage_power = 2  # Leaving a row out divides its squared residual by (1 - leverage) to this.

    @classmethod
    def takes_sigma(cls) -> bool:
        """Known error bars are those of normal noise, which any other loss contradicts."""
        return cls is Squared or cls.is_adaptive

    def __init__(self, problem: Problem) -> None:
        variances = problem.Y.var(axis=1) if len(problem.Y) > 1 else np.ones(1)
        variances = np.where(variances > 0, variances, variances.max() or 1.0)
        self.scales = np.sqrt(variances.mean() / variances / len(variances))[:, None]

    def weights(self, problem: Problem) -> np.ndarray:
        """Row weights that do not depend on the model."""
        return np.broadcast_to(1.0, problem.rows) if problem.weights is None else problem.weights

    def of_rows(self, Y: np.ndarray, outputs: np.ndarray) -> np.ndarray:
        squares = Y - outputs  # In place from here: on a million rows each copy counts.
        squares *= self.scales
        squares *= squares
        return squares[0] if len(squares) == 1 else squares.sum(axis=0)

    def mean(self, problem: Problem, outputs: np.ndarray) -> float:
        return float(np.average(self.of_rows(problem.Y, outputs), weights=problem.weights))

    def reported(self, problem: Problem, outputs: np.ndarray) -> float:
        """The mean loss as users would compute it, without scaling or softening."""
        plain = copy(self)
        plain.scales, plain.softening = np.full_like(self.scales, len(outputs) ** -0.5), 0.0
        return plain.mean(problem, outputs)

    def observations(self, rows: int) -> int:
        return rows * len(self.scales)

    def as_variance(self, error: float) -> float:
        """The v for which a mean loss has the log likelihood -½·observations·log v."""
        return error

    def from_variance(self, variance: float) -> float:
        return variance

    def dispersion(self, error: float) -> float:
        """The variance of a whitened residual."""
        return error / len(self.scales)

    def noise(self, residuals: np.ndarray, predictions: np.ndarray) -> Noise | None:
        """How one target scatters, from its residuals as a row of typical weight has them."""
        return Noise(float(np.sqrt(np.mean(residuals**2))))

    def best_constant(self, problem: Problem) -> np.ndarray:
        weights = self.weights(problem)
        first = problem.Y[:, :1]  # Averaging the differences keeps a constant target exact.
        return first + np.average(problem.Y - first, axis=1, weights=weights, keepdims=True)

    def linearise(self, Y: np.ndarray, outputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Targets and extra row weights of the least-squares problem that is like this one here."""
        return Y * self.scales, np.ones(Y.shape[1])

    def whiten(self, Y: np.ndarray, outputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Residuals, and factors on the slopes, whose least squares is a Newton step."""
        return (Y - outputs) * self.scales, self.scales

    def coupling(self, outputs: np.ndarray) -> np.ndarray | None:
        """If only differences between outputs count: the weights of the mean that slopes lose."""
        return None
