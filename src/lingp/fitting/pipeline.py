"""The numeric job: search in rounds until the budget is spent, finish the front, and choose."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from lingp.errors import LingpError
from lingp.fitting.checkpoint import Checkpoint
from lingp.fitting.forms import fit_form
from lingp.fitting.interruption import Interruption, watching_for_ctrl_c
from lingp.fitting.outcome import Outcome, Progress
from lingp.fitting.rounds import run_rounds
from lingp.fitting.selection import arrange, rung_after, scored_on, shortlist, with_close_calls_tied
from lingp.fitting.settings import Settings
from lingp.problem.rows import Problem
from lingp.program.builder import Builder
from lingp.program.program import Program
from lingp.refine.finished import Finished
from lingp.refine.finishing import Finisher, refit_formula
from lingp.refine.shrinkage import shrunk_linear
from lingp.scoring.losses import loss_of
from lingp.search.protocol import Search
from lingp.workers import Workers

_SEEDS_APART = 2**32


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
    began = time.monotonic()
    everything, held_out = problem, None
    if held is not None:
        problem, held_out = problem.take(~held), problem.take(held)
    earlier = [formula for formula in earlier if settings.grammar.admits(formula.program)]
    finisher = Finisher(problem, settings.grammar, settings.selection)
    forms = [fit_form(text, finisher, settings.seed) for text in settings.forms]
    starts = [_start(text, problem, settings) for text in settings.start]
    starts += [formula.program for formula in (*forms, *earlier)]
    checkpoint = None
    if settings.checkpoint is not None:
        checkpoint = Checkpoint(settings.checkpoint, problem, settings, starts, searches)
        starts += checkpoint.programs
    useful = _without_spare_inputs(problem, starts)
    # With the random numbers of the searches before it, a search would only repeat them.
    seed = settings.seed + searches * _SEEDS_APART
    search = settings.method.start(useful, settings.grammar, settings.selection, seed, starts)

    with watching_for_ctrl_c() as interruption:
        run_rounds(search, settings, began, problem.rows, checkpoint, interruption, on_progress)
        unscored = [formula.program for formula in earlier if formula.score == math.inf]
        formulas = [*_finished(search, unscored, finisher, settings, interruption), *forms]
        if formulas and not interruption.is_overdue():
            rival = min(formulas, key=lambda formula: formula.score)
            formulas += filter(None, [shrunk_linear(finisher, useful.names, rival)])
            formulas = with_close_calls_tied(finisher.scorer, formulas)
        if held_out is not None:
            scored = (scored_on(formula, held_out, finisher.scorer.loss) for formula in formulas)
            formulas = [refit_formula(formula, everything) for formula in scored]
        formulas += [_with_error(formula, everything) for formula in earlier]
    formulas = [formula for formula in formulas if np.isfinite(formula.error)]
    if not formulas:
        raise LingpError("no formula is defined on every row; are the target's values too large?")
    front, chosen = arrange(formulas)
    if interruption.happened:
        return Outcome(front, chosen, "interrupted", search.candidates)
    if search.finished:
        return Outcome(front, chosen, "exact", search.candidates)
    return Outcome(front, chosen, "time" if settings.max_time else "effort", search.candidates)


def _finished(
    search: Search,
    others: list[Program],
    finisher: Finisher,
    settings: Settings,
    interruption: Interruption,
) -> list[Finished]:
    """Finish the constant, the favourite, then the rest. What Ctrl-C cuts off stays as found.

    Those are not checked for poles, so they can be chosen only if the favourite is one of them.
    """
    scorer, front = finisher.scorer, search.front()
    errors = dict(front)
    scores = {
        program: scorer.score(errors[program], scorer.cost(*scorer.nodes_of(program)))
        for program in shortlist(scorer, front, rung_after(search.effort))
    }
    first = [_constant(finisher), min(scores, key=scores.__getitem__)]
    # Starting with the largest keeps all threads busy to the end; the smallest are done soonest.
    rest = sorted([*scores, *others], key=lambda p: p.size, reverse=not interruption.happened)
    programs = list(dict.fromkeys([*first, *rest]))
    with Workers(finisher, settings.n_jobs) as workers:
        done = workers.map_until(Finisher.finish, programs, interruption.is_overdue)
    formulas = list(filter(None, done.values()))
    has_favourite = programs.index(first[1]) in done
    for number, program in enumerate(programs):
        if number not in done and settings.grammar.admits(program):
            score = math.inf if has_favourite else scores.get(program, math.inf)
            score = math.exp(score) if score < 700 else math.inf
            rough = Finished(program, math.nan, score, (None,) * len(program.constants))
            formulas.append(_with_error(rough, finisher.problem))
    return formulas


def _with_error(formula: Finished, problem: Problem) -> Finished:
    with np.errstate(all="ignore"):
        error = loss_of(problem).reported(problem, problem.outputs_of(formula.program))
    return replace(formula, error=error)


def _start(text: str, problem: Problem, settings: Settings) -> Program:
    program = Program.parse(text, settings.grammar.custom)
    for name in program.variables:
        if name not in problem.names:
            raise LingpError(f"the starting formula {text!r} uses {name!r}, which is not an input")
    return program


def _without_spare_inputs(problem: Problem, starts: list[Program]) -> Problem:
    """Leave out constant columns and repeats of a column, unless a starting formula uses them."""
    wanted = {name for program in starts for name in program.variables}
    kept: list[int] = []
    alike: dict[bytes, list[np.ndarray]] = {}
    for index, column in enumerate(problem.X):
        earlier = alike.setdefault(column[:: 1 + len(column) // 256].tobytes(), [])
        is_new = np.ptp(column) > 0 and not any(np.array_equal(column, x) for x in earlier)
        if is_new or problem.names[index] in wanted:
            kept.append(index)
            earlier.append(column)
    if len(kept) == len(problem.X) or not kept:
        return problem
    return replace(problem, names=tuple(problem.names[k] for k in kept), X=problem.X[kept])


def _constant(finisher: Finisher) -> Program:
    builder = Builder()
    values = finisher.scorer.loss.best_constant(finisher.problem).ravel().tolist()
    return Program.built(builder, [builder.constant(value) for value in values])
