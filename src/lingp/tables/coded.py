"""A text column in a form that lets each different cell be looked at once."""

from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True, eq=False)
class Coded:
    """Row i holds `cells[codes[i]]`. Some cells may be in no row."""

    cells: np.ndarray
    codes: np.ndarray
    declared: bool = False  # whether its frame calls it categorical
    dtype = np.dtype(object)

    @classmethod
    def of(cls, array: Any) -> Coded:
        """From a chunked Arrow array. Its gaps get the code -1, and the last cell is None."""
        coded = array.dictionary_encode().combine_chunks()
        cells = np.array([*coded.dictionary.to_pylist(), None], object)
        return cls(cells, coded.indices.cast("int32").fill_null(-1).to_numpy())

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: np.ndarray | slice) -> Coded:
        return Coded(self.cells, self.codes[rows], self.declared)

    def to_numpy(self) -> np.ndarray:
        return self.cells[self.codes]


Column = np.ndarray | Coded
