"""Users' targets, in any container, as arrays."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from lingp.errors import LingpError
from lingp.tables.cells import factorize, numbers, positions_among, text_in
from lingp.tables.coded import Column
from lingp.tables.table import Table, as_table


def target_table(y: Any, rows: int) -> Table:
    """One column per target, named y or y0, y1, ... if `y` has no names. Rows match by position."""
    if y is None:
        raise LingpError("the target y is missing")
    table = as_table(y)
    count = len(table.columns)
    if not table.named:
        table = table.renamed(["y"] if count == 1 else [f"y{index}" for index in range(count)])
    if len(table) != rows or count == 0:
        raise LingpError(f"X has {rows:,} rows, but y has {len(table):,}")
    return table


def observed_values(y: Any, rows: int, targets: Sequence[str] | None = None) -> np.ndarray:
    """A finite (targets, rows) array. Several named columns are matched to `targets` by name."""
    table = target_table(y, rows)
    if targets is not None and set(targets) <= set(table.columns):
        table = table.select(targets)
    elif targets is not None and len(targets) != len(table.columns):
        raise LingpError(f"the model has {len(targets)} target(s), but y has {len(table.columns)}")
    values = np.array([numbers(table, name) for name in table.columns])
    for name, column in zip(table.columns, values, strict=True):
        _refuse_gaps(table, name, np.isnan(column))
    return values


def observed_labels(y: Any, rows: int) -> tuple[list[str], np.ndarray]:
    """The distinct labels as text, and each row's index into them."""
    table = target_table(y, rows)
    if len(table.columns) > 1:
        raise LingpError(f"a classifier has one target, but y has {len(table.columns)} columns")
    texts, codes = factorize(table.column(table.columns[0]))
    _refuse_gaps(table, table.columns[0], codes < 0)
    return texts, codes


def observed_classes(y: Any, rows: int, classes: Sequence[Any]) -> np.ndarray:
    """Each row's index into `classes`, or -1 for another label. 1, 1.0 and "1" are one label."""
    observed_labels(y, rows)
    table = target_table(y, rows)
    return positions_among([text_in(label) or "" for label in classes], table, table.columns[0])


def row_values(inputs: Table, columns: Sequence[str], targets: Table) -> list[Column]:
    """The columns that tell one row from another, in an order that does not depend on a file's."""
    return [*map(inputs.column, columns), *map(targets.column, sorted(targets.data))]


def _refuse_gaps(table: Table, name: str, gaps: np.ndarray) -> None:
    if gaps.any():
        raise LingpError(f"{table.place(int(gaps.argmax()))}: the target {name!r} is NaN or empty.")
