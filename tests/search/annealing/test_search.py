"""Whatever the annealer finds, what it says of it is true."""

from dataclasses import replace

import numpy as np
import pytest

from lingp import LingpError, Program
from lingp.problem.grammar import Grammar
from lingp.problem.rows import Problem
from lingp.scoring.losses import loss_of
from lingp.search.annealing.archive import holder, merged
from lingp.search.annealing.genome import EMPTY, Genome
from lingp.search.annealing.search import AnnealSettings
from lingp.search.annealing.workspace import Workspace
from lingp.workers import Workers

RANDOM = np.random.default_rng(0)
X = a, b, c = RANDOM.uniform(1, 3, (3, 150))
y = a * np.sin(2 * b) + np.exp(c / a) + 4 + RANDOM.normal(0, 0.1, 150)
PLAIN = Problem(("a", "b", "c"), X, y[None])
WEIGHTED = replace(PLAIN, weights=RANDOM.uniform(0.2, 3, 150))
CLASSES = np.eye(3)[:, np.digitize(y + RANDOM.normal(size=150), [6, 7.5])]


def search(problem, grammar=None, starts=(), rounds=3, **settings):
    method = AnnealSettings(chain_work=0.3, **settings)
    running = method.start(problem, grammar or Grammar(), "mdl", 0, starts)
    with Workers(running.shared, 1) as workers:
        for _ in range(rounds):
            running.run_round(workers)
    return running


def left_out_error(problem, genome):
    """Refit the read-out without each row in turn."""
    loss = loss_of(problem)
    terms = problem.outputs_of(Program.from_nodes(genome.nodes, genome.terms, problem.names))
    terms = (terms - terms.mean(axis=1, keepdims=True)) / terms.std(axis=1, keepdims=True)
    design = np.column_stack([np.ones(problem.rows), *terms])
    roots = np.sqrt(loss.weights(problem)) * (1 - np.eye(problem.rows))
    outputs = [
        row @ np.linalg.lstsq(design * root[:, None], (problem.Y * root).T)[0]
        for row, root in zip(design, roots, strict=True)
    ]
    return loss.mean(problem, np.transpose(outputs))


@pytest.mark.parametrize(
    "problem",
    [
        PLAIN,
        WEIGHTED,
        replace(WEIGHTED, loss="relative"),
        replace(PLAIN, Y=np.array([y, 1e3 * a * b + y])),
    ],
    ids=["plain", "weighted", "relative", "two outputs"],
)
def test_archived_errors_are_those_of_leaving_rows_out(problem):
    running, loss = search(problem), loss_of(problem)
    front, archive = running.front(), running.lanes[0].state.archives[0]
    assert len(front) > 3
    assert front[-1][1] < 0.2 * front[0][1]
    assert np.all(np.diff([genome.cost for genome in archive]) > 0)
    assert np.all(np.diff([error for _, error in front]) < 0)
    for (program, error), genome in zip(front[1:], archive[1:], strict=True):
        assert error == pytest.approx(left_out_error(problem, genome), rel=1e-5)
        assert loss.mean(problem, problem.outputs_of(program)) <= error


@pytest.mark.parametrize(
    "problem",
    [
        replace(WEIGHTED, loss="robust"),
        replace(WEIGHTED, Y=CLASSES[:1], loss="log"),
        replace(PLAIN, Y=CLASSES, loss="log"),
    ],
    ids=["robust", "two classes", "three classes"],
)
def test_under_other_losses_archived_errors_are_the_programs_own(problem):
    front = search(problem, rounds=2).front()
    assert len(front) > 2
    for program, error in front:
        assert error == pytest.approx(loss_of(problem).mean(problem, problem.outputs_of(program)))


@pytest.mark.parametrize(
    "operators", [["+", "*"], ["-", "/"], ["sin"], ["*", "exp", "abs"], ["+", "f(x) = tanh(x)"]]
)
def test_only_the_given_operators_and_scalar_steps_are_used(operators):
    grammar = Grammar.from_options(operators)
    allowed = {*grammar.operators, *(["tanh"] if grammar.custom else [])}
    front = search(PLAIN, grammar, rounds=2).front()
    assert len(front) > 2
    for program, _ in front:
        numbers = range(len(program.variables), program.first_step)
        for op, operands in program.steps:
            is_scalar = op == "*" and any(slot in numbers for slot in operands)
            assert op in allowed or op == "+" or is_scalar, program


def test_forbidden_nestings_never_enter_the_archive():
    inner = ["exp", "sin", "cos", "/"]
    grammar = Grammar.from_options(forbid={"exp": inner, "sin": inner, "cos": inner})
    front = search(PLAIN, grammar, [Program.parse("exp(c/a)")]).front()
    assert len(front) > 2
    assert all(grammar.nests_well(program) for program, _ in front)


def test_a_starting_formula_is_fitted_before_any_round():
    start = Program.parse("a*sin(2*b) + exp(c/a)")
    assert search(PLAIN, starts=[start], rounds=0).front()[-1][1] < 0.015


def test_an_exact_fit_ends_the_search_and_a_noisy_one_does_not():
    assert search(replace(PLAIN, Y=(a * b)[None]), rounds=6).finished
    assert not search(PLAIN).finished


def test_a_race_on_fresh_rows_goes_to_the_better_program_if_it_is_defined():
    x = np.random.default_rng(0).uniform(-1, 30, 3000)
    data = search(Problem(("x",), x[None], x[None]), rounds=0, judged_rows=100).shared[0]
    workspace, random = Workspace.of_this_thread(), np.random.default_rng(0)

    def genome(text):
        program = Program.parse(text)
        return Genome(program.nodes, np.array(program.outputs), np.array([[0.0], [1.0]]), 0.5)

    good, poor, undefined = map(genome, ["x + 0.1", "x + 1", "sqrt(x)**2"])
    assert data.wins_race(workspace, good, poor, random)
    assert not data.wins_race(workspace, poor, good, random)
    assert not data.wins_race(workspace, undefined, poor, random)


def test_the_archive_keeps_what_nothing_cheaper_matches():
    pairs = [(0, 1.0), (5, 0.5), (3, 0.6), (5, 0.4), (7, 0.4), (4, 0.9), (9, 0.1)]
    genomes = [EMPTY._replace(cost=cost, error=error) for cost, error in pairs]
    archive = merged(tuple(genomes[:2]), genomes[2:])
    assert [(g.cost, g.error) for g in archive] == [(0, 1.0), (3, 0.6), (5, 0.4), (9, 0.1)]
    assert [holder(archive, cost).error for cost in (0, 4.9, 5, 99)] == [1.0, 0.6, 0.4, 0.1]


def test_settings_must_be_positive():
    with pytest.raises(LingpError, match="chains must be a whole number"):
        AnnealSettings(chains=0)
