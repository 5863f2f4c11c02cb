"""What the terminal and the page say about a model, in plain sentences."""

import math
from collections.abc import Iterator

from lingp.model.front import Front
from lingp.model.goodness import per_target
from lingp.model.model import Model

_LONG_FORMULA = 80  # In characters: more than a line.


def is_long(model: Model) -> bool:
    return len(str(model)) > _LONG_FORMULA


def reads_better_as_terms(model: Model) -> bool:
    """Several outputs keep a line each, as their terms would fill pages."""
    is_found = len(model.output_names) == 1 and model.form is None
    return is_long(model) and is_found and len(model.formula.term_slots()) > 2


def noise_text(model: Model) -> str | None:
    if not model.noises:
        return None
    if model.chi_squared is not None:
        source = "Poisson's law" if model.noises[0].power else "the error bars"
        test = f"χ² per degree of freedom is {model.chi_squared:.3g}"
        return f"Standard errors come from {source}; {test}."
    pairs = zip(model.targets, model.noises, strict=True)
    words = str(model.noise or "; ".join(f"for {name}, {noise}" for name, noise in pairs))
    if model.typical_weight == 1:
        return f"Noise: {words}."
    return f"Noise of a row of weight {model.typical_weight:.3g}: {words}."


def formula_notes(model: Model) -> Iterator[str]:
    """Why the formula looks as it does."""
    pairs = zip(model.program.constants, model.formula.constants, strict=True)
    if model.shrinkage:
        yield (
            "This is a linear formula with its slopes shrunk towards 0 (ridge regression). It may "
            "keep idle inputs, and its slopes are biased, so no standard errors are given."
        )
    elif model.form is None and any(abs(x) not in (0, 1) and not c.is_fitted for x, c in pairs):
        yield (
            "Numbers without a standard error are simple values that fit as well as any; "
            "to measure one, name it in a --form."
        )


def knowledge_notes(model: Model) -> Iterator[str]:
    """What the user said beside the rows."""
    used = [name for name in (*model.targets, *model.columns) if name in model.units]
    if used:
        yield f"Units: {', '.join(f'{name} in {model.units[name] or 1}' for name in used)}."
    if model.requirements:
        met = "; ".join(model.requirements)
        yield f"Proved over the training ranges, or the range that each gives: {met}."


def rivals_text(front: Front[Model]) -> str | None:
    if not (rivals := front.rivals):
        return None
    members = f"member{'s' * (len(rivals) > 1)} {' and '.join(map(str, rivals))}"
    return f"The data cannot tell this formula from {members}: rely only on what they share."


def fit_notes(model: Model) -> Iterator[str]:
    """How to read RMSE and R² where the rows do not all count alike."""
    if model.provenance.weights or model.provenance.sigma:
        yield "Training figures are weighted; test figures count all rows equally."
    if model.median_residual and any(noise.tails < math.inf for noise in model.noises):
        half = per_target([f"±{size:.3g}" for size in model.median_residual], model.targets)
        yield f"Half of the training residuals are within {half}. RMSE and R² include the outliers."


def explain_choice(front: Front[Model]) -> str:
    """Why the chosen model was preferred."""
    model = front.chosen
    if len(front) == 1:
        return "This is the only form." if model.form else "The search kept only this formula."
    text = f"The search kept {len(front)} formulas. A larger one can always follow the noise, so "
    text += "each is charged for its size and its constants. "
    best = min(front, key=lambda member: math.inf if math.isnan(member.score) else member.score)
    if not math.isfinite(best.score):
        return text + f"None has a finite score; this page describes the one of size {model.size}."
    if model.score == best.score:
        return text + f"The one of size {model.size} does best."
    return text + f"This page describes size {model.size}, though size {best.size} does best."
