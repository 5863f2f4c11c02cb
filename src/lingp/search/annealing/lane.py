"""Rounds of chains over shared archives, under one weighting of the rows."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lingp import deadline
from lingp.kernels.rng import new_state
from lingp.program.builder import Builder
from lingp.program.program import Program
from lingp.scoring.cost import EXACT, STEP_PRICE
from lingp.scoring.prices import rough_length, structure_weight
from lingp.search.annealing.archive import Archive, merged
from lingp.search.annealing.chain import Finds, Task
from lingp.search.annealing.genome import EMPTY, Genome
from lingp.search.annealing.kernels.chain_state import MAX_TERMS
from lingp.search.annealing.rational import exact_ratio_in
from lingp.search.annealing.refitting import SearchData
from lingp.search.annealing.starts import taken_apart
from lingp.search.annealing.workspace import Sample, Workspace, sample_of

_TASK_WORK = 1.875e8
_SHORT_ROUNDS = 12
# A round adds this share to the work so far. More would leave chains too long on old archives.
_ROUND_SHARE, _MOST_TASKS = 1 / 7, 2048
# A formula that is this short and this precise is hardly ever replaced once it has led for long.
_SHORT, _PRECISE = 10 * STEP_PRICE, 0.02
_STEEPEST = 0.3 / STEP_PRICE  # On few rows, a chain with the score's own λ would never grow.


class State(NamedTuple):
    """All that changes from round to round."""

    archives: tuple[Archive, ...]  # One per view.
    merits: tuple[float, ...]  # Each view's best score as a model of y.
    rounds: int = 0
    work: int = 0
    candidates: int = 0
    quiet_rounds: int = 0  # Since the favourite changed.


class Lane:
    """`rows` counts the observations that the data stands for."""

    def __init__(
        self,
        data: SearchData,
        rows: int,
        chains: int,
        chain_work: float,
        seed: int,
        starts: Sequence[Program],
    ) -> None:
        self.data, self.rows, self._seed = data, rows, seed
        self._chains, self._chain_work = chains, chain_work
        self._known: tuple[Archive, Genome] = (), EMPTY  # An archive and its favourite.
        self.state = State(self._first_archives(starts), (0.0,) * len(data.views))

    @property
    def favourite(self) -> Genome:
        if self._known[0] is not (archive := self.state.archives[0]):
            self._known = archive, self._favourite(archive)
        return self._known[1]

    @property
    def finished(self) -> bool:
        if self.state.archives[0][0].error <= EXACT or not self.data.common.names:
            return True
        # An exact fit that is long may yet be shortened, or be a mere series for the law.
        patience = max(1, self.favourite.cost / STEP_PRICE - 10)
        is_telling = self.favourite.constants < self.rows - 1  # Or it could pass through any rows.
        return is_telling and self.favourite.error <= EXACT and self.state.quiet_rounds >= patience

    @property
    def settled(self) -> bool:
        """Whether a short law has led for the later three quarters or so of the work."""
        genome, state = self.favourite, self.state
        is_law = genome.cost <= _SHORT and self.data.share(genome) < _PRECISE
        return is_law and genome.error > EXACT and 0 < state.rounds <= 2 * state.quiet_rounds

    def length(self, genome: Genome) -> float:
        share = self.data.share(genome)
        return rough_length(genome.error, share, genome.cost, genome.constants, self.rows)

    def after(self, tasks: Sequence[Task], finds: Sequence[Finds]) -> State:
        """The state once a round's tasks have reported."""
        old = self.state
        archives, merits = list(old.archives), list(old.merits)
        archives[0] = merged(archives[0], (genome for found in finds for genome in found.main))
        for task, found in zip(tasks, finds, strict=True):
            archives[task.view] = merged(archives[task.view], found.own)
            merits[task.view] = min([merits[task.view], *map(self.length, found.nearest)])
        return State(
            tuple(archives),
            tuple(merits),
            old.rounds + 1,
            old.work + sum(found.work for found in finds),
            old.candidates + sum(found.candidates for found in finds),
            old.quiet_rounds + 1 if self._favourite(archives[0]) is self.favourite else 0,
        )

    def adopting(self, genomes: Sequence[Genome]) -> State:
        """The state with another lane's finds, refitted under this one's weights."""
        workspace, (main, *others) = Workspace.of_this_thread(), self.state.archives
        workspace.begin(self.data.rules, new_state(self._seed))
        judged = (self._judged(workspace, genome, self.data.samples[0]) for genome in genomes)
        main = merged(main, filter(None, judged))
        quiet_rounds = self.state.quiet_rounds if self._favourite(main) is self.favourite else 0
        return self.state._replace(archives=(main, *others), quiet_rounds=quiet_rounds)

    def with_exact_ratio(self) -> State:
        """The state with the ratio of polynomials that one of the views exactly is, if any."""
        workspace = Workspace.of_this_thread()
        workspace.begin(self.data.rules, new_state(self._seed))
        genome = exact_ratio_in(self.data, workspace)
        work = self.state.work + workspace.work
        return self.adopting([genome] if genome else [])._replace(work=work)

    def _judged(self, workspace: Workspace, genome: Genome, sample: Sample) -> Genome | None:
        refitted = self.data.refit(workspace, genome, 0, sample, 0.2 / self.rows)
        judged = refitted and self.data.with_caution(workspace, refitted)
        return judged if judged and judged.error < np.inf else None

    def _first_archives(self, starts: Sequence[Program]) -> tuple[Archive, ...]:
        data, workspace = self.data, Workspace.of_this_thread()
        workspace.begin(data.rules, new_state(self._seed))
        constant = EMPTY._replace(weights=data.loss.best_constant(data.common).T)
        first = constant._replace(error=1.0 if data.constant_error > 0 else 0.0)
        samples = [sample_of(data.common.X, *data.squares_near(constant, 0)), *data.samples[1:]]
        linear = Builder(data.common.names)
        inputs = [linear.variable(data.common.names[k]) for k in _likeliest_inputs(samples[0])]
        seeds = [Genome(linear.nodes(), np.array(inputs, np.int64))] if inputs else []
        for program in starts:
            builder = Builder(data.common.names)
            outputs = builder.include(program)
            seeds.append(Genome(builder.nodes(), np.array(outputs)))
            seeds.append(taken_apart(seeds[-1]))
        one = EMPTY._replace(weights=np.ones((1, 1)))
        seeds += [view.fold(one) for view in data.views[1:] if view.link == "identity"]
        judged = [self._judged(workspace, seed, samples[0]) for seed in deadline.in_time(seeds, 1)]
        others = [workspace.settle(sample, EMPTY, 0.0) or first for sample in samples[1:]]
        return merged((first,), filter(None, judged)), *((genome,) for genome in others)

    def tasks(self) -> list[Task]:
        state = self.state
        random = np.random.default_rng((self._seed, state.rounds))
        # Rounds start short, so that an easy law is found at once. Then they get wider.
        work = self._chain_work * _TASK_WORK * min((state.rounds + 1) / _SHORT_ROUNDS, 1.0)
        wide = min(int(_ROUND_SHARE * state.work / (self._chain_work * _TASK_WORK)), _MOST_TASKS)
        favourites = [self._favourite(archive) for archive in state.archives]
        tasks = []
        for index, view in enumerate(self._draw_views(max(self._chains, wide), random)):
            favourite = favourites[view]
            weight = structure_weight(self.data.share(favourite), self.rows)
            slope = min(2 * weight / self.rows, _STEEPEST)
            seed = (self._seed, state.rounds, index)
            own, main = state.archives[view], state.archives[0]
            tasks.append(Task(seed, view, own, main, favourite, slope, work))
        return tasks

    def _draw_views(self, chains: int, random: np.random.Generator) -> list[int]:
        """Every view once; later the plain one often, and the others by their rank in merit."""
        count = len(self.state.merits)
        first = self.state.rounds * chains
        ranks = np.argsort(np.argsort(self.state.merits[1:], kind="stable"))
        shares = np.append(0.0, 1.0 / (1.0 + ranks))
        shares[0] = 2 * shares.sum() or 1.0
        drawn = random.choice(count, chains, p=shares / shares.sum()).tolist()
        return [first + k if first + k < count else view for k, view in enumerate(drawn)]

    def _favourite(self, archive: Archive) -> Genome:
        return min(archive, key=self.length)


def _likeliest_inputs(sample: Sample) -> list[int]:
    """All of them, or if a formula cannot hold so many, those most correlated with the targets."""
    count = len(sample.table) - len(sample.centre) - 1
    if count <= MAX_TERMS:
        return [*range(count)]
    X, targets, roots = sample.table[:count], sample.table[count:-1], sample.table[-1]
    X = (X - np.einsum("ir,r->i", X, roots**2)[:, None]) * roots
    gains = np.sum(np.einsum("ir,kr->ik", X, targets) ** 2, axis=1)
    gains /= np.einsum("ir,ir->i", X, X) + 1e-300
    return sorted(np.argsort(-gains, kind="stable")[: MAX_TERMS // 2].tolist())
