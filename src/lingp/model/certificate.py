"""What rows that a fit never saw can promise about its error on future rows, and its words."""

import math
from dataclasses import dataclass
from decimal import ROUND_CEILING, Context, Decimal
from typing import Any

import numpy as np

from lingp.errors import LingpError
from lingp.model.class_scores import ClassScores
from lingp.model.goodness import errors_text, per_target
from lingp.model.noise import Noise
from lingp.problem.splits import Basis

PROPORTIONAL = Noise(1.0, power=1.0)
EVEN = Noise(1.0)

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
    noises: tuple[Noise, ...] = ()  # Of scale 1: a tolerance is a multiple of its noise's spread.
    class_scores: ClassScores | None = None
    inferred: str = ""  # How the rows depend on each other, if the table rather than the user said.

    @property
    def tolerance(self) -> Any:
        """δ, which `widths` turns into a ± for each prediction; a tuple for several targets."""
        if not self.tolerances:
            return None
        return self.tolerances[0] if len(self.tolerances) == 1 else self.tolerances

    def widths(self, predictions: Any) -> np.ndarray:
        """The ± that holds `coverage` of new rows, in the shape of these predictions."""
        if not self.tolerances:
            raise LingpError("a classifier's certificate bounds its error rate, and has no widths")
        values = np.asarray(predictions, float)
        columns = np.where(np.isfinite(values), values, np.nan).reshape(-1, len(self.targets)).T
        each = zip(self.tolerances, self._noises, columns, strict=True)
        widths = [delta * noise.shape(column) for delta, noise, column in each]
        return np.column_stack(widths).reshape(values.shape)

    @property
    def _noises(self) -> tuple[Noise, ...]:
        """Version 1 files tell only whether the bound is relative."""
        return self.noises or (PROPORTIONAL if self.relative else EVEN,) * len(self.targets)

    @property
    def assumption(self) -> str:
        return f"{_ASSUMPTIONS[self.basis]} {_AVERAGE}"

    @property
    def result(self) -> str:
        """The error measured on the test rows."""
        figures = errors_text(self.test_errors, self.test_r2, self.targets)
        misses = f" The formula is undefined on {self.undefined:,}; they count as misses."
        if scores := self.class_scores:
            figures += f", {scores.summary}. Guessing has {scores.guessing}"
            figures += f". Recall: {scores.recall}"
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
        bounds = list(map(_bound_text, self.tolerances, self._noises, strict=True))
        within = per_target(bounds, self.targets)
        if self.basis == "ordered":
            return f"On the last {self.rows:,} rows, {share} of predictions were within {within}."
        return f"{sure}, at least {share} of predictions are within {within}."

    def sufficient(self) -> Certificate:
        """This certificate, or an error that says how many rows it would take."""
        if self.draws < self.draws_needed:
            raise LingpError(f"{self.claim} {self.inferred}".strip())
        return self

    def describes(self, targets: tuple[str, ...], classifies: bool) -> bool:
        """Whether the figures are of the kind and number that such a model's would be."""
        counts = {len(self.test_r2), len(self.tolerances)}
        return (
            self.targets == targets
            and len(self.test_errors) == len(self.targets)
            and counts == {0 if classifies else len(self.targets)}
            and len(self.noises) in (0, len(self.tolerances))
            and (self.error_bound is None) != classifies
            and (self.basis != "ordered" or self.draws >= self.draws_needed)
        )

    def __str__(self) -> str:
        holds = self.draws >= self.draws_needed
        lines = self.result, self.claim, self.assumption if holds else "", self.inferred
        return "\n".join(filter(None, lines))


def _bound_text(delta: float, noise: Noise) -> str:
    """A sum stands for the root of squares in the noise's shape, which it never falls below."""
    if noise.power == 0:
        return f"±{_rounded_up(delta)}"
    if noise.power == 1:
        growing = f"{_rounded_up(100 * delta)}% of the prediction"
    else:
        growing = f"{_rounded_up(delta)}*|prediction|**{noise.power:g}"
    if noise.floor == 0:
        return f"±{growing}"
    return f"±({growing} + {_rounded_up(delta * noise.floor**noise.power)})"


def _percent(share: float) -> str:
    return f"{100 * share:.10g}%"


def _rounded_up(bound: float) -> str:
    """Three digits, never under the bound, so that the printed claim holds too."""
    return f"{float(Context(3, ROUND_CEILING).create_decimal(Decimal(repr(bound)))):g}"
