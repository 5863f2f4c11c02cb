"""Hashes by which a model knows its training rows, in whatever shape they come back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from lingp.errors import LingpError
from lingp.problem.rows import Problem
from lingp.problem.splits import HASHED_AT_ONCE, Draws, row_hashes

# The encoded inputs of these names and the targets, a row for each; None if the table lacks one.
Values = Callable[[Sequence[str]], Sequence[np.ndarray] | None]

# At 4 bytes a hash these keep a model file small. The second is for the front's other formulas.
_MOST_ROWS, _MOST_ROWS_FOR_OTHERS = 2048, 256
_MOST_ROWS_COMPARED = 32 * _MOST_ROWS  # By the test for an overlap, which sorts them.
_RARE = 0.05  # Where fewer rows than this have a twin, an equal row is taken as the same row.
_SHUFFLES = 999  # So new rows of a table of whole numbers are refused once in a thousand.
# A rounded copy mostly stays in its bins, while a rerun of the same settings does in a seventh.
_BINS_PER_DEVIATION, _BINS_PER_RESIDUAL, _ROUNDED_COPY = 8, 2, 0.35


@dataclass(frozen=True)
class Sketch:
    """Hashes of some rows' `inputs` and targets, after rounding each to its step, if any."""

    inputs: tuple[str, ...]
    hashes: bytes
    steps: tuple[float, ...] = ()

    def __post_init__(self) -> None:
        if not self.hashes or len(self.hashes) % 4:
            raise LingpError("the hashes of the training rows are cut short")

    @classmethod
    def of(
        cls, rows: Problem, inputs: Sequence[str], most: int, steps: tuple[float, ...] = ()
    ) -> Sketch:
        sample = rows.take(_spread(rows.rows, most))
        values = [*(sample.X[rows.names.index(name)] for name in inputs), *sample.Y]
        return cls(tuple(inputs), np.sort(_hashes(values, steps)).tobytes(), steps)

    @property
    def known(self) -> np.ndarray:
        return np.frombuffer(self.hashes, "<u4")

    def overlaps(self, hashes: np.ndarray, excess: float = 0.0) -> bool:
        """Whether these rows are more like the sketch's than two samples of one source would be.

        This is a permutation test for too small a χ², whose complement Σ ab/(a + b) over the counts
        of equal rows must also go `excess` of the way from chance to identical tables.
        """
        hashes = hashes[_spread(len(hashes), _MOST_ROWS_COMPARED)]
        if not _among(hashes, self.known).any():
            return False
        ours, pool = len(self.known), np.concatenate([self.known, hashes])
        _, cell, totals = np.unique(pool, return_inverse=True, return_counts=True)
        repeated = np.flatnonzero(totals > 1)[:_MOST_ROWS]
        counts, totals = np.bincount(cell[:ours], minlength=len(totals))[repeated], totals[repeated]
        observed, identical = _likeness(counts, totals), ours * len(hashes) / len(pool)
        # The mean of the shuffles is known, and mostly settles the matter.
        share = ours / len(pool)
        usual = share * (1 - share) * (totals - 1).sum() * len(pool) / (len(pool) - 1)
        if observed <= usual or observed - usual < excess * (identical - usual):
            return False
        dealt = np.random.default_rng(0).multivariate_hypergeometric(
            [*totals, len(pool) - totals.sum()], ours, _SHUFFLES
        )[:, :-1]
        return bool(observed > _likeness(dealt, totals).max() * (1 + 1e-9))


def _likeness(counts: np.ndarray, totals: np.ndarray) -> np.ndarray:
    return (counts * (totals - counts) / totals).sum(axis=-1)


