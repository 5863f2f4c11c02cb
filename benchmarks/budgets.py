"""Whether `max_time` is kept and Ctrl-C answered on awkward tables, and what the model is worth."""

import os
import signal
import threading
import time
import warnings
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.integrate import solve_ivp
from sklearn.base import clone, is_classifier
from sklearn.linear_model import LogisticRegression, RidgeCV

from lingp import SymbolicClassifier, SymbolicDynamics, SymbolicRegressor

TEST_ROWS = 2000
LINE_ROWS = 20_000
PRESSES = (0.3, 0.6, 0.9)  # As shares of the time that the fit takes.


class Case(NamedTuple):
    estimator: Any
    X: Any
    y: Any
    test: tuple
    stated: dict = {}  # noqa: RUF012


def split(estimator, X, y, **stated):
    test = X[-TEST_ROWS:], y[-TEST_ROWS:]
    return Case(estimator, X[:-TEST_ROWS], y[:-TEST_ROWS], test, stated)


def classes(count, random):
    X = random.normal(size=(6000 + TEST_ROWS, 12))
    scores = np.column_stack([X, X[:, 0] * X[:, 1]]) @ random.normal(size=(13, count))
    return split(SymbolicClassifier(), X, (scores + random.gumbel(size=scores.shape)).argmax(1))


def targets(count, random):
    X = random.uniform(1, 3, (6000 + TEST_ROWS, 12))
    terms = np.column_stack([X[:, :4], X[:, 4] * X[:, 5], np.sin(3 * X[:, 6])])
    Y = terms @ random.normal(size=(6, count))
    return split(SymbolicRegressor(), X, Y + random.normal(0, 0.3, Y.shape))


def curved(rows, columns, random, stated=None, noise=np.random.Generator.normal, **options):
    X = random.uniform(1, 3, (rows + TEST_ROWS, columns))
    y = X[:, 0] * np.sin(X[:, 1] * X[:, 2]) + X[:, 3] ** 2 / X[:, 4]
    y += 0.3 * noise(random, size=len(X))
    return split(SymbolicRegressor(**options), X, y, **stated or {})


def heavy_tails(random):
    return curved(20_000, 10, random, noise=partial(np.random.Generator.standard_t, df=3))


def grouped(random):
    return curved(20_000, 10, random, {"groups": np.arange(20_000) % 1000})


def per_group(random, **options):
    group = np.arange(20_000 + TEST_ROWS) % 1000
    X = pd.DataFrame({"t": random.uniform(0, 5, len(group)), "group": group})
    heights, rates = random.uniform(1, 3, 1000), random.uniform(0.3, 1, 1000)
    y = heights[group] * np.exp(-rates[group] * X["t"]) + random.normal(0, 0.03, len(group))
    return split(SymbolicRegressor(per="group", **options), X, y.to_numpy())


def seasons(random):
    t = np.arange(20_000 + TEST_ROWS, dtype=float)
    y = t / 4000 + np.sin(t / 58.13) + 0.5 * np.cos(t / 1.114) + random.normal(0, 0.3, len(t))
    return split(SymbolicRegressor(), t[:, None], y, ordered=True)


def system(rows, random):
    def slopes(_, u):
        return 10 * (u[1] - u[0]), u[0] * (28 - u[2]) - u[1], u[0] * u[1] - 8 / 3 * u[2]

    t = np.arange(rows) / 100
    path = solve_ivp(slopes, t[[0, -1]], (-8, 7, 27), t_eval=t, rtol=1e-9).y.T
    return Case(SymbolicDynamics(), t, path + random.normal(0, 0.1, path.shape), (t, path))


CASES = {
    "400 rows": partial(curved, 400, 5),
    "10 classes": partial(classes, 10),
    "40 classes": partial(classes, 40),
    "30 targets": partial(targets, 30),
    "2,000 columns": partial(curved, 5000, 2000),
    "1,000,000 rows": partial(curved, 1_000_000, 10),
    "1,000 groups": grouped,
    "1,000 groups, per": per_group,
    "1,000 groups, per, a form": partial(per_group, forms=["a*exp(-k*t)"]),
    "Heavy tails": heavy_tails,
    "Seasons": seasons,
    "A requirement": partial(curved, 5000, 10, require=["increasing in x3"]),
    "A form": partial(curved, 5000, 10, forms=["a*x0*sin(b*x1*x2) + c*x3"]),
    "Hold-out selection": partial(curved, 100_000, 10, selection="holdout"),
    "Genetic search": partial(curved, 100_000, 10, search="genetic"),
    "A system": partial(system, 1000),
    "A system, 10,000 rows": partial(system, 10_000),
}


def fitted(case, seconds):
    """The estimator, and when it returned."""
    estimator = clone(case.estimator).set_params(max_time=seconds)
    return estimator.fit(case.X, case.y, **case.stated), time.perf_counter()


def score(estimator, case):
    """Accuracy or R² on new rows; for a chaotic system, R² on the start of its path."""
    if not isinstance(estimator, SymbolicDynamics):
        return estimator.score(*case.test)
    t, path = (part[:100] for part in case.test)
    return (
        1 - np.mean((np.asarray(estimator.simulate(path[0], t)) - path) ** 2) / path.var(0).mean()
    )


def linear_score(case):
    if isinstance(case.estimator, SymbolicDynamics):
        return np.nan
    line = LogisticRegression() if is_classifier(case.estimator) else RidgeCV(np.logspace(0, 5, 6))
    return line.fit(case.X[:LINE_ROWS], case.y[:LINE_ROWS]).score(*case.test)


def seconds_to_stop(case, seconds, delay):
    """From a Ctrl-C after `delay` to a model or, before any search, to KeyboardInterrupt."""
    timer = threading.Timer(delay, os.kill, (os.getpid(), signal.SIGINT))
    pressed = time.perf_counter() + delay
    try:
        timer.start()
        fitted(case, seconds)
        timer.cancel()
        timer.join()
    except KeyboardInterrupt:
        pass
    return max(time.perf_counter() - pressed, 0.0)


def run(quick):
    signal.signal(signal.SIGINT, signal.default_int_handler)
    warnings.simplefilter("ignore")
    limits = (3,) if quick else (1, 3, 10)
    heads = [
        *(f"Time / {limit} s | Score" for limit in limits),
        "Linear model | Ctrl-C | Least time",
    ]
    print(f"| Table | {' | '.join(heads)} |\n|{'---|' * (2 + 2 * len(heads))}")
    for name, make in CASES.items():
        case, cells, taken = make(random=np.random.default_rng(0)), [], {}
        fitted(case, 0.5)  # Compiles and imports.
        for limit in limits:
            began = time.perf_counter()
            estimator, ended = fitted(case, limit)
            taken[limit] = ended - began
            cells += [f"{taken[limit] / limit:.2f}", f"{score(estimator, case):.3f}"]
        wait = max(seconds_to_stop(case, 3, share * taken[3]) for share in PRESSES)
        began = time.perf_counter()
        least = fitted(case, 1e-3)[1] - began
        cells += [f"{linear_score(case):.3f}", f"{wait:.2f} s", f"{least:.2f} s"]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)
