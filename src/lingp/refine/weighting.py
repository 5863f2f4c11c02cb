"""Whether the rows get the weights of a learned noise, and which."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lingp.model.noise import Noise
from lingp.program.formula import Formula
from lingp.refine.draft import Draft
from lingp.refine.finishing import Finisher, sample_of
from lingp.scoring.noise import first_weightings, likeliest_noise, misfit_allowance, working_weights

_ROUNDS = 3  # Of fitting the constants and the noise in turn.
_STEPS = 10
_CLEAR_LEAD = 3.0  # In standard errors. A lead that comes from k rows alone is √k at most.


class _Pilot(NamedTuple):
    formula: Formula
    noise: Noise
    length: float  # With the rows' part measured from that of unit variance.
    squares: np.ndarray  # Its squared errors under the given weights.


def first_finishers(even: Finisher) -> list[Finisher]:
    """For a sample of the rows, under each weighting that a search begins with."""
    if not even.scorer.loss.learns_noise:
        return [even]
    sample, grammar = sample_of(even.given), even.scorer.grammar
    factors = [rows.precisions / sample.precisions for rows in first_weightings(sample)[1:]]
    small = even if sample is even.given else type(even)(sample, grammar)
    return [small, *(type(even)(sample, grammar, working=working) for working in factors)]


def with_learned_noise(
    even: Finisher, formulas: Sequence[Formula], margin: float = 0.0
) -> Finisher:
    """`even` itself, unless a formula is shorter by `margin` under uneven or heavy-tailed noise."""
    if not even.scorer.loss.learns_noise:
        return even
    small, *_, weighted = first_finishers(even) * 2
    plain = [_pilot(small, formula, rounds=0) for formula in formulas]
    learned = [_pilot(weighted, formula, _ROUNDS) for formula in formulas]
    rival, best = (
        min(filter(None, p), key=lambda p: p.length, default=None) for p in (plain, learned)
    )
    if best is None or (rival and (rival.length <= best.length + margin or _leads(rival, best))):
        return even
    return _weighted(even, best.formula, best.noise)


def _pilot(finisher: Finisher, formula: Formula, rounds: int) -> _Pilot | None:
    """Fit a formula, and then in each round the noise and the formula again."""
    rows, noise, saving = finisher.given, Noise(0.0), 0.0
    for round_ in range(max(rounds, 1)):
        finisher = _weighted(finisher, formula, noise) if round_ else finisher
        draft = finisher.scorer.draft(*formula.nodes(rows.names), _STEPS)
        if not math.isfinite(draft.inflation):
            return None
        formula = Formula.from_nodes(draft.nodes, draft.outputs, rows.names)
        residuals, predictions = _residuals(finisher, formula)
        if rounds:
            noise, saving = likeliest_noise(residuals, predictions)
            if not saving or draft.fit.error <= finisher.scorer.floor:
                break
    length = _length(draft, residuals) - saving
    if rounds:
        if not saving and draft.fit.error > finisher.scorer.floor:
            return None
        length += misfit_allowance(finisher.scorer.share(draft.fit.error), rows.rows)
    return _Pilot(formula, noise, length, residuals**2)


def _length(draft: Draft, residuals: np.ndarray) -> float:
    """Under even, normal noise."""
    variance = np.mean(residuals**2) * draft.inflation + 1e-300
    return len(residuals) / 2 * math.log(variance) + draft.constants + draft.structure


def _leads(rival: _Pilot, best: _Pilot) -> bool:
    """Under true noise, weights would cost the large values nothing."""
    leads = (best.squares - rival.squares) / (best.squares.max() or 1.0)
    return bool(leads.mean() > _CLEAR_LEAD * leads.std() / math.sqrt(len(leads)))


def _weighted(finisher: Finisher, formula: Formula, noise: Noise) -> Finisher:
    weights = working_weights(noise, *_residuals(finisher, formula))
    if not np.isfinite(weights).all():
        return finisher
    grammar = finisher.scorer.grammar
    return type(finisher)(finisher.given, grammar, finisher.selection, weights, noise)


def _residuals(finisher: Finisher, formula: Formula) -> tuple[np.ndarray, np.ndarray]:
    rows = finisher.given
    predictions = rows.outputs_of(formula.program)[0]
    return finisher.scatter((rows.Y[0] - predictions) * np.sqrt(rows.precisions), rows), predictions
