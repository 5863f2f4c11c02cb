"""How well a long search could use many cores, by a replay of its tasks' recorded CPU times.

Each round's tasks go in order to whichever worker is free. The time between rounds stays serial.
Sending tasks to other processes is not counted; the `cluster` suite measures that.
"""

import heapq
import time

from benchmarks.cluster import friedman
from lingp.problem.grammar import Grammar
from lingp.search.annealing.search import AnnealSettings
from lingp.workers import Workers

WORKERS = (2, 8, 16, 64)


class Recorder(Workers):
    def __init__(self, shared):
        super().__init__(shared, 1)
        self.rounds = []

    def map(self, function, tasks):
        results, seconds = [], []
        for task in tasks:
            began = time.thread_time()
            results.append(function(self.shared, task))
            seconds.append(time.thread_time() - began)
        self.rounds.append(seconds)
        return results


def makespan(seconds, workers):
    ends = [0.0] * workers
    for length in seconds:
        heapq.heapreplace(ends, ends[0] + length)
    return max(ends)


def recorded(effort):
    """The tasks' seconds by round, and the serial seconds."""
    search = AnnealSettings().start(friedman(5000), Grammar(), "mdl", 0, [])
    with Recorder(search.shared) as recorder:
        began = time.thread_time()
        while search.effort < effort:
            search.run_round(recorder)
    return recorder.rounds, time.thread_time() - began - sum(map(sum, recorder.rounds))


def run(quick):
    recorded(0.01)  # Compiles.
    effort = 3 if quick else 30
    rounds, serial = recorded(effort)
    total = serial + sum(map(sum, rounds))
    print(f"Effort {effort}: {len(rounds)} rounds, up to {max(map(len, rounds))} tasks in one.")
    print(f"Of {total:.1f} CPU seconds, {serial / total:.2%} are serial.\n")
    print("| Workers | Efficiency |\n|---|---|")
    for workers in WORKERS:
        elapsed = serial + sum(makespan(seconds, workers) for seconds in rounds)
        print(f"| {workers} | {total / workers / elapsed:.0%} |")
