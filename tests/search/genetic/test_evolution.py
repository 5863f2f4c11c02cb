"""The compiled generation loop against plain Python on the programs that it holds."""

import numpy as np
import pytest

from lingp import GeneticSettings, Program, capacity
from lingp.problem.grammar import Grammar
from lingp.problem.rows import Problem
from lingp.program.terminals import Terminals
from lingp.program.variation_kernels import CROSSOVERS
from lingp.search.genetic.evolution import Evolution, front_of
from lingp.search.genetic.kernels.generations import GENERATIONS, OPERATIONS, PROGRAMS

TERMINALS = Terminals(("x", "y"), (1.0, 2.0))
GRAMMAR = Grammar(("+", "-", "*", "/", "sin", "sqrt"))


def evolution(selection="erm", rows=37, grammar=GRAMMAR, **settings):
    random = np.random.default_rng(0)
    X, weights = random.uniform(-1, 3, (2, rows)), random.uniform(0.1, 2, rows)
    problem = Problem(TERMINALS.variables, X, np.exp(X[:1]) * X[1:], weights)
    settings = GeneticSettings(**{"population": 60, "read_out": False} | settings)
    return Evolution(problem, grammar, selection, settings, TERMINALS.constants)


def members(population):
    return [steps[:length] for steps, length in zip(*population[:2], strict=True)]


def error_of(program, problem):
    with np.errstate(all="ignore"):
        squares = (problem.outputs_of(program) - problem.Y)[0] ** 2
        return np.nan_to_num(
            np.average(squares, weights=problem.weights), nan=np.inf, posinf=np.inf
        )


@pytest.mark.parametrize("selection", ["erm", "srm", "aic", "bic"])
def test_fitness_is_the_error_times_the_penalty(selection):
    run = evolution(selection, capacity="count")
    population = run.advance(run.start((0,)), generations=3)
    expected = [
        error_of(program, run.problem)
        * capacity.penalty_factor(selection, capacity.nonscalar_count(program), 37)
        for program in map(TERMINALS.decode, members(population))
    ]
    np.testing.assert_allclose(population.fitness, expected, rtol=1e-9)


def test_fitness_with_the_theorem():
    run = evolution("srm", 400, Grammar(("+", "-", "*", "/")), capacity="theorem")
    population = run.advance(run.start((0,)), generations=1)
    programs = list(map(TERMINALS.decode, members(population)))
    counts = list(map(capacity.nonscalar_count, programs))
    factors = [capacity.vapnik_factor(capacity.vc_bound(2, n) if n else 3, 400) for n in counts]
    errors = [error_of(program, run.problem) for program in programs]
    assert {0, 1, 2} <= set(counts)
    np.testing.assert_allclose(population.fitness, np.multiply(errors, factors), rtol=1e-9)


def test_the_read_out_is_least_squares_on_the_summed_terms():
    run = evolution(read_out=True)
    steps = run.encode(Program.parse("x*y - (sin(x) + 2) + x + y*x"))
    fitness = run.advance(run.start((0,), [steps]), generations=1).fitness[0]
    (x, y), root = run.problem.X, np.sqrt(run.problem.weights)
    design = np.column_stack([x * y, np.sin(x), x, np.ones_like(x)]) * root[:, None]
    squares = np.linalg.lstsq(design, run.problem.Y[0] * root)[1][0]
    assert fitness == pytest.approx(squares / run.problem.weights.sum())
    assert error_of(run.program(steps), run.problem) == pytest.approx(fitness)


@pytest.mark.parametrize("read_out", [False, True])
def test_the_front_lists_true_errors_and_sizes(read_out):
    run = evolution(read_out=read_out)
    front = front_of(run.advance(run.start((0,)), generations=20))
    programs = {size: run.program(steps) for size, (_, steps) in front.items()}
    assert sum(program.size == size for size, program in programs.items()) > 3
    for size, program in programs.items():
        assert program.size <= size  # Merging equal steps can only shrink it.
        assert error_of(program, run.problem) == pytest.approx(front[size][0], rel=1e-6)


@pytest.mark.parametrize("crossover", CROSSOVERS)
@pytest.mark.parametrize("length", [1, 2, 7, None])
def test_programs_stay_valid_and_the_best_is_never_lost(crossover, length):
    run = evolution(crossover=crossover, length=length, max_length=9, mutation_rate=0.5)
    population, lowest = run.start((1,)), np.inf
    for generation in range(1, 12, 2):
        population = run.advance(population, generations=generation)
        assert population.fitness.min() <= lowest
        lowest = population.fitness.min()
        lengths = {len(TERMINALS.decode(steps).steps) for steps in members(population)}
        assert lengths <= ({length} if length else set(range(1, 10)))


def test_lengths_grow_past_those_of_the_first_generation():
    run = evolution(length=None)
    firsts = [run.start((seed,)) for seed in range(4)]
    longest = max(run.advance(first, generations=200).lengths.max() for first in firsts)
    assert longest > max(first.lengths.max() for first in firsts)


def test_pausing_changes_nothing():
    run = evolution()
    start = run.start((2,))
    paused = run.advance(run.advance(start, operations=100_000), generations=10)
    for ours, theirs in zip(paused, run.advance(start, generations=10), strict=True):
        np.testing.assert_array_equal(ours, theirs)
    assert paused.tally[[GENERATIONS, PROGRAMS, OPERATIONS]].tolist() == [10, 600, 600 * 12 * 37]
