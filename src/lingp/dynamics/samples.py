"""All the runs end to end, as the fit reads them."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy.ndimage import median_filter

from lingp.dynamics.runs import Run
from lingp.dynamics.smoothing import Smooth
from lingp.model.motion import Motion
from lingp.model.simulation import drivers_of

# Differences below this share of a state's spread are the integrator's, and tie.
RESOLUTION = 1e-5
_ENOUGH_ROWS, _FEWEST_THINNED, _ROWS_PER_FREEDOM = 1000, 40, 3
_LONGEST_SPAN = 8.0  # In usual steps. After a longer gap the path starts afresh.


class Samples:
    """Arrays are (rows, states). Row k's span leads to row k + 1; it is 0 where nothing follows."""

    def __init__(
        self, motion: Motion, runs: Sequence[Run], smooths: Sequence[Sequence[Smooth]]
    ) -> None:
        self.motion, self.runs, self.smooths = motion, runs, smooths
        measured = np.hstack([run.states for run in runs]).T
        self.values = np.pad(measured, [(0, 0), (0, measured.shape[1] * (motion.order - 1))])
        self.values[:, measured.shape[1] :] = np.nan
        self.known = np.isfinite(self.values)
        self.spans = np.concatenate([_spans(run.times) for run in runs])
        self.fresh = np.roll(self.spans, 1) == 0
        self.firsts = np.cumsum([0, *(len(run.times) for run in runs[:-1])])
        self.observations = max(int(self.known.sum() - self.fresh.sum() * self.known.shape[1]), 1)
        self.guess, self.slopes = self._derivatives(0), self._derivatives(1)
        self.spreads = self.guess.std(axis=0) + 1e-9 * np.abs(self.guess).max(axis=0) + 1e-150
        self._drivers: dict[int, np.ndarray] = {}

    def drivers(self, steps: int) -> np.ndarray:
        """(2·steps + 1, drivers, rows): the inputs and the time at every half step of a span."""
        if steps not in self._drivers:
            shares, parts = np.linspace(0, 1, 2 * steps + 1)[:, None], []
            for run, spans in zip(self.runs, np.split(self.spans, self.firsts[1:]), strict=True):
                parts.append(drivers_of(run.times, run.inputs)(run.times + shares * spans))
            self._drivers[steps] = np.concatenate(parts, axis=2).swapaxes(0, 1)
        return self._drivers[steps]

    def thinned(self) -> Samples:
        """Every so many rows of long runs, as far as the paths stay well sampled."""
        runs, smooths, wanted = [], [], -(-len(self.spans) // _ENOUGH_ROWS)
        for run, own in zip(self.runs, self.smooths, strict=True):
            needed = max(_ROWS_PER_FREEDOM * max(s.freedom for s in own), _FEWEST_THINNED)
            stride = max(min(wanted, int(run.fewest_values / needed)), 1)
            # Gaps may come in step with the stride.
            while stride > 1 and run.take(slice(None, None, stride)).fewest_values < needed / 2:
                stride -= 1
            runs.append(run.take(slice(None, None, stride)))
            smooths.append([s.every(stride) for s in own])
        is_whole = sum(len(run.times) for run in runs) == len(self.spans)
        return self if is_whole else Samples(self.motion, runs, smooths)

    def columns(self, path: np.ndarray) -> np.ndarray:
        """A row for each of the motion's columns."""
        return np.vstack([path.T, self.drivers(1)[0]])

    @cached_property
    def ranges(self) -> dict[str, tuple[float, float]]:
        columns = zip(self.motion.columns, self.columns(self.guess), strict=True)
        return {name: (float(x.min()), float(x.max())) for name, x in columns}

    @cached_property
    def slope_deviations(self) -> np.ndarray:
        return self._derivatives(1, "deviations")

    def _derivatives(self, first: int, field: str = "derivatives") -> np.ndarray:
        orders = range(first, first + self.motion.order)
        return np.hstack(
            [[getattr(s, field)[k] for k in orders for s in run] for run in self.smooths]
        ).T


def _spans(times: np.ndarray) -> np.ndarray:
    spans = np.diff(times)
    return np.append(spans * (spans <= _LONGEST_SPAN * median_filter(spans, 15)), 0.0)