@dataclass(frozen=True)
class SeenRows:
    """One fit's training rows."""

    count: int
    sketches: tuple[Sketch, ...]  # For all the inputs, then for ever fewer.
    rounded: Sketch | None
    draws: bytes  # The low halves of some of their keys.

    def __post_init__(self) -> None:
        if len(self.draws) % 4:
            raise LingpError("the keys of the training rows are cut short")

    @classmethod
    def of(
        cls,
        rows: Problem,
        draws: Draws,
        formulas: Sequence[Sequence[str]],
        residual_spread: Sequence[float],
    ) -> SeenRows:
        """`formulas` holds each one's inputs. The spread is the first's; a classifier has none."""
        chosen, *others = (tuple(sorted(inputs)) for inputs in formulas)
        sizes = dict.fromkeys(others, _MOST_ROWS_FOR_OTHERS)
        sizes |= dict.fromkeys([tuple(sorted(rows.names)), chosen], _MOST_ROWS)
        widest_first = sorted(sizes, key=len, reverse=True)
        sketches = tuple(Sketch.of(rows, inputs, sizes[inputs]) for inputs in widest_first)
        with np.errstate(all="ignore"):
            steps = [np.nanstd(rows.X[rows.names.index(n)]) / _BINS_PER_DEVIATION for n in chosen]
        steps += [spread / _BINS_PER_RESIDUAL for spread in residual_spread or [0] * len(rows.Y)]
        finite = tuple(np.nan_to_num(steps, posinf=0).tolist())
        rounded = Sketch.of(rows, chosen, _MOST_ROWS, finite) if chosen else None
        keys = _low_halves(draws.distinct()[0])
        return cls(rows.rows, sketches, rounded, keys[_spread(len(keys), _MOST_ROWS)].tobytes())

    def unseen(self, values: Values, among: np.ndarray) -> np.ndarray:
        """Those of the masked rows that are surely new; none if the others cannot be told apart."""
        for sketch in self.sketches:
            if (columns := values(sketch.inputs)) is None:
                continue
            hashes = _hashes(columns)
            copies = np.unique(sketch.known, return_counts=True)[1]
            # Copies of the whole table are no twins.
            are_distinct = copies[copies > np.gcd.reduce(copies)].sum() < _RARE * copies.sum()
            are_distinct &= len(copies) * _RARE >= 1 or copies.max() == 1
            is_whole = len(sketch.known) == self.count
            if not (are_distinct and is_whole) and sketch.overlaps(hashes[among]):
                return np.zeros_like(among)
            if are_distinct:
                among = among & ~_among(hashes, sketch.known)
            break
        if self.rounded and (columns := values(self.rounded.inputs)) is not None:
            rows = np.flatnonzero(among)[_spread(int(among.sum()), _MOST_ROWS_COMPARED)]
            hashes = _hashes([column[rows] for column in columns], self.rounded.steps)
            if self.rounded.overlaps(hashes, _ROUNDED_COPY):
                return np.zeros_like(among)
        return among

    def shares_draw(self, draws: Draws) -> np.ndarray:
        """A mask of the rows whose group or inputs the fit is known to have had."""
        return _among(_low_halves(draws.keys), np.frombuffer(self.draws, "<u4"))

    def misses_draws(self, draws: Draws) -> bool:
        """Whether the fit had a group or inputs that none of these rows has."""
        return not np.isin(np.frombuffer(self.draws, "<u4"), _low_halves(draws.keys)).all()


def _hashes(values: Sequence[np.ndarray], steps: Sequence[float] = ()) -> np.ndarray:
    pairs = [*zip(values, steps or [0] * len(values), strict=False)]
    hashes = np.empty(len(values[0]), "<u4")
    for start in range(0, len(hashes), HASHED_AT_ONCE):
        rows = slice(start, start + HASHED_AT_ONCE)
        hashes[rows] = row_hashes((_rounded(x[rows], step) for x, step in pairs), len(hashes[rows]))
    return hashes


def _rounded(column: np.ndarray, step: float) -> np.ndarray:
    """Without a step to 24 bits (Veltkamp), which outlast a spreadsheet and a float32 file."""
    with np.errstate(all="ignore"):
        scaled = column / step if step else column * (2.0**29 + 1)
        return np.rint(scaled) if step else scaled - (scaled - column)


def _among(hashes: np.ndarray, few: np.ndarray) -> np.ndarray:
    """As `np.isin`, after a look-up of the top bits has spared it sorting most of the hashes."""
    found = np.isin(hashes >> 12, few >> 12, kind="table")
    found[found] = np.isin(hashes[found], few)
    return found


def _low_halves(keys: np.ndarray) -> np.ndarray:
    return keys.view(np.int64).astype("<u4")


def _spread(count: int, most: int) -> np.ndarray:
    return np.linspace(0, count - 1, min(count, most)).round().astype(int)
