"""Curves from 8, 15 and 30 even steps, with noise of 3% of the curve's range.

A fit is judged by its root mean squared distance from the true curve, in units of the noise's σ:
within the rows' range, and on the quarter of that range that follows it.
"""

import csv
import re
from dataclasses import replace
from functools import partial

import numpy as np

from benchmarks import records, reporting
from benchmarks.datasets import Law, held_out
from benchmarks.methods import REGRESSORS
from benchmarks.reporting import among, median, print_table, share
from benchmarks.runner import Case, tags
from benchmarks.tables import median_size

METHODS, SEEDS = REGRESSORS, 2
ROWS, NOISE = (8, 15, 30), 0.03
MOST_NIST_ROWS = 40
read = partial(records.read, "few_rows")


def curve(suite, formula, low, high):
    return Law(suite, re.sub(r"\bx\b", "x0", formula), np.array([low]), np.array([high]))


shape, other = partial(curve, "shape"), partial(curve, "other")
CURVES = {
    # A power, exponential, saturation, logistic, peak or wave, which any curve fitter offers.
    "metabolism": shape("68*x**0.74", 2, 600),
    "cooling": shape("22.5 + 71*exp(-x/840)", 0, 2400),
    "enzyme": shape("0.42*x/(0.0031 + x)", 0.0005, 0.02),
    "population": shape("197/(1 + exp(-(x - 1913)/31))", 1800, 1990),
    "absorbance": shape("0.05 + 0.83*exp(-(x - 521)**2/1150)", 460, 580),
    "daylight": shape("12.2 + 4.1*sin(0.0172*x - 1.37)", 0, 450),
    "culture": shape("1300*exp(0.37*x)", 0, 8),
    "braking": shape("0.0063*x**2", 20, 130),
    "line_width": shape("3.2 + 41/(1 + ((x - 1420.4)/0.9)**2)", 1417, 1424),
    "charging": shape("4.8*(1 - exp(-x/0.0022))", 0, 0.008),
    "gas": shape("2470/x", 12, 90),
    "titration": shape("3.1 + 7.4/(1 + exp(-(x - 24.6)/1.9))", 12, 36),
    # None of those shapes.
    "plasma": other("14*(exp(-0.11*x) - exp(-0.62*x))", 0, 20),
    "projectile": other("1.8 + 14.2*x - 4.9*x**2", 0, 2.6),
    "loudness": other("31 + 8.7*log(x)", 5, 400),
    "tumour": other("2100*exp(-5.2*exp(-0.085*x))", 0, 50),
    "inhibition": other("9.3*x/(14 + x + x**2/55)", 2, 200),
    "ringing": other("0.034*exp(-1.9*x)*cos(7.1*x)", 0, 1.2),
    "order_cost": other("5200/x + 0.85*x", 20, 300),
    "recruits": other("6.4*x*exp(-x/380)", 20, 1400),
    "dose_response": other("96*x**2.6/(x**2.6 + 35**2.6)", 2, 110),
    "heat_capacity": other("0.69*x + 0.048*x**3", 0.5, 6),
    "mixing": other("-8.31*(x*log(x) + (1 - x)*log(1 - x))", 0.02, 0.78),
    "hyperbola": other("sqrt(0.81 + (x/1900)**2)", 0, 4000),
}


def nist_curves(data):
    """NIST's certified fits to its short tables, over the range of each table's rows."""
    curves = {}
    with (data / "curves.csv").open() as file:
        for row in csv.DictReader(file):
            x = np.loadtxt(data / "curves" / f"{row['name']}.csv", delimiter=",", skiprows=1)[:, 0]
            if len(x) <= MOST_NIST_ROWS:
                formula = row["form"]
                for number, value in enumerate(row["certified"].split(), 1):
                    formula = formula.replace(f"b{number}", f"({value})")
                curves[row["name"]] = curve("nist", formula, x.min(), x.max())
    return curves


def plan(data, seeds, noises):
    """Cases are CURVE/ROWS/SEED."""
    nist = nist_curves(data)
    held = held_out(CURVES) | held_out(nist)
    for seed in range(seeds):
        for rows in ROWS:
            for name, law in (CURVES | nist).items():
                yield Case(
                    f"{name}/{rows}/{seed}",
                    tags(name, held, law.suite, "nist" if name in nist else "invented"),
                    partial(measure, name, law, rows, seed),
                    f"{rows}-rows",
                )


def measure(name, law, rows, seed, fit, budget):
    inside = np.linspace(law.low, law.high, 200)
    beyond = np.linspace(law.high, law.high + (law.high - law.low) / 4, 50)
    sigma = NOISE * np.ptp(law.values(inside))
    X, rng = np.linspace(law.low, law.high, rows), np.random.default_rng([seed, *name.encode()])
    y = law.values(X) + sigma * rng.standard_normal(rows)
    fitted, times = records.timed(fit, X, y, replace(budget, seed=seed, law=True))

    def distance(grid):
        sigmas = np.sqrt(np.mean((fitted.predict(grid) - law.values(grid)) ** 2)) / sigma
        return float(np.nan_to_num(sigmas, nan=np.inf, posinf=np.inf))

    distances = {"inside": distance(inside), "beyond": distance(beyond)}
    return {**distances, "formula": fitted.formula, "truth": law.formula, **times}


def summary(run, rows):
    some = [record for case, record in run.items() if case.split("/")[1] == str(rows)]
    inside, beyond = ([r.get(key, np.inf) for r in some] for key in ("inside", "beyond"))
    passes = [d <= 1 for d in inside], [d <= 3 for d in beyond]
    return *map(share, passes), median(inside), median_size(some)


def report(data, images):
    runs, nist = reporting.read_all(read, "few_rows"), nist_curves(data)
    groups = {
        "Invented curves": CURVES,
        "Invented curves, held-out third": held_out(CURVES),
        "Common shapes": {name for name, law in CURVES.items() if law.suite == "shape"},
        "Other shapes": {name for name, law in CURVES.items() if law.suite == "other"},
        "NIST's curves": nist,
        "NIST's curves, held-out third": held_out(nist),
    }
    for title, group in groups.items():
        print_table(
            title,
            ["Method", "Rows", "Within 1σ", "Next quarter within 3σ", "Median σ", "Median size"],
            [
                [label, rows, *summary(some, rows)]
                for rows in ROWS
                for label, run in runs.items()
                if (some := among(run, group))
            ],
        )
    reporting.print_health(runs)
