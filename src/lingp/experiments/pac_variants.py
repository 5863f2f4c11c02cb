"""The paper's future work, run with the literal algorithm on random targets."""

from typing import Any

import numpy as np

from lingp import pac
from lingp.experiments.estimates import exponent_of, mean_of, run_seeds
from lingp.experiments.output import Output, Row, tick_at
from lingp.workers import Place, workers_at

VARIANTS: dict[str, dict[str, Any]] = {
    "Algorithm 1": {},
    "flip 2": {"flips": 2},
    "flip 3": {"flips": 3},
    "flip each with 1/n": {"flips": "1/n"},
    "weights -1, 0, 1": {"values": (-1, 0, 1)},
    "weights -2 to 2": {"values": (-2, -1, 0, 1, 2)},
    "bits 1 with 0.25": {"bias": 0.25},
    "bits 1 with 0.75": {"bias": 0.75},
}
_LIMIT_OVER_N_SQUARED = 50


def run_variants(output: Output, quick: bool, seed: int, place: Place) -> list[Row]:
    """Write each variant's times; return a summary of each at the largest n."""
    sizes = (8, 12, 16, 24) if quick else (12, 16, 24, 32, 48, 64)
    with workers_at(place, (8 if quick else 60, seed)) as workers:
        results = {name: workers.map(_times, [(name, n) for n in sizes]) for name in VARIANTS}
    output.table("pac-variants", [row for rows in results.values() for row in rows])
    with output.figure("pac-variants", columns=2) as (timing, solving):
        for index, (name, rows) in enumerate(results.items()):
            style = {"color": f"C{index}", "marker": "osD^v<>P"[index], "markersize": 4}
            timing.loglog(sizes, np.array([row["mean"] for row in rows], float), **style)
            solving.semilogx(sizes, [row["solved"] for row in rows], label=name, **style)
        timing.set_ylabel("mean iterations, where all runs finish")
        solving.set_ylabel(f"share exact within {_LIMIT_OVER_N_SQUARED} n² iterations")
        solving.figure.legend(loc="outside right center", frameon=False)
        for axes in (timing, solving):
            axes.set_xlabel("n")
            tick_at(axes, sizes)
    summary = [_summary(rows) for rows in results.values()]
    output.table("pac-variant-exponents", summary)
    return summary


def _times(shared: tuple[int, int], task: tuple[str, int]) -> dict[str, Any]:
    (count, seed), (name, n) = shared, task
    options, limit = VARIANTS[name], _LIMIT_OVER_N_SQUARED * n**2
    runs = []
    for run_seed in run_seeds((seed, n), count):
        target = pac.random_target(n, run_seed, values=options.get("values", (-1, 1)))
        runs.append(pac.learn(target, seed=run_seed, max_iterations=limit, **options))
    times = [run.iterations for run in runs if run.stop == "exact"]
    # A mean that left out the unfinished runs would flatter the variant.
    mean, low, high = mean_of(times) if len(times) == count else (None, None, None)
    setting = {"variant": name, "n": n, "runs": count, "solved": len(times) / count}
    return setting | {"mean": mean, "low": low, "high": high}


def _summary(rows: list[dict[str, Any]]) -> Row:
    means = [row["mean"] for row in rows]
    fit = (None,) * 3 if None in means else exponent_of([row["n"] for row in rows], means)
    largest = {key: rows[-1][key] for key in ("variant", "n", "solved", "mean")}
    return largest | dict(zip(("exponent", "low", "high"), fit, strict=True))
