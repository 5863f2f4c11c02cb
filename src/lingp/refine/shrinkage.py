"""The ridge-shrunk linear formula, which on small noisy tables is often the best there is.

No search chose its form, so its length is the evidence for a normal prior on its weights.
"""

import math
from dataclasses import replace
from functools import partial, reduce
from itertools import compress

import numpy as np

from lingp.program.builder import Builder
from lingp.refine.draft import Draft, Scorer
from lingp.refine.estimate import Estimate
from lingp.refine.finished import Finished
from lingp.refine.finishing import Finisher
from lingp.refine.signs import with_minus_signs
from lingp.scoring.newton import parameters_of
from lingp.scoring.prices import PARAMETER_PRICE

_MOST_CONSTANTS = 200
_ROWS_PER_CONSTANT = 100  # With more rows than this, shrinking gains nothing.
_STRENGTHS = (300, 100, 30, 10, 3, 1, 0.3, 0.1, 0.01)  # In rows' worth of evidence.
_LINEAR_PRICE = 4.0  # In nats, for the form and the ridge's strength.
_DROPPED = 1.5  # Squared standard errors that leaving inputs out may cost in all.


def shrunk_linear(finisher: Finisher) -> Finished | None:
    scorer, names = finisher.scorer, tuple(finisher.given.distinct_inputs)
    count = len(names) * len(scorer.sample.Y)
    if len(names) < 2 or count > _MOST_CONSTANTS or scorer.rows > _ROWS_PER_CONSTANT * count:
        return None
    everything = np.ones((len(scorer.sample.Y), len(names) + 1), bool)
    draft, best, least = _linear(scorer, names, everything), None, math.inf
    for strength in _STRENGTHS:
        draft = scorer.draft(draft.nodes, draft.outputs, 6, strength)
        draft = _with_evidence(scorer, draft, strength)
        if not scorer.length(draft) < least:
            break
        best, least = (draft, strength), scorer.length(draft)
    if best is None:
        return None
    whole, strength = best
    kept = _weighty(scorer, whole).reshape(everything.shape)
    if not kept[:, :-1].any():
        return None
    sparse = scorer.draft(*_linear(scorer, names, kept)[:2], 20, strength)
    # Leaving inputs out flatters the leave-one-out error, so the whole formula's stands for it.
    inflation = (
        whole.inflation * (whole.fit.error + scorer.floor) / (sparse.fit.error + scorer.floor)
    )
    draft = Draft(*sparse[:3], inflation, whole.structure, whole.constants)
    found = finisher.finished(with_minus_signs(draft))
    is_allowed = math.isfinite(found.error) and scorer.grammar.admits(found.program)
    return replace(found, shrinkage=strength) if is_allowed else None


def _with_evidence(scorer: Scorer, draft: Draft, strength: float) -> Draft:
    """With Occam's factor for the ridge's prior in place of the usual prices."""
    ridge = scorer.ridge(draft.nodes, draft.outputs, strength)
    shrunk = np.flatnonzero(ridge)
    if not (len(shrunk) and math.isfinite(draft.fit.error)):
        return draft._replace(inflation=math.inf)
    roots = np.sqrt(ridge[shrunk])
    narrowing = draft.fit.covariance()[np.ix_(shrunk, shrunk)] * roots * roots[:, None]
    kept = np.linalg.eigvalsh(np.nan_to_num(narrowing)).clip(1e-30, 1)
    values = draft.nodes["value"][parameters_of(draft.nodes)]
    prior = float(ridge @ values**2) / scorer.variance(draft.fit) / 2
    constants = prior - float(np.log(kept).sum()) / 2
    return draft._replace(
        structure=_LINEAR_PRICE + scorer.units_price(draft.nodes, draft.outputs),
        constants=constants + PARAMETER_PRICE * len(draft.outputs),
    )


def _linear(scorer: Scorer, names: tuple[str, ...], kept: np.ndarray) -> Draft:
    """Not yet fitted. `kept` has a row per output: a flag for each input, then the intercept's."""
    builder, outputs = Builder(scorer.sample.names), []
    for centre, flags in zip(scorer.loss.best_constant(scorer.sample).flat, kept, strict=True):
        terms = [
            builder.step("*", builder.constant(0.0, fitted=True), builder.variable(name))
            for name in compress(names, flags)
        ]
        terms += [builder.constant(centre, fitted=True)] if flags[-1] else []
        outputs.append(reduce(partial(builder.step, "+"), terms or [builder.constant(0.0)]))
    return scorer.draft(builder.nodes(), outputs, 0)


def _weighty(scorer: Scorer, draft: Draft) -> np.ndarray:
    """Which constants stay, when those go that together hardly change the predictions."""
    values = draft.nodes["value"][parameters_of(draft.nodes)]
    estimate = Estimate(values, draft.fit.covariance() * scorer.variance(draft.fit))
    allowance = _DROPPED
    while (losses := estimate.squared_deviations()).min() < allowance:
        estimate, allowance = estimate.given(int(losses.argmin()), 0.0), allowance - losses.min()
    return np.isin(np.arange(len(values)), estimate.fixed, invert=True)
