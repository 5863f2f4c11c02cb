"""What rows that a fit never saw can promise about its error on future rows."""

import math
from bisect import bisect_left
from dataclasses import dataclass
from decimal import ROUND_CEILING, Context, Decimal
from numbers import Real
from typing import Any, Literal

import numpy as np
lazy from scipy.special import bdtrc, betaincinv

from lingp.errors import LingpError
from lingp.model.goodness import errors_text, goodness, per_target
from lingp.model.observed import observed_classes, observed_values, row_values, target_table
from lingp.model.outputs import class_indices, defined_rows
from lingp.model.provenance import holds_training_rows
lazy from lingp.model.model import Model

# What counts as one independent draw: a row, a set of rows with equal inputs, or a group.
# Ordered rows are not independent at all.
Basis = Literal["rows", "inputs", "groups", "ordered"]

_UNITS = {"rows": "rows", "inputs": "rows with different inputs", "groups": "groups"}
_ASSUMPTIONS = {
    "rows": "This assumes that the test rows and future rows are independent draws from one "
    "source.",
    "inputs": "Rows with equal inputs count once. This assumes that the different inputs are "
    "independent draws from one source, and speaks of rows with new inputs from it.",
    "groups": "One row of each group counts. This assumes that the groups are independent draws "
    "from one source, and speaks of a random row of a new group.",
    "ordered": "Ordered rows are not independent, so no confidence is claimed: later rows will "
    "be like these only if nothing drifts.",
}
_AVERAGE = "The share is an average over rows: some ranges of the inputs may do worse."


@dataclass(frozen=True)
class Certificate:
    """A model's error on test rows, and the bound that follows; `str` gives it in plain words.

    A bound is infinite if `draws` is under `draws_needed`, or too many predictions are undefined.
    """

    basis: Basis
    coverage: float
    confidence: float
    rows: int
    draws: int
    draws_needed: int
    undefined: int
    targets: tuple[str, ...]
    test_errors: tuple[float, ...]  # Each target's root mean squared error, or the error rate.
    test_r2: tuple[float, ...] = ()
    tolerances: tuple[float, ...] = ()  # One per target; empty for a classifier.
    error_bound: float | None = None  # A classifier's highest error rate.
    relative: bool = False  # Whether the tolerances are shares of the prediction.

    @property
    def tolerance(self) -> Any:
        """The ±δ that holds `coverage` of predictions; a tuple for several targets."""
        if not self.tolerances:
            return None
        return self.tolerances[0] if len(self.tolerances) == 1 else self.tolerances

    @property
    def assumption(self) -> str:
        return f"{_ASSUMPTIONS[self.basis]} {_AVERAGE}"

    @property
    def result(self) -> str:
        """The error measured on the test rows."""
        figures = errors_text(self.test_errors, self.test_r2, self.targets)
        misses = f" The formula is undefined on {self.undefined:,}; they count as misses."
        return f"On {self.rows:,} test rows: {figures}.{misses if self.undefined else ''}"

    @property
    def claim(self) -> str:
        """The bound, or why there is none."""
        share, sure = _percent(self.coverage), f"With {_percent(self.confidence)} confidence"
        if self.draws < self.draws_needed:
            goal = f"covering {share} of predictions " if self.tolerances else ""
            return (
                f"No certificate: {goal}with {_percent(self.confidence)} confidence takes at least "
                f"{self.draws_needed:,} test {_UNITS[self.basis]}, and there are {self.draws:,}."
            )
        if self.error_bound is not None:
            if self.basis == "ordered":
                return f"On the last {self.rows:,} rows, the error rate was {self.error_bound:.1%}."
            return f"{sure}, the error rate is at most {_rounded_up(100 * self.error_bound)}%."
        if not all(map(math.isfinite, self.tolerances)):
            return f"No certificate: too many predictions are undefined to cover {share} of them."
        scale, unit = (100, "% (as a share of the prediction)") if self.relative else (1, "")
        bounds = [f"±{_rounded_up(scale * delta)}{unit}" for delta in self.tolerances]
        within = per_target(bounds, self.targets)
        if self.basis == "ordered":
            return f"On the last {self.rows:,} rows, {share} of predictions were within {within}."
        return f"{sure}, at least {share} of predictions are within {within}."

    def sufficient(self) -> Certificate:
        """This certificate, or an error that says how many rows it would take."""
        if self.draws < self.draws_needed:
            raise LingpError(self.claim)
        return self

    def describes(self, model: Model) -> bool:
        """Whether the figures are of the kind and number that this model's would be."""
        counts = {len(self.test_r2), len(self.tolerances)}
        return (
            self.targets == model.targets
            and len(self.test_errors) == len(self.targets)
            and counts == {0 if model.classes else len(self.targets)}
            and (self.error_bound is None) == (model.classes is None)
            and (self.basis != "ordered" or self.draws >= self.draws_needed)
        )

    def __str__(self) -> str:
        holds = self.draws >= self.draws_needed
        return "\n".join([self.result, self.claim, *([self.assumption] if holds else [])])


