"""Dividing a table's rows for testing, so that rows which depend on each other stay together."""

import zlib
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np

from lingp.errors import LingpError
from lingp.problem.dependence import Dependence, moments
from lingp.tables.cells import factorize, gaps
from lingp.tables.coded import Column
from lingp.tables.table import Table, as_table

# What counts as one independent draw: a row, a set of rows with equal inputs, or a group.
# Ordered rows are not independent at all.
Basis = Literal["rows", "inputs", "groups", "ordered"]

# Fewer different inputs than this are a fixed design: a formula cannot spare a fifth of them.
HASHED_AT_ONCE = 16_384  # Rows that stay in the processor's cache.
FEWEST_VARIED_INPUTS = 30
_RUN = 4
_GIVEN_GROUPS = "groups="  # The column that stands for labels given beside a table.


@dataclass(frozen=True)
class Holdout(Dependence):
    """The rule that sets test rows aside: those whose key is `cut` or more, unless it is `kept`.

    Under the same rule, a row stays on its side when other rows are added to the table.
    """

    cut: int | float | None = None  # None: no rows are set aside.
    kept: tuple[int, ...] = ()

    def tests(self, keys: np.ndarray) -> np.ndarray:
        if self.cut is None:
            return np.zeros(len(keys), bool)
        return (keys >= self.cut) & ~np.isin(keys, self.kept)


