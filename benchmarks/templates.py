"""Composed laws, found with their outer form given as a template and without it."""

from functools import partial

import numpy as np

from benchmarks import records, reporting
from benchmarks.datasets import held_out
from benchmarks.methods import lingp_settings
from benchmarks.reporting import print_table, share
from benchmarks.runner import Case, tags
from lingp import Program

SEEDS, ROWS, NOISE = 1, 500, 0.001
LAWS = {  # The template, then its parts. Every input is uniform from 1 to 3.
    "activation": ("?(a, b)*exp(-?(c)/t)", "1.7*a/(0.6 + b) + 0.4*b", "0.8*c**2 + 1.3/c"),
    "damped": ("exp(-?(a)*t)*cos(?(b, c)*t)", "0.2*sqrt(a) + 0.05*a**2", "0.7*b + 1.1/c"),
    "saturation": ("?(a, b)*t/(?(c, d) + t)", "2.3*a*log(b + 0.7)", "0.4*c**2/d + 0.3"),
    "gate": ("?(a)/(1 + exp(?(b, c) - 2*t))", "1.4*a**2 + 3.1/a", "1.2*b*sqrt(c) + 0.6/b"),
    "power": ("?(a, b)*t**?(c)", "0.9*a + 2.2*exp(-0.8*b)", "0.5*log(c) + 0.9/c"),
    "peak": ("?(a)*exp(-(t - ?(b))**2/?(c))", "2.5/(a + 0.4)", "1.1*b**0.8", "0.3*c**2 + 0.5"),
    "quadrature": ("sqrt(?(a, b)**2 + (t*?(c, d))**2)", "1.8*a**2/b + 1.2", "0.7*c + 0.9*log(d)"),
    "parallel": ("1/(t/?(a, b) + 1/?(c, d))", "3.2*a*b + 1.5*a", "1.3*c**2 + 2.4/d"),
    "mixture": (
        "?(a, b)*sin(t) + ?(c, d)*cos(2*t)",
        "1.6*a/(b + 0.8)",
        "0.5*c*exp(-0.6*d) + 0.3*d",
    ),
    "logarithm": ("?(a)*log(1 + t*?(b, c))", "0.8*a**1.6 + 1.1", "2.1*b**2/(c + 0.5)"),
    "relaxation": ("?(a) + ?(b)*exp(-t/?(c))", "0.9*log(a)", "4.2*b/(b + 1.3)", "0.4*c**1.5 + 0.3"),
    "switch": ("k*tanh(?(a, b) - t) + ?(c)", "0.6*a*sqrt(b) + 0.8/a", "0.7*sin(1.9*c)"),
}
read = partial(records.read, "templates")


def fit(template, X, y, budget):
    from lingp import SymbolicRegressor

    options = {"forms": [template], "search": None} if template else {}
    return SymbolicRegressor(**options, **lingp_settings(budget)).fit(X, y).model_


METHODS = {"lingp": fit, "free": lambda template, X, y, budget: fit(None, X, y, budget)}


def warm_up(fit):
    from benchmarks.methods import Budget

    x = np.linspace(1, 2, 50)
    fit("?(x)", {"x": x}, np.sin(3 * x) + x % 0.1, Budget(effort=0.02))


def plan(data, seeds, noises):
    for seed in range(seeds):
        for name in LAWS:
            yield Case(f"{name}/{seed}", tags(name, held_out(LAWS)), partial(measure, name, seed))


def measure(name, seed, fit, budget):
    """Found: within 1% of the law's spread on a box twice as wide, at up to twice its size."""
    from lingp import Form

    template, *parts = LAWS[name]
    law = Program.parse("k = 2.4; " + Form(template).filled(parts).text)
    rng = np.random.default_rng([seed, *name.encode()])
    X, beyond = ({n: rng.uniform(1, high, ROWS) for n in law.variables} for high in (3, 5))
    y, truth = law.evaluate(X), law.evaluate(beyond)
    model, times = records.timed(
        fit, template, X, y + NOISE * y.std() * rng.normal(size=ROWS), budget
    )
    miss = np.sqrt(np.mean((model.outputs(beyond)[:, 0] - truth) ** 2)) / truth.std()
    found = bool(miss < 0.01 and model.size <= 2 * law.size)
    return {"found": found, "miss": float(miss), "formula": str(model), "truth": str(law), **times}


def report(data, images):
    runs, held = reporting.read_all(read, "templates"), held_out(LAWS)
    print_table(
        "Laws found",
        ["Method", "Tuning", "Held out"],
        [
            [
                label,
                *(
                    share(
                        [
                            r.get("found", False)
                            for c, r in run.items()
                            if (c.split("/")[0] in held) == is_held
                        ]
                    )
                    for is_held in (False, True)
                ),
            ]
            for label, run in runs.items()
        ],
    )
    reporting.print_health(runs)
