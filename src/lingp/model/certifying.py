"""From test rows to a certificate: which rows count, and the bound that they give."""

import math
import warnings
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np
lazy from scipy.special import bdtrc, betaincinv

from lingp.errors import LingpError
from lingp.model.certificate import EVEN, PROPORTIONAL, Certificate
from lingp.model.class_scores import ClassScores
from lingp.model.goodness import goodness
from lingp.model.noise import Noise
from lingp.model.observed import observed_classes, observed_values, row_values, target_table
from lingp.model.outputs import class_indices, defined_rows, probabilities
from lingp.model.predictor import Predictor
from lingp.problem.dependence import Dependence, find_dependence
from lingp.problem.splits import FEWEST_VARIED_INPUTS, Basis, Draws, row_hashes, stated_in_python
from lingp.tables.table import Table

_FAINT_FLOOR = 0.25  # Under this share of every prediction, a noise's floor adds at most 3%.
_FEWEST_WITNESSES, _MOSTLY_DISTINCT = 5, 0.8  # With less, version 1's witnesses match by chance.


def certify(
    model: Predictor,
    table: Table,
    targets: Table,
    coverage: float,
    confidence: float,
    stated: Dependence,
    usable: np.ndarray | None = None,
) -> Certificate:
    """The certificate from those `usable` rows that the fit never saw; too few are an error."""
    usable = np.ones(len(table), bool) if usable is None else usable
    if not usable.any():
        raise LingpError("there are no test rows")
    fitted = model.provenance.holdout
    inputs = [name for name in model.encoding.columns if name in table.columns]
    has_inputs = len(inputs) == len(model.encoding.columns)
    rows = unseen_rows(model, table, targets, usable)
    if not rows.any() and (fitted.group in table.columns if fitted.group else has_inputs):
        set_aside = usable & fitted.tests(Draws.of(table, fitted, inputs).keys)
        rows = unseen_rows(model, table, targets, set_aside)
    if not rows.any():
        raise LingpError(
            "These rows include the ones that the model was fitted on. "
            "A certificate needs rows that the fit never saw."
        )

    draws = Draws.of(table, _dependence(model, table, inputs, targets, stated), inputs)
    shared = np.zeros(len(table), bool)
    for seen in model.provenance.seen:
        shared |= seen.shares_draw(draws)
    if draws.basis == "groups" and fitted.group is not None:
        if not (rows := rows & ~shared).any():
            raise LingpError(
                "The model was fitted on rows of these same groups, and a certificate needs new "
                "ones. For further rows of the same groups, give --independent (independent=True)."
            )
    elif draws.basis == "inputs" and draws.take(rows).count < FEWEST_VARIED_INPUTS:
        # More rows at the settings of a fixed design are new draws; so few new settings are not.
        are_new = has_inputs and model.provenance.seen and shared[rows].mean() < 0.5
        draws = draws if are_new else draws.single()
    if not rows.all():
        table, targets, draws = table.take(rows), targets.take(rows), draws.take(rows)
    return assess(model, table, targets, draws, coverage, confidence).sufficient()


def unseen_rows(model: Predictor, table: Table, targets: Table, among: np.ndarray) -> np.ndarray:
    """Those of the masked rows that are surely new to the model's fit, and to those before it."""
    if not among.all():
        table, targets = table.take(among), targets.take(among)
    if not among.any() or holds_witnesses(model, table, targets):
        return np.zeros_like(among)
    observed = _observed(model, targets)
    if model.classes is not None:
        scored = np.arange(len(model.classes))[len(model.classes) == 2 :]
        observed = observed == scored[:, None]

    def values(names: Sequence[str]) -> list[np.ndarray] | None:
        try:
            return [*model.encoding.encode(table, names), *np.asarray(observed, float)]
        except LingpError:  # Only the formula's own columns have to be there.
            return None

    new = np.ones(len(table), bool)
    for seen in model.provenance.seen:
        new = seen.unseen(values, new)
    unseen = among.copy()
    unseen[among] = new
    return unseen


def holds_witnesses(model: Predictor, table: Table, targets: Table) -> bool:
    """Whether the few training rows that a version 1 file knows are all here."""
    witnesses, columns = model.provenance.witnesses, model.encoding.columns
    if len(witnesses) < _FEWEST_WITNESSES or not set(columns) <= set(table.columns):
        return False
    hashes = row_hashes(row_values(table, columns, targets), len(table))
    copies = np.unique(hashes, return_counts=True)[1]
    is_varied = (copies == np.gcd.reduce(copies)).sum() >= _MOSTLY_DISTINCT * len(copies)
    return bool(is_varied and np.isin(witnesses, hashes).all())


