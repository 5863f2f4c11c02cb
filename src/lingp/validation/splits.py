"""Dividing a table's rows for testing, before any encoding and whatever the seed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from lingp.errors import LingpError
from lingp.model.certificate import Basis
from lingp.model.provenance import Holdout, distinct_keys, row_hashes
from lingp.tables.cells import gaps
from lingp.tables.table import Table


@dataclass(frozen=True, eq=False)
class Units:
    """A key for each row. Rows with equal keys belong together, and are never separated."""

    keys: np.ndarray
    basis: Basis

    @classmethod
    def of(cls, table: Table, rule: Holdout, inputs: Sequence[str] = ()) -> Units:
        """Groups, or rows in order, or else rows with equal `inputs`, or else single rows."""
        if rule.ordered and rule.group is not None:
            raise LingpError("--group and --ordered exclude each other; give one of them.")
        if rule.group is not None:
            if (empty := gaps(table.column(rule.group))).any():
                place = table.place(int(empty.argmax()))
                raise LingpError(f"{place}: the row has no group in column {rule.group!r}.")
            return cls(row_hashes([table.column(rule.group)], len(table)), "groups")
        if rule.ordered or not inputs:
            return cls(np.arange(len(table)), "ordered" if rule.ordered else "rows")
        return cls(row_hashes(map(table.column, sorted(inputs)), len(table)), "inputs")

    def take(self, rows: np.ndarray) -> Units:
        return Units(self.keys[rows], self.basis)

    @property
    def count(self) -> int:
        return len(distinct_keys(self.keys))

    def cut(self, share: float) -> int:
        """The key from which up this share of the units lies, leaving at least one on each side."""
        keys = distinct_keys(self.keys)
        if len(keys) < 2:
            raise LingpError(f"No rows can be set aside: all have the same {self.basis}.")
        return int(keys[-min(max(1, round(share * len(keys))), len(keys) - 1)])

    def draws(self) -> tuple[Basis, np.ndarray]:
        """One random row of each unit: rows that are as independent as the units are."""
        if self.count == len(self.keys):
            return "rows" if self.basis == "inputs" else self.basis, np.arange(len(self.keys))
        shuffled = np.random.default_rng(0).permutation(len(self.keys))
        return self.basis, shuffled[np.unique(self.keys[shuffled], return_index=True)[1]]

    def folds(
        self, count: int, strata: np.ndarray | None = None
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Masks of training and test rows. Ordered rows are predicted from earlier ones alone."""
        keys, first, unit = np.unique(self.keys, return_index=True, return_inverse=True)
        if self.basis == "ordered":
            # The first half only ever trains, so that no fold has to learn from a handful of rows.
            start = len(keys) // 2
            block = (unit - start) * count // (len(keys) - start)
            yield from ((block < k, block == k) for k in np.unique(block[block >= 0]))
            return
        order = np.arange(len(keys)) if strata is None else np.argsort(strata[first], kind="stable")
        fold = (np.argsort(order) % count)[unit]
        yield from ((fold != k, fold == k) for k in np.unique(fold))
