"""Results as plain text. Nothing is wrapped, so that a formula can be copied in one piece."""

import shutil
import sys
from collections.abc import Iterable, Iterator, Sequence

from lingp.model.front import Front
from lingp.model.goodness import per_target
from lingp.model.model import Model
from lingp.model.terms import share_text
from lingp.model.trends import Trend
from lingp.program.printing import format_name
from lingp.report import explanations, systems

ENDINGS = {
    "effort": "; --effort or --max-time searches for longer",
    "time": " in the time given",
    "exact": ", and stopped at an exact fit",
    "settled": ", and stopped when one short formula had long been the best",
    "interrupted": " before the interruption; this is the best so far",
}
_MOST_TRENDS = 3
_MOST_GROUPS = 30
_MOST_NAMES = 8


def model_text(model: Model, trends: Sequence[Trend] = (), full: bool = False) -> str:
    """The front, then the chosen formula and what is known about it; in `full`, all of both."""
    front = model.front
    sections: list[Iterable[str]] = [
        _front_lines(front, full),
        _formula_lines(model),
        _constant_lines(model, full),
        _group_lines(model, full),
        [*explanations.knowledge_notes(model), *model.objections],
        *(_form_lines(member) for member in front if member.form is not None),
        filter(None, [model.verdict]),
        _fit_lines(model),
        map(_trend_line, trends[:_MOST_TRENDS]),
        [] if model.certificate is None else [str(model.certificate)],
    ]
    if motion := model.motion:
        sections = [
            _front_lines(front, full),
            [str(model), *systems.equation_notes(model, motion)],
            _constant_lines(model, full=True),
            systems.path_notes(model, motion),
        ]
    return "\n\n".join(filter(None, map("\n".join, sections)))


def _front_lines(front: Front[Model], full: bool) -> Iterator[str]:
    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else sys.maxsize
    table = front.table(full)
    for line in str(table).splitlines():
        yield line if full or len(line) <= width else line[: width - 1] + "…"
    more = f"; --all lists all {len(front)}" * (len(table.rows) < len(front))
    error = front.chosen.error_name
    yield f"The error is the {error}. * is the choice; --choose N takes another{more}."


def _equation_lines(model: Model) -> Iterator[str]:
    text, name = str(model), format_name(model.output_names[0])
    if explanations.reads_better_as_terms(model):
        terms = model.terms
        shares = ", with their shares of the variance" * bool(model.term_shares)
        names = [term.name for term in terms]
        names[2:-1] = ["…"] if len(names) > _MOST_NAMES else names[2:-1]
        yield f"{name} = {' + '.join(names)}{shares}:"
        for term in terms:
            yield f"  {share_text(term):>4}  {term.name:<{len(names[-1])}} = {term}"
    elif len(model.output_names) > 1:
        yield text
    elif "\n" in text:  # A formula that is printed as steps ends in the step that gives its value.
        last_step = text.rpartition("\n")[2].partition(" = ")[0]
        yield f"{text}\n{name} = {last_step}"
    else:
        yield f"{name} = {text}"


def _formula_lines(model: Model) -> Iterator[str]:
    yield from _equation_lines(model)
    yield from model.encoding.legend(model.columns)
    if model.classes is not None and len(model.classes) == 2:
        no, yes = model.classes
        yield (
            f"{model.targets[0]} is {yes!r} where the score is above 0, and else {no!r}. "
            f"The probability of {yes!r} is 1/(1 + exp(-score))."
        )
    elif model.classes is not None:
        yield f"{model.targets[0]} is the class of highest score; softmax gives probabilities."
    yield from filter(None, [explanations.noise_text(model), explanations.rivals_text(model.front)])


def _form_lines(model: Model) -> Iterator[str]:
    whose = "With a further term," if model.added_term else "Your form"
    test = "" if model.chi_squared is None else f" and χ²/dof {model.chi_squared:.3g}"
    yield f"{whose} {model.form} has error {model.error:.5g}{test}{':' if model.constants else '.'}"
    yield from (f"  {constant}" for constant in model.constants)
    yield from (f"Doubt: {doubt}" for doubt in model.doubts)


def _constant_lines(model: Model, full: bool) -> Iterator[str]:
    constants = model.constants
    if constants and model.form is None and not model.shrinkage:
        if not full and explanations.is_long(model):
            yield f"--all lists its {len(constants)} fitted constants with their standard errors."
            return
        template = str(constants.template).replace("\n", "; ")
        yield f"Constants ± standard errors, if the form {template} is right:"
        yield from (f"  {constant}" for constant in constants)
    yield from explanations.formula_notes(model)


def _group_lines(model: Model, full: bool) -> Iterator[str]:
    if groups := model.constants_by_group:
        yield f"Constants ± standard errors for each {model.encoding.per}:"
        table = groups.table()
        shown = table.rows if full else table.rows[:_MOST_GROUPS]
        yield from (f"  {line}" for line in str(table._replace(rows=shown)).splitlines())
        if len(shown) < len(groups):
            yield f"--all lists all {len(groups):,}."
    yield from (f"Doubt: {doubt}" for doubt in model.doubts if model.form is None)


def _fit_lines(model: Model) -> Iterator[str]:
    if model.accuracy is not None:
        yield f"On {model.rows:,} training rows: accuracy {model.accuracy:.1%}."
    elif model.residual_spread:
        spread = per_target([f"{rmse:.4g}" for rmse in model.residual_spread], model.targets)
        yield f"On {model.rows:,} training rows: RMSE {spread}."
    yield from explanations.fit_notes(model)
    ranges = [
        f"{name} {model.ranges[name][0]:.6g} to {model.ranges[name][1]:.6g}"
        for name in model.columns
        if name in model.ranges
    ]
    if ranges:
        yield f"It is untested beyond these ranges: {', '.join(ranges)}."


def _trend_line(trend: Trend) -> str:
    return (
        f"The residuals of {trend.target} trend with {trend.input} ({trend.share:.0%} of their "
        "variance): the formula misses something there."
    )
