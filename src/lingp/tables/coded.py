"""A text column in a form that lets each different cell be looked at once."""

from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True, eq=False)
class Coded:
    """Row i holds `cells[codes[i]]`. Some cells may be in no row."""

    cells: np.ndarray
    codes: np.ndarray
    dtype = np.dtype(object)

    @classmethod
    def of(cls, series: Any) -> Coded:
        """From a pandas series, with None for its gaps."""
        codes, distinct = series.factorize()
        return cls(np.append(distinct.to_numpy(object), np.array([None])), codes)  # A gap is -1.

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: np.ndarray | slice) -> Coded:
        return Coded(self.cells, self.codes[rows])

    def to_numpy(self) -> np.ndarray:
        return self.cells[self.codes]


Column = np.ndarray | Coded
