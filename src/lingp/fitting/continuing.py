"""Going on from an earlier fit, on the same data or on new data."""

import math

from lingp.errors import LingpError
from lingp.fitting.encoded import EncodedRows
from lingp.model.model import Model
from lingp.refine.finished import Finished
from lingp.tables.table import listed


def formulas_to_continue(earlier: Model, training: EncodedRows) -> list[Finished]:
    """The earlier front. It is yet to be fitted and scored on these rows."""
    if earlier.groups or training.encoding.per:
        raise LingpError("a fit with constants for each group takes no warm start")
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
    members = [model for model in members if not (model.shrinkage or model.added_term)]
    return [Finished(m.formula, math.nan, math.inf, math.inf, form=m.form) for m in members]
