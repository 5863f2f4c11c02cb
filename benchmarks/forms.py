"""Fitting given equations: NIST's certified problems, and forms from several fields."""

import csv
from functools import partial

import numpy as np
import pandas as pd
import sympy
from scipy.optimize import curve_fit

from benchmarks import field_forms, records, reporting
from benchmarks.datasets import held_out
from benchmarks.reporting import median, print_table, share
from benchmarks.runner import Case, tags
from lingp import Program

SEEDS = 3
STARTS = {"no-start": None, "far": "start_far", "near": "start_near"}
CERTIFIED_DIGITS = 11
read = partial(records.read, "forms")


def fit_lingp(text, inputs, y, start, seed):
    """Each constant's value and standard error, by name."""
    from lingp import Form, SymbolicRegressor

    options = {"search": None, "loss": "squared", "n_jobs": 1, "random_state": seed}
    model = SymbolicRegressor(forms=[Form(text, start)], **options).fit(inputs, y).model_
    return {c.name: (c.value, c.standard_error) for c in model.constants}


def fit_scipy(text, inputs, y, start, seed):
    """Without starts, from its default of all ones."""
    names = [name for name in Program.parse(text).variables if name not in inputs]
    symbols = {name: sympy.Symbol(name) for name in (*inputs, *names)}
    expression = sympy.sympify(text, symbols | {"max": sympy.Function("maximum")})
    function = sympy.lambdify(list(symbols.values()), expression, "numpy")
    first = [start.get(name, 1.0) for name in names]
    try:
        values, covariance = curve_fit(
            lambda _, *values: function(*inputs.values(), *values), None, y, first, maxfev=20_000
        )
    except RuntimeError:
        values, covariance = np.array(first), np.full((len(names), len(names)), np.inf)
    return dict(zip(names, zip(values, np.sqrt(covariance.diagonal()), strict=True), strict=True))


METHODS = {"lingp": fit_lingp, "scipy": fit_scipy}


def warm_up(fit):
    x = np.linspace(1, 2, 20)
    fit("a*x**b", {"x": x}, x + np.sin(x), {}, 0)


def plan(data, seeds, noises):
    """Cases are NAME/START/SEED."""
    with (data / "curves.csv").open() as file:
        problems = list(csv.DictReader(file))
    for seed in range(seeds):
        for row in problems:
            for start, column in STARTS.items():
                measured = partial(measure_nist, data, row, column, seed)
                yield Case(f"{row['name']}/{start}/{seed}", {row["name"], "nist"}, measured, start)
        for name in field_forms.FORMS:
            labels = tags(name, held_out(field_forms.FORMS), "fields")
            yield Case(f"{name}/no-start/{seed}", labels, partial(measure, name, seed), "no-start")


def measure(name, seed, fit, budget):
    text, inputs, truth, y = field_forms.sample(name, seed)
    found, times = records.timed(fit, text, inputs, y, {}, seed)
    return {"ratio": squares(text, inputs, y, found) / np.sum((y - truth) ** 2), **times}


def measure_nist(data, row, column, seed, fit, budget):
    frame = pd.read_csv(data / "curves" / f"{row['name']}.csv", float_precision="round_trip")
    y, text = frame.pop("target").to_numpy(float), row["form"]
    inputs = {name: frame[name].to_numpy(float) for name in frame}

    def numbered(column):
        return {f"b{k}": float(x) for k, x in enumerate(row[column].split(), 1)}

    found, times = records.timed(fit, text, inputs, y, numbered(column) if column else {}, seed)
    ratio = squares(text, inputs, y, found) / float(row["residual_sum_of_squares"])
    # A sum's like terms may come in any order, so constants are paired by size.
    ours = np.array(sorted(found.values(), key=lambda pair: abs(pair[0])))
    pairs = zip(numbered("certified").values(), numbered("certified_errors").values(), strict=True)
    certified = np.array(sorted(pairs, key=lambda pair: abs(pair[0])))
    with np.errstate(all="ignore"):
        digits = np.nan_to_num(-np.log10(abs(ours / certified - 1))).clip(0, CERTIFIED_DIGITS)
    return {
        "ratio": ratio,
        "digits": digits[:, 0].min(),
        "error_digits": digits[:, 1].min(),
        **times,
    }


def squares(text, inputs, y, found):
    values = Program.parse(text).evaluate(inputs | {name: x for name, (x, _) in found.items()})
    return float(np.nan_to_num(np.sum((y - values) ** 2), nan=1e300, posinf=1e300))


def report(data, images):
    runs, held = reporting.read_all(read, "forms"), held_out(field_forms.FORMS)

    def select(run, start, wanted):
        return [r for case, r in run.items() if wanted(case.split("/")[0]) and f"/{start}/" in case]

    def seconds(some):
        return median([record["cpu"] for record in some if "cpu" in record])

    print_table(
        "NIST's problems",
        [
            "Method",
            "Start",
            "Fits",
            "Sum within 0.1%",
            "Constants to 6 digits",
            "Errors to 3",
            "Seconds",
        ],
        [
            [
                label,
                start,
                len(some),
                share([record.get("ratio", 2) < 1.001 for record in some]),
                share([record.get("digits", 0) >= 6 for record in some]),
                share([record.get("error_digits", 0) >= 3 for record in some]),
                seconds(some),
            ]
            for start in STARTS
            for label, run in runs.items()
            if (some := select(run, start, lambda name: name not in field_forms.FORMS))
        ],
    )
    print_table(
        "Forms from several fields, without starts",
        ["Method", "Forms", "Fits", "As good as the true constants", "Seconds"],
        [
            [label, title, len(some), share([r.get("ratio", 2) <= 1 for r in some]), seconds(some)]
            for title, names in {"tuning": set(field_forms.FORMS) - held, "held out": held}.items()
            for label, run in runs.items()
            if (some := select(run, "no-start", names.__contains__))
        ],
    )
    reporting.print_health(runs)
