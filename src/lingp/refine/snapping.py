"""Which fitted constants could be 0, or a simple number."""

import math
from collections.abc import Iterator

import numpy as np

from lingp import deadline
from lingp.kernels.operators import CONSTANT
from lingp.refine.draft import Draft, Scorer
from lingp.refine.estimate import Estimate
from lingp.refine.numbers import Role, best_snap, uses_in
from lingp.scoring.cost import STEP_PRICE
from lingp.scoring.newton import parameters_of

_TERM_PRICE = 2.5 * STEP_PRICE  # About what a constant at 0 saves, with the parts that go with it.
_SINGLE_SNAPS = 3


def snapped_variants(scorer: Scorer, draft: Draft) -> Iterator[np.ndarray]:
    """The nodes as a law with nothing fitted; with all plausible snaps; then with single ones."""
    parameters = parameters_of(draft.nodes)
    role_of = dict(uses_in(draft.nodes, draft.outputs))
    roles = [role_of[node] for node in parameters.tolist()]

    def nodes_at(estimate: Estimate) -> np.ndarray:
        nodes = draft.nodes.copy()
        nodes["value"][parameters] = estimate.values
        nodes["op"][parameters[list(estimate.fixed)]] = CONSTANT
        return nodes

    with np.errstate(all="ignore"):
        covariance = draft.fit.covariance() * scorer.variance(draft.fit)
        first = Estimate(draft.nodes["value"][parameters], covariance)
        joint, law = _all_snaps(first, roles), _all_snaps(first, [Role.NEUTRAL] * len(roles))
        singles = [first.given(*snap) for snap in _snaps(first, roles)[:_SINGLE_SNAPS]]
    is_law = len(joint.fixed) < len(law.fixed) == len(parameters)
    yield from map(nodes_at, [law] * is_law + [joint] * (len(joint.fixed) > 1) + singles)


def _all_snaps(estimate: Estimate, roles: list[Role]) -> Estimate:
    while not deadline.is_overdue() and (snaps := _snaps(estimate, roles)):
        estimate = estimate.given(*snaps[0])
    return estimate


def _snaps(estimate: Estimate, roles: list[Role]) -> list[tuple[int, float]]:
    """Parameters and values that they could take, the surest first."""
    found, from_zero = [], estimate.squared_deviations()
    for k, variance in enumerate(estimate.covariance.diagonal().tolist()):
        value = float(estimate.values[k])
        if 0 < variance < math.inf and math.isfinite(value):
            target, saving = best_snap(value, math.sqrt(variance), roles[k])
            found += [(saving, k, target), (_TERM_PRICE - from_zero[k] / 2, k, 0.0)]
    return [(k, target) for merit, k, target in sorted(found, reverse=True) if merit > 0]
