"""Rounds of chains over shared archives. Nothing here depends on how many workers there are."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import starmap
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from lingp.errors import LingpError, whole_number
from lingp.kernels.rng import new_state
from lingp.problem.grammar import Grammar
from lingp.problem.rows import Problem
from lingp.program.builder import Builder
from lingp.program.program import Program
from lingp.scoring.losses import loss_of
from lingp.scoring.prices import log_penalty
from lingp.search.annealing.archive import Archive, merged
from lingp.search.annealing.chain import Task, run_chains
from lingp.search.annealing.genome import EMPTY, Genome
from lingp.search.annealing.kernels.chain_state import EXACT, MAX_OUTPUTS
from lingp.search.annealing.refitting import SearchData
from lingp.search.annealing.rules import rules_for
from lingp.search.annealing.snapshot import restored, snapshot_of
from lingp.search.annealing.starts import taken_apart
from lingp.search.annealing.views import views_of
from lingp.search.annealing.workspace import Workspace, sample_of
from lingp.workers import Workers

_WORK_PER_EFFORT = 6e10
_TASK_WORK = 2.5e8
_FRESH_ROWS = 50_000
# Less wary than selection, so that chains cross the poor formulas before a long, true one.
_GUARD = 35.0


@dataclass(frozen=True)
class AnnealSettings:
    """`chains` run per round, so no more workers than that can be busy.

    `chain_work` scales a chain's length. Candidates are compared on at most `judged_rows` rows,
    and race on the others.
    """

    chains: int = 12
    chain_work: float = 1.0
    judged_rows: int = 12_000

    def __post_init__(self) -> None:
        whole_number("chains", self.chains, 1, 10**6)
        whole_number("judged_rows", self.judged_rows, 2, 10**12)
        if not (isinstance(self.chain_work, Real) and 0 < self.chain_work < math.inf):
            raise LingpError(f"chain_work must be a positive number, not {self.chain_work!r}")

    def start(
        self,
        problem: Problem,
        grammar: Grammar,
        selection: str,
        seed: int,
        starts: Sequence[Program],
    ) -> Annealing:
        return Annealing(self, problem, grammar, selection, seed, starts)


class State(NamedTuple):
    """All that changes from round to round."""

    archives: tuple[Archive, ...]  # One per view.
    merits: tuple[float, ...]  # Each view's best score as a model of y.
    rounds: int = 0
    work: int = 0
    candidates: int = 0
    quiet_rounds: int = 0  # Since the favourite changed.


class Annealing:
    def __init__(
        self,
        settings: AnnealSettings,
        problem: Problem,
        grammar: Grammar,
        selection: str,
        seed: int,
        starts: Sequence[Program],
    ) -> None:
        if len(problem.Y) > MAX_OUTPUTS:
            raise LingpError(f"at most {MAX_OUTPUTS} targets or classes can be fitted together")
        self._settings, self._selection, self._seed = settings, selection, seed
        self._rows = problem.effective_rows
        common, fresh = problem, None
        if problem.rows > settings.judged_rows + 1000:
            count = min(problem.rows, settings.judged_rows + _FRESH_ROWS)
            rows = np.random.default_rng(seed).choice(problem.rows, count, replace=False)
            common, fresh = map(problem.take, np.split(rows, [settings.judged_rows]))
        rules, views = rules_for(grammar, len(problem.X)), tuple(views_of(common, grammar))
        self.shared = SearchData(common, fresh, loss_of(problem), rules, views)
        self.state = State(self._first_archives(starts), (0.0,) * len(views))

    @property
    def effort(self) -> float:
        return self.state.work / _WORK_PER_EFFORT

    @property
    def candidates(self) -> int:
        return self.state.candidates

    @property
    def typical_size(self) -> int:
        favourite = self._favourite(self.state.archives[0])
        return len(favourite.nodes) + 3 * favourite.weights.size

    @property
    def finished(self) -> bool:
        archive = self.state.archives[0]
        if archive[0].error <= EXACT or not self.shared.common.names:
            return True
        # An exact fit that is long may yet be shortened, or be a mere series for the law.
        favourite = self._favourite(archive)
        return favourite.error <= EXACT and self.state.quiet_rounds >= max(1, favourite.cost - 10)

    def run_round(self, workers: Workers) -> None:
        old = self.state
        tasks = self._tasks()
        finds = workers.map(run_chains, tasks)
        archives, merits = list(old.archives), list(old.merits)
        archives[0] = merged(archives[0], (genome for found in finds for genome in found.main))
        for task, found in zip(tasks, finds, strict=True):
            archives[task.view] = merged(archives[task.view], found.own)
            merits[task.view] = min([merits[task.view], *starmap(self._score, found.nearest)])
        is_quiet = self._favourite(archives[0]) is self._favourite(old.archives[0])
        self.state = State(
            tuple(archives),
            tuple(merits),
            old.rounds + 1,
            old.work + sum(found.work for found in finds),
            old.candidates + sum(found.candidates for found in finds),
            old.quiet_rounds + 1 if is_quiet else 0,
        )

    def front(self) -> list[tuple[Program, float]]:
        return [(self.shared.program(g), self.shared.mean_loss(g)) for g in self.state.archives[0]]

    def snapshot(self) -> Any:
        return snapshot_of(self.state)

    def restore(self, snapshot: Any) -> None:
        self.state = restored(snapshot, self.state, self.shared.common)

    def _first_archives(self, starts: Sequence[Program]) -> tuple[Archive, ...]:
        data, workspace = self.shared, Workspace.of_this_thread()
        workspace.begin(data.rules, new_state(self._seed))
        constant = EMPTY._replace(weights=data.loss.best_constant(data.common).T)
        first = constant._replace(error=1.0 if data.constant_error > 0 else 0.0)
        samples = [sample_of(data.common.X, *data.squares_near(constant, 0)), *data.samples[1:]]
        linear = Builder(data.common.names)
        inputs = [linear.variable(name) for name in data.common.names]
        seeds = [Genome(linear.nodes(), np.array(inputs, np.int64))] if inputs else []
        for program in starts:
            builder = Builder(data.common.names)
            outputs = builder.include(program)
            seeds.append(Genome(builder.nodes(), np.array(outputs)))
            seeds.append(taken_apart(seeds[-1]))
        one = EMPTY._replace(weights=np.ones((1, 1)))
        seeds += [view.fold(one) for view in data.views[1:] if view.link == "identity"]
        judged = [data.refit(workspace, seed, 0, samples[0], 0.5 / self._rows) for seed in seeds]
        others = [workspace.settle(sample, EMPTY, 0.0) or first for sample in samples[1:]]
        return merged((first,), filter(None, judged)), *((genome,) for genome in others)

    def _tasks(self) -> list[Task]:
        state, settings = self.state, self._settings
        random = np.random.default_rng((self._seed, state.rounds))
        # Rounds start short, so that an easy law is found at once. Long ones waste less waiting.
        growth = min((state.rounds + 1) / 16, 4.0)
        work = settings.chain_work * _TASK_WORK * growth
        favourites = [self._favourite(archive) for archive in state.archives]
        tasks = []
        for index, view in enumerate(self._draw_views(random)):
            favourite = favourites[view]
            slope = self._score(1.0, favourite.cost + 1) - self._score(1.0, favourite.cost)
            slope = min(max(slope, 0.5 / self._rows), 0.3) if math.isfinite(slope) else 0.3
            seed = (self._seed, state.rounds, index)
            own, main = state.archives[view], state.archives[0]
            tasks.append(Task(seed, view, own, main, favourite, slope, work))
        return tasks

    def _draw_views(self, random: np.random.Generator) -> list[int]:
        """Every view once; later the plain one often, and the others by their rank in merit."""
        count, chains = len(self.state.merits), self._settings.chains
        first = self.state.rounds * chains
        ranks = np.argsort(np.argsort(self.state.merits[1:], kind="stable"))
        shares = np.append(0.0, 1.0 / (1.0 + ranks))
        shares[0] = 2 * shares.sum() or 1.0
        drawn = random.choice(count, chains, p=shares / shares.sum()).tolist()
        return [first + k if first + k < count else view for k, view in enumerate(drawn)]

    def _favourite(self, archive: Archive) -> Genome:
        return min(archive, key=lambda genome: self._score(genome.error, genome.cost))

    def _score(self, error: float, cost: float) -> float:
        return math.log(max(error, EXACT)) + log_penalty(self._selection, cost, self._rows, _GUARD)
