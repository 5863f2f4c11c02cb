"""Facts about rows: which have gaps, and which go beyond the training data."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from lingp.tables.cells import gaps
from lingp.tables.encoding import Encoding
from lingp.tables.table import Table


def complete_rows(table: Table, columns: Iterable[str]) -> np.ndarray:
    """A mask of the rows that have a value in each of these columns."""
    complete = np.ones(len(table), dtype=bool)
    for name in columns:
        complete &= ~gaps(table.column(name))
    return complete


def gap_counts(table: Table, columns: Iterable[str]) -> dict[str, int]:
    """The number of gaps in each of these columns that has any."""
    return {name: count for name in columns if (count := int(gaps(table.column(name)).sum()))}


def row_remarks(
    encoding: Encoding, X: Any, names: Sequence[str], ranges: Mapping[str, tuple[float, float]]
) -> np.ndarray:
    """For each row, why its prediction deserves doubt, or "": an array of `str` objects.

    `names` are the inputs that the formula uses, and `ranges` their (low, high) in training.
    """
    table = encoding.match(X, names)
    masks, unseen = {}, encoding.unseen(table, names)
    for name, values in zip(names, encoding.encode(table, names), strict=True):
        column, level = encoding.source(name)
        masks[f"no value for {column}"] = np.isnan(values) & ~unseen.get(column, np.False_)
        if level is None and name in ranges:
            low, high = ranges[name]
            masks[f"outside the training range of {column}"] = (values < low) | (values > high)
    for column, mask in unseen.items():
        masks[f"unseen category of {column}"] = mask
    remarks = np.full(len(table), "", dtype=object)
    for remark, mask in masks.items():
        remarks[mask] = [f"{before}; {remark}" if before else remark for before in remarks[mask]]
    return remarks
