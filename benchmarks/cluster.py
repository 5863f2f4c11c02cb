"""A search on one and on two Dask workers, and what a round costs the coordinator.

The scheduler runs in this process, so the coordinator's CPU time is the client's and the
scheduler's together. Traffic is the pickled tasks and results, without Dask's own messages.
"""

import pickle
import time

import numpy as np
from distributed import Client, LocalCluster

from lingp.problem.grammar import Grammar
from lingp.problem.rows import Problem
from lingp.search.annealing.search import AnnealSettings
from lingp.workers import Workers, workers_at

LINK = 125e6  # Bytes per second, on a gigabit network.


def friedman(rows):
    random = np.random.default_rng(0)
    X = random.uniform(0, 1, (10, rows))
    y = 10 * np.sin(np.pi * X[0] * X[1]) + 20 * (X[2] - 0.5) ** 2 + 10 * X[3] + 5 * X[4]
    return Problem(tuple(f"x{k}" for k in range(10)), X, (y + random.normal(0, 1, rows))[None])


class Metered(Workers):
    """One thread, which counts the bytes that a batch of one task would take."""

    traffic = tasks = 0

    def map(self, function, tasks):
        results = super().map(function, tasks)
        self.traffic += sum(len(pickle.dumps(part)) for part in (*tasks, *results))
        self.tasks += len(tasks)
        return results


def timed(settings, workers_for, rounds):
    """Wall and CPU seconds per round, after ten short rounds that warm the workers up."""
    search = settings.start(friedman(5000), Grammar(), "srm", 0, [])
    with workers_for(search.shared) as workers:
        for _ in range(10):
            search.run_round(workers)
        wall, cpu = time.perf_counter(), time.process_time()
        for _ in range(rounds):
            search.run_round(workers)
        wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    return wall / rounds, cpu / rounds, search.front(), workers


def on_cluster(settings, count, rounds):
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    options["scheduler_kwargs"] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=count, **options) as cluster, Client(cluster) as client:
        return timed(settings, lambda shared: workers_at(client, shared), rounds)[:3]


def run(quick):
    print(
        "| `chain_work` | Round, 1 thread | 1 worker | 2 workers | Speed-up | Coordinator "
        "| Traffic | Workers at the coordinator's limit | at a gigabit link's |"
    )
    print("|---" * 9 + "|")
    for chain_work, rounds in ((1, 100), (4, 25)):
        settings, rounds = AnnealSettings(chain_work=chain_work), rounds // (5 if quick else 1)
        local, _, front, meter = timed(settings, lambda shared: Metered(shared, 1), rounds)
        (one, _, front_1), (two, cpu, front_2) = (on_cluster(settings, n, rounds) for n in (1, 2))
        assert front == front_1 == front_2
        traffic = meter.traffic / meter.tasks * settings.chains
        # Coordinating and sending are serial: with this many workers they take half of the time.
        limits = f"{local / cpu:,.0f} | {local / (traffic / LINK):,.0f}"
        times = " | ".join(f"{1000 * seconds:,.0f} ms" for seconds in (local, one, two))
        costs = f"{1000 * cpu:.0f} ms | {traffic / 1000:,.0f} kB"
        print(f"| {chain_work} | {times} | {one / two:.2f}× | {costs} | {limits} |")
