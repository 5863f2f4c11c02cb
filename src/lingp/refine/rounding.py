"""Keeping only the digits that matter. The rounded constants are the model's own."""

import numpy as np

from lingp.refine.draft import Draft
from lingp.scoring.newton import parameters_of

_LEAST_DIGITS = 3


def rounded(draft: Draft, allowance: float) -> np.ndarray:
    """The nodes, with each parameter as short as a rise of `allowance` in the error permits."""
    nodes, parameters = draft.nodes.copy(), parameters_of(draft.nodes)
    for node, stiffness in zip(parameters, draft.fit.curvature.diagonal().tolist(), strict=True):
        value = float(nodes["value"][node])
        shorter = (float(f"{value:.{digits}g}") for digits in range(_LEAST_DIGITS, 17))
        nodes["value"][node] = next(
            (
                s
                for s in shorter
                if (s - value) * (s - value) * stiffness <= allowance / len(parameters)
            ),
            value,
        )
    return nodes
