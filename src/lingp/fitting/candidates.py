"""From what a search found to finished formulas, all under one noise model."""

import math
from collections.abc import Callable, Container, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from lingp import deadline
from lingp.fitting.selection import best_first, rung_after, shortlist
from lingp.forms.finishing import refit, with_least_worst_row
from lingp.forms.missing_term import with_missing_term
from lingp.model.verdict import CLEAR
from lingp.program.builder import Builder
from lingp.program.formula import Formula
from lingp.program.program import Program
from lingp.refine.dependent import without_traits
from lingp.refine.finished import Finished
from lingp.refine.finishing import Finisher
from lingp.refine.seasons.rival import Seasonal, seasonal
from lingp.refine.shrinkage import shrunk_linear
from lingp.refine.simplify import simplified
from lingp.refine.weighting import first_finishers, with_learned_noise
from lingp.search.protocol import Find, Search
from lingp.search.shapes import MOST_ROWS, single_shapes
from lingp.workers import Workers

_SHAPES_FINISHED, _SCREENING_STEPS = 3, 6
_MOST_PILOTS = 8
_FALLBACK_SIZE = 0.6  # Of a formula that proved unusable, so that a few tries reach any size.
# Each step's share of the time that is then left. What it does not use goes to the later ones.
_SEASONS, _SHAPES, _NOISE, _PILOTS = 0.75, 0.25, 0.4, 0.5
_FINDS, _FINDS_IF_MORE_FOLLOWS, _CALMING = 0.85, 0.5, 0.8
_LINE_SECONDS = 0.08  # Enough for the shrunk line on small tables, where it is often the best.
# In times that one formula takes to finish; set on the `budgets` suite.
_BESIDE_FINDS, _ESSENTIAL, _FOR_RIVALS = 3, 5, 15
_GROWTH = 1.5  # Of a front after the rehearsal.
_REHEARSAL, _AMPLE, _MOST = 0.12, 0.35, 0.9  # Of the time that is left at the rehearsal.


def finished_formulas(
    search: Search,
    forms: Sequence[Finished],
    earlier: Sequence[Finished],
    line: Finished | None,
    even: Finisher,
    n_jobs: int | None,
) -> list[Finished]:
    """`even` finishes under the given weights, and the `forms` and shrunk `line` were fitted so.

    At the deadline only the search's favourite, the constant and the forms are sure to be there.
    """
    fronts = search.finds()
    favourites = [*map(_favourite, fronts)]
    is_open = not (search.finished or deadline.is_interrupted())

    # Rivals that a search tends to miss.
    with deadline.share(_SEASONS):
        rival = seasonal(even, favourites[0]) if is_open else None
    with deadline.share(_SHAPES):
        tried = [
            [favourite, *(_best_shapes(finisher, favourite) if is_open else ())]
            for finisher, favourite in zip(first_finishers(even), favourites, strict=False)
        ]

    # The noise, and the search's front for the weights that are most like its own.
    finisher = rival.finisher if rival else even
    if finisher is even and even.scorer.loss.learns_noise and not deadline.is_interrupted():
        with deadline.share(_NOISE):
            finisher = deadline.attempt(_for_likeliest_noise, even, tried, rival, forms) or even
    lane = -1 if finisher.noise and finisher.noise.power else 0
    has_tails = finisher.noise is not None and finisher.noise.tails < math.inf

    # The finds, the likeliest first.
    others = [*favourites, *tried[lane], *without_traits(finisher, favourites[lane])]
    others += shortlist(fronts[lane], rung_after(search.effort))
    is_more = has_tails or forms or (rival and rival.finisher is not finisher)
    with deadline.share(_FINDS_IF_MORE_FOLLOWS if is_more else _FINDS):
        done = _finished(favourites[lane], others, finisher, n_jobs)
    formulas = [*filter(None, done.values())]
    if deadline.is_interrupted():
        with deadline.at_least(0):
            formulas += _as_found(favourites[lane], others, done, finisher)
    elif has_tails:
        with deadline.share(_CALMING):
            formulas += rival.joining(formulas, finisher) if rival else []
            finisher, formulas = _without_chasing(even, finisher, formulas)

    # What else competes with them.
    forms = forms if finisher is even else [refit(finisher, form) for form in forms]
    if forms and not deadline.is_interrupted():
        best_form = min(forms, key=lambda form: form.length)
        if mended := deadline.attempt(with_missing_term, best_form, formulas, finisher):
            formulas.append(mended)
    formulas += rival.joining(formulas, finisher) if rival else []
    formulas += [*forms, *best_first(partial(refit, finisher), earlier)]
    if finisher is not even:
        with deadline.at_least(_LINE_SECONDS):
            line = deadline.attempt(shrunk_linear, finisher) if is_open else None
    return [*formulas, line] if line and is_open else formulas