def certify(model: Model, X: Any, y: Any, coverage: float, confidence: float) -> Certificate:
    """The certificate from independent new rows; too few of them are an error."""
    refuse_training_rows(model, X, y)
    return assess(model, X, y, coverage, confidence).sufficient()


def refuse_training_rows(model: Model, X: Any, y: Any) -> None:
    """The rows that a model was fitted on would flatter it."""
    inputs = model.encoding.match(X, model.program.variables)
    if set(model.encoding.columns) <= set(inputs.columns):
        values = row_values(inputs, model.encoding.columns, target_table(y, len(inputs)))
        if holds_training_rows(values, model.provenance.witnesses):
            raise LingpError(
                "These rows include the ones that the model was fitted on. "
                "A certificate needs rows that the fit never saw."
            )


def assess(
    model: Model,
    X: Any,
    y: Any,
    coverage: float = 0.9,
    confidence: float = 0.95,
    basis: Basis = "rows",
    drawn: np.ndarray | slice = slice(None),
) -> Certificate:
    """Measure the error on all rows, and bound it from the `drawn` ones, which are independent."""
    check_levels(coverage, confidence)
    outputs = model.outputs(X)
    defined = defined_rows(outputs)
    if len(outputs) == 0:
        raise LingpError("there are no test rows")
    figures: dict[str, Any]
    if model.classes is None:
        observed = observed_values(y, len(outputs), model.targets).T
        relative, misses = model.loss == "relative", abs(outputs - observed)
        if relative:  # One ±δ for values of all sizes would say nothing about the small ones.
            with np.errstate(all="ignore"):
                misses = np.where(misses == 0, 0, misses / abs(outputs))
        misses = np.where(defined[:, None], misses, np.inf)[drawn]
        # The targets share the risk, so that their bounds hold together.
        risk = (1 - confidence) / len(model.targets)
        rmse, r2 = goodness(observed[defined], outputs[defined])
        figures = {
            "draws_needed": 1 if basis == "ordered" else draws_needed(coverage, risk),
            "test_errors": rmse,
            "test_r2": r2,
            "relative": relative,
            "tolerances": tuple(_tolerance(row, coverage, risk, basis) for row in misses.T),
        }
    else:
        predicted = class_indices(outputs)
        wrong = (predicted != observed_classes(y, len(outputs), model.classes)) | ~defined
        misses = wrong[drawn]
        figures = {
            "draws_needed": 1,
            "test_errors": (float(wrong.mean()),),
            "error_bound": _error_bound(misses, confidence, basis),
        }
    return Certificate(
        basis,
        float(coverage),
        float(confidence),
        rows=len(outputs),
        draws=len(misses),
        undefined=int((~defined).sum()),
        targets=model.targets,
        **figures,
    )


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


def _percent(share: float) -> str:
    return f"{100 * share:.10g}%"


def _rounded_up(bound: float) -> str:
    """Three digits, never under the bound, so that the printed claim holds too."""
    return f"{float(Context(3, ROUND_CEILING).create_decimal(Decimal(repr(bound)))):g}"