def assess(
    model: Predictor, table: Table, targets: Table, draws: Draws, coverage: float, confidence: float
) -> Certificate:
    """Measure the error on all rows, and bound it from one row of each draw."""
    check_levels(coverage, confidence)
    outputs, observed = model.outputs(table), _observed(model, targets).T
    defined, drawn, basis = defined_rows(outputs), draws.one_row_each(), draws.basis
    figures: dict[str, Any]
    if model.classes is None:
        noises = _noises(model, outputs[defined])
        with np.errstate(all="ignore"):
            shapes = np.column_stack(list(map(Noise.shape, noises, outputs.T, strict=True)))
            misses = np.where(outputs == observed, 0, abs(outputs - observed) / shapes)
        misses = np.where(defined[:, None], misses, np.inf)[drawn]
        # The targets share the risk, so that their bounds hold together.
        risk = (1 - confidence) / len(model.targets)
        rmse, r2 = goodness(observed[defined], outputs[defined])
        figures = {
            "draws_needed": 1 if basis == "ordered" else draws_needed(coverage, risk),
            "test_errors": rmse,
            "test_r2": r2,
            "noises": noises,
            "relative": set(noises) == {PROPORTIONAL},
            "tolerances": tuple(_tolerance(row, coverage, risk, basis) for row in misses.T),
        }
    else:
        wrong = (class_indices(outputs) != observed) | ~defined
        figures = {
            "draws_needed": 1,
            "test_errors": (float(wrong.mean()),),
            "error_bound": _error_bound(wrong[drawn], confidence, basis),
            "class_scores": ClassScores.of(observed, probabilities(outputs), model.classes),
        }
    return Certificate(
        basis,
        float(coverage),
        float(confidence),
        rows=len(outputs),
        draws=len(drawn),
        undefined=int((~defined).sum()),
        targets=model.targets,
        inferred=str(draws.dependence) if draws.dependence.inferred else "",
        **figures,
    )


def _dependence(
    model: Predictor, table: Table, inputs: Sequence[str], targets: Table, stated: Dependence
) -> Dependence:
    """What held for the fit's rows holds for these, unless the user says otherwise."""
    fitted = model.provenance.holdout
    if stated.known or not fitted.known:
        return find_dependence(table, inputs, targets, stated, categories=inputs)
    if fitted.group is not None and fitted.group not in table.columns:
        raise LingpError(
            f"The fit's rows came in groups, by {fitted.group!r}. Name these rows' groups with "
            "--group (in Python, groups=), or give --independent (independent=True)."
        )
    return fitted


def _observed(model: Predictor, targets: Table) -> np.ndarray:
    """The (targets, rows) values, or each row's index into the classes."""
    if model.classes is None:
        return observed_values(targets, len(targets), model.targets)
    return observed_classes(targets, len(targets), model.classes)


def _noises(model: Predictor, predictions: np.ndarray) -> tuple[Noise, ...]:
    """How each target's bound grows with the prediction: as the noise that the fit learned."""
    if not model.noises:
        return (EVEN,) * len(model.targets)
    least = _FAINT_FLOOR * abs(predictions).min(axis=0, initial=math.inf)
    return tuple(
        replace(EVEN, power=noise.power, floor=noise.floor if noise.floor > faint else 0.0)
        if noise.power
        else EVEN
        for noise, faint in zip(model.noises, least, strict=True)
    )


def certify_in_python(
    model: Predictor, X: Any, y: Any, coverage: float, confidence: float, *stated: Any
) -> Certificate:
    """As `certify`, from the arguments of `Model.certify`."""
    table = model.encoding.match(X, model.program.variables)
    table, dependence = stated_in_python(table, *stated)
    targets = target_table(y, len(table))
    certificate = certify(model, table, targets, coverage, confidence, dependence)
    if skipped := len(table) - certificate.rows:
        message = (
            f"Skipped {skipped:,} of the {len(table):,} rows: the fit saw them or their group."
        )
        warnings.warn(message, RuntimeWarning, stacklevel=3)
    return certificate


def check_levels(coverage: float, confidence: float) -> None:
    for name, value in {"coverage": coverage, "confidence": confidence}.items():
        if not isinstance(value, Real) or not 0 < value < 1:
            raise LingpError(f"{name} must be between 0 and 1, such as 0.9, not {value!r}")


def draws_needed(coverage: float, risk: float) -> int:
    """The least n with coverageⁿ ≤ risk: then the largest of n errors is a valid tolerance."""
    return max(1, math.ceil(math.log(risk) / math.log(coverage)))


def _tolerance(misses: np.ndarray, coverage: float, risk: float, basis: Basis) -> float:
    """The k-th smallest miss, for the least k with P(Binomial(n, coverage) ≥ k) ≤ risk (Wilks)."""
    if basis == "ordered":
        return float(np.quantile(misses, coverage, method="inverted_cdf"))
    count = len(misses)
    rank = bisect_left(range(count), True, key=lambda k: bdtrc(k, count, coverage) <= risk)
    return float(np.partition(misses, rank)[rank]) if rank < count else math.inf


def _error_bound(wrong: np.ndarray, confidence: float, basis: Basis) -> float:
    """Clopper and Pearson's one-sided bound."""
    if basis == "ordered" or wrong.all():
        return float(wrong.mean())
    return float(betaincinv(wrong.sum() + 1, (~wrong).sum(), confidence))
