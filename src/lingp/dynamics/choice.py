"""Choosing a system's equations, one state at a time, by the length of the whole."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lingp import deadline
from lingp.dynamics.flow import System
from lingp.dynamics.prior import equation_price
from lingp.dynamics.shooting import Shot, shoot, tuned
from lingp.dynamics.weak_form import short_sums, simple_terms
from lingp.kernels.operators import CONSTANT, PARAMETER
from lingp.problem.grammar import Grammar
from lingp.problem.rows import Problem
from lingp.program.formula import Formula
from lingp.program.program import Program
from lingp.program.structure import live_nodes
from lingp.refine.draft import Draft, Scorer
from lingp.refine.numbers import Role, uses_in
from lingp.refine.simplify import rewritten, simplified
from lingp.scoring.losses import loss_of
from lingp.scoring.newton import Quadratic

STILL = Formula.fixed(Program((), (0.0,), (), (0,)))
_HOPELESS = 15.0  # Nats behind the best, from which snapping and tuning seldom recover.
_TIDIED, _TUNED = 2, 2
_LEAST_GAIN = 1.0  # In nats. Less does not call for another sweep.


class Trial(NamedTuple):
    shot: Shot
    prices: tuple[float, ...]  # Of each equation's structure.

    @property
    def length(self) -> float:
        return self.shot.length + sum(self.prices)

    @property
    def size(self) -> int:
        return sum(equation.program.size for equation in self.shot.system.equations)

    def tuned(self) -> Trial:
        return self._replace(shot=tuned(self.shot))


def scorer_on(rows: Problem, grammar: Grammar) -> Scorer:
    return Scorer(rows, rows.rows, loss_of(rows), grammar)


class PathScorer(Scorer):
    """Scores formulas for one state by the whole system's length, so `refine` can tidy them."""

    def __init__(self, rows: Problem, grammar: Grammar, base: Trial, state: int) -> None:
        super().__init__(rows, rows.rows, loss_of(rows), grammar)
        self.floor, self.base, self.state = 0.0, base, state
        is_allowed = grammar.requirements.are_met_by(base.shot.system.equations[state].program)
        self._best = base.length if is_allowed else math.inf
        self.trials: list[Trial] = []
        self._drafts: dict[bytes, Draft] = {}

    def draft(
        self, nodes: np.ndarray, outputs: Sequence[int], steps: int, shrinkage: float = 0.0
    ) -> Draft:
        nodes, outputs = live_nodes(nodes, outputs)
        fixed = np.where(nodes["op"] == PARAMETER, 0, nodes["value"])
        key = np.array([nodes["op"], nodes["a"], nodes["b"], fixed]).tobytes()
        if key not in self._drafts:
            self._drafts[key] = self._fitted(nodes, outputs)
        return self._drafts[key]

    def length(self, draft: Draft) -> float:
        return draft.structure + draft.constants

    def share(self, error: float) -> float:
        """The drift takes up all misfit."""
        return 0.0

    def structure(self, nodes: np.ndarray, outputs: Sequence[int], share: float) -> float:
        units = self.units_price(nodes, outputs)
        usual = super().structure(nodes, outputs, share) - units
        return equation_price(nodes, outputs, len(self.sample.names), usual) + units

    def variance(self, fit: Quadratic) -> float:
        return 1.0

    def _fitted(self, nodes: np.ndarray, outputs: list[int]) -> Draft:
        base, state, names = self.base, self.state, self.sample.names
        failed = Draft(nodes, outputs, Quadratic(math.inf, *np.zeros((2, 0))), 1.0, math.inf, 0.0)
        if not np.isfinite(nodes["value"]).all():
            return failed
        formula = Formula.from_nodes(nodes, outputs, names)
        prices = (
            *base.prices[:state],
            self.structure(nodes, outputs, 0),
            *base.prices[state + 1 :],
        )
        bar = min([self._best, *(trial.length for trial in self.trials)]) + _HOPELESS - sum(prices)
        system, near = base.shot.system.replacing(state, formula), base.shot.near
        shot = self.grammar.is_well_formed(formula.program) and shoot(
            system, near.path, near.scatter, bar
        )
        if not (shot and self.grammar.admits(shot.system.equations[state].program)):
            return failed
        self.trials.append(Trial(shot, prices))
        own = [*system.places[state].values()]
        whole = Quadratic(1.0, system.values, shot.near.curvature(shot.near.misfit)).covariance()
        curvature = Quadratic(1.0, system.values[own], whole[np.ix_(own, own)]).covariance()
        fit = Quadratic(1.0, np.zeros(len(own)), curvature)
        return Draft(*shot.system.equations[state].nodes(names), fit, 1.0, sum(prices), shot.length)


