"""From measured paths to a front of systems: smooth, search the slopes, and choose by the path."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from lingp import deadline
from lingp.dynamics.assumptions import Assumptions
from lingp.dynamics.choice import STILL, Chooser, Trial, scorer_on
from lingp.dynamics.flow import System
from lingp.dynamics.models import front_of
from lingp.dynamics.runs import Recording
from lingp.dynamics.samples import Samples
from lingp.dynamics.shooting import exact_scatter, first_scatter, shoot
from lingp.dynamics.slopes import guided_slopes, slope_rows
from lingp.dynamics.smoothing import Smooth, smoothed
from lingp.errors import LingpError
from lingp.fitting.compiling import compile_notice
from lingp.fitting.interruption import watching_for_ctrl_c
from lingp.fitting.outcome import Outcome, Progress
from lingp.fitting.pipeline import find_formulas
from lingp.fitting.settings import Settings
from lingp.forms.finishing import fit_form
from lingp.forms.form import Form
from lingp.model.front import Front
from lingp.model.model import Model
from lingp.problem.grammar import DEFAULT_OPERATORS, Grammar
from lingp.problem.rows import Problem
from lingp.program.formula import Formula
from lingp.program.program import Program
from lingp.refine.finishing import Finisher

# These would serve as spare bends in a rough slope, and are rare in laws of motion.
OPERATORS = tuple(op for op in DEFAULT_OPERATORS if op not in ("min", "max", "asin", "acos"))
_ROUNDS = 2
# Of the time left. A system that was chosen on some of the rows has yet to be fitted to all.
_SMOOTHING_SHARE, _SEARCH_SHARE, _CHOICE_SHARE, _THINNED_CHOICE_SHARE = 0.25, 0.55, 0.75, 0.5
_FIRST_SHARE = 0.2  # For tuning the searches' own system.
_LOUD = 0.1  # Noise above this share of a state's spread may hide part of its path.
_TURN = 0.1  # A state that turns back by this share of its range may be an oscillator.


def fit_systems(
    recording: Recording,
    settings: Settings,
    assumptions: Assumptions,
    on_progress: Callable[[Progress], None] | None = None,
) -> Front[Model]:
    """The budget in `settings` is for the whole system. Ctrl-C gives the best so far."""
    assumptions.check(recording.motion)
    with (
        deadline.within(settings.max_time),
        compile_notice(),
        watching_for_ctrl_c(),
        np.errstate(all="ignore"),
        threadpool_limits(1, "blas"),  # On such narrow matrices, threads only wait for each other.
    ):
        with deadline.share(_SMOOTHING_SHARE):
            smooths = [
                deadline.in_turn(partial(smoothed, r.times), [*r.states]) for r in recording.runs
            ]
        orders, fits = _orders(recording, assumptions, smooths, settings), []
        for done, order in enumerate(orders):
            ordered = recording if order == 1 else recording.of_second_order()
            own = replace(settings, effort=settings.effort / len(orders))
            budget = _Budget(own, on_progress, done / len(orders), (done + 1) / len(orders))
            samples = Samples(ordered.motion, ordered.runs, smooths)
            grammars = assumptions.grammars(settings.grammar, ordered, samples)
            thinned = samples.thinned()
            share = _CHOICE_SHARE if thinned is samples else _THINNED_CHOICE_SHARE
            with deadline.share(share / (len(orders) - done)):
                chooser = _chosen(thinned, assumptions, grammars, budget)
            fits.append((chooser, ordered, samples))
        return front_of(*min(fits, key=lambda fit: fit[0].best.length), assumptions)


@dataclass
class _Budget:
    """Shares the effort, or the time left, among searches. Progress runs up to `last`."""

    settings: Settings
    on_progress: Callable[[Progress], None] | None
    done: float
    last: float
    candidates: int = 0

    def search(
        self, rows: Problem, grammar: Grammar, left: int, total: int, start: tuple[str, ...]
    ) -> Outcome:
        """One of `total` searches, of which this many are `left`."""
        settings = replace(
            self.settings,
            grammar=grammar,
            effort=self.settings.effort / total,
            seed=self.settings.seed + total - left,
            start=start,
        )
        width = (self.last - self.done) / left

        def report(progress: Progress) -> None:
            if self.on_progress:
                fraction = self.done + width * progress.fraction
                self.on_progress(Progress(fraction, self.candidates + progress.candidates, []))

        with deadline.share(_SEARCH_SHARE / left):
            outcome = find_formulas(rows, settings, report)
        self.done, self.candidates = self.done + width, self.candidates + outcome.candidates
        return outcome


def _orders(
    recording: Recording, assumptions: Assumptions, smooths: list[list[Smooth]], settings: Settings
) -> list[int]:
    """Left to itself, one state of the first order can only rise or only fall."""
    states = recording.motion.states
    if assumptions.order or len(states) > 1:
        return [assumptions.order or 1]
    for form in assumptions.forms.values():
        if f"{states[0]}_dot" in Program.parse(form.text, settings.grammar.custom).variables:
            return [2]
    for path in (run[0].derivatives[0] for run in smooths):
        if np.abs(np.diff(path)).sum() - abs(path[-1] - path[0]) > 2 * _TURN * np.ptp(path):
            return [1, 2]
    return [1]


def _chosen(
    samples: Samples, assumptions: Assumptions, grammars: list[Grammar], budget: _Budget
) -> Chooser:
    motion, names = samples.motion, assumptions.names(samples.motion)
    given = _given_equations(samples, assumptions.forms, budget.settings)
    sought = [state for state in range(len(motion.states)) if state not in given]
    left = total = _ROUNDS * len(sought)
    path, slopes, chooser = samples.guess, samples.slopes, None
    finds: dict[int, list[Program]] = {}
    for _ in range(_ROUNDS):
        equations, prices = dict(given), dict.fromkeys(given, 0.0)
        for state in sought:
            rows = slope_rows(samples, path, slopes, state, names)
            start = (str(chooser.best.shot.system.equations[state].program),) if chooser else ()
            outcome, left = budget.search(rows, grammars[state], left, total, start), left - 1
            finds[state] = [find.program for find in outcome.front]
            # The search's own choice is too long, as it takes the slopes' errors as independent.
            equations[state] = outcome.front[(outcome.chosen + 1) // 2].formula
            scorer = scorer_on(rows, grammars[state])
            prices[state] = scorer.structure(*equations[state].nodes(names), 0)
        if chooser is None:
            with deadline.share(_FIRST_SHARE):
                chooser = Chooser(_first(samples, equations, prices, sought), names, grammars)
            chooser.improve(finds)
            _try_unsmoothed(chooser, finds)
        else:
            chooser.improve(finds)
        if deadline.is_overdue() or not sought:
            break
        path, slopes = guided_slopes(chooser.best.shot)
    assert chooser
    return chooser


def _try_unsmoothed(chooser: Chooser, finds: dict[int, list[Program]]) -> None:
    """A spike between few rows passes for noise, so start again from the rows as they are."""
    shot, prices = chooser.best
    samples, system = shot.near.scatter.samples, shot.system
    noise = np.sqrt(np.mean(shot.near.scatter.deviations**2, axis=0))
    if not (shot.near.scatter.drifting | (noise > _LOUD * samples.spreads)).any():
        return
    for state in finds:
        system = system.replacing(state, STILL)
    path = np.where(samples.known, samples.values, samples.guess)
    if (
        not finds
        or deadline.is_overdue()
        or not (still := shoot(system, path, exact_scatter(samples)))
    ):
        return
    other = Chooser(Trial(still, prices).tuned(), chooser.names, chooser.grammars)
    other.improve({state: [] for state in finds}, sweeps=2)
    shot, prices = other.best
    # Noise is learned by factors, so it has to start from more than nothing.
    deviations = np.maximum(shot.near.scatter.deviations, shot.near.scatter.drifts / 2)
    scatter = replace(shot.near.scatter, deviations=deviations, is_exact=False, freedoms=None)
    if noisy := shoot(shot.system, shot.near.path, scatter):
        chooser.tried.append(rival := Trial(noisy, prices).tuned().tuned())
        if rival.length < chooser.best.length:
            chooser.best = rival
            chooser.improve(finds)


def _given_equations(
    samples: Samples, forms: Mapping[str, Form], settings: Settings
) -> dict[int, Formula]:
    """A position's slope is its velocity, and a form is for the highest derivative."""
    motion, count = samples.motion, len(samples.motion.measured)
    velocities = (Program((name,), (), (), (0,)) for name in motion.states[count:])
    given = dict(enumerate(map(Formula.fixed, velocities)))
    for name, form in forms.items():
        state = motion.place_of(name)
        rows = slope_rows(samples, samples.guess, samples.slopes, state, motion.columns)
        given[state] = fit_form(form, Finisher(rows, settings.grammar), settings.seed).formula
    return given


def _first(
    samples: Samples, equations: dict[int, Formula], prices: dict[int, float], sought: list[int]
) -> Trial:
    """Where the finds cannot be integrated, states that stand still will do as a start."""
    scatter = first_scatter(samples)
    for tried in (equations, equations | dict.fromkeys(sought, STILL)):
        system = System([tried[state] for state in sorted(tried)])
        for steps in (scatter.steps, 16 * scatter.steps):
            if shot := shoot(system, samples.guess, replace(scatter, steps=steps)):
                return Trial(shot, tuple(prices[state] for state in sorted(tried))).tuned().tuned()
    raise LingpError(
        "The equations cannot be followed from one row to the next: they are undefined there, "
        "or far faster than the rows. Check the forms, or give starts for their constants."
    )
