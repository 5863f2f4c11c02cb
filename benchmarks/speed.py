"""The training error that a budget buys at equal size, on the tables of 300 rows or more.

Run it under several labels, such as two budgets or two versions. The report divides each label's
errors by those of every other, on the cases that both have.
"""

from dataclasses import replace
from functools import partial
from itertools import combinations

import numpy as np

from benchmarks import records, reporting, tables
from benchmarks.datasets import r2
from benchmarks.methods import REGRESSORS

METHODS, SEEDS = REGRESSORS, 3
LEAST_ROWS, SIZES = 300, (10, 20, 40)
read = partial(records.read, "speed")


def measure(parts, seed, fit, budget):
    X_train, X_test, y_train, y_test = parts
    fitted, times = records.timed(fit, X_train, y_train, replace(budget, seed=seed))
    shares = [(m.size, 1 - r2(y_train, m.predict(X_train, 1))) for m in fitted.front]
    errors = [min([1.0, *(share for size, share in shares if size <= limit)]) for limit in SIZES]
    return {"errors": errors, "r2": r2(y_test, fitted.predict(X_test)), "formula": "", **times}


plan = partial(tables.plan, least_rows=LEAST_ROWS, measure=measure)


def report(data, images):
    runs, rows = reporting.read_all(read, "speed"), []
    for first, second in combinations(runs, 2):
        pairs = [(r, runs[second][case]) for case, r in runs[first].items() if case in runs[second]]
        ratios = np.exp(np.mean([np.log(a["errors"]) - np.log(b["errors"]) for a, b in pairs], 0))
        scores = np.mean([[max(record["r2"], 0) for record in pair] for pair in pairs], axis=0)
        rows.append([f"{first} / {second}", len(pairs), *ratios, *scores])
    sizes = [f"Error at size {size}" for size in SIZES]
    reporting.print_table(
        "Geometric means of ratios", ["Labels", "Runs", *sizes, "Test R², first", "Second"], rows
    )
    reporting.print_health(runs)