class Chooser:
    """`names` are the columns that equations may use, and `tried` holds every system fitted."""

    def __init__(self, first: Trial, names: Sequence[str], grammars: Sequence[Grammar]) -> None:
        self.best, self.tried = first, [first]
        self.names, self.grammars = tuple(names), grammars
        self._terms = simple_terms(names, grammars[0])

    def improve(self, finds: dict[int, list[Program]], sweeps: int = 4) -> None:
        """Try each state's finds, and sums of their terms, until nothing changes."""
        changed = dict.fromkeys(finds, True)
        for _ in range(sweeps):
            for state, programs in finds.items():
                if deadline.is_overdue() or not any(changed.values()):
                    return
                before = self.best.length
                with deadline.share(1 / sum(other >= state for other in finds)):
                    self._improve(state, programs)
                changed[state] = self.best.length < before - _LEAST_GAIN

    def unmet_by(self, system: System) -> list[str]:
        """Fitting one equation moves the constants of the others, so check them all in the end."""
        pairs = zip(self.grammars, system.equations, strict=True)
        return [
            text for grammar, own in pairs for text in grammar.requirements.unmet_by(own.program)
        ]

    def rows(self, trial: Trial, state: int) -> Problem:
        """The trial's own slopes of a state, along its path."""
        samples = trial.shot.near.scatter.samples
        columns = dict(
            zip(samples.motion.columns, samples.columns(trial.shot.near.path), strict=True)
        )
        slopes = trial.shot.system.equations[state].program.evaluate(columns, 1)
        return Problem(self.names, np.array([columns[name] for name in self.names]), slopes[None])

    def _improve(self, state: int, finds: list[Program]) -> None:
        best, rows = self.best, self.rows(self.best, state)
        scorer, own = (
            PathScorer(rows, self.grammars[state], best, state),
            best.shot.system.equations[state],
        )
        present = scorer.draft(*own.nodes(self.names), 0)
        terms = [term for find in (own.program, *finds) for term in Formula.fixed(find).terms()]
        sums = short_sums(best.shot, state, self._terms + terms, rows)
        drafts = [
            rewritten(scorer, *scorer.nodes_of(program)) for program in deadline.in_time(sums)
        ]
        drafts += [
            scorer.draft(*_loosened(*scorer.nodes_of(find)), 0) for find in deadline.in_time(finds)
        ]
        drafts += [] if deadline.is_overdue() else [scorer.draft(*STILL.nodes(self.names), 0)]
        ranked = sorted({id(d): d for d in (present, *drafts)}.values(), key=scorer.length)
        for draft in deadline.in_time(ranked[:_TIDIED]):
            if scorer.length(draft) < best.length + _HOPELESS:
                simplified(scorer, draft.nodes, draft.outputs)
        rivals = sorted(scorer.trials, key=lambda trial: trial.length)
        # A closer fit gains once the drift that the present system needs is taken away.
        closest = sorted(rivals, key=lambda trial: trial.shot.length)[:_TUNED]
        contenders = {id(trial): trial for trial in (*rivals[:_TUNED], *closest)}.values()
        retuned = [trial.tuned() for trial in deadline.in_time(contenders, 1)]
        self.tried += rivals + retuned
        self.best = min(retuned, key=lambda trial: trial.length, default=best)


def _loosened(nodes: np.ndarray, outputs: list[int]) -> tuple[np.ndarray, list[int]]:
    """A number that looked simple among rough slopes may not be so."""
    for node, role in uses_in(nodes, outputs):
        if nodes["op"][node] == CONSTANT and role in (Role.INNER, Role.OUTER):
            nodes["op"][node] = PARAMETER
    return nodes, outputs
