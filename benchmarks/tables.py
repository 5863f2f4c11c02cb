"""Test R² and size on real tables."""

from dataclasses import replace
from functools import partial

import numpy as np

from benchmarks import records, reporting
from benchmarks.datasets import held_out, r2, read_tables, split
from benchmarks.methods import REGRESSORS
from benchmarks.reporting import CONTEST, among, contest, median, print_table, rivals, share
from benchmarks.runner import Case, tags
from benchmarks.symbolic import parse, size
from lingp import Program

METHODS, SEEDS = REGRESSORS, 3
SUSPECT = {"With min or max": {"min", "max"}, "With a wave": {"sin", "cos", "tan"}}
read = partial(records.read, "tables")


def measure(parts, seed, fit, budget):
    X_train, X_test, y_train, y_test = parts
    fitted, times = records.timed(fit, X_train, y_train, replace(budget, seed=seed))
    predicted = fitted.predict(X_test)
    front = [
        {"formula": str(model), "r2": r2(y_test, model.predict(X_test, 1))}
        for model in fitted.front
    ]
    return {
        "r2": r2(y_test, predicted),
        "formula": fitted.formula,
        "constant": bool(np.ptp(predicted) == 0),
        "front": front,
        **times,
    }


def plan(data, seeds, noises, folder="regression", least_rows=0, measure=measure):
    tables = read_tables(data / folder)
    for seed in range(seeds):
        for name, (X, y) in tables.items():
            if len(y) >= least_rows:
                parts = split(X, y.astype(float), seed)
                yield Case(
                    f"{name}/{seed}", tags(name, held_out(tables)), partial(measure, parts, seed)
                )


def floored(run):
    return {case: max(record["r2"], 0.0) for case, record in run.items()}


def report(data, images, suite="tables", folder="regression"):
    runs = reporting.read_all(partial(records.read, suite), suite)
    names = read_tables(data / folder)
    friedman = {name for name in names if name.startswith("friedman")}
    groups = {"All tables": set(names), "Held-out third": held_out(names)}
    if friedman:
        groups |= {"Friedman tables": friedman, "Without Friedman's": set(names) - friedman}
    print("R² is on the test rows. Means and wins floor each run at 0, then average by table.\n")
    for title, group in groups.items():
        print_group(title, {label: among(run, group) for label, run in runs.items()})
    print_sizes(runs, groups)
    scores = {label: floored(run) for label, run in runs.items()}
    reporting.print_by_table("Mean R² by table", scores, held_out(names))
    reporting.print_health(runs)
    reporting.plot_by_table(images, suite, scores, "mean test R²")


def print_group(title, runs):
    def summary(run):
        means = list(reporting.means_by_table(floored(run)).values())
        worst = min(record["r2"] for record in run.values())
        seconds = median([record["seconds"] for record in run.values() if "seconds" in record])
        using = (share_using(run, operators) for operators in SUSPECT.values())
        return len(run), np.mean(means), worst, median_size(run.values()), *using, seconds

    runs = {label: run for label, run in runs.items() if run}
    print_table(
        title,
        ["Method", "Runs", "Mean R²", "Worst run", "Median size", *SUSPECT, "Median seconds"],
        [[label, *summary(run)] for label, run in runs.items()],
    )
    print_table(
        f"{title}: head to head",
        ["lingp", "Peer", *CONTEST],
        [[*pair, *contest(*(floored(runs[label]) for label in pair))] for pair in rivals(runs)],
    )


def share_using(run, operators):
    programs = (parse(record["formula"]) for record in run.values() if record["formula"])
    return share([any(step.op in operators for step in program.steps) for program in programs])


def median_size(some_records):
    return median([size(record["formula"]) for record in some_records if record["formula"]])


def no_bigger(record, limit):
    """The floored R² of the front's largest member within this size."""
    # SymPy takes minutes over long formulas, and never halves one.
    near = (
        m for m in record.get("front", [])[::-1] if Program.parse(m["formula"]).size <= 2 * limit
    )
    fitting = (member for member in near if size(member["formula"]) <= limit)
    return max(next(fitting, records.FAILED)["r2"], 0.0)


def print_sizes(runs, groups):
    sizes, matched = [], []
    for label, peer in rivals(runs):
        for title, group in groups.items() if peer.startswith("operon") else ():
            theirs = {c: r for c, r in among(runs[peer], group).items() if r["formula"]}
            common = [case for case in theirs if runs[label].get(case, {}).get("formula")]
            if not common:
                continue
            mine, other = (median_size([runs[side][c] for c in common]) for side in (label, peer))
            sizes.append([label, peer, title, len(common), mine, other, f"{mine / other:.2f}×"])
            within = {
                case: no_bigger(runs[label][case], size(theirs[case]["formula"]))
                for case in theirs.keys() & runs[label].keys()
            }
            matched.append([label, peer, title, *contest(within, floored(theirs))])
    sides = ["lingp", "Peer", "Tables"]
    print_table("Median chosen size", [*sides, "Runs", "lingp's", "Peer's", "Ratio"], sizes)
    print_table("The largest front member no bigger than Operon's choice", sides + CONTEST, matched)
