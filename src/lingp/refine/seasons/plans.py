"""Writing out a plan for a trend with cycles, with starting values from the rows.

Each wave is written as amplitude·cos(2π·(t - peak)/period), so that its constants can be read.
"""

import math
from collections.abc import Iterator
from functools import partial, reduce
from typing import NamedTuple

import numpy as np

from lingp.kernels.operators import CONSTANT, PARAMETER
from lingp.program.builder import Builder
from lingp.program.formula import Formula
from lingp.program.program import Program
from lingp.refine.draft import Scorer
from lingp.refine.numbers import is_exact, nearly_simple
from lingp.refine.seasons.periods import Axis, Cycles, waves_of
from lingp.scoring.newton import fit_parameters

# In the time t, or the time x since a round origin. The first is for finding the cycles.
_TRENDS = (
    *("c*x**2 + b*x + a", "a", "b*x + a", "a*exp(b*x)"),
    *("top/(1 + exp(k*(t - m)))", "rise/(1 + exp(q*(t - m))) + low"),
)
_TREND_STEPS = 24
_UNSEEN_PHASE = 0.1  # Rows two to a period show one phase: the other has less of the variance.


class Trend(NamedTuple):
    formula: Formula
    values: np.ndarray
    priced: tuple[np.ndarray, list[int]]  # Its nodes, with nothing to pay for the origin.


class Plan(NamedTuple):
    trend: int
    cycles: Cycles = ()
    multiplies: bool = False
    swells: bool = False  # Whether the cycles grow or fade at a rate of their own.


class Wave(NamedTuple):
    peak: int  # Its node.
    node: int | None  # That of the period, if it is written.
    period: float  # Before the fit.
    harmonic: int


class Writer:
    """`name` is the time's input, and `favourite` the search's best find."""

    def __init__(self, scorer: Scorer, name: str, axis: Axis, favourite: Program) -> None:
        self._scorer, self._name, self._axis = scorer, name, axis
        first, digits = float(axis.times.min()), -math.floor(math.log10(axis.span))
        self._origin = 0.0 if abs(first) < axis.span else round(first, digits)
        # The search supplies the other inputs' terms, and a trend of any shape.
        terms = Formula.fixed(favourite).terms()
        others = [term for term in terms if term.variables and name not in term.variables]
        smooth = [t for t in terms if t in others or not {s.op for s in t.steps} & {"sin", "cos"}]
        self.trends = [self._trend(text, others) for text in _TRENDS]
        if any(name in term.variables for term in smooth):
            self.trends.append(self._trend("a", [term for term in smooth if term.variables]))

    def _trend(self, text: str, terms: list[Program]) -> Trend:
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
        fit_parameters(nodes, outputs, sample, scorer.loss, _TREND_STEPS)
        formula = Formula.from_nodes(nodes, outputs, sample.names)
        nodes["op"][(nodes["op"] == CONSTANT) & (nodes["value"] == self._origin)] = PARAMETER
        return Trend(formula, sample.outputs_of(formula.program)[0], (nodes, outputs))

    def _since(self, builder: Builder, moment: int) -> int:
        time = builder.variable(self._name)
        return time if builder.value_of(moment) == 0 else builder.step("-", time, moment)

    def nodes(self, plan: Plan) -> tuple[np.ndarray, list[int], list[Wave]]:
        """Ready to be fitted."""
        formula, builder = self.trends[plan.trend].formula, Builder(self._scorer.sample.names)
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
            places.append(Wave(moment, periods.get(cycle), cycle.period, k))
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

    def _starts(self, plan: Plan) -> Iterator[tuple[float, float, bool]]:
        """By linear least squares: each wave's amplitude and peak, and whether that can be seen."""
        sample, times, level = (
            self._scorer.sample,
            self._axis.times,
            self.trends[plan.trend].values,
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
