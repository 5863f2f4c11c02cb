"""Least squares for many sets of an equation's constants at once, by variable projection."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from lingp import deadline
from lingp.forms.equation import Equation

_RIDGE = 1e-14  # Keeps equal columns solvable.
_MOST_CELLS = 2_000_000  # In the table of one evaluation.
_SETTLED = 1e-7  # A step that gains less than this share of the error ends a descent.


@dataclass(frozen=True, eq=False)
class Squares:
    """The sum of (roots·(targets - equation))² over (outputs, rows) tables.

    `values` always has a row for each set of constants. Callers silence NumPy's warnings.
    """

    equation: Equation
    X: np.ndarray  # A row for each of the equation's inputs.
    targets: np.ndarray
    roots: np.ndarray

    def take(self, rows: np.ndarray, factors: np.ndarray | float = 1.0) -> Self:
        tables = self.X[:, rows], self.targets[:, rows], self.roots[:, rows] * factors
        return type(self)(self.equation, *tables)

    def linearised(self, values: np.ndarray, by: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The weighted (sets, cells) residuals and (sets, constants, cells) slopes."""
        sets, (outputs, rows), inputs = len(values), self.targets.shape, len(self.X)
        columns = np.empty((inputs + values.shape[1], sets, rows))
        columns[:inputs], columns[inputs:] = self.X[:, None], values.T[:, :, None]
        found, slopes = self.equation.slopes(columns.reshape(len(columns), sets * rows), by)
        residuals = (self.targets - found.reshape(outputs, sets, rows).swapaxes(0, 1)) * self.roots
        slopes = slopes.reshape(len(slopes), outputs, sets, rows).transpose(2, 0, 1, 3) * self.roots
        return residuals.reshape(sets, -1), slopes.reshape(*slopes.shape[:2], outputs * rows)

    def residuals(self, values: np.ndarray) -> np.ndarray:
        return self.linearised(values, np.zeros(values.shape[1], bool))[0]

    def projected(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The sets with their linear constants solved for, and each one's error."""
        parts = min(1 + values.size * self.targets.size // _MOST_CELLS, len(values))
        if parts > 1:
            solved, errors = zip(*map(self.projected, np.array_split(values, parts)), strict=True)
            return np.concatenate(solved), np.concatenate(errors)
        linear = self.equation.linear
        values = np.where(linear, 0.0, values)
        residuals, slopes = self.linearised(values, linear)
        if linear.any():
            room = self.equation.bounds[:, linear]
            values[:, linear] = bounded_move(*_normal_equations(slopes, residuals), 0.0, *room)
            residuals -= (values[:, None, linear] @ slopes)[:, 0]
        errors = np.vecdot(residuals, residuals)
        return values, np.where(np.isfinite(errors + values.sum(axis=1)), errors, np.inf)

    def descended(self, values: np.ndarray, steps: int) -> tuple[np.ndarray, np.ndarray]:
        """The same after up to this many of Levenberg and Marquardt's steps in the others."""
        free, (low, high) = self.equation.free, self.equation.bounds
        damped = ~self.equation.linear[free]
        values, errors = self.projected(values)
        damping = np.full(len(values), 1e-3)
        going = np.flatnonzero(np.isfinite(errors) & damped.any())
        for _ in deadline.in_time(range(steps), 1):
            if not len(going):
                break
            trials = values[going]
            residuals, slopes = self.linearised(trials, free)
            room = (low - trials)[:, free], (high - trials)[:, free]
            equations = _normal_equations(slopes, residuals)
            trials[:, free] += bounded_move(*equations, damping[going, None] * damped, *room)
            trials, new = self.projected(trials.clip(low, high))
            is_better = new < errors[going]
            is_settled = (abs(new - errors[going]) <= _SETTLED * new) & (damping[going] < 1e-6)
            values[going[is_better]], errors[going[is_better]] = trials[is_better], new[is_better]
            damping[going] *= np.where(is_better, 0.1, 20.0)
            going = going[~(is_settled & np.isfinite(new)) & (damping[going] < 1e4)]
        return values, errors


def _normal_equations(slopes: np.ndarray, residuals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return slopes @ slopes.mT, np.matvec(slopes, residuals)


def bounded_move(
    products: np.ndarray,
    pull: np.ndarray,
    damping: np.ndarray | float,
    low: np.ndarray,
    high: np.ndarray,
) -> np.ndarray:
    """For each set, the damped least-squares move. Those that pass a bound stop at it."""
    sizes = np.sqrt(products.diagonal(axis1=1, axis2=2))
    units = np.where((sizes > 0) & np.isfinite(products).all(axis=2), 1 / sizes, 0.0)

    def solve(units: np.ndarray, pull: np.ndarray) -> np.ndarray:
        matrix = products * units[:, None] * units[:, :, None]
        matrix[~np.isfinite(matrix)] = 0.0
        np.einsum("kii->ki", matrix)[:] = 1 + _RIDGE + damping
        return np.linalg.solve(matrix, (pull * units)[:, :, None])[:, :, 0] * units

    move = solve(units, pull)
    if (stopped := (move < low) | (move > high)).any():
        held = np.where(stopped, move.clip(low, high), 0.0)
        move = (held + solve(units * ~stopped, pull - np.matvec(products, held))).clip(low, high)
    return move
