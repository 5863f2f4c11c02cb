"""Programs bred and scored per second: the compiled GP beside gplearn, on one core.

gplearn's trees are full and change by point mutation, so that their size stays known. Its
crossover would let them grow or shrink. Only the steps that lingp really runs count as its size.
"""

import time

import numpy as np
from gplearn.genetic import SymbolicRegressor
from threadpoolctl import threadpool_limits

from lingp.experiments.slp_problems import TARGETS
from lingp.experiments.slp_runs import PUBLISHED
from lingp.search.genetic.evolution import Evolution
from lingp.search.genetic.kernels.generations import PROGRAMS, STEPS_RUN

TARGET = TARGETS["G"]


def lingp_speed(problem, runs):
    """Programs per second over whole runs, and their mean number of live operators."""
    evolution = Evolution(problem, TARGET.grammar, "erm", PUBLISHED, (1.0, 2.0, 0.3))
    evolution.advance(evolution.start((0,)), generations=2)
    began = time.process_time()
    tally = sum(
        evolution.advance(evolution.start((run,)), generations=150).tally for run in range(runs)
    )
    return tally[PROGRAMS] / (time.process_time() - began), tally[STEPS_RUN] / tally[PROGRAMS]


def gplearn_speed(problem, depth, generations):
    """Programs per second for trees of 2**depth - 1 operators, and that number as measured."""
    peer = SymbolicRegressor(
        population_size=PUBLISHED.population,
        tournament_size=PUBLISHED.tournament,
        generations=generations,
        init_method="full",
        init_depth=(depth, depth),
        p_crossover=0,
        p_subtree_mutation=0,
        p_hoist_mutation=0,
        p_point_mutation=1,
        metric="mse",
        stopping_criteria=-1,
        random_state=0,
    )
    began = time.process_time()
    peer.fit(problem.X.T, problem.Y[0])
    speed = generations * PUBLISHED.population / (time.process_time() - began)
    return speed, (np.mean(peer.run_details_["average_length"]) - 1) / 2


def run(quick):
    print("| Rows | Operators, lingp | gplearn | Programs per second, lingp | gplearn | Ratio |")
    print("|---|---|---|---|---|---|")
    for rows in (30, 1000):
        problem = TARGET.sample(rows, 0.0, np.random.default_rng(0))
        ours, size = lingp_speed(problem, 5 if quick else 40)
        depth = round(np.log2(size + 1))  # Of the full trees that are nearest in size.
        with threadpool_limits(1):
            theirs, peer_size = gplearn_speed(problem, depth, 10 if quick else 75)
        sizes, speeds = f"{size:.1f} | {peer_size:.1f}", f"{ours:,.0f} | {theirs:,.0f}"
        print(f"| {rows:,} | {sizes} | {speeds} | {ours / theirs:,.0f}× |")
