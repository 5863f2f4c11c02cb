import pickle
from dataclasses import replace

import numpy as np
import pytest

from lingp import GeneticSettings, LingpError, Program
from lingp.fitting.pipeline import find_formulas
from lingp.fitting.settings import Settings
from lingp.problem.grammar import Grammar
from lingp.problem.rows import Problem
from lingp.scoring.losses import loss_of
from lingp.workers import Workers

ARITHMETIC = Grammar(("+", "-", "*", "/"))


def table(formula, rows=60, noise=0.0):
    random = np.random.default_rng(0)
    X = random.uniform(1, 3, (3, rows))
    y = Program.parse(formula).evaluate(dict(zip("abc", X, strict=True)))
    return Problem(tuple("abc"), X, (y + noise * random.normal(size=rows))[None])


def searched(problem, grammar=ARITHMETIC, starts=(), rounds=2, n_jobs=1, **settings):
    search = GeneticSettings(**settings).start(problem, grammar, "srm", 0, starts)
    with Workers(search.shared, n_jobs) as workers:
        for _ in range(rounds):
            search.run_round(workers)
    return search


@pytest.mark.parametrize("scale", [1e-30, 1, 1e30])
def test_finds_a_law_in_any_units(scale):
    problem = table(f"{scale}*(1000*a*b - 0.03*c + 7)")
    search = searched(problem)
    assert search.finished and search.effort > 0 and search.candidates > 0
    best, _ = min(search.front(), key=lambda member: member[1])
    np.testing.assert_allclose(problem.outputs_of(best), problem.Y, rtol=1e-9)


@pytest.mark.parametrize("search", ["genetic", GeneticSettings(length=None, crossover="uniform")])
def test_the_main_job_finishes_what_it_finds(search):
    outcome = find_formulas(table("40*a*b + 3"), Settings(search=search, effort=0.2))
    chosen = outcome.front[outcome.chosen].program
    assert outcome.stopped == "exact" and sorted(chosen.constants) == [3, 40]


def test_front_is_sorted_and_its_losses_are_weighted():
    problem = replace(table("a/b + c", noise=0.1), weights=np.linspace(0.1, 9, 60))
    search = searched(problem)
    sizes = [program.size for program, _ in search.front()]
    assert sizes == sorted(set(sizes)) and sizes[0] == 1 and not search.finished
    for program, loss in search.front():
        squares = (problem.outputs_of(program) - problem.Y)[0] ** 2
        assert loss == pytest.approx(np.average(squares, weights=problem.weights))


@pytest.mark.parametrize("name", ["relative", "robust", "log"])
def test_front_is_good_under_the_loss_that_was_asked_for(name):
    problem = replace(table("a*b*b", rows=200, noise=0.01), loss=name)
    if name == "robust":
        problem.Y[0, :10] = 1e6
    if name == "log":
        problem.Y[:] = problem.Y > 7
    front, loss = searched(problem).front(), loss_of(problem)
    for program, error in front:
        assert error == pytest.approx(loss.mean(problem, problem.outputs_of(program)))
    assert min(error for _, error in front) < (0.15 if name == "log" else 1e-4) * front[0][1]


def test_same_front_on_any_number_of_threads():
    problem = table("a**b", noise=0.1)
    one, two = (searched(problem, n_jobs=n_jobs, generations=20) for n_jobs in (1, 2))
    assert one.state.runs > 4
    assert one.front() == two.front()


def test_shared_data_survives_a_trip_to_another_process():
    search = searched(table("a**b"), rounds=0)
    here, there = search.shared, pickle.loads(pickle.dumps(search.shared))
    results = [run.advance(search.state.populations[0], generations=5) for run in (here, there)]
    np.testing.assert_array_equal(*(population.fitness for population in results))


def test_an_interrupted_round_leaves_no_trace():
    class Interrupted(Workers):
        def map(self, function, tasks):
            super().map(function, tasks)
            raise KeyboardInterrupt

    problem = table("a**b")
    search = searched(problem, rounds=0)
    with pytest.raises(KeyboardInterrupt), Interrupted(search.shared, 1) as workers:
        search.run_round(workers)
    with Workers(search.shared, 1) as workers:
        search.run_round(workers)
    assert search.front() == searched(problem, rounds=1).front()


@pytest.mark.parametrize(
    "options",
    [{"forbid": {"exp": ["exp"]}}, {"forbid": {"+": ["exp"]}}, {"max_size": 2}, {"max_size": 7}],
)
def test_the_search_itself_keeps_to_the_grammar(options):
    grammar = Grammar.from_options(["+", "*", "exp"], **options)
    search = searched(table("exp(exp(a/2)) + b"), grammar, rounds=1)
    found = [search.shared.program(steps) for _, steps in search.state.best.values()]
    assert found and all(map(grammar.admits, found))
    assert {step.op for program in found for step in program.steps} <= {"+", "*", "exp"}


def test_a_tight_size_limit_goes_without_the_read_out():
    program, loss = searched(table("a*b"), replace(ARITHMETIC, max_size=3), rounds=1).front()[-1]
    assert str(program) in ("a*b", "b*a") and loss == 0


def test_starts_are_bred_from():
    start = Program.parse("tanh(a - 1.234*b)")
    assert searched(table("3*tanh(a - 1.234*b) + c"), starts=[start]).finished


def test_a_start_that_is_too_long_to_breed_stays_on_the_front():
    start = Program.parse("sin(a)*sin(b)*sin(c)")
    assert (start, 0) in searched(table(str(start)), starts=[start], rounds=1, length=2).front()


def test_a_large_table_is_sampled():
    search = searched(table("a*b", rows=50_000), rounds=1)
    assert search.shared.problem.rows == 1024 and search.finished


def test_a_constant_target_needs_no_search():
    search = searched(table("0.25"), rounds=0)
    assert search.finished and search.front() == [(Program.parse("0.25"), 0)]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"population": 3}, "tournament"),
        ({"population": 10**6}, "population times length"),
        ({"length": 0}, "length"),
        ({"length": 2.5}, "length"),
        ({"length": None, "resize_rate": 0}, "stops them"),
        ({"crossover": "subtree"}, "one-point"),
        ({"capacity": None}, "theorem"),
        ({"mutation_rate": 5}, "probability"),
        ({"constants": (np.inf,)}, "finite"),
    ],
)
def test_bad_settings(settings, message):
    with pytest.raises(LingpError, match=message):
        GeneticSettings(**settings)


@pytest.mark.parametrize(
    ("capacity", "changes", "operators", "selection", "message"),
    [
        ("tuned", {"Y": np.ones((2, 60))}, None, "srm", "several outputs"),
        ("tuned", {"Y": np.ones((3, 60)), "loss": "log"}, None, "srm", "two classes"),
        ("tuned", {}, ["+", "cube(x) = x*x*x"], "srm", "cube"),
        ("theorem", {}, ["+", "sin"], "srm", "has sin"),
        ("count", {}, None, "erm", "has none"),
    ],
)
def test_what_it_cannot_do(capacity, changes, operators, selection, message):
    problem, grammar = replace(table("a"), **changes), Grammar.from_options(operators)
    with pytest.raises(LingpError, match=message):
        GeneticSettings(capacity=capacity).start(problem, grammar, selection, 0, ())
