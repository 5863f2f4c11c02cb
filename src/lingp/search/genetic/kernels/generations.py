"""The generation loop of the genetic search."""

from typing import NamedTuple

import numpy as np

from lingp.kernels.jit import inlined, kernel
from lingp.kernels.rng import below, uniform
from lingp.program.variation_kernels import (
    SLP,
    Alphabet,
    Pool,
    copy_program,
    exchange,
    mutate,
    resize,
    slp_cross,
)
from lingp.search.genetic.kernels.fitness import FitnessRule, Workspace, assess

# What a population's tally counts. OPERATIONS is the paper's measure: every step of every program
# on every row. STEPS_RUN leaves out the dead steps, and WORK is roughly proportional to time.
GENERATIONS, PROGRAMS, OPERATIONS, STEPS_RUN, WORK = range(5)
TALLIES = 5
_WORK_PER_STEP, _WORK_PER_TERMINAL, _WORK_PER_PASS = 200, 30, 32


class Breeding(NamedTuple):
    tournament: int
    crossover: int
    crossover_rate: float
    mutation_rate: float
    resize_rate: float


class Population(NamedTuple):
    """Everything that a run needs to go on, and the program of least error for each size."""

    steps: np.ndarray
    lengths: np.ndarray
    fitness: np.ndarray
    front_steps: np.ndarray
    front_lengths: np.ndarray
    front_errors: np.ndarray
    tally: np.ndarray
    random_state: np.ndarray


@kernel
def evolve(
    population: Population,
    children: Pool,
    breeding: Breeding,
    alphabet: Alphabet,
    rule: FitnessRule,
    workspace: Workspace,
    limits: np.ndarray,
) -> None:
    """Run generations until a tally reaches its limit. The first one only scores the programs.

    The fittest program survives, and children of tournament winners replace all others.
    `children` is scratch space, with room for one program more than the population.
    """
    parents = Pool(population.steps, population.lengths)
    fitness, state = population.fitness, population.random_state
    while _is_below(population.tally, limits):
        if population.tally[GENERATIONS]:
            copy_program(parents, _fittest(fitness), children, np.int64(0))
            for place in range(1, len(fitness), 2):
                mother = _tournament(fitness, breeding.tournament, state)
                father = _tournament(fitness, breeding.tournament, state)
                _breed(
                    parents, mother, father, children, place, breeding, alphabet, workspace, state
                )
            for index in range(len(fitness)):
                copy_program(children, index, parents, index)
        for index in range(len(fitness)):
            fitness[index] = _score(parents, index, population, rule, workspace)
        population.tally[GENERATIONS] += 1


@inlined
def _is_below(tally: np.ndarray, limits: np.ndarray) -> bool:
    reached = 0
    for index in range(TALLIES):
        reached += tally[index] >= limits[index]
    return reached == 0


@inlined
def _score(
    pool: Pool, index: int, population: Population, rule: FitnessRule, workspace: Workspace
) -> float:
    """A program's fitness. It is counted, and offered to the front."""
    length, tally = pool.lengths[index], population.tally
    scored = assess(pool.steps[index], length, rule, workspace)
    if scored.error < population.front_errors[scored.size]:
        population.front_errors[scored.size] = scored.error
        front = Pool(population.front_steps, population.front_lengths)
        copy_program(pool, index, front, scored.size)
    tally[PROGRAMS] += 1
    tally[OPERATIONS] += length * int(rule.rows)
    tally[STEPS_RUN] += scored.steps_run
    tally[WORK] += _WORK_PER_STEP * length + _WORK_PER_TERMINAL * rule.first_step
    tally[WORK] += scored.passes * (rule.width + _WORK_PER_PASS)
    return scored.fitness


@inlined
def _breed(
    parents: Pool,
    mother: int,
    father: int,
    children: Pool,
    place: int,
    breeding: Breeding,
    alphabet: Alphabet,
    workspace: Workspace,
    state: np.ndarray,
) -> None:
    """Put two children at `place` and after it."""
    copy_program(parents, mother, children, place)
    copy_program(parents, father, children, place + 1)
    crossing = uniform(state) < breeding.crossover_rate
    if crossing and breeding.crossover != SLP:
        shared = min(parents.lengths[mother], parents.lengths[father])
        exchange(
            breeding.crossover, children.steps[place], children.steps[place + 1], shared, state
        )
    for child in (place, place + 1):
        steps, length = children.steps[child], children.lengths[child]
        if crossing and breeding.crossover == SLP:
            other = father if child == place else mother
            donor, k = parents.steps[other], 1 + below(state, parents.lengths[other])
            nodes, roots = workspace.nodes, workspace.roots
            length = slp_cross(donor, steps, length, nodes, roots, alphabet.first_step, k, state)
        if uniform(state) < breeding.mutation_rate:
            mutate(steps, length, alphabet, state)
        if uniform(state) < breeding.resize_rate:
            length = resize(steps, length, alphabet, state)
        children.lengths[child] = length


@inlined
def _fittest(fitness: np.ndarray) -> int:
    best = 0
    for index in range(len(fitness)):
        best = index if fitness[index] < fitness[best] else best
    return best


@inlined
def _tournament(fitness: np.ndarray, entrants: int, state: np.ndarray) -> int:
    winner = below(state, len(fitness))
    for _ in range(entrants - 1):
        rival = below(state, len(fitness))
        winner = rival if fitness[rival] < fitness[winner] else winner
    return winner
