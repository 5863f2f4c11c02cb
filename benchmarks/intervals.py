"""How often a constant's 95% interval holds its true value, in the formula that the search chose.

A formula may be spelled in many ways, so its true constants are those that make it equal the law.
A snapped constant has no interval, so the fits in which one is wrong are counted apart.
"""

from dataclasses import replace
from functools import partial

import numpy as np
from scipy import stats

from benchmarks import records, reporting
from benchmarks.datasets import Law
from benchmarks.methods import REGRESSORS
from benchmarks.realistic import true_constants
from benchmarks.reporting import among, print_table, share
from benchmarks.runner import Case, tags

METHODS, SEEDS = {"lingp": REGRESSORS["lingp"]}, 25
ROWS = 100
LAWS = {  # Each seed draws the constants a and b from 1 to 3.
    "slope": ("{a}*x0", [1], [100], ("log",)),
    "line": ("10*{a} + {b}*x0", [0], [50], ()),
    "power": ("{a}*x0**(0.6*{b})", [1], [30], ("log",)),
    "plane": ("{a}*x0*x1 + 5*{b}*x2", [1, 1, 1], [6, 6, 6], ()),
    "decay": ("40*{a}*exp(-0.1*{b}*x0)", [0], [15], ()),
    "saturation": ("20*{a}*x0/(3*{b} + x0)", [0.5], [50], ("log",)),
}
NOISES = {
    "even": lambda y, rng: 0.03 * np.ptp(y) * rng.standard_normal(len(y)),
    "proportional": lambda y, rng: 0.1 * y * rng.standard_normal(len(y)),
    "heavy-tailed": lambda y, rng: 0.02 * np.ptp(y) * rng.standard_t(3, len(y)),
}
read = partial(records.read, "intervals")


def plan(data, seeds, noises):
    """Cases are LAW/NOISE/SEED."""
    for seed in range(seeds):
        for noise in NOISES:
            for name in LAWS:
                measured = partial(measure, name, noise, seed)
                yield Case(f"{name}/{noise}/{seed}", tags(name, ()), measured, noise)


def measure(name, noise, seed, fit, budget):
    rng = np.random.default_rng([seed, *f"{name}/{noise}".encode()])
    formula, low, high, spacing = LAWS[name]
    a, b = rng.uniform(1, 3, 2)
    law = Law("", formula.format(a=a, b=b), np.array(low), np.array(high), spacing)
    X, y = law.sample(0, rng.integers(2**31), ROWS)
    fitted, times = records.timed(fit, X, y + NOISES[noise](y, rng), replace(budget, seed=seed))
    return {**coverage(fitted.model, law), "formula": fitted.formula, "truth": law.formula, **times}


def coverage(model, law):
    """Whether each interval holds; nothing if no constants make the formula the law."""
    values = np.array(model.program.constants)
    errors = np.array([error or 0.0 for error in model.standard_errors or 0 * values])
    reach = stats.t.ppf(0.975, ROWS - np.count_nonzero(errors)) * errors
    for free in (errors > 0, None):
        if (true := true_constants(model.program, law, free)) is not None:
            held = (np.abs(true - values) <= reach)[errors > 0]
            return {"held": held.tolist(), "wrong_snap": free is None}
    return {}


def report(data, images):
    def summary(run, noise):
        some = [record for case, record in run.items() if f"/{noise}/" in case]
        right = [record for record in some if "held" in record]
        return (
            share(["held" in record for record in some]),
            share([holds for record in right for holds in record["held"]]),
            share([record["wrong_snap"] for record in right]),
        )

    runs = reporting.read_all(read, "intervals")
    for title, group in {"All laws": LAWS, **{name: {name} for name in LAWS}}.items():
        print_table(
            title,
            ["Method", "Noise", "Of the law's form", "Intervals that hold", "With a wrong snap"],
            [
                [label, noise, *summary(some, noise)]
                for noise in NOISES
                for label, run in runs.items()
                if (some := among(run, group))
            ],
        )
    reporting.print_health(runs)
