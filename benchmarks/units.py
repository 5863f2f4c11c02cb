"""Laws recovered with their columns' units, and without them."""

import csv
from dataclasses import replace
from functools import partial

from benchmarks import records, reporting
from benchmarks.datasets import held_out, r2, read_laws
from benchmarks.methods import fitted_lingp, lingp_settings
from benchmarks.reporting import among, print_table, share
from benchmarks.runner import Case, tags
from benchmarks.symbolic import RECOVERED, verdict
from lingp import SymbolicRegressor

CONDITIONS = {"exact": (0, 1000), "noisy": (0.01, 1000), "30-rows": (0.01, 30)}
read = partial(records.read, "units")


def fit_lingp(X, y, budget, units=None):
    return fitted_lingp(SymbolicRegressor(units=units, **lingp_settings(budget)).fit(X, y))


METHODS, SEEDS = {"lingp": fit_lingp}, 1


def read_units(data):
    """Return {law: {x0: unit, ..., y: unit}}."""
    with (data / "formulas.csv").open() as file:
        order = {
            row["name"]: [variable.split(":")[0] for variable in row["variables"].split(";")]
            for row in csv.DictReader(file)
        }
    with (data / "units.csv").open() as file:
        return {
            row["name"]: {"y": row["target"]}
            | {
                f"x{order[row['name']].index(name)}": unit
                for name, unit in (variable.split(":") for variable in row["variables"].split(";"))
            }
            for row in csv.DictReader(file)
        }


def plan(data, seeds, noises):
    """Cases are LAW/CONDITION/with or without/SEED."""
    published, known = read_laws(data / "formulas.csv"), read_units(data)
    for seed in range(seeds):
        for condition, (noise, rows) in CONDITIONS.items():
            for name in known:
                for told, units in (("with", known[name]), ("without", None)):
                    yield Case(
                        f"{name}/{condition}/{told}/{seed}",
                        tags(name, held_out(published)),
                        partial(measure, published[name], units, noise, rows, seed),
                        f"{condition}-{told}",
                    )


def measure(law, units, noise, rows, seed, fit, budget):
    sample, budget = law.sample(noise, 2 * seed, rows), replace(budget, seed=seed)
    fitted, times = records.timed(partial(fit, units=units), *sample, budget)
    X, y = law.sample(0, 2 * seed + 1)
    score = r2(y, fitted.predict(X))
    recovered = score > 0.5 and verdict(law, fitted.formula) in RECOVERED
    return {
        "recovered": recovered,
        "r2": score,
        "formula": fitted.formula,
        "truth": law.formula,
        **times,
    }


def report(data, images):
    published, runs = read_laws(data / "formulas.csv"), reporting.read_all(read, "units")
    groups = {"All": set(published), "Held-out third": held_out(published)}

    def recovered(run, kind):
        return share([r.get("recovered", False) for case, r in run.items() if kind in case])

    print_table(
        "Laws recovered",
        ["Method", "Data", "Units", *groups],
        [
            [label, condition, told]
            + [recovered(among(run, group), f"/{condition}/{told}/") for group in groups.values()]
            for label, run in runs.items()
            for condition in CONDITIONS
            for told in ("with", "without")
        ],
    )
    reporting.print_health(runs)
