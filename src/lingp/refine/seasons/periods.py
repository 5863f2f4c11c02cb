"""Which cycles a formula's residuals still hold."""

import math
from collections.abc import Sequence
from itertools import islice, pairwise
from typing import NamedTuple

import numpy as np

from lingp.search.shapes import spectral_lines
from lingp.tables.dates import UNITS

_DAY, _YEAR = UNITS["days"][0], UNITS["years"][0]
_UNITS = (*(seconds for seconds, _ in UNITS.values()), 7 * _DAY)
# A day, a week and a year in any unit in which people count time; a year in quarters and months.
_CALENDARS = [
    *({span / unit for span in (_DAY, 7 * _DAY, _YEAR)} for unit in _UNITS),
    {4.0},
    {12.0},
]
_FEWEST_PERIODS, _FEWEST_CALENDAR_PERIODS = 3.0, 1.5  # Fewer are a bend in the trend.
_MOST_HARMONICS = 12
_LINES, _TRIED = 12, 2
_LEAST_BEATS = 1.0
_NEIGHBOURS = np.arange(2, 12)  # Their distances from a line, in periods over all the rows.
_PROMINENCE = 3.0  # White noise has a line this far above the log of its rows once in 20 tables.

# In nats. A fitted period pays for its digits besides.
_CYCLE_PRICE, _WAVE_PRICE, _OVERTONE_PRICE = 3.0, 1.0, 4.0


class Cycle(NamedTuple):
    period: float
    is_calendar: bool  # Otherwise the period is fitted.
    harmonics: tuple[int, ...] = (1,)


type Cycles = tuple[Cycle, ...]


def waves_of(cycles: Cycles) -> list[tuple[Cycle, int]]:
    return [(cycle, k) for cycle in cycles for k in cycle.harmonics]


class Axis:
    """The rows' times, in any order and at any spacing."""

    def __init__(self, times: np.ndarray) -> None:
        self.times, self.span = times, float(np.ptp(times))
        # Two steps, or a little less, since months differ in length.
        self.shortest = 1.9 * float(np.median(np.diff(np.unique(times))))

    def price(self, cycles: Cycles) -> float:
        """A harmonic is cheap, for its frequency was not chosen among many."""
        return sum(
            _CYCLE_PRICE
            + (math.log(len(self._calendar(cycles[:place]))) if cycle.is_calendar else 0.0)
            + sum(_WAVE_PRICE + math.log(b - a) for a, b in pairwise((0, *cycle.harmonics)))
            + _OVERTONE_PRICE * (1 not in cycle.harmonics)
            for place, cycle in enumerate(cycles)
        )

    def has_line(self, residuals: np.ndarray) -> bool:
        """Whether a frequency stands out from those on both sides, as no smooth misfit does."""
        for frequency in [f for f in self._lines(residuals) if f * self.span >= _FEWEST_PERIODS][
            :1
        ]:
            sides = (frequency + side * _NEIGHBOURS / self.span for side in (-1, 1))
            level = max(np.median(self._powers(residuals, f[f > 0])) for f in sides) / math.log(2)
            power = self._powers(residuals, [frequency])[0]
            return bool(power > level * (math.log(len(residuals)) + _PROMINENCE))
        return False

    def with_harmonic(self, cycles: Cycles, residuals: np.ndarray) -> list[Cycles]:
        """The cycles with one of the strongest harmonics that they lack."""
        options, frequencies = [], []
        for place, cycle in enumerate(cycles):
            for k in range(1, min(int(cycle.period / self.shortest), _MOST_HARMONICS) + 1):
                if k not in cycle.harmonics:
                    wider = cycle._replace(harmonics=tuple(sorted((*cycle.harmonics, k))))
                    options.append((*cycles[:place], wider, *cycles[place + 1 :]))
                    frequencies.append(k / cycle.period)
        return [options[k] for k in np.argsort(-self._powers(residuals, frequencies))[:_TRIED]]

    def with_cycle(self, cycles: Cycles, residuals: np.ndarray) -> list[Cycles]:
        """The cycles and one more, for one of the spectrum's strongest lines."""
        taken = [k / cycle.period for cycle, k in waves_of(cycles)]
        lines = (line for line in self._lines(residuals) if self.resolves([line, *taken]))
        options = filter(None, (self._cycles_with(line, self._calendar(cycles)) for line in lines))
        return [(*cycles, cycle) for ways in islice(options, _TRIED) for cycle in ways]

    def resolves(self, frequencies: Sequence[float]) -> bool:
        """Waves that never get out of step are one wave that changes, and foretell a false beat."""
        return bool((np.diff(np.sort(frequencies)) * self.span >= _LEAST_BEATS).all())

    def _calendar(self, cycles: Cycles) -> list[float]:
        """The periods that the rows could show, in a unit that suits these cycles too."""
        known = {cycle.period for cycle in cycles if cycle.is_calendar}
        periods = set().union(*(calendar for calendar in _CALENDARS if known <= calendar))
        longest = self.span / _FEWEST_CALENDAR_PERIODS
        return sorted(period for period in periods if self.shortest <= period <= longest)

    def _cycles_with(self, frequency: float, calendar: list[float]) -> list[Cycle]:
        near = [
            Cycle(period, True, (k,))
            for period in calendar
            if 1 <= (k := round(frequency * period)) <= min(4, period / self.shortest)
            and abs(frequency - k / period) * self.span < 0.5
        ]
        is_repeated = frequency * self.span >= _FEWEST_PERIODS
        near = near[:1] + [
            c._replace(harmonics=(1, *c.harmonics)) for c in near[:1] if c.harmonics > (1,)
        ]
        return near + [Cycle(1 / frequency, False)] * is_repeated

    def _lines(self, residuals: np.ndarray) -> list[float]:
        return (spectral_lines(self.times, residuals, _LINES) / (2 * math.pi)).tolist()

    def _powers(
        self, residuals: np.ndarray, frequencies: Sequence[float] | np.ndarray
    ) -> np.ndarray:
        turns = np.exp(2j * math.pi * np.outer(frequencies, self.times - self.times[0]))
        return np.abs(np.sum(turns * residuals, axis=1)) ** 2
