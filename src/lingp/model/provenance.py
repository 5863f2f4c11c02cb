"""What a model remembers of the table that it came from."""

from dataclasses import dataclass, field

from lingp.model.seen import SeenRows
from lingp.problem.splits import Holdout
from lingp.tables.options import ReadOptions


@dataclass(frozen=True)
class Provenance:
    reading: ReadOptions = field(default_factory=ReadOptions)
    holdout: Holdout = Holdout()
    weights: str | None = None  # The column of row weights.
    sigma: str | None = None  # Or that of the target's standard deviations.
    exposure: str | None = None  # The column that the target is a rate of; it is `weights` too.
    units: tuple[tuple[str, str], ...] = ()  # Columns and targets, each with its unit as given.
    requirements: tuple[str, ...] = ()  # Every member of the front meets them.
    objections: tuple[str, ...] = ()  # What the data says against them, in sentences.
    witnesses: tuple[int, ...] = ()  # Version 1 files have these few hashes in place of `seen`.
    searches: int = 1  # More if the fit went on from an earlier one.
    seen: tuple[SeenRows, ...] = ()  # The earlier fits' rows, then this one's.
