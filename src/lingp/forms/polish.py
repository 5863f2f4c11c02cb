"""Taking an equation's constants to the nearest optimum of the true loss, on all the rows."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
lazy from scipy.optimize import least_squares

from lingp import deadline
from lingp.forms.equation import Equation
from lingp.forms.minimax import levelled
from lingp.forms.squares import Squares
from lingp.problem.rows import Problem
from lingp.scoring.losses import Loss

_MOST_REWEIGHTINGS = 60
_MOST_EVALUATIONS = 200
# Of the time left; but a descent on a usual table takes less than these seconds, and is not cut.
_DESCENT_SHARE, DESCENT_SECONDS = 0.5, 0.1
_TOLERANCE = 1e-15
LEAST_DIGITS = 7
_ROUNDING_ROWS = 1e-4  # Rounding may raise the error by this many rows' worth.
_LAST_BITS = 1e-29  # Or by this share of the constant's error, which arithmetic blurs.


@dataclass(frozen=True, eq=False)
class Fitter:
    """An equation under a loss. Least squares with working weights stands in for any other.

    Callers silence NumPy's warnings.
    """

    equation: Equation
    problem: Problem
    loss: Loss

    @cached_property
    def X(self) -> np.ndarray:
        return self.problem.X[[self.problem.names.index(name) for name in self.equation.inputs]]

    @cached_property
    def constant_error(self) -> float:
        return self.loss.mean(self.problem, self.loss.best_constant(self.problem))

    def outputs(self, values: np.ndarray) -> np.ndarray:
        if not np.isfinite(values).all():
            return np.full(self.problem.Y.shape, np.nan)
        return self.problem.outputs_of(self.equation.formula(values).program)

    def error(self, values: np.ndarray) -> float:
        measure = self.loss.reported if self.loss.is_worst_row else self.loss.mean
        error = measure(self.problem, self.outputs(values))
        return error if np.isfinite(error) else np.inf

    def squares_near(self, values: np.ndarray | None) -> Squares:
        """Without values, near the best constant."""
        problem, loss = self.problem, self.loss
        targets, weights = problem.Y * loss.scales, loss.weights(problem)
        if not loss.is_quadratic:
            outputs = loss.best_constant(problem) if values is None else self.outputs(values)
            targets, factors = loss.linearise(problem.Y, np.broadcast_to(outputs, targets.shape))
            weights = weights * factors
        roots = np.sqrt(weights / weights.max()) * loss.scales
        return Squares(self.equation, self.X, targets / loss.scales, roots)

    def settled(self, values: np.ndarray) -> tuple[np.ndarray, float]:
        """Near enough to the optimum to be compared, and the mean loss there."""
        return self._reweighted(values, lambda s, v: s.descended(v[None], 30)[0][0], 1e-6, 8)

    def polished(self, values: np.ndarray) -> np.ndarray:
        """At the optimum, in as few digits as reach it, and exactly on a bound it touches."""
        with deadline.share(_DESCENT_SHARE), deadline.at_least(DESCENT_SECONDS):
            values, least = self.settled(values)
            if not deadline.is_overdue():
                values, least = self._reweighted(values, _trust_region, 1e-13, _MOST_REWEIGHTINGS)
        if self.loss.is_worst_row:
            least = self.error(values := levelled(self.squares_near(values), values))
        allowed = least * (1 + _ROUNDING_ROWS / self.problem.rows)
        for ends in self.equation.bounds:
            for place in np.flatnonzero(np.isfinite(ends)):
                trial = np.where(np.arange(len(values)) == place, ends, values)
                values = trial if self.error(trial) <= allowed else values
        for digits in range(LEAST_DIGITS, 16):
            shorter = np.array([float(f"{value:.{digits}g}") for value in values])
            shorter = shorter.clip(*self.equation.bounds)
            if self.error(shorter) <= allowed + _LAST_BITS * self.constant_error:
                return shorter
        return values

    def _reweighted(
        self,
        values: np.ndarray,
        solve: Callable[[Squares, np.ndarray], np.ndarray],
        tolerance: float,
        rounds: int,
    ) -> tuple[np.ndarray, float]:
        least = self.error(values)
        for _ in deadline.in_time(range(1 if self.loss.is_quadratic else rounds), 1):
            if not np.isfinite(least):
                break
            step = solve(self.squares_near(values), values) - values
            trials = (values + step / 2**k for k in range(1 if self.loss.is_quadratic else 12))
            trials = (trial.clip(*self.equation.bounds) for trial in trials)
            better = ((t, e) for t in trials if (e := self.error(t)) < least)
            before, (values, least) = least, next(better, (values, least))
            if before - least <= tolerance * abs(least):
                break
        return values, least


def _trust_region(squares: Squares, values: np.ndarray) -> np.ndarray:
    """SciPy's solver, on moves in units that give each constant the same effect."""
    free, (low, high) = squares.equation.free, squares.equation.bounds
    residuals, slopes = (table[0] for table in squares.linearised(values[None], free))
    size = np.linalg.norm(residuals)
    if not (size > 0 and free.any() and np.isfinite(slopes).all()):
        return values
    units = size / np.linalg.norm(slopes, axis=1)
    units = np.where(np.isfinite(units) & (units > 0), units, 1.0)

    def moved(move: np.ndarray) -> np.ndarray:
        trial = values.copy()
        trial[free] += move * units
        return trial

    def jacobian(move: np.ndarray) -> np.ndarray:
        slopes = squares.linearised(moved(move)[None], free)[1][0]
        return np.nan_to_num(slopes.T * (-units / size), posinf=0, neginf=0)

    result = least_squares(
        lambda move: squares.residuals(moved(move)[None])[0] / size,
        np.zeros(len(units)),
        jacobian,
        ((low - values)[free] / units, (high - values)[free] / units),
        ftol=_TOLERANCE,
        xtol=1e-10,
        gtol=_TOLERANCE,
        max_nfev=_MOST_EVALUATIONS,
        callback=_stop_if_overdue,
    )
    return moved(result.x)


def _stop_if_overdue(_: np.ndarray) -> None:
    deadline.check()
    if deadline.is_overdue():
        raise StopIteration
