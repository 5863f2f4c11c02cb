"""Measured paths, read from a table and checked."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from lingp.errors import LingpError
from lingp.model.motion import Motion
from lingp.model.simulation import checked_times
from lingp.tables.cells import holds_dates, numbers
from lingp.tables.dates import Clock
from lingp.tables.encoding import Encoding
from lingp.tables.table import Table, repeated

FEWEST_ROWS = 10  # In all; and in each run:
_FEWEST_IN_A_RUN = 5
_MOST_STATES = 12


@dataclass(frozen=True, eq=False)
class Run:
    """`states` and `inputs` have a column for each time, with NaN for gaps."""

    times: np.ndarray
    states: np.ndarray
    inputs: np.ndarray

    def take(self, rows: slice) -> Run:
        return Run(self.times[rows], self.states[:, rows], self.inputs[:, rows])

    @property
    def fewest_values(self) -> int:
        return int(np.isfinite(np.vstack([self.states, self.inputs])).sum(axis=1).min())


@dataclass(frozen=True, eq=False)
class Recording:
    """`held` is kept from the fit: whole runs, or what follows the one run."""

    motion: Motion
    encoding: Encoding
    runs: tuple[Run, ...]
    held: tuple[Run, ...] = ()

    @classmethod
    def of(
        cls,
        table: Table,
        time: str,
        states: Sequence[str],
        inputs: Sequence[str] = (),
        run_of_row: np.ndarray | None = None,
        advice: str = "",
    ) -> Self:
        """`advice` says how to give several runs."""
        names = (*states, *inputs, time)
        table.require(names)
        for name in repeated(names):
            raise LingpError(f"{name!r} can be only one of the time, a state and an input.")
        if not 0 < len(states) <= _MOST_STATES:
            raise LingpError(f"A system has 1 to {_MOST_STATES} states, not {len(states)}.")
        if len(table) < FEWEST_ROWS:
            raise LingpError(f"A system needs at least {FEWEST_ROWS} rows, not {len(table)}.")
        clocks = {time: Clock.learn(table, time)} if holds_dates(table.column(time)) else {}
        encoding = replace(Encoding.numeric(names), clocks=clocks)
        values = np.array([numbers(table, name) for name in names[:-1]])
        codes = np.zeros(len(table), int) if run_of_row is None else run_of_row
        runs = []
        for code in dict.fromkeys(codes.tolist()):
            part, own = table.take(codes == code), values[:, codes == code]
            times = checked_times(part, time, encoding, advice)
            for name, count in zip(names, np.isfinite(own).sum(axis=1), strict=False):
                if count < _FEWEST_IN_A_RUN:
                    raise LingpError(
                        f"{part.place(0)}: the run that starts here has {count} value(s) of "
                        f"{name!r}, and needs at least {_FEWEST_IN_A_RUN}."
                    )
            runs.append(Run(times, own[: len(states)], own[len(states) :]))
        for name, column in zip(states, values, strict=False):
            if np.nanmin(column) == np.nanmax(column):
                raise LingpError(f"{name!r} never changes, so it is no state. Leave it out.")
        return cls(Motion(time, tuple(states), tuple(inputs)), encoding, tuple(runs))

    def with_test(self, share: float) -> Self:
        """Hold out this share of the runs, or of a single one. Too few rows are all kept."""
        if not 0 <= share <= 0.5:
            raise LingpError(f"The test share must be from 0 to 0.5, not {share!r}.")
        if share and len(self.runs) > 1:
            kept = len(self.runs) - max(int(share * len(self.runs)), 1)
            motion = replace(self.motion, tested_on="last runs")
            runs, held = self.runs[:kept], self.runs[kept:]
        else:
            run = self.runs[0]
            kept = len(run.times) - round(share * len(run.times))
            motion = replace(self.motion, tested_on="last stretch")
            runs, held = (run.take(slice(kept)),), (run.take(slice(kept, None)),)
        trained = sum(run.fewest_values for run in runs)
        if trained < FEWEST_ROWS or held[0].fewest_values < _FEWEST_IN_A_RUN:
            return self
        return replace(self, motion=motion, runs=runs, held=held)

    def of_second_order(self) -> Self:
        """The same with a velocity, which nobody measured, for each state."""
        motion, names = self.motion, self.motion.columns
        velocities = tuple(f"{name}_dot" for name in motion.states)
        for name in repeated([*names, *velocities]):
            raise LingpError(f"A velocity would be called {name!r}. Rename that column.")
        motion = replace(motion, states=motion.states + velocities, order=2)
        encoding = replace(Encoding.numeric(motion.columns), clocks=self.encoding.clocks)
        return replace(self, motion=motion, encoding=encoding)
