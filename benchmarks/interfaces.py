"""Each command and public function on small and large inputs, beside a yardstick for its job.

Times are CPU seconds. Commands run in this process, so they leave out what `startup` measures.
"""

import contextlib
import gc
import json
import math
import os
import tempfile
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import sympy
from pyarrow import csv
from sklearn.linear_model import LinearRegression

from benchmarks.reporting import print_table
from lingp import Program, SymbolicRegressor, capacity, load, pac
from lingp.cli.app import app
from lingp.fitting import fit as fitting
from lingp.model.export import FORMATS
from lingp.model.front import Front
from lingp.model.model import Model
from lingp.report.page import write_report
from lingp.tables.encoding import Encoding

LAW = "10*sin(pi*x0*x1) + 20*(x2 - 0.5)**2 + 10*x3 + 5*x4"
NAMES = [f"x{j}" for j in range(10)]
LEAST_SECONDS = 0.05


def cpu_seconds(job):
    """The least of a few runs; a slow job runs once."""
    gc.collect()
    times = []
    while sum(times) < LEAST_SECONDS * (4 if len(times) == 1 else 1):
        began = time.process_time()
        job()
        times.append(time.process_time() - began)
    return min(times)


def law(x0, x1, x2, x3, x4, **_):
    return 10 * np.sin(np.pi * x0 * x1) + 20 * (x2 - 0.5) ** 2 + 10 * x3 + 5 * x4


def table(rows, seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.uniform(size=(rows, 10)).round(4), columns=NAMES)
    y = (law(**X) + rng.normal(size=rows)).round(3).rename("y")
    X["soil"] = rng.choice(["clay", "loam", "sand"], rows)
    return X, (y + 5 * (X["soil"] == "sand")).rename("y")


def write_csv(name, X, y):
    csv.write_csv(pa.table(X.assign(y=y)), name)  # Ten times as fast as pandas.


def command(line):
    def run_quietly():
        with (
            Path(os.devnull).open("w") as nowhere,
            contextlib.redirect_stdout(nowhere),
            contextlib.redirect_stderr(nowhere),
        ):
            app(line.split(), standalone_mode=False)

    return run_quietly


@contextlib.contextmanager
def search_replayed():
    """The first fit searches, and later ones get its outcome at once: the rest is overhead."""
    search, outcomes = fitting.find_formulas, []

    def replay(*arguments):
        outcomes[:] = outcomes or [search(*arguments)]
        return outcomes[0]

    fitting.find_formulas = replay
    try:
        yield
    finally:
        fitting.find_formulas = search


def table_jobs(rows):
    """Yield (what, job, yardstick's name, yardstick)."""
    (X, y), (X_new, y_new) = table(rows, 0), table(rows, 1)
    write_csv("old.csv", X, y)
    write_csv("new.csv", X_new, y_new)
    start = [f"{LAW} + 5*`soil=sand`"]
    estimator = SymbolicRegressor(effort=0.02, start=start, n_jobs=1)
    linear = "a linear fit", lambda: LinearRegression().fit(pd.get_dummies(X), y)
    numpy = "the formula in pandas", lambda: law(**X_new) + 5 * (X_new["soil"] == "sand")
    pandas = "`read_csv`, `to_csv`", lambda: (pd.read_csv("new.csv")["y"] / 3).to_csv(os.devnull)
    reading = "`read_csv`", lambda: pd.read_csv("new.csv")

    with search_replayed():
        model = estimator.fit(X, y).model_
        yield "`fit` around its search", lambda: estimator.fit(X, y), *linear
        fit = command("fit old.csv --folds 0 --out model.json")
        yield "`lingp fit` around its search", fit, *reading
    yield "`predict`", lambda: estimator.predict(X_new), *numpy
    yield "`certify`", lambda: estimator.certify(X_new, y_new), *linear
    yield "`lingp predict`", command("predict model.json new.csv"), *pandas
    yield "`lingp certify`", command("certify model.json new.csv"), *reading
    yield "`write_report`", lambda: write_report("report.html", model.front, X, y), *linear


