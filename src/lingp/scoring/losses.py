"""The losses. Each says what a row costs, and how to fit it by (reweighted) least squares."""

import math
from copy import copy

import numpy as np

from lingp.errors import LingpError
from lingp.problem.rows import Problem

_SEPARATION = 0.8


class Squared:
    """Tables here are (outputs, rows). Several outputs count equally, whatever their units."""

    is_quadratic = True
    newton_scale = 1.0  # The loss per squared whitened residual, near the optimum.
    softening = 0.0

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

    def as_variance(self, error: float) -> float:
        """The mean loss on the scale on which selection multiplies it by a penalty."""
        return error

    def from_variance(self, variance: float) -> float:
        return variance

    def dispersion(self, error: float) -> float:
        """The variance of a whitened residual."""
        return error / len(self.scales)

    def best_constant(self, problem: Problem) -> np.ndarray:
        weights = self.weights(problem)
        first = problem.Y[:, :1]  # Averaging the differences keeps a constant target exact.
        return first + np.average(problem.Y - first, axis=1, weights=weights, keepdims=True)

    def linearise(self, Y: np.ndarray, outputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Targets and extra row weights of the least-squares problem that is like this one here."""
        return Y * self.scales, np.ones(Y.shape[1])

    def whiten(
        self, Y: np.ndarray, outputs: np.ndarray, slopes: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Residuals, and factors on the slopes, whose least squares is a Newton step.

        The slopes are (parameters, outputs, rows), and may be changed in place.
        """
        return (Y - outputs) * self.scales, self.scales


class Relative(Squared):
    def __init__(self, problem: Problem) -> None:
        if not problem.Y.all():
            raise LingpError("the relative loss divides by the target, which is 0 in some rows")
        super().__init__(problem)

    def weights(self, problem: Problem) -> np.ndarray:
        return super().weights(problem) / self._magnitudes(problem.Y)

    def of_rows(self, Y: np.ndarray, outputs: np.ndarray) -> np.ndarray:
        return super().of_rows(Y, outputs) / self._magnitudes(Y)

    def _magnitudes(self, Y: np.ndarray) -> np.ndarray:
        return np.sum((Y * self.scales) ** 2, axis=0)


class Robust(Squared):
    """Squared error, capped at three times the upper quartile of the absolute errors.

    A row beyond the cap has no pull at all, so up to a quarter of the rows may be wild.
    """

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

    def best_constant(self, problem: Problem) -> np.ndarray:
        return np.median(problem.Y, axis=1, keepdims=True)

    def linearise(self, Y: np.ndarray, outputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        tame = self._tame(Y, outputs)
        return np.where(tame, Y, outputs) * self.scales, np.where(tame, 1.0, 1e-12)

    def whiten(
        self, Y: np.ndarray, outputs: np.ndarray, slopes: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        scales = self.scales * self._tame(Y, outputs)
        return (Y - outputs) * scales, scales

    def _tame(self, Y: np.ndarray, outputs: np.ndarray) -> np.ndarray:
        return super().of_rows(Y, outputs) == self.of_rows(Y, outputs)


class Log(Squared):
    """Cross-entropy of one logit, or of a softmax over several scores.

    Each label is softened by half a row's worth, so that separable classes keep finite scores.
    """

    is_quadratic = False
    newton_scale = 0.5

    def __init__(self, problem: Problem) -> None:
        self.scales = np.ones((len(problem.Y), 1))
        self.softening = 1 / (problem.rows + 1)

    def as_variance(self, error: float) -> float:
        """exp(2·loss) has a variance's likelihood; the offset gives more credit near separation."""
        return math.exp(min(2 * error, 700.0)) - _SEPARATION

    def from_variance(self, variance: float) -> float:
        return math.log(variance + _SEPARATION) / 2

    def dispersion(self, error: float) -> float:
        return 1.0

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

    def whiten(
        self, Y: np.ndarray, outputs: np.ndarray, slopes: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        chances = self._chances(outputs)
        if len(Y) == 1:
            roots = np.sqrt(chances * (1 - chances) + 1e-12)
        else:
            roots = np.sqrt(chances + 1e-12)
            slopes -= np.sum(slopes * chances, axis=1, keepdims=True)
        return (self._soft(Y) - chances) / roots, roots

    def _soft(self, Y: np.ndarray) -> np.ndarray:
        return Y + self.softening * (1 / max(len(Y), 2) - Y)

    @staticmethod
    def _chances(outputs: np.ndarray) -> np.ndarray:
        if len(outputs) == 1:
            return 0.5 + 0.5 * np.tanh(0.5 * outputs)
        powers = np.exp(outputs - outputs.max(axis=0))
        return powers / powers.sum(axis=0)


Loss = Squared
LOSSES = {"squared": Squared, "relative": Relative, "robust": Robust, "log": Log}


def loss_of(problem: Problem) -> Loss:
    if problem.loss not in LOSSES:
        raise LingpError(f"loss must be one of {', '.join(LOSSES)}, not {problem.loss!r}")
    largest = max(problem.Y.max(), -problem.Y.min())
    if largest > 1e120 or 0 < largest < 1e-120:
        raise LingpError(
            f"the target reaches {largest:.3g}; change its unit to bring it within 1e±120"
        )
    return LOSSES[problem.loss](problem)
