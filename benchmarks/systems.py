"""ODEBench's systems: equations found from one path, simulated from its start and from another."""

import csv
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.integrate import solve_ivp

from benchmarks import peers, records, reporting
from benchmarks.datasets import held_out
from benchmarks.methods import Budget, lingp_settings, sindy_candidates
from benchmarks.reporting import among, median, print_table
from benchmarks.runner import Case, tags
from lingp import LingpError, Model, Program, SymbolicDynamics
from lingp.model.motion import Motion
from lingp.tables.encoding import Encoding

SEEDS, NOISES, GOOD = 1, (0, 0.02), 0.9
TIMES = np.linspace(0, 10, 150)
STARTS = "first_start", "second_start"
read = partial(records.read, "systems")


def fit_lingp(times, states, budget):
    return SymbolicDynamics(**lingp_settings(budget)).fit(times, states).model_


def fit_sindy(times, states, budget):
    """The setting whose simulation follows the training path best."""
    motion = Motion("t", tuple(f"x{k}" for k in range(states.shape[1])))
    encoding = Encoding.numeric(motion.columns)
    models = [
        Model(Program.parse(text), encoding, motion.slope_names, motion=motion)
        for text in peers.call("sindy", sindy_candidates, times, states)
    ]
    return max(models, key=lambda model: path_r2(model, states))


METHODS = {"lingp": fit_lingp, "sindy": fit_sindy}


def warm_up(fit):
    circle = np.column_stack([np.sin(TIMES), np.cos(TIMES)])
    fit(TIMES, circle + 0.01 * np.sin(circle * 1e4), Budget(effort=0.01))


def read_systems(data):
    with (data / "systems.csv").open() as file:
        return {row["name"]: row for row in csv.DictReader(file)}


def true_path(system, start, times=TIMES):
    program = Program.parse(system["slopes"].replace(";", "\n"))
    used = [int(name[1:]) for name in program.variables]
    return solve_ivp(
        lambda _, state: program.evaluator(state[used, None], 1)[:, 0],
        times[[0, -1]],
        np.array(system[start].split(), float),
        "LSODA",
        times,
        rtol=1e-11,
        atol=1e-12,
    ).y.T


def plan(data, seeds, noises):
    """Cases are SYSTEM/NOISE/SEED."""
    systems = read_systems(data)
    for seed in range(seeds):
        for noise in NOISES:
            for name, system in systems.items():
                yield Case(
                    f"{name}/{noise:g}/{seed}",
                    tags(name, held_out(systems)),
                    partial(measure, system, noise, seed),
                    "noisy" if noise else "exact",
                )


def path_r2(model, truth):
    """Weighted by variance. A second-order model cannot start from a position alone: a miss."""
    try:
        path = model.simulate(truth[0], TIMES)
    except LingpError:
        return records.FAILED["r2"]
    return float(1 - np.sum((path - truth) ** 2) / np.sum((truth - truth.mean(axis=0)) ** 2))


def measure(system, noise, seed, fit, budget):
    paths = [true_path(system, start) for start in STARTS]
    random = np.random.default_rng([seed, *system["name"].encode()])
    measured = paths[0] * (1 + noise * random.standard_normal(paths[0].shape))
    model, times = records.timed(fit, TIMES, measured, replace(budget, seed=seed))
    scores = {start: path_r2(model, path) for start, path in zip(STARTS, paths, strict=True)}
    return scores | {"formula": str(model), "truth": system["slopes"], **times}


def report(data, images):
    systems, runs = read_systems(data), reporting.read_all(read, "systems")
    groups = {"All": set(systems), "Held-out third": held_out(systems)}

    def at(run, noise):
        return [record for case, record in run.items() if f"/{noise:g}/" in case]

    def good(found):
        counts = (sum(record.get(start, 0) > GOOD for record in found) for start in STARTS)
        return "{} / {} of {}".format(*counts, len(found))

    print_table(
        f"Systems with R² above {GOOD} from the first start / the second",
        ["Method", "Proportional noise", *groups, "Median CPU seconds"],
        [
            [
                label,
                f"{noise:.0%}",
                *(good(at(among(run, group), noise)) for group in groups.values()),
                median([record["cpu"] for record in at(run, noise) if "cpu" in record]),
            ]
            for noise in NOISES
            for label, run in runs.items()
        ],
    )
    reporting.print_health(runs)
