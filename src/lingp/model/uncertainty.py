"""How far a prediction may be off: by the noise, and by the errors of the constants."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from lingp.errors import LingpError
from lingp.model.constants import covariance_of
from lingp.model.noise import Noise
from lingp.program.formula import Formula
from lingp.program.slopes import slopes_in_blocks


def knows_covariance(formula: Formula) -> bool:
    return bool(np.isfinite(covariance_of(formula)).all())


def standard_deviations(
    formula: Formula,
    noises: Sequence[Noise],
    inputs: np.ndarray,
    outputs: np.ndarray,
    precisions: np.ndarray,
    errors: np.ndarray | None = None,
) -> np.ndarray:
    """Of new observations about (rows, targets) predictions; a typical row's precision is 1.

    The `errors` of the formula's own values are by default its `formula_errors`.
    """
    if not noises or not knows_covariance(formula):
        raise LingpError(
            "this model does not hold its noise and its constants' covariance, which a standard "
            "deviation needs. If it is old, fit it again with a warm start. Minimax, stated "
            "losses and differential equations give none, nor does a constant without a standard "
            "error."
        )
    with np.errstate(all="ignore"):
        pairs = zip(noises, outputs.T, strict=True)
        noise = np.array([law.spread(values) for law, values in pairs]) / np.sqrt(precisions)
        deviations = np.hypot(
            noise.T, formula_errors(formula, inputs) if errors is None else errors
        )
    return np.where(np.isfinite(outputs), deviations, np.nan)


def formula_errors(formula: Formula, inputs: np.ndarray) -> np.ndarray:
    """The (rows, outputs) standard errors of the formula's own values: √(slopes·C·slopes)."""
    covariance = covariance_of(formula)
    variances = np.zeros((len(formula.program.outputs), inputs.shape[1]))
    nodes, outputs = formula.nodes(formula.program.variables)
    with np.errstate(all="ignore"):
        for rows, _, table in slopes_in_blocks(nodes, outputs, inputs):
            slopes = table[:-1]
            variances[:, rows] = (slopes * np.tensordot(covariance, slopes, 1)).sum(axis=0)
        return np.sqrt(abs(variances)).T


def precisions_of(weights: Any, rows: int) -> np.ndarray:
    """New rows' weights. A gap stays one, and gives its row no standard deviation."""
    try:
        precisions = np.broadcast_to(np.asarray(weights, float), rows)
    except TypeError, ValueError:
        raise LingpError(f"give one number as the weight of each of the {rows:,} rows") from None
    if (precisions < 0).any():
        raise LingpError(f"row {(precisions < 0).argmax() + 1:,}: a weight cannot be negative")
    return precisions
