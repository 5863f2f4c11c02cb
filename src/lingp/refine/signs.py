"""Minus signs in place of negative constants, for sums that keep the order they were built in."""

import numpy as np

from lingp.kernels.operators import ADD, MUL, PARAMETER, SUB
from lingp.refine.draft import Draft


def with_minus_signs(draft: Draft) -> Draft:
    """Turn a + (-2)*x into a - 2*x, and t - (-2) into t + 2."""
    nodes, signs = draft.nodes.copy(), np.ones(len(draft.nodes))
    steps = nodes[nodes["op"] >= ADD]
    uses = np.bincount([*steps["a"], *steps["b"][steps["a"] != steps["b"]]], minlength=len(nodes))
    for node in np.flatnonzero(np.isin(nodes["op"], (ADD, SUB))):
        term = nodes["b"][node]
        factor = nodes["a"][term] if nodes["op"][term] == MUL else term
        is_own = nodes["op"][factor] == PARAMETER and uses[term] == uses[factor] == 1
        if is_own and nodes["value"][factor] < 0:
            nodes["op"][node], signs[factor] = ADD + SUB - nodes["op"][node], -1.0
    nodes["value"] *= signs
    signs, fit = signs[nodes["op"] == PARAMETER], draft.fit
    fit = fit._replace(pull=fit.pull * signs, curvature=fit.curvature * signs * signs[:, None])
    return draft._replace(nodes=nodes, fit=fit)
