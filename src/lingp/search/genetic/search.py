"""The genetic programming of Montaña, Borges, Alonso and Crespo, as a search for the main job."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from lingp.capacity import THEOREM_OPERATORS
from lingp.errors import LingpError
from lingp.kernels.operators import CONSTANT, PARAMETER
from lingp.problem.grammar import Grammar
from lingp.problem.rows import Problem
from lingp.program.builder import Builder
from lingp.program.program import Program
from lingp.scoring.losses import Loss, loss_of
from lingp.scoring.newton import fit_parameters
from lingp.scoring.prices import price_list, program_cost, rough_length
from lingp.search.genetic.evolution import Evolution, front_of
from lingp.search.genetic.kernels.fitness import EXACT
from lingp.search.genetic.kernels.generations import GENERATIONS, PROGRAMS, WORK, Population
from lingp.search.genetic.settings import Parameters
from lingp.search.genetic.snapshot import State, restored, snapshot_of
from lingp.search.protocol import Find
from lingp.workers import Workers

_POPULATIONS = 4
_NEWTON_STEPS = 8
_WORK_PER_TASK = 300_000_000
_WORK_PER_EFFORT = 75_000_000_000


@dataclass(frozen=True)
class GeneticSettings(Parameters):
    """Settings of `search="genetic"`. docs/slp.md says which are the paper's."""

    def start(
        self,
        problem: Problem,
        grammar: Grammar,
        selection: str,
        seed: int,
        starts: Sequence[Program],
    ) -> GeneticSearch:
        if len(problem.Y) > 1:
            several = "more than two classes" if loss_of(problem).classifies else "several outputs"
            raise LingpError(f"the genetic search cannot fit {several}; use the anneal search")
        if grammar.custom:
            name = next(iter(grammar.custom))
            raise LingpError(
                f"the genetic search cannot use the custom operator {name}; use the anneal search"
            )
        if self.capacity != "tuned" and selection in ("erm", "holdout"):
            raise LingpError(
                f"capacity={self.capacity!r} sets a penalty, but selection={selection!r} has none"
            )
        uncovered = [name for name in grammar.operators if name not in THEOREM_OPERATORS]
        if self.capacity == "theorem" and uncovered:
            raise LingpError(
                f"capacity='theorem' covers +, -, *, / and sgn only, but operators has "
                f"{', '.join(uncovered)}"
            )
        return GeneticSearch(self, problem, grammar, selection, seed, starts)


