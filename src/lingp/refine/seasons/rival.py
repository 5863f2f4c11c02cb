"""Whether rows call for a trend with cycles, under which noise, and whether it joins a front."""

import math
from collections.abc import Callable, Iterable
from copy import copy
from dataclasses import dataclass
from functools import partial

import numpy as np

from lingp.model.noise import Noise
from lingp.model.verdict import CLEAR
from lingp.problem.rows import Problem
from lingp.program.program import Program
from lingp.refine.draft import Scorer
from lingp.refine.finished import Finished
from lingp.refine.finishing import Finisher
from lingp.refine.seasons.descent import Descent
from lingp.refine.seasons.periods import Axis
from lingp.refine.seasons.plans import Plan
from lingp.scoring.noise import working_weights

_FEWEST_TIMES = 12
_PROPORTION_PRICE = 2.0  # In nats.


@dataclass(frozen=True)
class Seasonal:
    found: Finished
    finisher: Finisher  # That of `found`.
    plan: Plan
    is_series: bool
    descent_of: Callable[[Scorer], Descent]

    @property
    def has_seasons(self) -> bool:
        """Then only this formula's residuals show the noise: those of others hold the seasons."""
        return self.is_series and bool(self.plan.cycles)

    def under(self, finisher: Finisher) -> Seasonal | None:
        """The descent goes on from this plan, with another noise."""
        return _descended(finisher, self.plan, self.is_series, self.descent_of)

    def joining(self, formulas: Iterable[Finished], finisher: Finisher) -> list[Finished]:
        """Where rows have no order, it must be clearly the best to join a front."""
        if not (rival := self if finisher is self.finisher else self.under(finisher)):
            return []
        is_clear = all(rival.found.length < other.length - CLEAR for other in formulas)
        return [rival.found] if self.is_series or is_clear else []


def seasonal(even: Finisher, favourite: Program) -> Seasonal | None:
    """For ordered rows, or for one input with a line in its spectrum."""
    scorer, sample = even.scorer, even.scorer.sample
    is_series = sample.draws is not None and sample.draws.dependence.ordered
    if len(sample.Y) > 1 or scorer.loss.classifies or scorer.loss.is_worst_row:
        return None
    if not (name := _time_input(sample)):
        return None
    axis = Axis(sample.distinct_inputs[name])
    if not (is_series or axis.has_line(_detrended(axis, sample.Y[0]))):
        return None
    descent_of = partial(Descent, name=name, axis=axis, favourite=favourite)
    rival = _descended(even, Plan(0), is_series, descent_of)
    if (
        rival
        and rival.has_seasons
        and scorer.loss.learns_noise
        and rival.found.error > scorer.floor
    ):
        return _in_proportion(rival) or rival
    return rival


def _descended(
    finisher: Finisher, plan: Plan, is_series: bool, descent_of: Callable[[Scorer], Descent]
) -> Seasonal | None:
    # Counted as all the rows, a sample's own noise would pay for wave after wave.
    modest = copy(finisher.scorer)
    modest.rows = modest.sample.rows
    with np.errstate(all="ignore"):
        plan, draft = descent_of(modest).best(plan)
    if draft is None or not (is_series or plan.cycles):
        return None
    if modest.rows < finisher.scorer.rows:
        draft = draft._replace(
            inflation=finisher.scorer.draft(draft.nodes, draft.outputs, 0).inflation
        )
    found = finisher.finished(draft)
    is_finite = math.isfinite(found.length)
    return Seasonal(found, finisher, plan, is_series, descent_of) if is_finite else None


def _in_proportion(rival: Seasonal) -> Seasonal | None:
    """Under noise that grows with the level, if that is shorter. A drift hides it in residuals."""
    even, noise = rival.finisher, Noise(1.0, power=1.0)
    levels = even.given.outputs_of(rival.found.program)[0]
    if not (levels.min() > 0 and even.given.Y.min() > 0):
        return None
    working = working_weights(noise, levels, levels)
    finisher = type(even)(even.given, even.scorer.grammar, even.selection, working, noise)
    # A length takes the mean weight as the unit, and the likelihood the geometric mean.
    before, after = (np.log(f.problem.precisions.mean()) / 2 for f in (even, finisher))
    price = even.given.rows * (after - before) + _PROPORTION_PRICE
    other = rival.under(finisher)
    return other if other and other.found.length + price < rival.found.length else None


def _time_input(sample: Problem) -> str | None:
    """The only input, or one that rises or falls with the rows' order."""
    names, draws = [*sample.names] if len(sample.names) == 1 else [], sample.draws
    if draws and draws.dependence.ordered and not names:
        steps = np.diff(sample.X[:, np.argsort(draws.keys, kind="stable")])
        names = [n for n, d in zip(sample.names, steps, strict=True) if d.min() * d.max() >= 0]
        names.sort(key=lambda name: name != draws.dependence.time)
    varied = (
        n for n in names if len(np.unique(sample.distinct_inputs.get(n, []))) >= _FEWEST_TIMES
    )
    return next(varied, None)


def _detrended(axis: Axis, y: np.ndarray) -> np.ndarray:
    powers = np.vander((axis.times - axis.times.mean()) / axis.span, 3)
    return y - powers @ np.linalg.lstsq(powers, y)[0]
