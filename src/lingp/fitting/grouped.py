"""The numeric job under `per`: one formula for all groups, with constants for each."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations, count
from string import ascii_lowercase

import numpy as np

from lingp import deadline
from lingp.errors import LingpError
from lingp.fitting.outcome import Outcome, Progress
from lingp.fitting.pipeline import find_formulas
from lingp.fitting.selection import arrange, best_first
from lingp.fitting.settings import Settings
from lingp.forms.equation import Equation
from lingp.forms.finishing import equation_for
from lingp.forms.form import Form
from lingp.forms.per_group import GroupFitter
from lingp.forms.polish import Fitter
from lingp.forms.starts import best_constants
from lingp.problem.rows import Problem
from lingp.program.formula import Formula
from lingp.program.parsing import parse_definitions
from lingp.program.program import Program
from lingp.refine.draft import Scorer
from lingp.refine.finished import Finished
from lingp.refine.finishing import Finisher
from lingp.scoring.noise import likeliest_noise, misfit_allowance, working_weights
from lingp.search.shapes import MOST_ROWS, shapes_in, single_shapes

_SCREENED_GROUPS = 24  # Enough to tell formulas apart. Only the best few are fitted to all.
_MOST_CONSTANTS = 7
_FINALISTS = 5
_HOPELESS = 20.0  # In nats behind the best, on the screened groups.
_STEPS = 25
_ROUGHLY = 0.1  # In rows' worth of error: a step that gains less hardly changes a length.
# Each step's share of the time that is then left.
_BEFORE_NOISE, _FORMS, _SEARCHES, _SHAPES, _SCREENING = 0.9, 0.5, 0.3, 0.2, 0.55


@dataclass(frozen=True, eq=False)
class _Fit:
    fitter: GroupFitter
    values: np.ndarray
    structure: float
    found: Finished

    @classmethod
    def of(
        cls, fitter: GroupFitter, values: np.ndarray, structure: float, labels: Sequence[str]
    ) -> _Fit:
        found = fitter.finished(values, structure, labels)
        return cls(
            fitter, values, structure, replace(found, form=fitter.equation.form.text or None)
        )


def find_per_group(
    problem: Problem,
    labels: Sequence[str],
    settings: Settings,
    on_progress: Callable[[Progress], None] | None,
) -> Outcome:
    """The user's forms, and the best of what searches find on the pooled rows and on one group."""
    finisher, random = Finisher(problem, settings.grammar), np.random.default_rng(settings.seed)
    loss = finisher.scorer.loss
    if loss.classifies or not loss.is_likelihood or len(problem.Y) > 1:
        raise LingpError("per is for one number target, and a loss other than minimax or a formula")
    if settings.selection != "mdl":
        raise LingpError("per chooses by the selection mdl only")
    outcome = Outcome([], 0, "no search", 0)
    with np.errstate(all="ignore"):
        with deadline.share(_BEFORE_NOISE):
            with deadline.share(_FORMS if settings.search else 1):
                fit = partial(_fit_form, finisher=finisher, labels=labels, random=random)
                fits = deadline.in_turn(fit, settings.forms)
            if settings.search is not None:
                outcome, formulas = _candidates(problem, settings, on_progress)
                fits += _discovered(formulas, finisher, labels, random)
        front = _under_learned_noise(finisher, fits, labels)
    front, chosen = arrange(front)
    return replace(outcome, front=front, chosen=chosen)


def _fit_form(
    form: Form, finisher: Finisher, labels: Sequence[str], random: np.random.Generator
) -> _Fit:
    scorer, problem = finisher.scorer, finisher.problem
    if form.parts:
        raise LingpError(f"per takes no template with parts to find, such as {form.text!r}")
    equation = equation_for(form, finisher)
    fitter = GroupFitter(
        equation, finisher, equation.free & ~np.isin(equation.constants, [*form.shared])
    )
    wanted = fitter.plain.is_shared.sum() + fitter.is_own.sum() * len(fitter.present[0])
    if wanted > problem.rows:
        raise LingpError(
            f"the form {form.text!r} has {wanted:,} constants over all groups, and there are only "
            f"{problem.rows:,} rows; share some"
        )
    pooled = best_constants(Fitter(equation, scorer.sample, scorer.loss), random)
    return _Fit.of(fitter, fitter.best_values(pooled, random), 0.0, labels)


