"""One shape for every source of data: named columns that know where their rows came from."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from functools import cache, partial
from typing import Any

import numpy as np
lazy import narwhals as nw
lazy import pyarrow as pa

from lingp.errors import LingpError
from lingp.tables.coded import Coded, Column

MOST_NAMES_LISTED = 30

# A function stands for a column that is made only if something asks for it.
Stored = Column | Callable[[], Column]


@dataclass(frozen=True, eq=False)
class Table:
    """Columns of equal length, in order. `table[name]` is a NumPy array, `len(table)` the rows.

    From a file, a column is float64 with NaN for gaps, or `str` objects with None for gaps.
    """

    data: Mapping[str, Stored]
    rows: int
    named: bool = True  # False when x0, x1, ... stand in for names that the source lacks
    source: str = ""  # the file's name
    lines: np.ndarray | None = None  # each row's number in the file, from 1
    line_word: str = "line"
    notes: tuple[str, ...] = ()  # what the reader did that the user should hear about
    vacant_lines: Sequence[int] = ()  # empty or skipped rows, which keep a place in predictions
    written: Mapping[str, Stored] = field(default_factory=dict)  # a file's cells, unconverted
    day_first: bool | None = None  # what the user says of dates such as 01/02/2024

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(self.data)

    def __len__(self) -> int:
        return self.rows

    def __getitem__(self, name: str) -> np.ndarray:
        values = self.column(name)
        return values.to_numpy() if isinstance(values, Coded) else values

    def column(self, name: str) -> Column:
        """Like `table[name]`, but text stays coded where it can, which is much faster."""
        self.require([name])
        return _made(self.data[name])

    def as_written(self, name: str) -> Column:
        """The column as its file spells it, where 1.1 is not 1.10 and NA is a word."""
        return _made(self.written[name]) if name in self.written else self.column(name)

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
        new = dict(zip(self.data, names, strict=True))
        data, written = (
            {new[name]: columns[name] for name in new if name in columns}
            for columns in (self.data, self.written)
        )
        return replace(self, data=data, written=written, named=True)

    def take(self, rows: np.ndarray) -> Table:
        """The rows at these indices, or under this mask; they keep their line numbers."""
        indices = np.arange(self.rows)[rows]

        def taken(stored: Stored) -> Stored:
            return cache(lambda: stored()[indices]) if callable(stored) else stored[indices]

        return replace(
            self,
            data={name: taken(stored) for name, stored in self.data.items()},
            written={name: taken(stored) for name, stored in self.written.items()},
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
        keys = dict.fromkeys(key for row in X for key in row)
        return as_table({key: [row.get(key) for row in X] for key in keys})
    frame = _frame_in(X)
    if frame is None:
        return _from_array(X)
    labels = frame.columns
    named = any(isinstance(label, str) and label for label in labels)
    names = [str(label) for label in labels] if named else default_names(len(labels))
    _refuse_repeats(names)
    columns = (cache(partial(_column_of, frame, label)) for label in labels)
    return Table(dict(zip(names, columns, strict=True)), len(frame), named)


def default_names(count: int) -> list[str]:
    return [f"x{index}" for index in range(count)]


def listed(names: Sequence[str]) -> str:
    """Names for a one-line message."""
    shown = ", ".join(repr(name) for name in names[:MOST_NAMES_LISTED])
    hidden = len(names) - MOST_NAMES_LISTED
    return f"{shown} and {hidden} more" if hidden > 0 else shown


def repeated(names: Iterable[str]) -> list[str]:
    return [name for name, count in Counter(names).items() if count > 1]


def _made(stored: Stored) -> Column:
    return stored() if callable(stored) else stored


def _frame_in(X: Any) -> nw.DataFrame[Any] | None:
    """Any library's frame or series as a Narwhals frame."""
    if isinstance(X, np.ndarray | list | tuple):
        return None
    try:
        frame = nw.from_native(X, allow_series=True, pass_through=True)
    except nw.exceptions.DuplicateError:
        _refuse_repeats([str(label) for label in X.columns])
        raise
    if isinstance(frame, nw.Series):
        return frame.to_frame()
    frame = frame.collect() if isinstance(frame, nw.LazyFrame) else frame
    return frame if isinstance(frame, nw.DataFrame) else None


def _column_of(frame: nw.DataFrame[Any], label: str) -> Column:
    series = frame.get_column(label)
    dtype = series.dtype
    if getattr(dtype, "time_zone", None):  # NumPy has no time zones.
        return Coded.of(pa.chunked_array([series.to_arrow().cast("string")]))
    if dtype in (nw.String, nw.Categorical, nw.Enum):
        with suppress(pa.ArrowException):  # pandas lets a column mix text with other things.
            coded = Coded.of(pa.chunked_array([series.to_arrow()]))
            return replace(coded, declared=dtype != nw.String)
    return series.to_numpy()


def _refuse_repeats(names: Sequence[str]) -> None:
    if twice := repeated(names):
        raise LingpError(f"More than one column is named {twice[0]!r}. Rename one of them.")


def _from_columns(labels: Sequence[Any], columns: Sequence[Any]) -> Table:
    names = [str(label) for label in labels]
    _refuse_repeats(names)
    data: dict[str, Stored] = {}
    lengths = []
    for name, values in zip(names, columns, strict=True):
        if (frame := _frame_in(values)) is not None and frame.shape[1] == 1:
            data[name], shape = cache(partial(_column_of, frame, *frame.columns)), frame.shape[:1]
        else:
            array = np.atleast_1d(_as_array(values))
            data[name], shape = array, array.shape
        if len(shape) != 1:
            raise LingpError(f"Column {name!r} has shape {shape}, not one value a row.")
        lengths.append(shape[0])
        if shape[0] != lengths[0]:
            raise LingpError(
                f"Column {name!r} has {shape[0]} values, but {names[0]!r} has {lengths[0]}."
            )
    return Table(data, lengths[0] if names else 0)


def _as_array(values: Any) -> np.ndarray:
    try:
        array = np.asarray(values)
    except ValueError:
        raise LingpError("The rows do not all have the same number of values.") from None
    if np.ma.isMaskedArray(values) and array.dtype.names:
        return values
    if np.ma.is_masked(values):
        gap = np.array(np.nan if array.dtype.kind in "biuf" else None)
        return np.where(
            values.mask, gap.astype(array.dtype) if array.dtype.kind in "mM" else gap, array
        )
    # NumPy turns a list that mixes numbers and text into text, and NaN into "nan".
    return np.asarray(values, dtype=object) if array.dtype.kind == "U" else array


def _from_array(X: Any) -> Table:
    array = _as_array(X)
    if array.dtype.names:
        return _from_columns(array.dtype.names, [array[name] for name in array.dtype.names])
    if array.ndim not in (1, 2):
        raise LingpError(
            "Expected a 2-D array, a list of rows, a dict of columns or a data frame, "
            f"not a {type(X).__name__} with {array.ndim} dimensions."
        )
    columns = [array] if array.ndim == 1 else list(array.T)
    return Table(dict(zip(default_names(len(columns)), columns, strict=True)), len(array), False)
