"""What the terminal and the page say about a model, in plain sentences."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from lingp.model.front import Front
from lingp.model.goodness import per_target
from lingp.model.model import Model
from lingp.program.printing import format_number

_HEAVY_TAIL = 5  # RMSE over the median residual; normal noise gives 1.5.
_NEARLY_EXACT = 0.9999


class Constant(NamedTuple):
    name: str | None  # In the user's own form.
    value: str
    error: str | None  # None if the data does not determine it.


def fitted_constants(model: Model) -> list[Constant]:
    """Shrunk slopes are left out: they are biased on purpose, so value ± error would mislead."""
    names = {value: name for name, value in model.fitted_names.items()}
    return [
        Constant(
            names.get(value),
            format_number(value),
            f"{float(f'{error:.2g}'):g}" if math.isfinite(error) else None,
        )
        for value, error in zip(model.program.constants, model.standard_errors, strict=False)
        if error is not None and not model.shrinkage
    ]


def formula_notes(model: Model) -> Iterator[str]:
    """Why the formula looks as it does."""
    if model.bounded:
        yield (
            "A min or max was added to stop the formula running away on inputs unlike the "
            "training rows; its limit lies at the edge of what those rows reach."
        )
    if model.shrinkage:
        yield (
            "This is a linear formula with its slopes shrunk towards 0 (ridge regression), which "
            "often predicts best from few or noisy rows. It keeps inputs that may not matter, and "
            "its slopes are biased on purpose, so no standard errors are given."
        )
    elif model.form is None and not model.bounded and _has_fixed_constants(model):
        yield (
            "Constants without a standard error are simple numbers that fit about as well as any. "
            "To estimate one, put a name in its place and give the formula to --form."
        )


def fit_notes(model: Model) -> Iterator[str]:
    """How to read RMSE and R² where the fit minimised something else."""
    if model.provenance.weights is not None:
        yield "Training figures are weighted; test figures count all rows equally."
    if model.loss == "relative":
        yield (
            f"The root mean squared relative error is {100 * abs(model.error) ** 0.5:.3g}%. "
            "RMSE and R² mostly reflect the largest values."
        )
    if model.loss == "robust" and model.median_residual:
        half = per_target([f"±{size:.3g}" for size in model.median_residual], model.targets)
        yield (
            f"Half of the training residuals are within {half}. "
            "RMSE and R² include any outliers, which the fit discounts."
        )
    pairs = zip(model.residual_spread, model.median_residual, strict=False)
    heavy = any(spread > _HEAVY_TAIL * median for spread, median in pairs)
    if heavy and model.loss == "squared" and (model.r2 or 0) < _NEARLY_EXACT:
        yield (
            "A few rows account for most of the error. If they are outliers, try --loss robust; "
            "if the noise grows with the target, --loss relative."
        )


def explain_choice(front: Front[Model]) -> str:
    """Why the chosen model was preferred to its neighbours, from their figures."""
    model = front.chosen
    if len(front) == 1:
        return "The search kept only this formula."
    text = f"The search kept {len(front)} formulas, from small and rough to large and close. "
    text += "A larger one can always follow the noise, so each has a score that charges for it. "
    best = min(front, key=lambda member: math.inf if math.isnan(member.score) else member.score)
    if not math.isfinite(best.score):
        text += f"None has a finite score; this page describes the one of size {model.size}."
    elif model.score == best.score:
        text += f"The one of size {model.size} has the lowest score."
    else:
        text += f"This page describes the one of size {model.size}, "
        text += f"though size {best.size} has the lowest score."
    for side, word in ((-1, "smaller"), (1, "larger")):
        others = [other for other in front if (other.size - model.size) * side > 0]
        if others and model.error > 0:
            other = min(others, key=lambda member: member.error)
            text += f" The closest-fitting {word} one, of size {other.size}, has "
            text += _compared(other.error / model.error)
            text += (
                ", but is too complex for the data or unsafe." if other.score == math.inf else "."
            )
    return text


def _compared(ratio: float) -> str:
    if ratio < 0.01:
        return "a far smaller error"
    if ratio >= 2:
        return f"{ratio:.3g} times the training error" if ratio < 1000 else "a far larger error"
    return f"{abs(ratio - 1):.1%} {'more' if ratio > 1 else 'less'} training error"


def _has_fixed_constants(model: Model) -> bool:
    pairs = zip(model.program.constants, model.standard_errors, strict=False)
    return any(error is None and value != 0 for value, error in pairs)
