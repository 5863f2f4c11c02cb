"""Choosing a trend and its cycles, one change at a time."""

import math
from collections.abc import Callable

import numpy as np

from lingp import deadline
from lingp.kernels.operators import SUB, VARIABLE
from lingp.model.verdict import CLEAR
from lingp.program.program import Program
from lingp.refine.dependent import DependentScorer
from lingp.refine.draft import Draft, Scorer
from lingp.refine.seasons.periods import Axis, Cycles, waves_of
from lingp.refine.seasons.plans import Plan, Writer
from lingp.refine.signs import with_minus_signs
from lingp.scoring.newton import parameters_of
from lingp.scoring.prices import structure_weight

_MOST_WAVES, _TRENDS_KEPT = 24, 3
_STEPS = 12
_PRODUCT_PRICE, _SWELL_PRICE = 0.5, 3.0  # In nats.
_SCALAR = {"+", "-", "*", "/", "square"}


class Descent:
    """A greedy descent in the length. Callers silence NumPy's warnings."""

    def __init__(self, scorer: Scorer, name: str, axis: Axis, favourite: Program) -> None:
        self._scorer, self._name, self._axis = scorer, name, axis
        self._drafts: dict[Plan, Draft | None] = {}
        self._writer = Writer(scorer, name, axis, favourite)
        self._open = [*range(len(self._writer.trends))]  # Those that are still worth trying.

    def best(self, plan: Plan) -> tuple[Plan, Draft | None]:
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
        self, plan: Plan, extend: Callable[[Cycles, np.ndarray], list[Cycles]], credit: float = 0.0
    ) -> Plan:
        """With the best further wave, unless that makes it longer by `credit` or more."""
        if not (draft := self._draft(plan)) or len(waves_of(plan.cycles)) >= _MOST_WAVES:
            return plan
        if deadline.is_overdue():
            return plan
        options = extend(plan.cycles, self._surprises(draft))
        best = min((plan._replace(cycles=c) for c in options), key=self._length, default=plan)
        return best if self._length(best) < self._length(plan) + credit else plan

    def _reshaped(self, plan: Plan) -> Plan:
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

    def _length(self, plan: Plan) -> float:
        draft = self._draft(plan)
        return self._scorer.length(draft) if draft else math.inf

    def _draft(self, plan: Plan) -> Draft | None:
        if plan not in self._drafts:
            self._drafts[plan] = None if deadline.is_overdue() else self._fitted(plan)
        return self._drafts[plan]

    def _fitted(self, plan: Plan) -> Draft | None:
        scorer, trend = self._scorer, self._writer.trends[plan.trend]
        if not np.isfinite(trend.values).all():
            return None
        nodes, outputs, waves = self._writer.nodes(plan)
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
        draft, share = with_minus_signs(draft), scorer.share(draft.fit.error)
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
