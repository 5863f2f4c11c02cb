"""One problem set up for the compiled GP: starting, advancing and reading populations."""

from collections.abc import Sequence

import numpy as np

from lingp.kernels.memory import aligned_rows
from lingp.kernels.operators import NAME_OF, OPCODES, OPERATORS
from lingp.kernels.penalty import CRITERIA
from lingp.kernels.rng import new_state
from lingp.problem.grammar import Grammar
from lingp.problem.rows import Problem
from lingp.program.builder import Builder
from lingp.program.program import Program
from lingp.program.terminals import Terminals
from lingp.program.variation_kernels import CROSSOVERS, Alphabet, Pool, new_pool, randomise
from lingp.search.genetic.kernels.fitness import CAPACITIES, FitnessRule, Workspace, assess
from lingp.search.genetic.kernels.generations import (
    GENERATIONS,
    OPERATIONS,
    TALLIES,
    WORK,
    Breeding,
    Population,
    evolve,
)
from lingp.search.genetic.settings import Parameters

NO_LIMIT = 2**62
_VECTOR = 32  # Rows are padded to a multiple of this, so that no loop ends one row at a time.
_FIRST_LENGTHS = 16  # Where lengths evolve, they start from 1 to this many steps.
# Drawn uniformly, the operands of a wide table's programs would hardly ever be earlier steps.
_MOST_TERMINAL_ODDS = 8