@dataclass(frozen=True, eq=False)
class Draws:
    """A key for each row. Rows with equal keys are one draw, and are never separated."""

    keys: np.ndarray
    dependence: Dependence

    @classmethod
    def of(cls, table: Table, dependence: Dependence, inputs: Collection[str]) -> Draws:
        """A key is a hash of the row's group or `inputs`, or else its time or position."""
        rows = len(table)
        if dependence.group is not None:
            groups = table.column(dependence.group)
            if not dependence.inferred and (empty := gaps(groups)).any():
                place = table.place(int(empty.argmax()))
                raise LingpError(f"{place}: the row has no group in column {dependence.group!r}.")
            return cls(row_hashes([groups], rows), dependence)
        if dependence.time in table.columns:
            times = moments(table.column(dependence.time))
            return cls(np.where(np.isnan(times), -np.inf, times), dependence)
        if dependence.ordered:
            return cls(np.arange(rows), dependence)
        if dependence.independent or not inputs:
            return cls(row_hashes([np.arange(rows)], rows), dependence)
        return cls(row_hashes(map(table.column, sorted(inputs)), rows), dependence)

    @property
    def basis(self) -> Basis:
        if self.dependence.group is not None:
            return "groups"
        if self.dependence.ordered:
            return "ordered"
        return "rows" if self.count == len(self.keys) else "inputs"

    @cached_property
    def count(self) -> int:
        return len(self.distinct()[0])

    def distinct(self) -> tuple[np.ndarray, np.ndarray]:
        """The sorted keys, and the rows that each has."""
        return np.unique(self.keys, return_counts=True)

    def take(self, rows: np.ndarray | slice) -> Draws:
        return replace(self, keys=self.keys[rows])

    def single(self) -> Draws:
        """Each row by itself."""
        return replace(self, keys=row_hashes([np.arange(len(self.keys))], len(self.keys)))

    def reshuffled(self, seed: int) -> Draws:
        """The same draws in an order of this seed's own, unless their order is that of time."""
        if self.dependence.ordered:
            return self
        rows = len(self.keys)
        return replace(self, keys=row_hashes([np.full(rows, float(seed)), self.keys], rows))

    def holdout(self, share: float) -> Holdout:
        """The highest keys, with about this share of the rows. Each side gets at least one."""
        keys, sizes = self.distinct()
        if len(keys) < 2:
            alike = {"groups": "group", "ordered": "time"}.get(self.basis, "inputs")
            raise LingpError(f"No rows can be set aside: all have the same {alike}.")
        wanted = share * len(self.keys)
        # One outsized draw would swamp the test, and count there no more than any other.
        outsized = sizes > max(wanted / 2, 2 * np.quantile(sizes, 0.5, method="lower"))
        outsized &= not self.dependence.ordered
        # By their number and not their sizes, so that the draws in the test are a fair sample.
        usual, count = keys[~outsized], round(wanted / float(sizes[~outsized].mean()))
        cut = usual[-min(max(count, 1), len(usual), len(keys) - 1)].item()
        kept = tuple(keys[outsized & (keys > cut)].tolist())
        return replace(Holdout(**vars(self.dependence)), cut=cut, kept=kept)

    def one_row_each(self) -> np.ndarray:
        """Random rows that are as independent as the draws are; of a series, all rows."""
        if self.basis in ("rows", "ordered"):
            return np.arange(len(self.keys))
        shuffled = np.random.default_rng(0).permutation(len(self.keys))
        return shuffled[np.unique(self.keys[shuffled], return_index=True)[1]]

    def runs(self, count: int) -> np.ndarray:
        """At most this many rows, in random runs of a few with neighbouring keys."""
        starts = np.random.default_rng(0).permutation(len(self.keys) // _RUN)[: count // _RUN]
        places = _RUN * starts[:, None] + np.arange(_RUN)
        return np.sort(np.argsort(self.keys, kind="stable")[::-1][places.ravel()])

    def folds(
        self, count: int, strata: np.ndarray | None = None
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Masks of training and test rows. Ordered rows are predicted from earlier ones alone."""
        keys, first, draw = np.unique(self.keys, return_index=True, return_inverse=True)
        if self.dependence.ordered:
            # The first half only ever trains, so that no fold has to learn from a handful of rows.
            start = len(keys) // 2
            block = (draw - start) * count // (len(keys) - start)
            yield from ((block < k, block == k) for k in np.unique(block[block >= 0]))
            return
        order = np.arange(len(keys)) if strata is None else np.argsort(strata[first], kind="stable")
        fold = (np.argsort(order) % count)[draw]
        yield from ((fold != k, fold == k) for k in np.unique(fold))


def stated_in_python(
    table: Table, groups: Any, ordered: bool, independent: bool
) -> tuple[Table, Dependence]:
    """`groups` is a column's name, or a label for each row, which the table then gains."""
    if groups is not None and not isinstance(groups, str):
        labels = as_table(groups)
        if len(labels) != len(table) or len(labels.columns) != 1:
            raise LingpError(f"groups needs one label for each of the {len(table):,} rows")
        column = labels.column(labels.columns[0])
        table, groups = replace(table, data={**table.data, _GIVEN_GROUPS: column}), _GIVEN_GROUPS
    return table, Dependence(groups, bool(ordered), bool(independent))


def row_hashes(columns: Iterable[Column], rows: int) -> np.ndarray:
    """A 53-bit hash of each row's values, the same on every machine and exact in JSON."""
    hashes = np.zeros(rows, np.uint64)
    for values in columns:
        if isinstance(values, np.ndarray) and values.dtype.kind in "biuf":
            numbers = np.add(values, 0.0, dtype=float)  # Adding 0 makes -0 equal to 0.
            numbers[np.isnan(numbers)] = np.inf  # NaN has many bit patterns.
            cells = numbers.view(np.uint64)
        else:
            texts, codes = factorize(values)
            sums = [zlib.crc32(text.encode(errors="replace")) for text in texts]
            cells = np.array([*sums, 0], np.uint64)[codes]
        hashes ^= cells
        for start in range(0, rows, HASHED_AT_ONCE):
            _mix(hashes[start : start + HASHED_AT_ONCE])
    return (hashes >> np.uint64(11)).astype(np.int64)


def _mix(x: np.ndarray) -> None:
    """One step of SplitMix64, in place."""
    x += np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        x ^= x >> np.uint64(shift)
        x *= np.uint64(factor)
    x ^= x >> np.uint64(31)