class GeneticSearch:
    """A few populations side by side, each replaced by a new one when its run ends.

    Half of the new populations include the best programs so far.
    """

    def __init__(
        self,
        settings: GeneticSettings,
        problem: Problem,
        grammar: Grammar,
        selection: str,
        seed: int,
        starts: Sequence[Program],
    ) -> None:
        random, loss = np.random.default_rng(seed), loss_of(problem)
        if problem.rows > settings.max_rows:
            problem = problem.take(random.choice(problem.rows, settings.max_rows, replace=False))
        constants = settings.constants
        if constants is None:
            constants = (1.0, 2.0, round(random.uniform(-1, 1), 3), *_magnitudes(problem))
        self._sample, self._loss, self._grammar, self._seed = problem, loss, grammar, seed
        fitting = [start.simplified() for start in starts]
        fitting = [start for start in fitting if 0 < len(start.steps) <= settings.longest]
        rule = "srm" if selection == "mdl" else selection  # Its fitness is the paper's.
        squares, constants = _as_least_squares(problem, loss), tuple(map(float, constants))
        self.shared = Evolution(squares, grammar, rule, settings, constants, fitting)
        self._starts = list(map(self.shared.encode, fitting))
        constant = Program((), (loss.best_constant(problem).item(),), (), (0,))
        self._given = [self._with_loss(program) for program in (constant, *starts)]
        self._formulas: dict[bytes, tuple[Program, float]] = {}
        populations = [self._new_run(run, {}) for run in range(_POPULATIONS)]
        self.state = State(populations, {}, _POPULATIONS)

    @property
    def effort(self) -> float:
        return self.state.work / _WORK_PER_EFFORT

    @property
    def candidates(self) -> int:
        return self.state.candidates

    @property
    def finished(self) -> bool:
        exact = 100 * EXACT * self.shared.variance
        is_constant = np.ptp(self._sample.Y) == 0
        return bool(is_constant) or any(error <= exact for error, _ in self.state.best.values())

    @property
    def settled(self) -> bool:
        return False

    def run_round(self, workers: Workers) -> None:
        advanced = workers.map(_advance, self.state.populations)
        done = np.sum([new.tally for new in advanced], axis=0)
        done -= np.sum([old.tally for old in self.state.populations], axis=0)
        best, runs = dict(self.state.best), self.state.runs
        for population in advanced:
            for size, (error, steps) in front_of(population).items():
                if size not in best or error < best[size][0]:
                    best[size] = error, steps.copy()
        for index, population in enumerate(advanced):
            if population.tally[GENERATIONS] >= self.shared.settings.generations:
                advanced[index], runs = self._new_run(runs, best), runs + 1
        work, candidates = self.state.work + int(done[WORK]), self.candidates + int(done[PROGRAMS])
        self.state = State(advanced, best, runs, work, candidates)

    def snapshot(self) -> Any:
        return snapshot_of(self.state)

    def restore(self, snapshot: Any) -> None:
        self.state = restored(snapshot, self.state, self.shared.first_step)

    def front(self) -> list[tuple[Program, float]]:
        """Losses are those on the sample of rows that the search uses."""
        known = self._formulas
        self._formulas = {
            steps.tobytes(): known.get(steps.tobytes())
            or self._with_loss(self._refitted(self.shared.program(steps)))
            for steps in _undominated(self.state.best)
        }
        front: dict[int, tuple[Program, float]] = {}
        for program, loss in (*self._given, *self._formulas.values()):
            rival = front[program.size][1] if program.size in front else math.inf
            if loss < rival and self._grammar.is_well_formed(program):
                front[program.size] = program, loss
        return [front[size] for size in sorted(front)]

    def finds(self) -> list[list[Find]]:
        prices, rows, loss = price_list(len(self._sample.X)), self._sample.rows, self._loss
        finds, front = [], self.front()
        for program, error in front:
            cost = program_cost(program.nodes, program.outputs, prices)
            shares = (f(error) / (f(front[0][1]) or 1.0) for f in (loss.as_variance, float))
            length = rough_length(next(shares), next(shares), cost, len(program.constants), rows)
            finds.append(Find(program, cost, length))
        return [finds]

    def _new_run(self, run: int, best: dict[int, tuple[float, np.ndarray]]) -> Population:
        members = [*_undominated(best), *self._starts] if run % 2 else []
        return self.shared.start((self._seed, run), members)

    def _refitted(self, program: Program) -> Program:
        """Where least squares only stood in for the loss, fit the constants under the loss."""
        if self._loss.is_quadratic:
            return program
        builder = Builder(self._sample.names)
        outputs, nodes = builder.include(program), builder.nodes()
        nodes["op"][nodes["op"] == CONSTANT] = PARAMETER
        fit_parameters(nodes, outputs, self._sample, self._loss, _NEWTON_STEPS)
        return Program.from_nodes(nodes, outputs, self._sample.names)

    def _with_loss(self, program: Program) -> tuple[Program, float]:
        with np.errstate(all="ignore"):
            return program, self._loss.mean(self._sample, self._sample.outputs_of(program))


def _as_least_squares(problem: Problem, loss: Loss) -> Problem:
    """The weighted least-squares problem that is like this one near the best constant."""
    constant = np.broadcast_to(loss.best_constant(problem), problem.Y.shape)
    targets, weights = loss.linearise(problem.Y, constant)
    return replace(problem, Y=targets, weights=weights * loss.weights(problem), loss="squared")


def _advance(evolution: Evolution, population: Population) -> Population:
    work = int(population.tally[WORK]) + _WORK_PER_TASK
    return evolution.advance(population, generations=evolution.settings.generations, work=work)


def _undominated(best: dict[int, tuple[float, np.ndarray]]) -> list[np.ndarray]:
    """The steps of each program that is more accurate than all smaller ones."""
    kept, lowest = [], math.inf
    for error, steps in (best[size] for size in sorted(best)):
        if error < lowest:
            kept.append(steps)
            lowest = error
    return kept


def _magnitudes(problem: Problem) -> list[float]:
    """The inputs' commonest powers of ten, by which a program can bring them near 1."""
    largest = np.abs(problem.X).max(axis=1, initial=0.0)
    powers, counts = np.unique(np.floor(np.log10(largest[largest > 0])), return_counts=True)
    return [10.0**power for power in powers[np.argsort(-counts, kind="stable")[:3]]]
