"""One shape for every source of data: named columns that know where their rows came from."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from typing import Any

import numpy as np

from lingp.errors import LingpError
from lingp.tables.coded import Coded, Column

MOST_NAMES_LISTED = 30


@dataclass(frozen=True, eq=False)
class Table:
    """Columns of equal length, in order. `table[name]` is a NumPy array, `len(table)` the rows.

    From a file, a column is float64 with NaN for gaps, or `str` objects with None for gaps.
    """

    data: Mapping[str, Any]
    rows: int
    named: bool = True  # False when x0, x1, ... stand in for names that the source lacks
    source: str = ""  # the file's name
    lines: np.ndarray | None = None  # each row's number in the file, from 1
    line_word: str = "line"
    notes: tuple[str, ...] = ()  # what the reader did that the user should hear about

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(self.data)

    def __len__(self) -> int:
        return self.rows

    def __getitem__(self, name: str) -> np.ndarray:
        self.require([name])
        return _as_array(self.data[name])

    def column(self, name: str) -> Column:
        """Like `table[name]`, but text stays coded where it can, which is much faster."""
        self.require([name])
        stored = self.data[name]
        if isinstance(stored, Coded):
            return stored
        return Coded.of(stored) if _is_pandas_text(stored) else _as_array(stored)

    def require(self, names: Iterable[str]) -> None:
        """Raise an error that lists the columns unless all of `names` are among them."""
        for name in names:
            if name not in self.data:
                folded = {column.casefold(): column for column in self.data}
                close = get_close_matches(str(name).casefold(), folded, n=1)
                hint = f" (did you mean {folded[close[0]]!r}?)" if close else ""
                raise LingpError(
                    f"{self.source or 'The table'} has no column {name!r}{hint}. "
                    f"Its columns are {listed(self.columns)}."
                )

    def select(self, names: Iterable[str]) -> Table:
        """The same rows with only these columns, in this order."""
        names = list(names)
        self.require(names)
        return replace(self, data={name: self.data[name] for name in names})

    def renamed(self, names: Iterable[str]) -> Table:
        """The same columns under these names."""
        return replace(self, data=dict(zip(names, self.data.values(), strict=True)), named=True)

    def take(self, rows: np.ndarray) -> Table:
        """The rows at these indices, or under this mask; they keep their line numbers."""
        indices = np.arange(self.rows)[rows]
        return replace(
            self,
            data={name: self.column(name)[indices] for name in self.data},
            rows=len(indices),
            lines=None if self.lines is None else self.lines[indices],
        )

    def place(self, row: int) -> str:
        """Where a row is, for a message: `cars.csv, line 12`."""
        if self.lines is None:
            return f"Row {row} (counting from 0)"
        return f"{self.source}, {self.line_word} {self.lines[row]}"


def as_table(X: Any) -> Table:
    """View an array, a list of rows or dicts, a dict of columns or a data frame as a Table."""
    if isinstance(X, Table):
        return X
    if isinstance(X, Mapping):
        return _from_columns(list(X), list(X.values()))
    if isinstance(X, list) and X and all(isinstance(row, Mapping) for row in X):
        labels = dict.fromkeys(label for row in X for label in row)
        return as_table({label: [row.get(label) for row in X] for label in labels})
    if hasattr(X, "get_columns"):
        return _from_columns(X.columns, X.get_columns())
    if hasattr(X, "columns") and hasattr(X, "iloc"):
        columns = [column for _, column in X.items()]
        if any(isinstance(label, str) for label in X.columns):
            return _from_columns(list(X.columns), columns)
        return _unnamed(columns, len(X))
    if isinstance(getattr(X, "name", None), str) and X.name and hasattr(X, "to_numpy"):
        return _from_columns([X.name], [X])
    return _from_array(X)


def default_names(count: int) -> list[str]:
    return [f"x{index}" for index in range(count)]


def listed(names: Sequence[str]) -> str:
    """Names for a one-line message."""
    shown = ", ".join(repr(name) for name in names[:MOST_NAMES_LISTED])
    hidden = len(names) - MOST_NAMES_LISTED
    return f"{shown} and {hidden} more" if hidden > 0 else shown


def repeated(names: Iterable[str]) -> list[str]:
    return [name for name, count in Counter(names).items() if count > 1]


def _is_pandas_text(values: Any) -> bool:
    if not hasattr(values, "factorize"):
        return False
    return str(getattr(values.dtype, "categories", values).dtype) in ("str", "string")


def _as_array(values: Any) -> np.ndarray:
    if np.ma.isMaskedArray(values):
        return np.array(values.tolist(), dtype=object)
    if hasattr(values, "to_numpy"):
        return np.asarray(values.to_numpy())
    array = np.asarray(values)
    # NumPy turns a list that mixes numbers and text into text, and NaN into "nan".
    return np.asarray(values, dtype=object) if array.dtype.kind == "U" else array


def _unnamed(columns: list[Any], rows: int) -> Table:
    return Table(dict(zip(default_names(len(columns)), columns, strict=True)), rows, named=False)


def _from_columns(labels: Sequence[Any], columns: Sequence[Any]) -> Table:
    names = [str(label) for label in labels]
    if twice := repeated(names):
        raise LingpError(f"More than one column is named {twice[0]!r}. Rename one of them.")
    data = {}
    for name, column in zip(names, columns, strict=True):
        data[name] = column if hasattr(column, "to_numpy") else np.atleast_1d(_regular(column))
        if len(data[name].shape) != 1:
            raise LingpError(f"Column {name!r} has shape {data[name].shape}, not one value a row.")
        if len(data[name]) != len(data[names[0]]):
            raise LingpError(
                f"Column {name!r} has {len(data[name])} values, "
                f"but {names[0]!r} has {len(data[names[0]])}."
            )
    return Table(data, len(data[names[0]]) if names else 0)


def _regular(values: Any) -> np.ndarray:
    try:
        return _as_array(values)
    except ValueError:
        raise LingpError("The rows do not all have the same number of values.") from None


def _from_array(X: Any) -> Table:
    array = _regular(X)
    if array.dtype.names:
        return _from_columns(array.dtype.names, [array[name] for name in array.dtype.names])
    if array.ndim not in (1, 2):
        raise LingpError(
            "Expected a 2-D array, a list of rows, a dict of columns or a data frame, "
            f"not a {type(X).__name__} with {array.ndim} dimensions."
        )
    return _unnamed([array] if array.ndim == 1 else list(array.T), len(array))
