"""One task of a round: run chains until its work is spent, and judge what they turn up."""

import math
from typing import NamedTuple

import numpy as np

from lingp import deadline
from lingp.kernels.rng import new_state
from lingp.scoring.cost import EXACT
from lingp.search.annealing.archive import Archive, holder, improves, merged
from lingp.search.annealing.genome import EMPTY, Genome
from lingp.search.annealing.plans import Plan, draw_plan
from lingp.search.annealing.refitting import SearchData
from lingp.search.annealing.starts import with_shape
from lingp.search.annealing.workspace import Walk, Workspace, sample_of

_FINDS_JUDGED = 3
_SHAPE_SHARE = 0.4  # Of the chains on one input, those that begin by adding common shapes.
_LAST_SHAPE = 0.4  # The chance to stop after each.
_SHAPE_WORK = 5_000_000


class Task(NamedTuple):
    seed: tuple[int, ...]
    view: int
    own: Archive  # The view's.
    main: Archive  # The plain view's.
    favourite: Genome  # The member of `own` with the best score now.
    slope: float  # Of the score in the cost, there.
    work: float


class Finds(NamedTuple):
    own: list[Genome]
    main: list[Genome]
    nearest: list[Genome]  # The finds as models of y itself, winners or not.
    work: int
    candidates: int


def run_chains(data: SearchData, task: Task) -> Finds:
    random = np.random.default_rng(task.seed)
    workspace = Workspace.of_this_thread()
    workspace.begin(data.rules, new_state(*task.seed))
    own: list[Genome] = []
    main: list[Genome] = []
    while workspace.work < 0.85 * task.work and not deadline.is_overdue():
        archive = merged(task.own, own)
        plan = draw_plan(
            archive,
            task.favourite,
            task.slope,
            data.common.rows,
            task.main[-1].error,
            task.work - workspace.work,
            random,
        )
        own += deadline.attempt(_run_chain, data, workspace, task, archive, plan, random) or []
    for genome in own if task.view > 0 else ():
        folded = data.views[task.view].fold(genome)
        refitted = data.refit(workspace, folded, 0, data.samples[0], _pruning(task))
        if refitted and improves(task.main, refitted):
            refitted = data.with_caution(workspace, refitted)
        main += [refitted] if refitted else []
    own, main = (own, main) if task.view > 0 else ([], own)
    winners = [
        genome
        for genome in main
        if improves(task.main, genome)
        and data.wins_race(workspace, genome, holder(task.main, genome.cost), random)
    ]
    return Finds(own, winners, main, workspace.work, workspace.candidates)


def _run_chain(
    data: SearchData,
    workspace: Workspace,
    task: Task,
    archive: Archive,
    plan: Plan,
    random: np.random.Generator,
) -> list[Genome]:
    """The chain's finds that would enter the view's archive, refitted on the common rows."""
    X, is_quadratic = data.common.X, data.loss.is_quadratic
    targets, weights = data.squares_near(plan.parent, task.view)
    whole = sample = data.samples[task.view] if is_quadratic else sample_of(X, targets, weights)
    if plan.rows < whole.rows:
        rows = random.choice(whole.rows, plan.rows, replace=False)
        if weights[rows].any():
            sample = sample_of(X.take(rows, axis=1), targets[:, rows], weights[rows])
    parent = plan.parent
    if data.shapes and random.random() < _SHAPE_SHARE / len(X):
        for _ in range(random.geometric(_LAST_SHAPE)):
            shapes = random.permutation(data.shapes)[
                : random.integers(len(data.shapes)) + 1
            ].tolist()
            workspace.work += _SHAPE_WORK * len(shapes)
            grown = with_shape(parent, shapes, data.common, targets, weights, random)
            parent = workspace.settle(sample, grown, _pruning(task)) or parent
    met = workspace.walk(sample, parent, plan.walk) or workspace.walk(sample, EMPTY, plan.walk)
    promising = _most_promising(met, archive, plan.walk, sample is whole and is_quadratic)
    judged = (
        data.refit(workspace, genome, task.view, whole, _pruning(task)) for genome in promising
    )
    found = [genome for genome in judged if genome is not None and improves(archive, genome)]
    if task.view == 0:
        found = [data.with_caution(workspace, genome) for genome in found]
    return [genome for genome in found if improves(archive, genome)]


def _pruning(task: Task) -> float:
    """The λ for refits: low enough to drop only the terms that no chain would have kept."""
    return 0.3 * task.slope


def _most_promising(
    met: list[Genome], archive: Archive, walk: Walk, is_comparable: bool
) -> list[Genome]:
    """The chain's best by its own measure, then those furthest ahead of the archive."""
    best = sorted(met, key=lambda g: math.log(max(g.error, EXACT)) + walk.penalty * g.cost)[:1]
    ahead = sorted(met, key=lambda g: g.error / max(holder(archive, g.cost).error, EXACT))
    ranked = best + [genome for genome in ahead if genome is not best[0]]
    if is_comparable:
        return [genome for genome in ranked if improves(archive, genome)][: 2 * _FINDS_JUDGED]
    return ranked[:_FINDS_JUDGED]
