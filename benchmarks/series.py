"""Forecasts of the last two years (of a series without seasons: its last rows) from time alone.

`shared` series come from the data folder and `further` ones with statsmodels. Keep the further
ones and the simulated ones out of tuning.
"""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from benchmarks import records, reporting
from benchmarks.methods import Fitted, fitted_lingp, lingp_settings
from benchmarks.reporting import print_table
from benchmarks.runner import Case, tags

SEEDS = 1
YEAR = pd.Timedelta(days=365.2425)
read = partial(records.read, "series")


class Series(NamedTuple):
    group: str
    times: pd.Series
    y: np.ndarray
    season: int  # Rows in a year; 1 if there are no seasons.
    horizon: int  # In rows.


def shared(data):
    for path in sorted((data / "series").glob("*.csv")):
        frame = pd.read_csv(path)
        times = frame["time"] if frame["time"].dtype.kind in "if" else pd.to_datetime(frame["time"])
        years = in_years(times)
        season = max(round(1 / np.median(np.diff(years))), 1)
        horizon = int((years > years[-1] - 1.99).sum()) if season > 1 else 3
        yield path.stem, Series("shared", times, frame["target"].to_numpy(float), season, horizon)


def further():
    from statsmodels import datasets
    from statsmodels.datasets import elec_equip

    def series(times, y, season, horizon):
        return Series(
            "further", pd.Series(np.asarray(times)), np.asarray(y, float), season, horizon
        )

    sea = datasets.elnino.load_pandas().data.drop(columns="YEAR").to_numpy().ravel()
    yield "sea_temperature", series(1950 + np.arange(len(sea)) / 12, sea, 12, 24)
    orders = elec_equip.load_pandas().data
    yield "equipment_orders", series(orders.index, orders.iloc[:, 0], 12, 24)
    economy = datasets.macrodata.load_pandas().data
    quarters = economy["year"] + (economy["quarter"] - 1) / 4
    for name in ("realgdp", "cpi", "unemp"):
        yield name, series(quarters, economy[name], 4, 8)
    spots, river = datasets.sunspots.load_pandas().data, datasets.nile.load_pandas().data
    yield "sunspots", series(spots["YEAR"], spots["SUNACTIVITY"] + 1, 1, 11)
    yield "nile", series(river["year"], river["volume"], 1, 10)


def simulated():
    """Monthly, with a peaked season, on trends that level off, wander or grow."""
    for seed in range(6):
        random, t = np.random.default_rng([seed, 17]), np.arange(144 + 24 * seed) / 12
        trend = (
            1 + 3 / (1 + np.exp(0.4 * (t.mean() - t))),
            2 * np.exp(np.cumsum(random.normal(0.002, 0.015, len(t)))),
            2 + 0.1 * t,
        )[seed % 3]
        season = 0.1 * np.exp(1.5 * np.cos(2 * np.pi * (t - random.random())))
        y = 100 * (trend * (1 + season) if seed % 2 else trend + 2 * season)
        y *= np.exp(random.normal(0, 0.025, len(t)))
        yield f"simulated_{seed}", Series("simulated", pd.Series(2000 + t), y, 12, 24)


def in_years(times):
    if times.dtype.kind == "M":
        return ((times - pd.Timestamp("1970")) / YEAR).to_numpy() + 1970
    return times.to_numpy(float)


def fit_lingp(times, y, season, budget):
    """It is told neither the season nor that the rows are a series."""
    from lingp import SymbolicRegressor

    estimator = SymbolicRegressor(**lingp_settings(budget)).fit(times.to_frame("time"), y)
    return replace(
        fitted_lingp(estimator), predict=lambda later: estimator.predict(later.to_frame("time"))
    )


def fit_quadratic(times, y, season, budget):
    """On log y, with a level for each month or quarter."""
    parts, middle = min(season, 12), in_years(times).mean()

    def design(times):
        years = in_years(times)
        place = np.floor(years * parts + (0.25 if season == parts else 0)).astype(int) % parts
        return np.column_stack([np.eye(parts)[place], years - middle, (years - middle) ** 2])

    weights = np.linalg.lstsq(design(times), np.log(y))[0]
    return Fitted(lambda later: np.exp(design(later) @ weights))


def fit_holt_winters(times, y, season, budget):
    """With a linear trend, and the kind of season that has the lower AIC. Gaps are interpolated."""
    from statsmodels.tsa.holtwinters import ExponentialSmoothing

    years = in_years(times)
    step = np.median(np.diff(years)) if season != 12 else 1 / 12

    def rows(times):
        return np.rint((in_years(times) - years[0]) / step).astype(int)

    even = np.interp(np.arange(rows(times)[-1] + 1), rows(times), y)
    fits = [
        ExponentialSmoothing(even, "add", seasonal=kind, seasonal_periods=kind and season).fit()
        for kind in (("add", "mul") if season > 1 else (None,))
    ]
    best = min(fits, key=lambda fit: fit.aic)
    return Fitted(lambda later: best.predict(0, rows(later)[-1])[rows(later)])


METHODS = {"lingp": fit_lingp, "quadratic": fit_quadratic, "holt-winters": fit_holt_winters}


def all_series(data):
    return dict([*shared(data), *further(), *simulated()])


def plan(data, seeds, noises):
    """Cases are SERIES/SEED."""
    every = all_series(data)
    held = {name for name, series in every.items() if series.group != "shared"}
    for seed in range(seeds):
        for name, series in every.items():
            yield Case(
                f"{name}/{seed}", tags(name, held, series.group), partial(measure, series, seed)
            )


def warm_up(fit):
    from benchmarks.methods import Budget

    _, series = next(simulated())
    measure(series, 0, fit, Budget(effort=0.02))


def measure(series, seed, fit, budget):
    _, times, y, season, horizon = series
    known = times[:-horizon], y[:-horizon], season, replace(budget, seed=seed)
    fitted, clocks = records.timed(fit, *known)
    error = np.sqrt(np.mean((fitted.predict(times[-horizon:]) - y[-horizon:]) ** 2))
    return {"rmse": float(np.nan_to_num(error, nan=np.inf)), "formula": fitted.formula, **clocks}


def report(data, images):
    runs, every = reporting.read_all(read, "series"), all_series(data)
    errors = {
        label: reporting.means_by_table({case: r.get("rmse", np.inf) for case, r in run.items()})
        for label, run in runs.items()
    }
    rows = [[name, *(errors[label].get(name) for label in runs)] for name in every]
    print_table("RMSE of the forecast", ["Series", *runs], rows)
    rows = []
    for group in dict.fromkeys(series.group for series in every.values()):
        for ours, peer in reporting.rivals(runs):
            names = [n for n in errors[ours] if n in errors[peer] and every[n].group == group]
            ratios = np.array([errors[ours][name] / errors[peer][name] for name in names])
            if names:
                ahead = f"{(ratios < 1).sum()} of {len(names)}"
                rows.append([group, ours, peer, float(np.exp(np.log(ratios).mean())), ahead])
    print_table(
        "RMSE over the peer's", ["Series", "lingp", "Peer", "Geometric mean", "Ahead"], rows
    )
    reporting.print_health(runs)
