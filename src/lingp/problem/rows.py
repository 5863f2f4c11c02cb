"""The numbers that a search is given."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from lingp.program.program import Program


@dataclass(frozen=True, eq=False)
class Problem:
    """Finite float64 data, one row of `X` per input and one row of `Y` per output.

    `loss` is a key of `lingp.scoring.losses.LOSSES`. Under "log" (classification) `Y` holds 0/1
    indicators: one row for two classes, else one per class. `weights` are positive.
    """

    names: tuple[str, ...]
    X: np.ndarray
    Y: np.ndarray
    weights: np.ndarray | None = None
    loss: str = "squared"

    @property
    def rows(self) -> int:
        return self.Y.shape[1]

    @property
    def effective_rows(self) -> float:
        """Kish's count: as many equal rows as carry the same evidence as these weighted ones."""
        if self.weights is None:
            return self.rows
        shares = self.weights / self.weights.sum()
        return float(1 / np.sum(shares**2))

    def take(self, rows: np.ndarray | slice) -> Self:
        """The same problem on some of the rows."""
        weights = None if self.weights is None else self.weights[rows]
        X, Y = (np.ascontiguousarray(table[:, rows]) for table in (self.X, self.Y))
        return replace(self, X=X, Y=Y, weights=weights)

    def outputs_of(self, program: Program, n_jobs: int | None = 1) -> np.ndarray:
        """A program's (outputs, rows) values on these inputs."""
        columns = [self.X[self.names.index(name)] for name in program.variables]
        return program.evaluator(columns, self.rows, n_jobs)