class Evolution:
    """The data and the rules, which never change. Populations are values that it maps to others.

    `constants` are the terminals beside the variables. `starts` may later be put in populations.
    """

    def __init__(
        self,
        problem: Problem,
        grammar: Grammar,
        selection: str,
        settings: Parameters,
        constants: Sequence[float],
        starts: Sequence[Program] = (),
    ) -> None:
        self.problem, self.settings = problem, settings
        self._longest = settings.longest
        offered = Terminals(problem.names, tuple(constants)).including(())
        self._terminals = offered.including(starts)
        self.first_step = first_step = self._terminals.first_step
        self._leaves = self._terminals.nodes(self._longest)
        self._table = _padded_table(problem, self._terminals.constants)
        self._alphabet = Alphabet(
            np.array([OPERATORS[name].code for name in grammar.operators], np.int64),
            first_step,
            offered.first_step,
            min(offered.first_step, _MOST_TERMINAL_ODDS),
        )
        self._breeding = Breeding(
            int(settings.tournament),
            CROSSOVERS[settings.crossover],
            float(settings.crossover_rate),
            float(settings.mutation_rate),
            float(settings.resize_rate if settings.length is None else 0),
        )
        target, weights = self._table[-2], self._table[-1] ** 2
        self.variance = float(np.sum(weights * (target - np.sum(weights * target)) ** 2))
        self._rule = FitnessRule(
            # Under hold-out, programs compete by error alone and unseen rows choose among sizes.
            criterion=CRITERIA["erm" if selection == "holdout" else selection],
            capacity=CAPACITIES[settings.capacity],
            read_out=bool(settings.read_out),
            max_size=int(min(grammar.max_size or NO_LIMIT, NO_LIMIT)),
            forbidden=_forbidden_bits(grammar),
            restricted=bool(grammar.forbidden),
            inputs=len(problem.names),
            first_step=first_step,
            rows=float(problem.rows),
            width=self._table.shape[1],
            variance=self.variance,
        )

    def encode(self, program: Program) -> np.ndarray:
        return self._terminals.encode(program)

    def start(self, seed: tuple[int, ...], members: Sequence[np.ndarray] = ()) -> Population:
        """A random population, not yet scored. `members` are the steps of programs to include."""
        settings, state = self.settings, new_state(*seed)
        pool = new_pool(settings.population, self._longest)
        pool.lengths[:] = self._longest
        randomise(pool, self._alphabet, state)
        if settings.length is None:
            pool.lengths[:] = 1 + np.arange(len(pool.lengths)) % min(_FIRST_LENGTHS, self._longest)
        for index in range(settings.population // 2 if members else 0):
            # A member's first copy ends its program. Later ones have random steps built on them.
            after = min(index // len(members), 1 + index % 3)
            self._implant(members[index % len(members)], pool, index, after)
        # A step adds at most 3 to a size, and each of at most longest + 1 terms adds 4.
        front = new_pool(7 * self._longest + 6, self._longest)
        fitness, errors = (np.full(len(part.lengths), np.inf) for part in (pool, front))
        tally = np.zeros(TALLIES, np.int64)
        return Population(*pool, fitness, *front, errors, tally, state)

    def advance(
        self,
        population: Population,
        *,
        generations: int = NO_LIMIT,
        operations: int = NO_LIMIT,
        work: int = NO_LIMIT,
    ) -> Population:
        """The population at the end of the generation in which a total reaches its limit."""
        advanced = Population(*(array.copy() for array in population))
        limits = np.full(TALLIES, NO_LIMIT, np.int64)
        limits[[GENERATIONS, OPERATIONS, WORK]] = generations, operations, work
        children = new_pool(len(advanced.fitness) + 1, self._longest)
        workspace, _scratch = self._workspace()
        evolve(advanced, children, self._breeding, self._alphabet, self._rule, workspace, limits)
        return advanced

    def fittest(self, population: Population) -> Program:
        index = np.argmin(population.fitness)
        return self.program(population.steps[index, : population.lengths[index]])

    def program(self, steps: np.ndarray) -> Program:
        """The formula that these steps were scored as, without dead steps."""
        if self._rule.read_out:
            workspace, scratch = self._workspace()
            count = assess(np.ascontiguousarray(steps), len(steps), self._rule, workspace).terms
            if count:
                terms = [slot for slot in workspace.roots[:count].tolist() if slot >= 0][::-1]
                return self._read_out(steps, terms, [*self._table[:-2], *scratch])
        return self._terminals.decode(steps).simplified()

    def _implant(self, steps: np.ndarray, pool: Pool, index: int, after: int) -> None:
        """Write steps into a program, followed by up to `after` of its own; the last uses them."""
        first_step, after = self._terminals.first_step, min(after, self._longest - len(steps))
        pool.lengths[index] = length = max(pool.lengths[index], len(steps) + after)
        shift = length - after - len(steps)
        block = pool.steps[index, shift : shift + len(steps)]
        block[:] = steps
        block[:, 1:] += shift * (steps[:, 1:] >= first_step)
        if after:
            last = pool.steps[index, length - 1]
            is_unary = OPERATORS[NAME_OF[last[0]]].arity == 1
            last[1 : 2 + is_unary] = first_step + shift + len(steps) - 1

    def _read_out(self, steps: np.ndarray, terms: list[int], rows: list[np.ndarray]) -> Program:
        unit = self._table[-1]
        values = np.array([*(rows[slot] for slot in terms), self._table[-2]])
        means = np.sum(values * unit**2, axis=1)
        centred = (values - means[:, None]) * unit
        scales = np.abs(centred[:-1]).max(axis=1)
        weights = np.linalg.lstsq(centred[:-1].T / scales, centred[-1])[0] / scales
        builder = Builder(self.problem.names)
        whole = self._terminals.decode(steps)
        total = builder.constant(means[-1] - np.sum(weights * means[:-1]))
        if terms:
            parts = builder.include(Program(*self._terminals, whole.steps, tuple(terms)))
            for weight, part in zip(weights, parts, strict=True):
                total = builder.step("+", total, builder.step("*", builder.constant(weight), part))
        return Program.built(builder, [total])

    def _workspace(self) -> tuple[Workspace, np.ndarray]:
        """Scratch space for one task. Keep the array for as long as the workspace is used."""
        slots, width = len(self._leaves), self._table.shape[1]
        scratch = aligned_rows(2 * self._longest + 3, width)
        scratch[self._longest] = self._table[-1]
        given, own = (
            rows.ctypes.data + 8 * width * np.arange(len(rows)) for rows in (self._table, scratch)
        )
        workspace = Workspace(
            nodes=self._leaves.copy(),
            roots=np.zeros(self._longest + 1, np.int64),
            flags=np.zeros(slots, np.bool_),
            inside=np.zeros(slots, np.int64),
            values=np.concatenate([given[:-2], own[: self._longest]]),
            basis=int(own[self._longest]),
            coordinates=np.zeros(self._longest + 2),
            target=int(given[-2]),
        )
        return workspace, scratch


def front_of(population: Population) -> dict[int, tuple[float, np.ndarray]]:
    """The least error found for each size, with that program's steps."""
    return {
        size: (
            float(population.front_errors[size]),
            population.front_steps[size, : population.front_lengths[size]],
        )
        for size in np.flatnonzero(np.isfinite(population.front_errors)).tolist()
    }


def _padded_table(problem: Problem, constants: Sequence[float]) -> np.ndarray:
    """A row for each terminal, then the target, then the square roots of the rows' shares."""
    inputs, width = len(problem.names), -(-problem.rows // _VECTOR) * _VECTOR
    table = aligned_rows(inputs + len(constants) + 2, width)
    # Padding repeats real rows, so that it leaves no program undefined.
    rows = np.arange(width) % problem.rows
    table[:inputs], table[-2] = problem.X[:, rows], problem.Y[0, rows]
    table[inputs:-2] = np.reshape(constants, (-1, 1))
    weights = np.ones(problem.rows) if problem.weights is None else problem.weights
    table[-1] = 0.0
    table[-1, : problem.rows] = np.sqrt(weights / weights.sum())
    return table


def _forbidden_bits(grammar: Grammar) -> np.ndarray:
    bits = np.zeros(OPCODES, np.int64)
    for outer, inner in grammar.forbidden:
        bits[OPERATORS[outer].code] |= 1 << OPERATORS[inner].code
    return bits
