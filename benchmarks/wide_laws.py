"""Laws with their real constants and inputs over decades, exact and with proportional noise."""

from dataclasses import replace
from functools import partial

import numpy as np

from benchmarks import records, reporting
from benchmarks.datasets import held_out, read_laws
from benchmarks.methods import REGRESSORS
from benchmarks.reporting import among, print_table, share
from benchmarks.runner import Case, tags
from benchmarks.symbolic import size

METHODS, SEEDS = REGRESSORS, 1
TOLERANCES = {0: 1e-6, 0.03: 0.01}  # For each proportional noise, the relative error allowed.
LEAST_CLOSE, SPARE_SIZE = 0.9, 2
read = partial(records.read, "wide_laws")


def plan(data, seeds, noises):
    """Cases are LAW/NOISE/SEED."""
    laws = read_laws(data / "wide_laws.csv")
    for seed in range(seeds):
        for noise in TOLERANCES:
            for name, law in laws.items():
                yield Case(
                    f"{name}/{noise:g}/{seed}",
                    tags(name, held_out(laws), law.suite),
                    partial(measure, law, noise, seed),
                    "noisy" if noise else "exact",
                )


def measure(law, noise, seed, fit, budget):
    X, y = law.sample(0, 2 * seed)
    y *= 1 + noise * np.random.default_rng([seed, 1]).standard_normal(len(y))
    budget = replace(budget, seed=seed, law=True, noise_free=noise == 0)
    fitted, times = records.timed(fit, X, y, budget)
    X, y = law.sample(0, 2 * seed + 1)
    close = float(np.mean(np.abs(fitted.predict(X) - y) <= TOLERANCES[noise] * np.abs(y)))
    formula = fitted.formula
    found = close >= LEAST_CLOSE and bool(formula)
    found = found and size(formula) <= SPARE_SIZE * size(law.formula)
    return {"found": found, "close": close, "formula": formula, "truth": law.formula, **times}


def report(data, images):
    laws, runs = read_laws(data / "wide_laws.csv"), reporting.read_all(read, "wide_laws")
    groups = {"All": set(laws), "Held-out third": held_out(laws)}
    for name, law in laws.items():
        groups.setdefault(law.suite, set()).add(name)

    def found(run, noise):
        return share([r.get("found", False) for c, r in run.items() if f"/{noise:g}/" in c])

    print_table(
        "Wide laws found",
        ["Method", "Proportional noise", *groups],
        [
            [label, f"{noise:.0%}", *(found(among(run, group), noise) for group in groups.values())]
            for noise in TOLERANCES
            for label, run in runs.items()
        ],
    )
    reporting.print_health(runs)
