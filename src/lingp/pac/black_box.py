"""Algorithm 1 against a target of which only values on samples are seen."""

import math

import numpy as np

from lingp.errors import LingpError
from lingp.pac.evidence import Evidence
from lingp.pac.kernels.learner import mutate
from lingp.pac.oracle import Oracle
from lingp.pac.run import Run, Settings, Stop

MAX_SAMPLE_CELLS = 10**8
_CONFIRMING_ROWS = 64


def learn_black_box(
    oracle: Oracle, start: np.ndarray, settings: Settings, random: np.ndarray
) -> Run:
    if math.isnan(settings.epsilon):
        raise LingpError(
            "samples cannot bound the expected error of a black box, or of a target outside the "
            "class: give epsilon as well as delta"
        )
    if settings.sample_size * len(start) > MAX_SAMPLE_CELLS:
        raise LingpError(
            f"a sample of {settings.sample_size:,} × {len(start):,} is over the limit of "
            f"{MAX_SAMPLE_CELLS:,} cells for a black box: lower sample_size"
        )
    weights, iterations, stop = _search(oracle, start, settings, random)
    error = 0.0 if stop == "zero_error" else float(oracle.mean_errors(weights[None])[0])
    return Run(weights.copy(), iterations, stop, error, settings.sample_size)


def _search(
    oracle: Oracle, start: np.ndarray, settings: Settings, random: np.ndarray
) -> tuple[np.ndarray, int, Stop]:
    if _has_zero_error(oracle, start):
        return start, 0, "zero_error"
    pair = np.stack([start, start])
    parent, child = pair
    evidence = Evidence(settings.delta)
    for iteration in range(1, settings.limit + 1):
        mutate(random, parent, child, settings.values, settings.flips)
        errors, child_errors = oracle.errors(pair, settings.sample_size)
        if evidence.add(parent, errors).passes(settings.epsilon, settings.confidence):
            return parent, iteration, "test_passed"
        if (child_errors - errors).sum() <= 0:
            parent[:], errors = child, child_errors
        if not errors.any() and _has_zero_error(oracle, parent):
            return parent, iteration, "zero_error"
    # The lowest tally may be a lucky one, so the finalists meet on one fresh sample.
    finalists = np.stack([parent, *evidence.functions()])
    return finalists[oracle.mean_errors(finalists).argmin()], settings.limit, "limit"


def _has_zero_error(oracle: Oracle, weights: np.ndarray) -> bool:
    """Confirm on so many fresh rows that a wrong member of the class slips by once in 2⁶⁴.

    One wrong weight's bit alone can hide the error with at most its likelier value's probability.
    """
    hiding = max(oracle.bias.max(), 1 - oracle.bias.min())
    rows = math.ceil(_CONFIRMING_ROWS / -math.log2(hiding))
    return not any(batch.any() for batch in oracle.batches(weights[None], rows))
