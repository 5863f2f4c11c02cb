"""Runs of the GP as published: no read-out, no fitted constants, one population."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lingp.experiments.slp_problems import TARGETS
from lingp.problem.rows import Problem
from lingp.program.program import Program
from lingp.search.genetic.evolution import Evolution, front_of
from lingp.search.genetic.search import GeneticSettings

PUBLISHED = GeneticSettings(
    population=200,
    length=12,
    tournament=5,
    crossover="slp",
    crossover_rate=0.9,
    mutation_rate=0.05,
    capacity="count",
    read_out=False,
)
ROWS, HELD_OUT_ROWS, TEST_ROWS = 30, 10, 1000
SUCCESS = 1e-6  # A run succeeds if its risk is below this share of the target's variance.
BLOW_UP = 10  # It blows up if its risk is above this multiple.


class Method(NamedTuple):
    selection: str = "erm"
    settings: GeneticSettings = PUBLISHED

    def but(self, **changes: object) -> Method:
        return Method(self.selection, replace(self.settings, **changes))  # type: ignore[arg-type]


class Trial(NamedTuple):
    """All methods get the same points, constants and random stream in a trial, so they pair."""

    problem: str
    noise: float
    seed: int
    budgets: tuple[int, ...]  # Operations after which the answer is scored.


class Result(NamedTuple):
    """One entry for each budget. A program that is undefined on a test point has infinite risk."""

    risks: list[float]
    variance: float
    formula: str
    size: int


def run_trial(methods: Sequence[Method], trial: Trial) -> list[Result]:
    target, random = TARGETS[trial.problem], np.random.default_rng(trial.seed)
    train, test = target.sample(ROWS, trial.noise, random), target.sample(TEST_ROWS, 0.0, random)
    constants = (1.0, 2.0, random.uniform(-1, 1))
    held_out = train.take(slice(HELD_OUT_ROWS))
    results = []
    for selection, settings in methods:
        seen = train.take(slice(HELD_OUT_ROWS, None)) if selection == "holdout" else train
        evolution = Evolution(seen, target.grammar, selection, settings, constants)
        population, risks = evolution.start((trial.seed,)), []
        for budget in trial.budgets:
            population = evolution.advance(population, operations=budget)
            if selection == "holdout":
                front = [evolution.program(steps) for _, steps in front_of(population).values()]
                answer = min(front, key=lambda program: _risk(program, held_out))
            else:
                answer = evolution.fittest(population)
            risks.append(_risk(answer, test))
        results.append(Result(risks, float(test.Y.var()), answer.formula(), answer.size))
    return results


def _risk(program: Program, points: Problem) -> float:
    with np.errstate(all="ignore"):
        risk = float(np.mean((points.outputs_of(program) - points.Y) ** 2))
    return np.inf if np.isnan(risk) else risk
