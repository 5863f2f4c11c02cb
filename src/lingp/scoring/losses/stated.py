"""A loss that the user states as a formula in `target` and `prediction`."""

import numpy as np
lazy from scipy.optimize import minimize_scalar

from lingp.errors import LingpError
from lingp.problem.rows import Problem
from lingp.program.program import Program
from lingp.program.slopes import slopes_in_blocks, with_nudges
from lingp.scoring.losses.squared import Squared

_NAMES = ("target", "prediction")
_LEAST_RESIDUAL = 1e-7  # Of the target's spread. At a kink the weight would be infinite.


class Stated(Squared):
    """A row's working weight is that of the parabola about its target with the loss's slope."""

    is_quadratic = False
    is_likelihood = False

    def __init__(self, problem: Problem) -> None:
        self.scales, self.error_name, Y = np.ones((1, 1)), f"mean of {problem.loss}", problem.Y
        self._program, self._least = _read(problem.loss), _LEAST_RESIDUAL * (Y.std() or 1.0)
        self._nodes, self._outputs = with_nudges(self._program, _NAMES, ["prediction"])
        with np.errstate(all="ignore"):
            self._check(problem)
            constant = np.broadcast_to(self.best_constant(problem), Y.shape)
            squares = np.sum(self.linearise(Y, constant)[1] * (Y - constant) ** 2)
            # The loss grows about as the error to this power, which makes it a likelihood.
            power = 2 * squares / self.of_rows(Y, constant).sum()
        self._power = float(np.nan_to_num(power, nan=2.0).clip(1, 4))

    def of_rows(self, Y: np.ndarray, outputs: np.ndarray) -> np.ndarray:
        return (self._values(Y, outputs) - self._values(Y, Y)).clip(0)

    def reported(self, problem: Problem, outputs: np.ndarray) -> float:
        return float(np.average(self._values(problem.Y, outputs), weights=problem.weights))

    def as_variance(self, error: float) -> float:
        return float(np.float64(error) ** (2 / self._power))

    def from_variance(self, variance: float) -> float:
        return float(variance ** (self._power / 2))

    def best_constant(self, problem: Problem) -> np.ndarray:
        low, span = problem.Y.min(), np.ptp(problem.Y)
        with np.errstate(all="ignore"):
            share = minimize_scalar(
                lambda share: self.mean(problem, np.array([[low + share * span]])), bounds=(0, 1)
            ).x
        return np.array([[low + share * span]])

    def linearise(self, Y: np.ndarray, outputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        errors = np.copysign(np.maximum(abs(outputs - Y), self._least), outputs - Y)[0]
        blocks = slopes_in_blocks(self._nodes, self._outputs, np.array([Y[0], Y[0] + errors]))
        weights = np.concatenate([slopes[0, 0] for *_, slopes in blocks]) / errors / 2
        weights = np.nan_to_num(weights, posinf=0.0)
        return Y, weights.clip(1e-12 * (weights.max() if weights.max() > 0 else 1.0))

    def whiten(self, Y: np.ndarray, outputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        roots = np.sqrt(self.linearise(Y, outputs)[1])
        return (Y - outputs) * roots, roots

    def _values(self, Y: np.ndarray, outputs: np.ndarray) -> np.ndarray:
        return self._program.evaluate({"target": Y[0], "prediction": outputs[0]}, 1)

    def _check(self, problem: Problem) -> None:
        Y, step = problem.Y, 1e-3 * (problem.Y.std() or 1.0)
        least = self._values(Y, Y)
        is_lower = [self._values(Y, Y + x) < least - 1e-12 * abs(least) for x in (-step, step)]
        faults = {"has no value": ~np.isfinite(least), "is not least": np.any(is_lower, axis=0)}
        for fault, rows in faults.items():
            if rows.any():
                raise LingpError(
                    f"the loss {problem.loss!r} {fault} where the prediction equals the target, "
                    f"{Y[0, rows.argmax()]:g}"
                )


def _read(text: str) -> Program:
    program = Program.parse(text)
    if sorted(program.variables) != sorted(_NAMES) or len(program.outputs) > 1:
        raise LingpError(
            f"the loss {text!r} must be one formula in target and prediction and no other names, "
            "such as abs(target - prediction)"
        )
    return program