def long_formula(terms):
    return " + ".join(f"{k + 1.5}*sin(x{k % 10}*x{k // 10 % 10} + {k}.25)" for k in range(terms))


def formula_jobs(terms):
    text, (X, _) = long_formula(terms), table(1000, 0)
    program, expression = Program.parse(text), sympy.sympify(text)
    model = Model(program, Encoding.numeric(NAMES), ranges=dict.fromkeys(NAMES, (0.0, 1.0)))
    Front([replace(model, error=error) for error in range(30, 0, -1)]).chosen.save("model.json")
    saved = load("model.json")
    columns, function = (
        dict(zip(NAMES, X[NAMES].to_numpy().T, strict=True)),
        sympy.lambdify(NAMES, expression),
    )
    as_json = "JSON in and out", lambda: json.dumps(json.loads(Path("model.json").read_bytes()))
    printing = "SymPy's `str`", lambda: str(expression)

    yield "`Program.parse`", lambda: Program.parse(text), "`sympify`", lambda: sympy.sympify(text)
    evaluate = partial(program.evaluate, columns)
    yield "`evaluate`, 1,000 rows", evaluate, "`lambdify`", lambda: function(**columns)
    yield "`save`, 30 members", lambda: saved.save("copy.json"), *as_json
    yield "`load`, 30 members", lambda: load("model.json"), *as_json
    yield "`lingp show`, 30 members", command("show model.json"), *as_json
    for format in FORMATS:
        yield f"`export({format!r})`", partial(model.export, format), *printing
    yield "`nonscalar_count`", lambda: capacity.nonscalar_count(program), *printing


def theory_jobs(n):
    """The yardstick is one sample of the paper's size, drawn and summed by NumPy."""
    rng, target = np.random.default_rng(0), pac.random_target(n, 0)
    shape = pac.default_sample_size(n), n
    sample = "one sample in NumPy", lambda: rng.integers(2, size=shape) @ target
    yield "`pac.learn`", lambda: pac.learn(target, seed=0), *sample
    yield "`pac.simulate`", lambda: pac.simulate(n // 2, n // 2, seed=0), *sample
    yield "`pac.expected_time`", lambda: pac.expected_time(n // 2, n // 2), *sample
    yield "`pac.sample_size_for`", lambda: pac.sample_size_for(n, 0.99), *sample
    yield "`lingp pac shifts`", command(f"pac shifts {n} {n} --sample-size {shape[0]}"), *sample
    yield "`capacity.vc_bound`", lambda: capacity.vc_bound(n, n), *sample


def validation_jobs(rows, effort):
    write_csv("old.csv", *table(rows, 0))
    with_folds, without = (command(f"fit old.csv --effort {effort} --folds {k}") for k in (5, 0))
    yield "`lingp fit`, five folds", with_folds, "no folds", without


def compare(title, jobs):
    rows = []
    for what, job, name, yardstick in jobs:
        ours, theirs = cpu_seconds(job), cpu_seconds(yardstick)
        rows.append([what, milliseconds(ours), name, milliseconds(theirs), f"{ours / theirs:.3g}×"])
    print_table(title, ["Job", "CPU ms", "Yardstick", "CPU ms", "Ratio"], rows)


def milliseconds(seconds):
    return f"{1000 * seconds:,.{max(0, -2 - math.floor(math.log10(seconds)))}f}"


def run(quick):
    many, terms, n = (20_000, 50, 64) if quick else (1_000_000, 150, 256)
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for jobs in (table_jobs(200), formula_jobs(3), theory_jobs(8)):
            for _, job, *_ in jobs:  # Imports and compilation are not to count.
                job()
        gc.freeze()
        compare("200 rows of 10 numbers and a category", table_jobs(200))
        compare(f"{many:,} rows of 10 numbers and a category", table_jobs(many))
        for count in (3, terms):
            compare(f"A formula of {count} terms", formula_jobs(count))
        for weights in (16, n):
            compare(f"{weights} weights", theory_jobs(weights))
        effort = 0.05 if quick else 0.3
        compare(f"Cross-validation: 200 rows, effort {effort}", validation_jobs(200, effort))
