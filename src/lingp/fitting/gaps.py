"""Finding the inputs that matter, where gaps leave few rows that are complete in all of them."""

import math
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from lingp import deadline
from lingp.fitting.encoded import EncodedRows
from lingp.fitting.pipeline import find_formulas
from lingp.fitting.settings import Settings

_ENOUGH = 0.9  # Keeping this share of the rows widens a standard error by only 5%.
_PILOTS, _PILOT_SHARE = 2, 0.2  # A quarter of this share missed twice as many pure interactions.


def without_costly_inputs(
    rows: EncodedRows, settings: Settings, required: Collection[str]
) -> EncodedRows:
    """Leave out of the search those inputs whose gaps cost rows, and that no short search uses.

    The first has every gap filled. That blurs faint inputs, so the second has only the rows that
    are complete in what the first used. No filled value reaches the model.
    """
    data, known = rows.data, ~np.isnan(rows.data.X)
    if settings.search is None and not known.all():
        return replace(rows, searched=tuple(name for name in data.names if name in required))
    if known.all(axis=0).mean() >= _ENOUGH:
        return rows
    pilot = Settings(settings.grammar, n_jobs=settings.n_jobs, seed=settings.seed)
    # A checkpoint must meet the same inputs again, whatever the budget of the run that resumes it.
    budget = pilot if settings.checkpoint else settings
    seconds = budget.max_time and budget.max_time * _PILOT_SHARE
    pilot = replace(pilot, effort=budget.effort * _PILOT_SHARE, max_time=seconds)
    filled, used = replace(data, X=rows.filled(data.X)), np.isin(data.names, list(required))
    for _ in range(_PILOTS):
        if (complete := known[used].all(axis=0)).sum() < 2:
            break
        with deadline.at_least(0 if seconds else math.inf):
            outcome = find_formulas(filled.take(complete), pilot)
        found = outcome.front[outcome.chosen].program.variables
        used = np.isin(data.names, [*required, *found])
    complete = known[used].all(axis=0)
    fewest = _ENOUGH * complete.sum()
    for index in np.argsort(-known.sum(axis=1), kind="stable"):
        if (complete & known[index]).sum() >= fewest or not used.any():
            used[index], complete = True, complete & known[index]
    return replace(rows, searched=tuple(np.compress(used, data.names).tolist()))
