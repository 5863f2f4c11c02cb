"""Going on from an earlier fit, on the same data or on new data."""

import math

from lingp.errors import LingpError
from lingp.fitting.digests import code_digest, data_digest, digest_of
from lingp.fitting.encoded import EncodedRows
from lingp.fitting.settings import Settings
from lingp.model.model import Model
from lingp.refine.finished import Finished
from lingp.tables.table import listed


def scoring_of(training: EncodedRows, settings: Settings) -> str:
    """A hash that two fits share if their scores can be compared."""
    split = settings.seed if settings.selection == "holdout" else None
    return digest_of(data_digest(training.problem), settings.selection, split, code_digest())[:16]


def formulas_to_continue(earlier: Model, training: EncodedRows, scoring: str) -> list[Finished]:
    """The earlier front. Where the data or the rule has changed, only the programs are kept."""
    if earlier.classes != training.classes:
        both = earlier.classes, training.classes
        was, now = (listed(list(map(str, c))) if c else "numbers" for c in both)
        raise LingpError(f"the earlier model predicts {was}, and this fit {now}")
    if len(earlier.targets) != len(training.targets):
        raise LingpError(f"the earlier model has {len(earlier.targets)} target(s), unlike this fit")
    names = set(training.problem.names)
    if missing := [name for name in earlier.program.variables if name not in names]:
        raise LingpError(f"the earlier model uses {missing[0]!r}, which is not an input now")
    members = [model for model in earlier.front if set(model.program.variables) <= names]
    if earlier.provenance.scoring == scoring:
        return [
            Finished(
                m.program, m.error, m.score, m.standard_errors, m.bounded, shrinkage=m.shrinkage
            )
            for m in members
        ]
    return [
        Finished(m.program, math.nan, math.inf, (None,) * len(m.program.constants), m.bounded)
        for m in members
    ]
