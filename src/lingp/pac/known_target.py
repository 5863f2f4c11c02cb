"""Algorithm 1 against a weight vector, timed by an observer who knows that vector."""

import math

import numpy as np

from lingp.errors import LingpError
from lingp.pac.kernels import odds
from lingp.pac.kernels.learner import Functions, evolve, new_sample
from lingp.pac.run import Settings, Stop
from lingp.pac.trace import Step, add_step

MAX_ERROR_VALUES = 100_000
_BITS_PER_CALL = 2**30  # the kernel returns this often, so that Ctrl-C is heard


def learn_known_target(
    target: np.ndarray, start: np.ndarray, settings: Settings, random: np.ndarray, record: bool
) -> tuple[np.ndarray, int, Stop, list[Step]]:
    """The last weights, the first hitting time or the limit, which of them it is, and the trace."""
    # The kernel's work grows with the residuals' bits, so it counts in steps between values.
    lowest, unit = settings.values[0], np.gcd.reduce(np.diff(settings.values))
    wanted, parent, values = ((each - lowest) // unit for each in (target, start, settings.values))
    functions = Functions(wanted, parent, parent.copy(), values, settings.flips)
    n, rows = len(target), settings.sample_size
    sample = new_sample(rows, settings.bias, n * int(values[-1]))
    watched = record or settings.delta > 0 or settings.epsilon > 0
    observer = _Observer(target, settings, record)
    iterations, weights = 0, start
    stop = observer.see(0, weights)
    while stop is None and iterations < settings.limit:
        budget = min(settings.limit - iterations, 1 + _BITS_PER_CALL // (n * max(rows, 512)))
        iterations += evolve(random, sample, functions, budget, watched)
        weights = parent * unit + lowest
        stop = observer.see(iterations, weights)
    return weights, iterations, stop or "limit", observer.trace


class _Observer:
    """Keeps the trace and tells when the goal is hit. Nothing flows back to the learner."""

    def __init__(self, target: np.ndarray, settings: Settings, record: bool) -> None:
        self.trace: list[Step] = []
        self._target, self._settings, self._record = target, settings, record
        self._as_in_paper = settings.values.tolist() == [-1, 1] and (settings.bias == 0.5).all()
        self._previous: np.ndarray | None = None

    def see(self, iteration: int, weights: np.ndarray) -> Stop | None:
        if self._previous is not None and np.array_equal(weights, self._previous):
            return None
        excess = weights - self._target
        if self._record:
            shift = "" if self._previous is None else self._shifts(self._previous, weights)
            add_step(self.trace, iteration, *_regions(excess), shift, self._mean_error(excess))
        self._previous = weights
        if not excess.any():
            return "exact"
        return "goal" if self._meets_goal(excess) else None

    def _shifts(self, before: np.ndarray, after: np.ndarray) -> str:
        return " ".join(
            "-".join(_region(each[position], self._target[position]) for each in (before, after))
            for position in np.flatnonzero(before != after)
        )

    def _mean_error(self, excess: np.ndarray) -> float:
        if self._as_in_paper:
            return odds.mean_error(*_regions(excess))
        errors, probabilities = error_distribution(excess, self._settings.bias)
        return float((errors * probabilities).sum())

    def _meets_goal(self, excess: np.ndarray) -> bool:
        epsilon, delta = self._settings.epsilon, self._settings.delta
        if epsilon == 0:
            return max(excess[excess > 0].sum(), -excess[excess < 0].sum()) <= delta
        if math.isnan(epsilon):
            return self._mean_error(excess) <= delta * odds.GOAL_SLACK
        if self._as_in_paper:
            return odds.meets_goal(*_regions(excess), epsilon, delta)
        errors, probabilities = error_distribution(excess, self._settings.bias)
        return probabilities[errors > delta].sum() <= epsilon * odds.GOAL_SLACK


def error_distribution(excess: np.ndarray, bias: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The values of |excess · x|, some of them twice, and their probabilities."""
    sums: np.ndarray = np.zeros(1, np.int64)
    probabilities: np.ndarray = np.ones(1)
    for position in np.flatnonzero(excess):
        sums, merged = np.unique(np.append(sums, sums + excess[position]), return_inverse=True)
        chances = [1 - bias[position], bias[position]]
        probabilities = np.bincount(merged, np.outer(chances, probabilities).ravel())
        if len(sums) > MAX_ERROR_VALUES:
            raise LingpError(
                f"the error takes over {MAX_ERROR_VALUES:,} values, too many to follow exactly: "
                "use values that lie closer together, or leave out record, epsilon and delta"
            )
    return np.abs(sums), probabilities


def _regions(excess: np.ndarray) -> tuple[int, int]:
    return int(np.count_nonzero(excess < 0)), int(np.count_nonzero(excess > 0))


def _region(weight: int, wanted: int) -> str:
    """Table 1, for any values: b is too low, c too high, a right and positive, d right and not."""
    if weight == wanted:
        return "a" if wanted > 0 else "d"
    return "b" if weight < wanted else "c"
