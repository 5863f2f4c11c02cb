"""The numbers that a search is given."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from lingp.problem.splits import Draws
from lingp.program.program import Program


@dataclass(frozen=True, eq=False)
class Problem:
    """Finite float64 data, one row of `X` per input and one row of `Y` per output.

    `loss` is a key of `lingp.scoring.losses.LOSSES`. Under "log" (classification) `Y` holds 0/1
    indicators: one row for two classes, else one per class. `weights` are precisions.
    """

    names: tuple[str, ...]
    X: np.ndarray
    Y: np.ndarray
    weights: np.ndarray | None = None
    loss: str = "squared"
    # If it is known: the variance of a row of weight 1, or for counts that over its mean.
    dispersion: float | None = None
    per: str | None = None  # The input that numbers the rows' groups, if constants differ by those.
    draws: Draws | None = None  # If the rows come in groups or in order.
    # For least squares under shared noise: from a (any, rows) table to one of independent columns.
    whiten: Callable[[np.ndarray], np.ndarray] | None = None

    @property
    def rows(self) -> int:
        return self.Y.shape[1]

    @cached_property
    def groups(self) -> np.ndarray:
        return self.X[self.names.index(self.per)].astype(int)

    @cached_property
    def precisions(self) -> np.ndarray:
        """The weights, scaled so that a typical row's is 1."""
        if self.weights is None:
            return np.broadcast_to(1.0, self.rows)
        return self.weights / np.exp(np.log(self.weights).mean())

    @cached_property
    def distinct_inputs(self) -> dict[str, np.ndarray]:
        """The inputs by name, but for those that are constant or repeat an earlier one."""
        distinct = {}
        alike: dict[bytes, list[np.ndarray]] = {}
        for name, column in zip(self.names, self.X, strict=True):
            earlier = alike.setdefault(column[:: 1 + len(column) // 256].tobytes(), [])
            if np.ptp(column) > 0 and not any(np.array_equal(column, x) for x in earlier):
                distinct[name] = column
                earlier.append(column)
        return distinct

    def reweighted(self, factors: np.ndarray) -> Self:
        weights = factors if self.weights is None else factors * self.weights
        return replace(self, weights=np.maximum(weights / weights.max(), 1e-300))

    def take(self, rows: np.ndarray | slice) -> Self:
        """The same problem on some of the rows."""
        weights = None if self.weights is None else self.weights[rows]
        if isinstance(rows, slice):
            X, Y = (np.ascontiguousarray(table[:, rows]) for table in (self.X, self.Y))
        else:  # Indexing would lay the copy out by columns first, in several times as long.
            places = np.flatnonzero(rows) if np.asarray(rows).dtype == bool else rows
            X, Y = (table.take(places, axis=1) for table in (self.X, self.Y))
        return replace(self, X=X, Y=Y, weights=weights, draws=self.draws and self.draws.take(rows))

    def outputs_of(self, program: Program, n_jobs: int | None = 1) -> np.ndarray:
        """A program's (outputs, rows) values on these inputs."""
        columns = [self.X[self.names.index(name)] for name in program.variables]
        return program.evaluator(columns, self.rows, n_jobs)
