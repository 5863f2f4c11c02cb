"""Which fitted constants could be 0, or a simple number."""

import math
from collections.abc import Iterator

import numpy as np

from lingp.kernels.operators import CONSTANT
from lingp.refine.draft import Draft, Scorer
from lingp.refine.estimate import Estimate
from lingp.refine.numbers import best_snap
from lingp.scoring.newton import parameters_of

# The log odds that a snap needs. Simple numbers belong to laws, not to approximations.
_ODDS_IN_A_LAW, _ODDS_ELSEWHERE = 0.5, 5.0
_MOST_SQUARED_DEVIATIONS = 12.0  # From 0, for a constant that may be dropped.
_SINGLE_SNAPS = 3


def snapped_variants(scorer: Scorer, draft: Draft) -> Iterator[np.ndarray]:
    """The nodes with all plausible snaps, each given those before; then with single ones."""
    parameters = parameters_of(draft.nodes)
    noise = max(scorer.loss.dispersion(draft.fit.error), scorer.floor * scorer.sample.rows / 100)
    spare_rows = max(min(scorer.sample.rows, scorer.rows) - len(parameters), 1)
    is_short = len(parameters) <= 5 and scorer.rows > 10 * draft.cost
    is_law = is_short and draft.fit.error < 0.5 * scorer.constant_error
    least_odds = _ODDS_IN_A_LAW if is_law else _ODDS_ELSEWHERE
    price = scorer.score(1.0, draft.cost) - scorer.score(1.0, max(draft.cost - 1.5, 0))
    reach = min(max(price * spare_rows, 1.0), _MOST_SQUARED_DEVIATIONS)
    if len(draft.nodes) <= len(draft.outputs):  # The constant model stays the mean.
        reach = 1e-9

    def nodes_at(estimate: Estimate) -> np.ndarray:
        nodes = draft.nodes.copy()
        nodes["value"][parameters] = estimate.values
        nodes["op"][parameters[list(estimate.fixed)]] = CONSTANT
        return nodes

    with np.errstate(all="ignore"):
        covariance = draft.fit.covariance() * noise / spare_rows
        first = joint = Estimate(draft.nodes["value"][parameters], covariance)
        while snaps := _snaps(joint, least_odds, reach):
            joint = joint.given(*snaps[0])
        singles = [first.given(*snap) for snap in _snaps(first, least_odds, reach)[:_SINGLE_SNAPS]]
    yield from map(nodes_at, [joint, *singles] if len(joint.fixed) > 1 else singles)


def _snaps(estimate: Estimate, least_odds: float, reach: float) -> list[tuple[int, float]]:
    """Parameters and values that they could take, the surest first."""
    found, from_zero = [], estimate.squared_deviations()
    for k, variance in enumerate(estimate.covariance.diagonal().tolist()):
        value = float(estimate.values[k])
        if 0 < variance < math.inf and math.isfinite(value):
            target, odds = best_snap(value, math.sqrt(variance))
            found += [(odds - least_odds, k, target), (reach - from_zero[k], k, 0.0)]
    return [(k, target) for merit, k, target in sorted(found, reverse=True) if merit > 0]
