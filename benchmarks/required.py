"""Test R² on small samples of the applied tables, with and without requirements that are true."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from benchmarks import records, reporting
from benchmarks.datasets import r2
from benchmarks.methods import fitted_lingp, lingp_settings
from benchmarks.reporting import print_table, share
from benchmarks.runner import Case
from lingp import SymbolicRegressor

# Model-labelled from the columns' meanings, without a look at any fit.
KNOWN = {
    "airquality": ["increasing in Temp", "decreasing in Wind", "increasing in Solar.R"],
    "CASchools": ["increasing in income", "decreasing in lunch", "decreasing in english"],
    "Carseats": ["decreasing in Price", "increasing in CompPrice", "increasing in Advertising"],
    "ChickWeight": ["increasing in Time", "y >= 0"],
    "Computers": [
        *(f"increasing in {part}" for part in ("speed", "hd", "ram", "screen")),
        "decreasing in trend",
    ],
    "diamonds": ["increasing in carat"],
    "GAGurine": ["decreasing in Age", "y >= 0"],
    "Prestige": ["increasing in education", "increasing in income"],
    "UN": ["increasing in fertility", "decreasing in ppgdp", "decreasing in lifeExpF"],
    "wtloss": ["decreasing in Days", "convex in Days"],
}
ROWS = 25
read = partial(records.read, "required")


def fit_lingp(X, y, budget, require=None):
    return fitted_lingp(SymbolicRegressor(require=require, **lingp_settings(budget)).fit(X, y))


METHODS, SEEDS = {"lingp": fit_lingp}, 3


def plan(data, seeds, noises):
    """Cases are TABLE/SEED/with or without."""
    for seed in range(seeds):
        for name, known in KNOWN.items():
            for told, require in (("with", known), ("without", None)):
                work = partial(measure, data / "applied" / f"{name}.csv", require, seed)
                yield Case(f"{name}/{seed}/{told}", {name}, work, told)


def measure(path, require, seed, fit, budget):
    X = pd.read_csv(path).sample(frac=1, random_state=seed)
    y = X.pop("target").to_numpy()
    fit, budget = partial(fit, require=require), replace(budget, seed=seed)
    fitted, times = records.timed(fit, X[:ROWS], y[:ROWS], budget)
    score, objects = r2(y[ROWS:], fitted.predict(X[ROWS:])), bool(fitted.model.objections)
    return {"r2": score, "objects": objects, "formula": fitted.formula, **times}


def report(data, images):
    runs, rows = reporting.read_all(read, "required"), []
    for label, run in runs.items():
        for told in ("with", "without"):
            own = [record for case, record in run.items() if case.endswith(f"/{told}")]
            scores = np.array([record.get("r2", 0) for record in own])
            objections = share([record.get("objects", False) for record in own])
            seconds = np.mean([record.get("cpu", np.nan) for record in own])
            rows.append([label, told, scores.clip(0).mean(), scores.min(), objections, seconds])
    headings = ["Method", "Requirements", "Mean, floored at 0", "Worst", "Objections", "CPU s"]
    print_table(f"Test R² from {ROWS} rows", headings, rows)
    reporting.print_health(runs)
