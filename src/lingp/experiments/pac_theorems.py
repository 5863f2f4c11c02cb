"""Theorems 3 to 6: running time against n and against δ."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from lingp import pac
from lingp.experiments.estimates import exponent_of, mean_of, run_seeds
from lingp.experiments.output import Output, Row, tick_at
from lingp.workers import Place, workers_at


class Point(NamedTuple):
    plus: int
    minus: int
    delta: float | None


class Series(NamedTuple):
    """Points along n or δ, and the paper's bound on the time at (n, δ), without its constant."""

    theorem: int
    label: str
    axis: str
    points: list[Point]
    bound_name: str
    bound: Callable[[int, Any], float]


def theorem_series(quick: bool) -> list[Series]:
    sizes = [2**power for power in (range(5, 10) if quick else range(7, 15))]
    n = sizes[-1]
    # Theorem 4 holds for any target. With a quarter of -1, Phase 1 has far to go.
    lopsided = [Point(m - m // 4, m // 4, math.sqrt(m / math.log(m))) for m in sizes]
    deltas = (1.5, 2, 3, 4) if quick else (3, 4, 6, 8, 12, 16, 24)

    def general(n: int, delta: float) -> float:
        return n * math.log(n) + n**2 / delta**2

    def mixed(n: int, delta: float) -> float:
        return n + n**2 / delta**2

    exact = [Point(m // 2, m // 2, None) for m in sizes]
    lopsided_by_delta = [Point(n - n // 4, n // 4, delta) for delta in deltas]
    even = [Point(m // 2, m // 2, math.sqrt(m) / 4) for m in sizes]
    even_by_delta = [Point(n // 2, n // 2, delta) for delta in deltas]
    two_minus = [Point(m - 2, 2, 2) for m in sizes]
    return [
        Series(3, "half -1, exact", "n", exact, "n²", lambda n, _: n**2),
        Series(4, "quarter -1, δ = √(n/ln n)", "n", lopsided, "n ln n + n²/δ²", general),
        Series(4, f"quarter -1, n = {n:,}", "δ", lopsided_by_delta, "n ln n + n²/δ²", general),
        Series(5, "half -1, δ = √n/4", "n", even, "n + n²/δ²", mixed),
        Series(5, f"half -1, n = {n:,}", "δ", even_by_delta, "n + n²/δ²", mixed),
        Series(6, "two -1, δ = 2", "n", two_minus, "n ln n", lambda n, _: n * math.log(n)),
    ]


def run_theorems(output: Output, quick: bool, seed: int, place: Place) -> list[Row]:
    """Write the times and their exponents; return the exponents."""
    times: list[Row] = []
    exponents: list[Row] = []
    runs = 20 if quick else 200
    with workers_at(place, runs) as workers, output.figure("pac-theorems", 3, 2) as panels:
        for index, series in enumerate(theorem_series(quick)):
            tasks = [(point, (seed, index, k)) for k, point in enumerate(series.points)]
            rows = workers.map(_simulated_time, tasks)
            names = {"theorem": series.theorem, "series": series.label}
            times += [names | row for row in rows]
            exponents.append(names | _fit_and_draw(panels[index], series, rows))
    output.table("pac-theorems", times)
    output.table("pac-exponents", exponents)
    return exponents


def _simulated_time(runs: int, task: tuple[Point, tuple[int, ...]]) -> dict[str, Any]:
    (plus, minus, delta), name = task
    times = [
        pac.simulate(plus, minus, seed=seed, delta=delta).iterations
        for seed in run_seeds(name, runs)
    ]
    mean, low, high = mean_of(times)
    setting = {"n": plus + minus, "minus": minus, "delta": delta, "runs": runs}
    return setting | {"mean": mean, "low": low, "high": high}


def _fit_and_draw(axes: Any, series: Series, rows: list[dict[str, Any]]) -> dict[str, Any]:
    x = [row["n" if series.axis == "n" else "delta"] for row in rows]
    mean, low, high = (np.array([row[key] for row in rows]) for key in ("mean", "low", "high"))
    bound = np.array([series.bound(row["n"], row["delta"]) for row in rows])
    fit = exponent_of(x, mean)
    scale = np.exp(np.log(mean / bound).mean())
    axes.loglog(x, scale * bound, color="0.6", label=f"{scale:.2g} × ({series.bound_name})")
    label = f"simulated: exponent {fit.value:.2f} ± {fit.high - fit.value:.2f}"
    axes.errorbar(x, mean, [mean - low, high - mean], fmt="o", markersize=4, label=label)
    tick_at(axes, x)
    axes.set(title=f"Theorem {series.theorem}: {series.label}", xlabel=series.axis)
    axes.set_ylabel("iterations")
    axes.legend(frameon=False)
    return {
        "against": series.axis,
        "exponent": fit.value,
        "low": fit.low,
        "high": fit.high,
        "bound": series.bound_name,
        "bound_exponent": exponent_of(x, bound).value,
    }
