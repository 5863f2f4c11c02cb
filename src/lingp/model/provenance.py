"""What a model remembers of the table that it came from."""

import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from lingp.tables.cells import factorize
from lingp.tables.coded import Column
from lingp.tables.options import ReadOptions

_WITNESSES = 16
_FEWEST_WITNESSES = 5
_MOSTLY = 0.8


@dataclass(frozen=True)
class Holdout:
    """The rule that sets test rows aside: those whose key is `cut` or more.

    A row's key is its position if `ordered`, else a hash of its `group`, else a hash of its
    inputs. With the same `cut`, a row stays on its side when other rows are added to the table.
    """

    group: str | None = None
    ordered: bool = False
    cut: int | None = None  # None: no rows are set aside.


@dataclass(frozen=True)
class Provenance:
    reading: ReadOptions = field(default_factory=ReadOptions)
    holdout: Holdout = Holdout()
    weights: str | None = None  # The column of row weights.
    witnesses: tuple[int, ...] = ()  # Hashes of a few training rows.
    scoring: str = ""  # Equal for fits whose scores can be compared.
    searches: int = 1  # More if the fit went on from an earlier one.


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
        _mix(hashes)
    return (hashes >> np.uint64(11)).astype(np.int64)


def witnesses_of(columns: Sequence[Column]) -> tuple[int, ...]:
    """Hashes of a few rows from all over the training table."""
    rows = np.unique(np.linspace(0, len(columns[0]) - 1, _WITNESSES).astype(int))
    return tuple(sorted(set(row_hashes((values[rows] for values in columns), len(rows)).tolist())))


def holds_training_rows(columns: Sequence[Column], witnesses: Sequence[int]) -> bool:
    """Whether every witness is here, though these rows are too varied for that to be chance."""
    hashes = row_hashes(columns, len(columns[0]))
    return (
        len(witnesses) >= _FEWEST_WITNESSES
        and all(witness in hashes for witness in witnesses)
        and len(distinct_keys(hashes)) >= _MOSTLY * len(hashes)
    )


def distinct_keys(keys: np.ndarray) -> np.ndarray:
    """As `np.unique`, whose hash table takes fifty times as long on a million different keys."""
    ordered = np.sort(keys)
    return ordered[np.diff(ordered, prepend=-1) > 0]


def _mix(x: np.ndarray) -> None:
    """One step of SplitMix64, in place."""
    x += np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        x ^= x >> np.uint64(shift)
        x *= np.uint64(factor)
    x ^= x >> np.uint64(31)
