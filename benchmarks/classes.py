"""Accuracy, log loss and size on tables with classes."""

from dataclasses import replace
from functools import partial

import numpy as np
from scipy.stats import gmean
from sklearn.metrics import log_loss

from benchmarks import records, reporting
from benchmarks.datasets import held_out, read_tables, split
from benchmarks.methods import CLASSIFIERS
from benchmarks.reporting import CONTEST, among, contest, median, print_table, rivals
from benchmarks.runner import Case, tags
from benchmarks.tables import median_size

METHODS, SEEDS = CLASSIFIERS, 3
MOST_SMALL_ROWS = 400
read = partial(records.read, "classes")


def plan(data, seeds, noises):
    tables = read_tables(data / "classification")
    for seed in range(seeds):
        for name, (X, y) in tables.items():
            parts = split(X, np.unique(y, return_inverse=True)[1], seed, stratify=True)
            named = tags(name, held_out(tables), "small" if name in small(tables) else "large")
            yield Case(f"{name}/{seed}", named, partial(measure, parts, seed))


def small(tables):
    return {name for name, (_, y) in tables.items() if len(y) <= MOST_SMALL_ROWS}


def measure(parts, seed, fit, budget):
    X_train, X_test, y_train, y_test = parts
    fitted, times = records.timed(fit, X_train, y_train, replace(budget, seed=seed))
    odds = np.nan_to_num(fitted.predict_proba(X_test), nan=1e-9)
    probabilities = odds / odds.sum(axis=1, keepdims=True)
    return {
        "accuracy": float(np.mean(fitted.predict(X_test) == y_test)),
        "log_loss": float(log_loss(y_test, probabilities, labels=np.unique(y_train))),
        "formula": fitted.formula,
        "size": fitted.model and fitted.model.size,  # A shared step counts once.
        **times,
    }


def column(run, key):
    return {case: record[key] for case, record in run.items()}


def summary(run):
    accuracy, loss = (
        list(reporting.means_by_table(column(run, key)).values())
        for key in ("accuracy", "log_loss")
    )
    formulas = [record for record in run.values() if record.get("formula")]
    sizes = median_size(formulas), median([record["size"] for record in formulas])
    return len(accuracy), len(run), np.mean(accuracy), np.mean(loss), *sizes


def print_log_loss_ratios(runs, tables):
    def ratio(run, group):
        cases = among(run, group).keys() & runs["logistic"].keys()
        ours, theirs = (
            reporting.means_by_table({case: side[case]["log_loss"] for case in cases})
            for side in (run, runs["logistic"])
        )
        return float(gmean([ours[table] / theirs[table] for table in ours])) if cases else None

    groups = {"All": tables, "Small": small(tables), "Held-out third": held_out(tables)}
    print_table(
        "Log loss over a tuned logistic regression's, as the geometric mean over the tables",
        ["Method", *groups],
        [
            [label, *(ratio(run, group) for group in groups.values())]
            for label, run in runs.items()
            if "logistic" in runs and label != "logistic"
        ],
    )


def report(data, images):
    runs = reporting.read_all(read, "classes")
    names = read_tables(data / "classification")
    scores = {label: column(run, "accuracy") for label, run in runs.items()}
    for title, group in (("All tables", names), ("Held-out third", held_out(names))):
        print_table(
            title,
            [
                "Method",
                "Tables",
                "Runs",
                "Accuracy",
                "Log loss",
                "Median size",
                "With shared steps",
            ],
            [[label, *summary(some)] for label, run in runs.items() if (some := among(run, group))],
        )
        print_table(
            f"{title}: accuracy head to head",
            ["lingp", "Peer", *CONTEST],
            [[*pair, *contest(*(among(scores[x], group) for x in pair))] for pair in rivals(runs)],
        )
    print_log_loss_ratios(runs, names)
    losses = {label: {c: -r["log_loss"] for c, r in run.items()} for label, run in runs.items()}
    reporting.print_by_table("Mean log likelihood by table", losses, held_out(names))
    reporting.print_by_table("Mean accuracy by table", scores, held_out(names))
    reporting.print_health(runs)
    reporting.plot_by_table(images, "classes", scores, "mean accuracy")
