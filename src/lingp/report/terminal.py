"""Results as plain text. Nothing is wrapped, so that a formula can be copied in one piece."""

import shutil
import sys
from collections.abc import Iterator, Sequence

from lingp.model.front import Front
from lingp.model.goodness import per_target
from lingp.model.model import Model
from lingp.model.trends import Trend
from lingp.program.printing import format_name
from lingp.report.explanations import fit_notes, fitted_constants, formula_notes

ENDINGS = {
    "effort": "; --effort or --max-time searches for longer",
    "time": " in the time given",
    "exact": ", and stopped at an exact fit",
    "interrupted": " before the interruption; this is the best so far",
}
_MOST_TRENDS = 3


def model_text(model: Model, trends: Sequence[Trend] = ()) -> str:
    """The front, then the chosen formula and all that is known about it."""
    sections = [
        _front_lines(model.front),
        _formula_lines(model),
        _constant_lines(model),
        _fit_lines(model),
        map(_trend_line, trends[:_MOST_TRENDS]),
        [] if model.certificate is None else [str(model.certificate)],
    ]
    return "\n\n".join(filter(None, map("\n".join, sections)))


def _front_lines(front: Front[Model]) -> Iterator[str]:
    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else sys.maxsize
    for line in str(front).splitlines():
        yield line if len(line) <= width else line[: width - 1] + "…"
    error = front.chosen.error_name
    yield f"The error is the {error} in training. * is the choice; --choose N takes another."


def _formula_lines(model: Model) -> Iterator[str]:
    text = str(model)
    if len(model.output_names) == 1:
        name = format_name(model.output_names[0])
        # A formula that is printed as steps ends in the step that gives its value.
        last_step = text.rpartition("\n")[2].partition(" = ")[0]
        text = f"{text}\n{name} = {last_step}" if "\n" in text else f"{name} = {text}"
    yield text
    if model.classes is not None and len(model.classes) == 2:
        no, yes = model.classes
        yield (
            f"{model.targets[0]} is {yes!r} where the score is above 0, and else {no!r}. "
            f"The probability of {yes!r} is 1/(1 + exp(-score))."
        )
    elif model.classes is not None:
        yield f"{model.targets[0]} is the class of highest score; softmax gives probabilities."
    yield from formula_notes(model)
    for member in model.front:
        if member.form is not None:
            yield _form_line(member)


def _form_line(model: Model) -> str:
    spreads = {constant.name: f" {_spread(constant.error)}" for constant in fitted_constants(model)}
    values = ", ".join(
        f"{name} = {x:.6g}{spreads.get(name, '')}" for name, x in model.fitted_names.items()
    )
    return f"Your form {model.form} has error {model.error:.5g}{values and f' with {values}'}."


def _constant_lines(model: Model) -> Iterator[str]:
    if fitted := fitted_constants(model):
        yield "Constants ± standard errors, conditional on this form (the search is not counted):"
        width = max(len(constant.value) for constant in fitted)
        for _, value, error in fitted:
            yield f"  {value:>{width}} {_spread(error)}"


def _spread(error: str | None) -> str:
    return "(not determined by the data)" if error is None else f"± {error}"


def _fit_lines(model: Model) -> Iterator[str]:
    if model.accuracy is not None:
        yield f"On {model.rows:,} training rows: accuracy {model.accuracy:.1%}."
    elif model.residual_spread:
        spread = per_target([f"{rmse:.4g}" for rmse in model.residual_spread], model.targets)
        yield f"On {model.rows:,} training rows: residual spread (RMSE) {spread}."
    yield from fit_notes(model)
    ranges = [
        f"  {name}: {model.ranges[name][0]:.6g} to {model.ranges[name][1]:.6g}"
        for name in model.columns
        if name in model.ranges
    ]
    if ranges:
        yield from ["Fitted on these ranges; beyond them the formula is untested:", *ranges]


def _trend_line(trend: Trend) -> str:
    return (
        f"The residuals of {trend.target} trend with {trend.input} ({trend.share:.0%} of their "
        "variance): the formula misses something there."
    )
