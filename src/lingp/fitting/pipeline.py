"""The numeric job: search in rounds until the budget is spent, finish the front, and choose."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import count

import numpy as np

from lingp import deadline
from lingp.errors import LingpError
from lingp.fitting.candidates import finished_formulas, finishing_seconds, forms_alone
from lingp.fitting.checkpoint import Checkpoint, carried_over
from lingp.fitting.interruption import watching_for_ctrl_c
from lingp.fitting.outcome import Outcome, Progress
from lingp.fitting.rounds import run_rounds
from lingp.fitting.selection import allowed, arrange, check_form, scored_on_held_rows
from lingp.fitting.settings import Settings
from lingp.forms.finishing import fit_form
from lingp.forms.form import Form
from lingp.forms.templates import fit_template
from lingp.problem.rows import Problem
from lingp.program.formula import Formula
from lingp.program.program import Program
from lingp.refine.dependent import finisher_of
from lingp.refine.finished import Finished
from lingp.refine.finishing import Finisher
from lingp.refine.shrinkage import shrunk_linear
from lingp.search.annealing.dimensionless import DimensionlessAnnealing
from lingp.search.annealing.search import AnnealSettings
from lingp.search.protocol import Search

_LINE = 0.5  # The most of the time left that the shrunk linear formula may take.
_SEEDS_APART = 2**32
# Shares of the time left. Hold-out selection has to refit the front once more.
_FORMS, _PARTS, _STARTS, _BEFORE_HOLDOUT = 0.5, 0.8, 0.6, 0.8


def find_formulas(
    problem: Problem,
    settings: Settings,
    on_progress: Callable[[Progress], None] | None = None,
    earlier: Sequence[Finished] = (),
    searches: int = 0,
    held: np.ndarray | None = None,
) -> Outcome:
    """Ctrl-C ends the search early; the front so far is still returned.

    `earlier` is the front of that many `searches` before this one. It competes with the new one.
    `held` masks the rows that choose the formula under hold-out selection.
    """
    with deadline.within(settings.max_time):
        return _found(problem, settings, on_progress, earlier, searches, held)


def _found(
    problem: Problem,
    settings: Settings,
    on_progress: Callable[[Progress], None] | None,
    earlier: Sequence[Finished],
    searches: int,
    held: np.ndarray | None,
) -> Outcome:
    began, grammar = deadline.now(), settings.grammar
    fitted = problem if held is None else problem.take(~held)
    given = {form.text for form in settings.forms}
    earlier = [f for f in earlier if f.form not in given and grammar.is_well_formed(f.program)]
    finisher = finisher_of(fitted, settings.grammar, settings.selection)
    with deadline.share(_FORMS if settings.search else 1):
        fit = partial(_fit_form, finisher=finisher, settings=settings)
        forms = deadline.in_turn(fit, settings.forms)
    for form in forms:
        check_form(form, grammar)
    if settings.search is None:
        formulas = forms_alone(forms, earlier, finisher)
        if held is not None:
            formulas = scored_on_held_rows(formulas, problem, held, grammar)
        return Outcome(*arrange(allowed(formulas, grammar)), "no search", 0)
    with deadline.share(_LINE):  # First, as with many classes it is both slow and hard to beat.
        line = deadline.attempt(shrunk_linear, finisher)
    with deadline.share(_STARTS):
        search, checkpoint = _begin(fitted, settings, [*forms, *earlier], searches)
    with watching_for_ctrl_c() as interruption:
        with deadline.share(1 if held is None else _BEFORE_HOLDOUT):
            forecast = partial(finishing_seconds, search, finisher, bool(forms))
            run_rounds(search, settings, began, checkpoint, interruption, on_progress, forecast)
            formulas = finished_formulas(search, forms, earlier, line, finisher, settings.n_jobs)
        if held is not None:
            formulas = scored_on_held_rows(formulas, problem, held, grammar)
    front, chosen = arrange(allowed(formulas, grammar))
    if interruption.happened:
        return Outcome(front, chosen, "interrupted", search.candidates)
    if search.finished or search.settled:
        return Outcome(front, chosen, "exact" if search.finished else "settled", search.candidates)
    return Outcome(front, chosen, "time" if settings.max_time else "effort", search.candidates)


def _fit_form(form: Form, finisher: Finisher, settings: Settings) -> Finished:
    """Together, the templates' parts get as much effort as the search."""
    searches, seconds = count(), _PARTS * deadline.seconds_left()

    def search(rows: Problem, share: float, known: Sequence[Formula]) -> list[Formula]:
        own = Settings(
            settings.grammar.for_parts,
            search=settings.search or "anneal",
            effort=settings.effort * share / sum(bool(form.parts) for form in settings.forms),
            max_time=settings.max_time and seconds * share,
            n_jobs=settings.n_jobs,
            seed=settings.seed,
            client=settings.client,
        )
        earlier = [Finished(formula, math.nan, math.inf, math.inf) for formula in known]
        front = find_formulas(rows, own, earlier=earlier, searches=next(searches)).front
        return [found.formula for found in sorted(front, key=lambda found: found.length)]

    if form.parts:
        return fit_template(form, finisher, settings.seed, search)
    return fit_form(form, finisher, settings.seed)


def _begin(
    problem: Problem, settings: Settings, known: Sequence[Finished], searches: int
) -> tuple[Search, Checkpoint | None]:
    settings = carried_over(settings, problem) or settings
    starts = [_start(text, problem, settings) for text in settings.start]
    starts += [formula.program for formula in known]
    checkpoint = None
    if settings.checkpoint is not None:
        checkpoint = Checkpoint(settings.checkpoint, problem, settings, starts, searches)
        starts += checkpoint.programs
    useful = _without_spare_inputs(problem, starts)
    # With the random numbers of the searches before it, a search would only repeat them.
    seed = settings.seed + searches * _SEEDS_APART
    if settings.grammar.dimensions and isinstance(method := settings.method, AnnealSettings):
        return DimensionlessAnnealing(method, useful, settings.grammar, seed, starts), checkpoint
    search = settings.method.start(useful, settings.grammar, settings.selection, seed, starts)
    return search, checkpoint


def _start(text: str, problem: Problem, settings: Settings) -> Program:
    program = Program.parse(text, settings.grammar.custom)
    for name in program.variables:
        if name not in problem.names:
            raise LingpError(f"the starting formula {text!r} uses {name!r}, which is not an input")
    return program


def _without_spare_inputs(problem: Problem, starts: list[Program]) -> Problem:
    """Leave out constant columns and repeats of a column, unless a starting formula uses them."""
    wanted = {name for program in starts for name in program.variables}
    distinct = problem.distinct_inputs
    kept = [k for k, name in enumerate(problem.names) if name in distinct or name in wanted]
    if len(kept) == len(problem.X) or not kept:
        return problem
    return replace(problem, names=tuple(problem.names[k] for k in kept), X=problem.X[kept])
