"""A trend with cycles, built wave by wave as a rival to a search's finds.

Each wave is written as amplitude·cos(2π·(t - peak)/period), so that its constants can be read.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from copy import copy
from dataclasses import dataclass
from functools import partial, reduce
from typing import NamedTuple

import numpy as np

from lingp import deadline
from lingp.kernels.operators import ADD, CONSTANT, MUL, PARAMETER, SUB, VARIABLE
from lingp.model.noise import Noise
from lingp.model.verdict import CLEAR
from lingp.problem.rows import Problem
from lingp.program.builder import Builder
from lingp.program.formula import Formula
from lingp.program.program import Program
from lingp.refine.dependent import DependentScorer
from lingp.refine.draft import Draft, Scorer
from lingp.refine.finished import Finished
from lingp.refine.finishing import Finisher
from lingp.refine.numbers import is_exact, nearly_simple
from lingp.refine.periods import Axis, Cycles, waves_of
from lingp.scoring.newton import fit_parameters, parameters_of
from lingp.scoring.noise import working_weights
from lingp.scoring.prices import structure_weight

# In the time t, or the time x since a round origin. The first is for finding the cycles.
_TRENDS = (
    *("c*x**2 + b*x + a", "a", "b*x + a", "a*exp(b*x)"),
    *("top/(1 + exp(k*(t - m)))", "rise/(1 + exp(q*(t - m))) + low"),
)
_FEWEST_TIMES = 12
_MOST_WAVES, _TRENDS_KEPT = 24, 3
_STEPS = 12
_PRODUCT_PRICE, _SWELL_PRICE, _PROPORTION_PRICE = 0.5, 3.0, 2.0  # In nats.
_SCALAR = {"+", "-", "*", "/", "square"}
_UNSEEN_PHASE = 0.1  # Rows two to a period show one phase: the other has less of the variance.


class _Trend(NamedTuple):
    formula: Formula
    values: np.ndarray
    priced: tuple[np.ndarray, list[int]]  # Its nodes, with nothing to pay for the origin.


class _Plan(NamedTuple):
    trend: int
    cycles: Cycles = ()
    multiplies: bool = False
    swells: bool = False  # Whether the cycles grow or fade at a rate of their own.


class _Wave(NamedTuple):
    peak: int  # Its node.
    node: int | None  # That of the period, if it is written.
    period: float  # Before the fit.
    harmonic: int


@dataclass(frozen=True)
class Seasonal:
    found: Finished
    finisher: Finisher  # That of `found`.
    plan: _Plan
    is_series: bool
    seasons_of: Callable[[Scorer], _Seasons]

    @property
    def has_seasons(self) -> bool:
        """Then only this formula's residuals show the noise: those of others hold the seasons."""
        return self.is_series and bool(self.plan.cycles)

    def under(self, finisher: Finisher) -> Seasonal | None:
        """The descent goes on from this plan, with another noise."""
        return _descended(finisher, self.plan, self.is_series, self.seasons_of)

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
    seasons_of = partial(_Seasons, name=name, axis=axis, favourite=favourite)
    rival = _descended(even, _Plan(0), is_series, seasons_of)
    if (
        rival
        and rival.has_seasons
        and scorer.loss.learns_noise
        and rival.found.error > scorer.floor
    ):
        return _in_proportion(rival) or rival
    return rival


def _descended(
    finisher: Finisher, plan: _Plan, is_series: bool, seasons_of: Callable[[Scorer], _Seasons]
) -> Seasonal | None:
    # Counted as all the rows, a sample's own noise would pay for wave after wave.
    modest = copy(finisher.scorer)
    modest.rows = modest.sample.rows
    with np.errstate(all="ignore"):
        plan, draft = seasons_of(modest).best(plan)
    if draft is None or not (is_series or plan.cycles):
        return None
    if modest.rows < finisher.scorer.rows:
        draft = draft._replace(
            inflation=finisher.scorer.draft(draft.nodes, draft.outputs, 0).inflation
        )
    found = finisher.finished(draft)
    is_finite = math.isfinite(found.length)
    return Seasonal(found, finisher, plan, is_series, seasons_of) if is_finite else None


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