def finishing_seconds(search: Search, even: Finisher, has_forms: bool) -> float:
    """How much of the time left to keep for `finished_formulas`, from a rehearsal."""
    left, front = deadline.seconds_left(), search.finds()[0]
    sizes = {program: program.size for program in shortlist(front, rung_after(search.effort))}
    # The favourite would mislead, as it has the least to tidy.
    large = sorted(sizes, key=sizes.__getitem__)[3 * len(sizes) // 4]
    before, sample = deadline.now(), even.scorer.sample
    with deadline.share(_REHEARSAL):
        deadline.attempt(even.finish, large)
    seconds = deadline.now() - before
    is_curve = len(sample.names) == 1 or (sample.draws and sample.draws.dependence.ordered)
    extra = _FOR_RIVALS if is_curve or has_forms else 0
    everything = seconds * (_GROWTH * sum(sizes.values()) / large.size + _BESIDE_FINDS + extra)
    # The last formulas of a front are worth less than more search.
    return min(everything, max(_AMPLE * left, seconds * (_ESSENTIAL + extra)), _MOST * left)


def forms_alone(
    forms: Sequence[Finished], earlier: Sequence[Finished], even: Finisher
) -> list[Finished]:
    """The same without a search."""
    finisher = with_learned_noise(even, [known.formula for known in (*forms, *earlier)], CLEAR)
    forms = forms if finisher is even else [refit(finisher, form) for form in forms]
    return [*forms, *(refit(finisher, old) for old in earlier)]


def _favourite(front: Sequence[Find]) -> Program:
    return min(front, key=lambda find: find.length).program


def _for_likeliest_noise(
    even: Finisher,
    tried: Sequence[Sequence[Program]],
    rival: Seasonal | None,
    forms: Sequence[Finished],
) -> Finisher:
    """`tried` holds the best programs under each of the search's weightings."""
    if rival and rival.has_seasons:
        pilots = [rival.found.formula]
    else:
        with deadline.share(_PILOTS):
            pilots = [*map(_shortest, first_finishers(even), tried, strict=False)]
    pilots += [form.formula for form in forms]
    return with_learned_noise(even, pilots, CLEAR * bool(forms))


def _finished(
    favourite: Program, others: Sequence[Program], finisher: Finisher, n_jobs: int | None
) -> dict[Program, Finished | None]:
    """The programs that there was time for, with None for those that proved unusable."""

    def finish(program: Program) -> dict[Program, Finished | None]:
        find = finisher.finish(program)
        return {program: find and with_least_worst_row(finisher, find)}

    constant, done = _constant(finisher), dict[Program, Finished | None]()
    with Workers(finish, n_jobs) as workers:

        def run(way: Callable[..., Any], programs: Sequence[Program]) -> None:
            for one in filter(None, workers.map_until(way, programs, deadline.is_past_grace)):
                done.update(one)

        # One at a time until a find is usable: others would take the interpreter from it.
        run(deadline.unless_interrupted, [constant])
        for program in _fallbacks(favourite, others):
            run(deadline.unless_interrupted, [] if program in done else [program])
            if done.get(program) or deadline.is_past_grace():
                break
        run(deadline.attempt, [*dict.fromkeys(p for p in others if p not in done)])
    return done


def _fallbacks(favourite: Program, others: Sequence[Program]) -> Iterator[Program]:
    """The favourite, then ever smaller ones. What breaks a requirement is mostly a long formula."""
    yield (last := favourite)
    for program in others:
        if program.variables and program.size <= _FALLBACK_SIZE * last.size:
            yield (last := program)


def _as_found(
    favourite: Program, others: Sequence[Program], done: Container[Program], finisher: Finisher
) -> Iterator[Finished]:
    """What Ctrl-C has cut off, so that the search is not lost. Only the favourite can be chosen."""
    scorer, rows = finisher.scorer, finisher.given
    programs = dict.fromkeys([favourite, _constant(finisher), *others])
    for program in deadline.in_time((p for p in programs if p not in done), 1):
        if scorer.grammar.admits(program):
            with np.errstate(all="ignore"):
                error = scorer.loss.reported(rows, rows.outputs_of(program))
            score = -math.inf if program == favourite else math.inf
            yield Finished(Formula.fixed(program), error, math.inf, score)


def _without_chasing(
    even: Finisher, finisher: Finisher, formulas: list[Finished]
) -> tuple[Finisher, list[Finished]]:
    """A search chases wild rows, which then look tame. A smaller formula may show them up."""
    size = min(formulas, key=lambda formula: formula.length).program.size
    smaller = sorted((f for f in formulas if f.program.size <= size), key=lambda f: f.length)
    calmer = with_learned_noise(even, [f.formula for f in smaller[:_MOST_PILOTS]])
    return calmer, best_first(calmer.refit, formulas)


def _best_shapes(finisher: Finisher, favourite: Program) -> list[Program]:
    """A search keeps one formula of each cost, and on a short curve a lucky one hides the true."""
    scorer, sample = finisher.scorer, finisher.scorer.sample
    names = sample.names if len(sample.names) == 1 else favourite.variables
    if len(names) != 1 or len(sample.Y) > 1 or scorer.loss.classifies:
        return []
    rows = sample.take(slice(None, None, -(-sample.rows // MOST_ROWS)))
    x, weights = rows.X[rows.names.index(names[0])], scorer.loss.weights(rows)
    shapes = deadline.in_time(single_shapes(scorer.grammar, names[0], x, rows.Y[0], weights))
    drafts = sorted(
        (scorer.draft(*scorer.nodes_of(p), _SCREENING_STEPS) for p in shapes), key=scorer.length
    )
    return [scorer.program(draft.nodes, draft.outputs) for draft in drafts[:_SHAPES_FINISHED]]


def _shortest(finisher: Finisher, programs: Sequence[Program]) -> Formula:
    scorer = finisher.scorer
    drafts = (simplified(scorer, *scorer.nodes_of(p)) for p in deadline.in_time(programs, 1))
    best = min(drafts, key=scorer.length)
    return Formula.from_nodes(best.nodes, best.outputs, scorer.sample.names)


def _constant(finisher: Finisher) -> Program:
    builder = Builder()
    values = finisher.scorer.loss.best_constant(finisher.problem).ravel().tolist()
    return Program.built(builder, [builder.constant(value) for value in values])
