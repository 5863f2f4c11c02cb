"""Does the chosen formula blow up on new rows?"""

from functools import partial
from itertools import combinations
from pathlib import Path

import numpy as np

from benchmarks import records, tables
from benchmarks.datasets import held_out, read_tables, split
from benchmarks.methods import REGRESSORS, standardiser
from benchmarks.reporting import figure, floored_mean, print_health, print_table, read_all, share
from benchmarks.runner import Case, tags

METHODS, SEEDS = REGRESSORS, 10
EDGE_ROWS = (40, 100, 200)
NOISE_SHAPES = ((8, 1), (15, 2), (30, 10), (200, 5), (1000, 10))
BLOW_UP, FAR_BEHIND = -0.5, 0.1


def cases(data_folder, splits=10):
    """Yield (name, X_train, X_test, y_train, y_test), named TABLE/KIND/SEED.

    KIND is `split`, a shuffled 75/25 split, or `edge-ROWS`, a subsample with that many training
    rows whose extreme rows are held out. There is one subsample of each size for five splits.
    """
    found = read_tables(Path(data_folder) / "regression")
    for seed in range(splits):
        for name, (X, y) in found.items():
            yield f"{name}/split/{seed}", *split(X, y.astype(float), seed)
            for rows in EDGE_ROWS if seed % 5 == 0 else ():
                if rows + rows // 3 <= len(y):
                    yield f"{name}/edge-{rows}/{seed}", *edge_split(X, y.astype(float), rows, seed)


def edge_split(X, y, rows, seed):
    """Subsample, and hold out the quarter that lies furthest from the mean in any one column."""
    drawn = np.random.default_rng([seed, rows]).permutation(len(y))[: rows + rows // 3]
    centre, scale = standardiser(X[drawn])
    order = np.argsort(np.abs((X[drawn] - centre) / scale).max(axis=1), kind="stable")
    train, test = drawn[np.sort(order[:rows])], drawn[np.sort(order[rows:])]
    return X[train], X[test], y[train], y[test]


def noise_cases(seeds):
    for seed in range(seeds):
        for rows, columns in NOISE_SHAPES:
            rng = np.random.default_rng([seed, rows])
            X, y = rng.uniform(1, 3, (2, rows, columns)), rng.standard_normal((2, rows))
            yield f"noise/{rows}x{columns}/{seed}", *X, *y


def plan(data, seeds, noises):
    held = held_out(read_tables(data / "regression"))
    for name, *parts in (*cases(data, seeds), *noise_cases(2 * seeds)):
        table, kind, seed = name.split("/")
        measure = partial(tables.measure, parts, int(seed))
        yield Case(name, tags(table, held, kind, kind.split("-")[0]), measure)


def read(label):
    """The tables suite has the same first splits, so its records serve here too."""
    shared = {case.replace("/", "/split/"): r for case, r in tables.read(label).items()}
    return shared | records.read("safety", label)


def report(data, images):
    runs = read_all(read, "safety", "tables")
    ridge, held = runs.get("ridge", {}), held_out(read_tables(data / "regression"))
    groups = {
        "Shuffled splits": {case for case in ridge if "/split/" in case},
        "Extreme rows held out": {case for case in ridge if "/edge-" in case},
    }
    for title, group in list(groups.items()):
        groups[f"{title}, held-out tables"] = {c for c in group if c.split("/")[0] in held}
    print("Runs count where ridge has a record too. A blow-up is a test R² below")
    print(f"{BLOW_UP} where ridge's is positive.\n")
    for title, group in groups.items():
        print_table(
            title,
            ["Method", "Runs", "Mean R²", "Worst", "Blow-ups", f"Over {FAR_BEHIND} below ridge"],
            [
                [label, *against_ridge(run, ridge, group & run.keys())]
                for label, run in runs.items()
                if group & run.keys()
            ],
        )
    ours = {label: run for label, run in runs.items() if label.startswith("lingp")}
    print_table(
        "lingp's blow-ups",
        ["Method", "Case", "R²", "Ridge"],
        [
            [label, case, run[case]["r2"], ridge[case]["r2"]]
            for label, run in ours.items()
            for case in blow_ups(run, ridge, set().union(*groups.values()) & run.keys())
        ],
    )
    print_noise(ours)
    print_budgets(ours, groups)
    print_health(runs)
    plot(runs, ridge, dict(list(groups.items())[:2]), images)


def blow_ups(run, ridge, names):
    return sorted(case for case in names if run[case]["r2"] < BLOW_UP and ridge[case]["r2"] > 0)


def against_ridge(run, ridge, names):
    scores = [run[case]["r2"] for case in names]
    behind = share([run[case]["r2"] < ridge[case]["r2"] - FAR_BEHIND for case in names])
    return len(names), floored_mean(scores), min(scores), len(blow_ups(run, ridge, names)), behind


def print_noise(ours):
    def constant(run, prefix):
        return share([r.get("constant", False) for c, r in run.items() if prefix in c])

    shapes = [f"{rows}x{columns}" for rows, columns in NOISE_SHAPES]
    print_table(
        "Pure noise gives a constant",
        ["Method", "All", *shapes],
        [
            [label, constant(run, "noise/"), *(constant(run, f"noise/{s}/") for s in shapes)]
            for label, run in ours.items()
        ],
    )


def print_budgets(ours, groups):
    rows = []
    for pair in combinations(ours, 2):
        for title, group in groups.items():
            if common := group.intersection(*(ours[label] for label in pair)):
                means = [floored_mean([ours[label][c]["r2"] for c in common]) for label in pair]
                rows.append([" / ".join(pair), title, len(common), *means])
    headings = ["Budgets", "Cases", "Runs", "Mean R², first", "Second"]
    print_table("Two budgets on the same cases", headings, rows)


def plot(runs, ridge, groups, images):
    with figure(images, "safety", len(groups)) as panels:
        for axes, (title, group) in zip(panels, groups.items(), strict=True):
            for label, run in runs.items():
                if label != "ridge" and (common := group & run.keys()):
                    gains = np.clip([run[c]["r2"] - ridge[c]["r2"] for c in common], -1, 1)
                    colour = f"C{list(runs).index(label)}"
                    axes.ecdf(gains, label=f"{label} ({len(common)})", color=colour)
            axes.axvline(-FAR_BEHIND, color="grey", linestyle=":")
            axes.set(title=title, xlabel="Test R² minus ridge's, cut at ±1", ylabel="Share of runs")
            axes.legend(frameon=False, fontsize=8)