class _Seasons:
    """A greedy descent in the length. Callers silence NumPy's warnings."""

    def __init__(self, scorer: Scorer, name: str, axis: Axis, favourite: Program) -> None:
        self._scorer, self._name, self._axis = scorer, name, axis
        self._drafts: dict[_Plan, Draft | None] = {}
        first, digits = float(axis.times.min()), -math.floor(math.log10(axis.span))
        self._origin = 0.0 if abs(first) < axis.span else round(first, digits)
        # The search supplies the other inputs' terms, and a trend of any shape.
        terms = Formula.fixed(favourite).terms()
        others = [term for term in terms if term.variables and name not in term.variables]
        smooth = [t for t in terms if t in others or not {s.op for s in t.steps} & {"sin", "cos"}]
        self._trends = [self._trend(text, others) for text in _TRENDS]
        if any(name in term.variables for term in smooth):
            self._trends.append(self._trend("a", [term for term in smooth if term.variables]))
        self._open = [*range(len(self._trends))]  # Those that are still worth trying.

    def best(self, plan: _Plan) -> tuple[_Plan, Draft | None]:
        before = None
        if self._draft(plan) is None:
            plan = self._reshaped(plan)
        # A further cycle comes last, or it would mimic a harmonic or a trend that is yet to come.
        while plan != before:
            before, plan = plan, self._grown(plan, self._axis.with_cycle)
            while (wider := self._grown(plan, self._axis.with_harmonic)) != plan:
                plan = wider
            plan = self._reshaped(plan)
            if plan == before and plan.cycles:  # Each of two cycles may be noise to the other.
                wider = self._grown(plan, self._axis.with_cycle, CLEAR)
                plan = min(plan, self._grown(wider, self._axis.with_cycle), key=self._length)
        return plan, self._draft(plan)

    def _grown(
        self, plan: _Plan, extend: Callable[[Cycles, np.ndarray], list[Cycles]], credit: float = 0.0
    ) -> _Plan:
        """With the best further wave, unless that makes it longer by `credit` or more."""
        if not (draft := self._draft(plan)) or len(waves_of(plan.cycles)) >= _MOST_WAVES:
            return plan
        if deadline.is_overdue():
            return plan
        options = extend(plan.cycles, self._surprises(draft))
        best = min((plan._replace(cycles=c) for c in options), key=self._length, default=plan)
        return best if self._length(best) < self._length(plan) + credit else plan

    def _reshaped(self, plan: _Plan) -> _Plan:
        ways = (False, True) if plan.cycles else (False,)
        plans = [plan._replace(trend=k, multiplies=way) for k in self._open for way in ways]
        plans = sorted([plan, *plans], key=self._length)
        self._open = [*dict.fromkeys(other.trend for other in plans)][:_TRENDS_KEPT]
        plan = plans[0]
        plans = [plan._replace(swells=way) for way in ways]
        plans += [
            plan._replace(cycles=tuple(c for c in plan.cycles if c != spare))
            for spare in plan.cycles[:-1]
        ]
        for place, cycle in enumerate(plan.cycles[:-1]):  # A later cycle may explain it better.
            if fewer := cycle.harmonics[:-1]:
                cycles = [*plan.cycles]
                cycles[place] = cycle._replace(harmonics=fewer)
                plans.append(plan._replace(cycles=tuple(cycles)))
        return min([plan, *plans], key=self._length)

    def _surprises(self, draft: Draft) -> np.ndarray:
        """The residuals less what the rows before foretell, or a drift would pass for cycles."""
        scorer, sample = self._scorer, self._scorer.sample
        values = sample.outputs_of(scorer.program(draft.nodes, draft.outputs))[0]
        residuals = (sample.Y[0] - values) * np.sqrt(sample.precisions)
        return (
            scorer.links.surprises(residuals) if isinstance(scorer, DependentScorer) else residuals
        )

    def _length(self, plan: _Plan) -> float:
        draft = self._draft(plan)
        return self._scorer.length(draft) if draft else math.inf

    def _draft(self, plan: _Plan) -> Draft | None:
        if plan not in self._drafts:
            self._drafts[plan] = None if deadline.is_overdue() else self._fitted(plan)
        return self._drafts[plan]

    def _fitted(self, plan: _Plan) -> Draft | None:
        scorer, trend = self._scorer, self._trends[plan.trend]
        if not np.isfinite(trend.values).all():
            return None
        nodes, outputs, waves = self._nodes(plan)
        program, grammar = scorer.program(nodes, outputs), scorer.grammar
        used = {step.op for step in program.steps} - _SCALAR
        if not (used <= set(grammar.operators) and grammar.admits(program)):
            return None
        draft = scorer.draft(nodes, outputs, _STEPS)
        if not math.isfinite(draft.fit.error + draft.inflation):
            return None
        values = dict(
            zip(parameters_of(nodes), draft.nodes["value"][parameters_of(draft.nodes)], strict=True)
        )
        periods = [values.get(wave.node, wave.period) / wave.harmonic for wave in waves]
        if not self._axis.resolves([1 / period for period in periods]):
            return None
        draft, share = _with_minus_signs(draft), scorer.share(draft.fit.error)
        price = self._axis.price(plan.cycles)
        price += _PRODUCT_PRICE * plan.multiplies + _SWELL_PRICE * plan.swells
        price *= structure_weight(share, scorer.rows)
        # A moment could be anywhere in the rows, or a peak in its period, however far from time 0.
        differences = nodes[nodes["op"] == SUB]
        column, firsts = scorer.sample.names.index(self._name), nodes[differences["a"]]
        moments = differences["b"][(firsts["op"] == VARIABLE) & (firsts["a"] == column)]
        sizes = dict.fromkeys(moments, self._axis.span)
        sizes |= {w.peak: period / (2 * math.pi) for w, period in zip(waves, periods, strict=True)}
        if draft.fit.error > scorer.floor:
            values = {node: sizes.get(node, value) for node, value in values.items()}
        sized = draft.nodes.copy()
        sized["value"][parameters_of(sized)] = np.copysign(
            [*values.values()], sized["value"][parameters_of(sized)]
        )
        return draft._replace(
            structure=price + scorer.structure(*trend.priced, share),
            constants=scorer.constants(sized, draft.fit),
        )

    def _trend(self, text: str, terms: list[Program]) -> _Trend:
        scorer, sample, axis = self._scorer, self._scorer.sample, self._axis
        x, y = axis.times - self._origin, sample.Y[0]
        rate = -2 * np.cov(x, y)[0, 1] / x.var() / (y.mean() or 1.0)
        starts = {"a": y.mean(), "top": 2 * y.mean(), "k": rate, "m": axis.times.mean()}
        rise = 4 * np.cov(x, y)[0, 1] / x.std()
        starts |= {
            "rise": abs(rise),
            "q": -math.copysign(6 / axis.span, rise),
            "low": y.mean() - abs(rise) / 2,
        }
        builder, program = Builder(sample.names), Program.parse(text)
        origin = builder.constant(self._origin)
        times = {"x": self._since(builder, origin), "t": builder.variable(self._name)}
        arguments = [
            times[name] if name in times else builder.constant(starts.get(name, 0.0), fitted=True)
            for name in program.variables
        ]
        parts = [builder.include(program, arguments)[0], *(builder.include(t)[0] for t in terms)]
        outputs = [reduce(partial(builder.step, "+"), parts)]
        nodes = builder.nodes()
        for node in np.flatnonzero(nodes["op"] == CONSTANT)[1:]:
            nodes["value"][node] = nearly_simple(nodes["value"][node])
            nodes["op"][node] = CONSTANT if is_exact(nodes["value"][node]) else PARAMETER
        formula = Formula.from_nodes(nodes, outputs, sample.names)
        nodes, outputs = formula.nodes(sample.names)
        fit_parameters(nodes, outputs, sample, scorer.loss, 2 * _STEPS)
        formula = Formula.from_nodes(nodes, outputs, sample.names)
        nodes["op"][(nodes["op"] == CONSTANT) & (nodes["value"] == self._origin)] = PARAMETER
        return _Trend(formula, sample.outputs_of(formula.program)[0], (nodes, outputs))

    def _since(self, builder: Builder, moment: int) -> int:
        time = builder.variable(self._name)
        return time if builder.value_of(moment) == 0 else builder.step("-", time, moment)

    def _nodes(self, plan: _Plan) -> tuple[np.ndarray, list[int], list[_Wave]]:
        """Ready to be fitted."""
        formula, builder = self._trends[plan.trend].formula, Builder(self._scorer.sample.names)
        (total,) = builder.include(formula.program)
        step, number = builder.step, builder.constant
        waves, places, periods = [], [], {}
        for (cycle, k), (amplitude, peak, is_seen) in zip(
            waves_of(plan.cycles), self._starts(plan), strict=True
        ):
            moment = number(peak, fitted=is_seen)
            angle = step("*", number(2 * k), number(math.pi))
            if cycle.is_calendar and cycle.period < 1:
                angle = step("*", angle, number(round(1 / cycle.period, 6)))
            angle = step("*", angle, self._since(builder, moment))
            if cycle.period > 1 or not cycle.is_calendar:
                if cycle not in periods:
                    periods[cycle] = number(cycle.period, fitted=not cycle.is_calendar)
                angle = step("/", angle, periods[cycle])
            places.append(_Wave(moment, periods.get(cycle), cycle.period, k))
            waves.append(step("*", number(amplitude, fitted=True), step("cos", angle)))
        add = partial(reduce, partial(step, "+"))
        if waves and plan.swells:
            growth = step("*", number(0.0, fitted=True), self._since(builder, number(self._origin)))
            waves = [step("*", add(waves), step("exp", growth))]
        total = (
            step("*", total, add([number(1.0), *waves]))
            if plan.multiplies
            else add([total, *waves])
        )
        nodes = builder.nodes()
        nodes["op"][len(formula.program.variables) + np.array(formula.fitted, int)] = PARAMETER
        return nodes, [total], places

    def _starts(self, plan: _Plan) -> Iterator[tuple[float, float, bool]]:
        """By linear least squares: each wave's amplitude and peak, and whether that can be seen."""
        sample, times, level = (
            self._scorer.sample,
            self._axis.times,
            self._trends[plan.trend].values,
        )
        waves, middle = waves_of(plan.cycles), float(times.mean())
        periods = np.array([cycle.period / k for cycle, k in waves])
        turns = np.exp(2j * math.pi * (times - middle) / periods[:, None])
        roots = np.sqrt(sample.precisions)
        columns = np.vstack([turns.real, turns.imag]) * roots * (level if plan.multiplies else 1.0)
        weights = np.linalg.lstsq(columns.T, (sample.Y[0] - level) * roots, rcond=1e-6)[0]
        heights = weights[: len(waves)] + 1j * weights[len(waves) :]
        for (cycle, _), period, turn, height in zip(waves, periods, turns, heights, strict=True):
            bunching = np.mean(turn**2)
            is_seen = 1 - abs(bunching) > 2 * _UNSEEN_PHASE
            if not is_seen:
                direction = np.sqrt(bunching / abs(bunching))
                height = direction * (height / direction).real
            peak = middle + np.angle(height) / (2 * math.pi) * period
            # A fitted period would move a far peak, so only a calendar's is told from time 0.
            peak = peak % period if cycle.is_calendar else peak
            digits = 2 - math.floor(math.log10(period))
            yield abs(height), peak if is_seen else round(peak, digits), bool(is_seen)


def _with_minus_signs(draft: Draft) -> Draft:
    """Turn a + (-2)*x into a - 2*x, and t - (-2) into t + 2."""
    nodes, signs = draft.nodes.copy(), np.ones(len(draft.nodes))
    steps = nodes[nodes["op"] >= ADD]
    uses = np.bincount([*steps["a"], *steps["b"][steps["a"] != steps["b"]]], minlength=len(nodes))
    for node in np.flatnonzero(np.isin(nodes["op"], (ADD, SUB))):
        term = nodes["b"][node]
        factor = nodes["a"][term] if nodes["op"][term] == MUL else term
        is_own = nodes["op"][factor] == PARAMETER and uses[term] == uses[factor] == 1
        if is_own and nodes["value"][factor] < 0:
            nodes["op"][node], signs[factor] = ADD + SUB - nodes["op"][node], -1.0
    nodes["value"] *= signs
    signs, fit = signs[nodes["op"] == PARAMETER], draft.fit
    fit = fit._replace(pull=fit.pull * signs, curvature=fit.curvature * signs * signs[:, None])
    return draft._replace(nodes=nodes, fit=fit)