def _candidates(
    problem: Problem, settings: Settings, on_progress: Callable[[Progress], None] | None
) -> tuple[Outcome, list[Formula]]:
    """Half the budget is for the pooled rows, brought to one scale, and half for a large group."""
    groups, sizes = problem.groups, np.bincount(problem.groups)
    first = np.zeros(len(sizes), int)
    first[groups] = np.arange(problem.rows)
    # What is the same throughout a group is taken up by the group's own constants.
    varies = (problem.X[:, first[groups]] != problem.X).any(axis=1)
    names = tuple(np.compress(varies, problem.names).tolist())
    pooled = replace(problem, names=names, X=problem.X[varies], per=None)
    levels = np.bincount(groups, abs(problem.Y[0])) / np.maximum(sizes, 1)
    factors = np.where(levels > 0, levels[groups].mean() / levels, 1.0)
    parts = [replace(pooled, Y=pooled.Y * factors[groups]), pooled.take(groups == sizes.argmax())]
    half = replace(settings, forms=(), effort=settings.effort / 2)
    outcomes: list[Outcome] = []

    def report(progress: Progress) -> None:
        if on_progress:
            on_progress(replace(progress, fraction=(len(outcomes) + progress.fraction) / 2))

    def search(part: Problem) -> None:
        if not (outcomes and outcomes[-1].stopped == "interrupted"):
            own = replace(half, checkpoint=None) if outcomes else half
            outcomes.append(find_formulas(part, own, report))

    with deadline.share(_SEARCHES):
        deadline.in_turn(search, parts[: 1 + (sizes.max() > 2)])
    # In the order in which they are screened, should the time not suffice for all.
    likeliest = [outcome.front[outcome.chosen].formula for outcome in outcomes[::-1]]
    shapes: list[Formula] = []
    if len(names) == 1:
        rows = parts[0].take(slice(None, None, -(-problem.rows // MOST_ROWS)))
        with deadline.share(_SHAPES):
            shapes += deadline.in_time(_shapes(Finisher(rows, settings.grammar).scorer))
    formulas = [found.formula for outcome in outcomes for found in outcome.front]
    formulas = [*likeliest, *sorted(formulas + shapes, key=lambda formula: len(formula.fitted))]
    outcome = replace(outcomes[-1], candidates=sum(outcome.candidates for outcome in outcomes))
    return outcome, [f for f in formulas if settings.grammar.admits(f.program)]


def _shapes(scorer: Scorer) -> Iterator[Formula]:
    """The common shapes of the one input, and the products of two that have one constant each.

    The groups' differences hide such curves from a search on pooled rows.
    """
    rows, (name,), loss = scorer.sample, scorer.sample.names, scorer.loss
    for shape in single_shapes(scorer.grammar, name, rows.X[0], rows.Y[0], loss.weights(rows)):
        draft = scorer.draft(*scorer.nodes_of(shape), _STEPS)
        yield Formula.from_nodes(draft.nodes, draft.outputs, rows.names)
    simple = [text for text in shapes_in(scorer.grammar) if len(Program.parse(text).variables) == 2]
    curve, random = replace(rows, names=("x",)), np.random.default_rng(0)
    for pair in combinations(simple, 2):
        custom = parse_definitions(
            f"{f}(x, a) = {text}" for f, text in zip("fg", pair, strict=True)
        )
        equation = Equation.of(Form("c*f(x, a)*g(x, b)"), ["x"], custom)
        with suppress(LingpError):  # It may have no value on these rows.
            formula = equation.formula(best_constants(Fitter(equation, curve, loss), random))
            yield replace(formula, program=replace(formula.program, variables=(name,)))


def _discovered(
    formulas: Sequence[Formula],
    finisher: Finisher,
    labels: Sequence[str],
    random: np.random.Generator,
) -> Iterator[_Fit]:
    """The shortest formulas, each with the constants shared that gain nothing from differing."""
    problem, few = finisher.problem, finisher
    if len(present := np.unique(problem.groups)) > _SCREENED_GROUPS:
        some = np.isin(problem.groups, random.choice(present, _SCREENED_GROUPS, replace=False))
        few = Finisher(problem.take(some), finisher.scorer.grammar)
    shapes = {(f.program.steps, f.program.variables, tuple(f.fitted)): f for f in formulas}
    usable = [f for f in shapes.values() if 0 < len(f.fitted) <= _MOST_CONSTANTS]
    with deadline.share(_SCREENING):
        screened = [
            min(
                deadline.in_time(_sharing_more(f, few, labels), 1), key=lambda fit: fit.found.length
            )
            for f in deadline.in_time(usable, 1)
        ]
    ranked = sorted(screened, key=lambda fit: fit.found.length)
    # Spellings of one formula fit alike.
    ranked = [*{f"{fit.found.error:.5g}": fit for fit in ranked[::-1]}.values()]
    ranked.sort(key=lambda fit: fit.found.length)
    smallest = min(screened, key=lambda fit: fit.found.program.size)
    close = [fit for fit in ranked if fit.found.length < ranked[0].found.length + _HOPELESS]
    finalists = dict.fromkeys([*(ranked if few is finisher else close)[:_FINALISTS], smallest])

    def on_all_groups(fit: _Fit) -> _Fit:
        fitter = GroupFitter(fit.fitter.equation, finisher, fit.fitter.is_own)
        return _Fit.of(fitter, fitter.best_values(fit.values[0], random), fit.structure, labels)

    for place, fit in enumerate(fit for fit in finalists if math.isfinite(fit.found.error)):
        yield from filter(
            None, [deadline.attempt(on_all_groups, fit) if place else on_all_groups(fit)]
        )


def _sharing_more(formula: Formula, finisher: Finisher, labels: Sequence[str]) -> Iterator[_Fit]:
    """From no shared constant to all. The next to be shared varies least for its errors."""
    scorer, taken = finisher.scorer, finisher.problem.names
    spare = (f"{letter}{k or ''}" for k in count() for letter in ascii_lowercase)
    names = (name for name in spare if name not in taken)
    named = tuple(replace(c, name=next(names)) if c.is_fitted else c for c in formula.constants)
    equation, start = Equation.behind(replace(formula, constants=named), "")
    fitter = GroupFitter(equation, finisher, equation.free, _ROUGHLY / finisher.problem.rows)
    values = np.tile(start, (len(fitter.present[0]), 1))
    while True:
        values = fitter.settled(values)
        share = scorer.share(scorer.loss.mean(finisher.problem, fitter.outputs(values)))
        structure = scorer.structure(*formula.nodes(taken), share if share < 1 else 1.0)
        yield (fit := _Fit.of(fitter, values, structure, labels))
        if not (fit.found.groups and fitter.is_own.any()):
            return
        table = values[:, fitter.is_own]
        weights = np.array(fit.found.groups.errors)[fitter.present[0]] ** -2.0
        weights = np.nan_to_num(weights, posinf=1e300 / len(weights))
        middles = np.quantile(table, 0.5, axis=0, weights=weights + 1e-300, method="inverted_cdf")
        least = int(np.nan_to_num(weights * (table - middles) ** 2).sum(axis=0).argmin())
        place, is_own = np.flatnonzero(fitter.is_own)[least], fitter.is_own.copy()
        values, is_own[place] = values.copy(), False
        values[:, place] = middles[least]
        fitter = replace(fitter, is_own=is_own)


def _under_learned_noise(
    even: Finisher, fits: Sequence[_Fit], labels: Sequence[str]
) -> list[Finished]:
    formulas, weighted = [fit.found for fit in fits], _with_learned_noise(even, fits)

    def refitted(found: Finished) -> Finished:
        fit = next(fit for fit in fits if fit.found is found)
        fitter = replace(fit.fitter, finisher=weighted)
        return _Fit.of(fitter, fitter.settled(fit.values), fit.structure, labels).found

    return formulas if weighted is even else best_first(refitted, formulas)


def _with_learned_noise(even: Finisher, fits: Sequence[_Fit]) -> Finisher:
    """No heavy tails: with few rows for each constant, a fit to most rows would pass for those."""
    rows, scorer, best = even.given, even.scorer, even
    least = min(fit.found.length for fit in fits)
    for fit in fits if scorer.loss.learns_noise else ():
        if scorer.floor < fit.found.error < math.inf:
            predictions = fit.fitter.outputs(fit.values)[0]
            residuals = (rows.Y[0] - predictions) * np.sqrt(rows.precisions)
            noise, saving = likeliest_noise(residuals, predictions, tails=())
            allowance = misfit_allowance(scorer.share(fit.found.error), rows.rows)
            if (length := fit.found.length - saving + allowance) < least:
                working = working_weights(noise, residuals, predictions)
                best, least = Finisher(rows, scorer.grammar, working=working, noise=noise), length
    return best
