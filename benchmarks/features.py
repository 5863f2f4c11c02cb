"""Test R² of ridge regression on the features of lingp's transformer, and on gplearn's."""

import time
from functools import partial

import numpy as np
from sklearn.linear_model import RidgeCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks import records, reporting, tables
from benchmarks.methods import Fitted, lingp_settings

SEEDS = 3
read, plan = partial(records.read, "features"), tables.plan


def ridge_on(transformer, X, y):
    ridge = make_pipeline(StandardScaler(), RidgeCV(np.logspace(-4, 4, 17)))
    ridge.fit(transformer.transform(X), y)
    return Fitted(lambda rows: ridge.predict(transformer.transform(rows)))


def fit_lingp(X, y, budget):
    from lingp import SymbolicTransformer

    return ridge_on(SymbolicTransformer(**lingp_settings(budget)).fit(X, y), X, y)


def fit_gplearn(X, y, budget):
    """With the operators of its manual's example, a generation at a time until the time is up."""
    from gplearn.genetic import SymbolicTransformer

    functions = ("add", "sub", "mul", "div", "sqrt", "log", "abs", "neg", "inv", "max", "min")
    transformer = SymbolicTransformer(
        function_set=functions,
        parsimony_coefficient=0.0005,
        generations=1,
        warm_start=True,
        random_state=budget.seed,
    )
    end = time.perf_counter() + budget.seconds
    transformer.fit(X, y)
    while time.perf_counter() < end:
        transformer.set_params(generations=transformer.generations + 1).fit(X, y)
    return ridge_on(transformer, X, y)


METHODS = {"lingp": fit_lingp, "gplearn": fit_gplearn}


def report(data, images):
    scores = {
        label: tables.floored(run) for label, run in reporting.read_all(read, "features").items()
    }
    reporting.print_table(
        "Ridge on each transformer's features",
        ["lingp", "Peer", *reporting.CONTEST],
        [
            [*pair, *reporting.contest(*(scores[label] for label in pair))]
            for pair in reporting.rivals(scores)
        ],
    )
    reporting.print_by_table("Mean R² by table", scores, set())
