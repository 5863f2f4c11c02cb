"""From what a search found to finished formulas, all under one noise model."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from lingp.fitting.interruption import Interruption
from lingp.fitting.selection import rung_after, shortlist
from lingp.forms.finishing import refit, with_least_worst_row
from lingp.forms.mending import mended
from lingp.model.verdict import CLEAR
from lingp.program.builder import Builder
from lingp.program.formula import Formula
from lingp.program.program import Program
from lingp.refine.dependent import without_traits
from lingp.refine.finished import Finished
from lingp.refine.finishing import Finisher
from lingp.refine.seasons import seasonal
from lingp.refine.shrinkage import shrunk_linear
from lingp.refine.simplify import simplified
from lingp.refine.weighting import first_finishers, with_learned_noise
from lingp.search.protocol import Search
from lingp.search.shapes import MOST_ROWS, single_shapes
from lingp.workers import Workers

_SHAPES_FINISHED, _SCREENING_STEPS = 3, 6
_MOST_PILOTS = 8


def finished_formulas(
    search: Search,
    forms: Sequence[Finished],
    earlier: Sequence[Finished],
    even: Finisher,
    n_jobs: int | None,
    interruption: Interruption,
) -> list[Finished]:
    """`even` finishes under the given weights, and the `forms` were fitted so."""
    fronts = search.finds()
    favourites = [min(front, key=lambda find: find.length).program for front in fronts]
    is_open = not (interruption.happened or search.finished)
    tried = [
        [favourite, *(_best_shapes(finisher, favourite) if is_open else ())]
        for finisher, favourite in zip(first_finishers(even), favourites, strict=False)
    ]
    rival = seasonal(even, favourites[0], interruption.is_overdue) if is_open else None
    finisher = rival.finisher if rival else even
    if even.scorer.loss.learns_noise and finisher is even and not interruption.happened:
        pilots: Iterable[Formula] = map(_shortest, first_finishers(even), tried, strict=False)
        pilots = [rival.found.formula] if rival and rival.has_seasons else pilots
        finisher = with_learned_noise(
            even, [*pilots, *(form.formula for form in forms)], CLEAR * bool(forms)
        )
    lane = -1 if finisher.noise and finisher.noise.power else 0
    others = [*favourites, *tried[lane], *shortlist(fronts[lane], rung_after(search.effort))]
    others += without_traits(finisher, favourites[lane])
    # Starting with the largest keeps all threads busy to the end; the smallest are done soonest.
    others.sort(key=lambda program: program.size, reverse=not interruption.happened)
    formulas = _finish_all(
        [_constant(finisher), favourites[lane], *others], finisher, n_jobs, interruption
    )
    if finisher.noise and finisher.noise.tails < math.inf and not interruption.happened:
        formulas += rival.joining(formulas, finisher) if rival else []
        finisher, formulas = _without_chasing(even, finisher, formulas)
    formulas = [with_least_worst_row(finisher, find) for find in formulas]
    forms = forms if finisher is even else [refit(finisher, form) for form in forms]
    if forms and not interruption.happened:
        formulas += filter(None, [mended(min(forms, key=lambda f: f.length), formulas, finisher)])
    formulas += rival.joining(formulas, finisher) if rival else []
    formulas += forms
    formulas += [refit(finisher, old) for old in earlier]
    if not (interruption.is_overdue() or search.finished):
        formulas += filter(None, [shrunk_linear(finisher)])
    return formulas


def forms_alone(
    forms: Sequence[Finished], earlier: Sequence[Finished], even: Finisher
) -> list[Finished]:
    """The same without a search."""
    finisher = with_learned_noise(even, [known.formula for known in (*forms, *earlier)], CLEAR)
    forms = forms if finisher is even else [refit(finisher, form) for form in forms]
    return [*forms, *(refit(finisher, old) for old in earlier)]


def _finish_all(
    programs: list[Program], finisher: Finisher, n_jobs: int | None, interruption: Interruption
) -> list[Finished]:
    """What Ctrl-C cuts off stays as found. Of those, only the favourite, second here, is chosen."""
    favourite, programs = programs[1], list(dict.fromkeys(programs))
    with Workers(finisher, n_jobs) as workers:
        done = workers.map_until(Finisher.finish, programs, interruption.is_overdue)
    formulas, scorer = list(filter(None, done.values())), finisher.scorer
    for number, program in enumerate(programs):
        if number not in done and scorer.grammar.admits(program):
            with np.errstate(all="ignore"):
                error = scorer.loss.reported(finisher.given, finisher.given.outputs_of(program))
            rough = Finished(Formula.fixed(program), error, math.inf, math.inf)
            formulas.append(replace(rough, score=-math.inf) if program == favourite else rough)
    return formulas


def _without_chasing(
    even: Finisher, finisher: Finisher, formulas: list[Finished]
) -> tuple[Finisher, list[Finished]]:
    """A search chases wild rows, which then look tame. A smaller formula may show them up."""
    size = min(formulas, key=lambda formula: formula.length).program.size
    smaller = sorted((f for f in formulas if f.program.size <= size), key=lambda f: f.length)
    calmer = with_learned_noise(even, [f.formula for f in smaller[:_MOST_PILOTS]])
    return calmer, list(map(calmer.refit, formulas))


def _best_shapes(finisher: Finisher, favourite: Program) -> list[Program]:
    """A search keeps one formula of each cost, and on a short curve a lucky one hides the true."""
    scorer, sample = finisher.scorer, finisher.scorer.sample
    names = sample.names if len(sample.names) == 1 else favourite.variables
    if len(names) != 1 or len(sample.Y) > 1 or scorer.loss.classifies:
        return []
    rows = sample.take(slice(None, None, -(-sample.rows // MOST_ROWS)))
    x, weights = rows.X[rows.names.index(names[0])], scorer.loss.weights(rows)
    shapes = single_shapes(scorer.grammar, names[0], x, rows.Y[0], weights)
    drafts = sorted(
        (scorer.draft(*scorer.nodes_of(p), _SCREENING_STEPS) for p in shapes), key=scorer.length
    )
    return [scorer.program(draft.nodes, draft.outputs) for draft in drafts[:_SHAPES_FINISHED]]


def _shortest(finisher: Finisher, programs: Sequence[Program]) -> Formula:
    scorer = finisher.scorer
    best = min((simplified(scorer, *scorer.nodes_of(p)) for p in programs), key=scorer.length)
    return Formula.from_nodes(best.nodes, best.outputs, scorer.sample.names)


def _constant(finisher: Finisher) -> Program:
    builder = Builder()
    values = finisher.scorer.loss.best_constant(finisher.problem).ravel().tolist()
    return Program.built(builder, [builder.constant(value) for value in values])
