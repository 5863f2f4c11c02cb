"""The two experiments of the SLP paper, and its future work."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from lingp.experiments.output import Output, Row
from lingp.experiments.slp_comparison import Comparison, Plan
from lingp.experiments.slp_plots import plot_against_work, plot_risks
from lingp.experiments.slp_problems import TARGETS
from lingp.experiments.slp_runs import Method
from lingp.experiments.slp_statistics import median_of, rate_of
from lingp.program.variation_kernels import CROSSOVERS
from lingp.workers import Place

NOISES = (0.0, 0.2)
FITNESSES = {
    "ERM": Method("erm"),
    "VC": Method("srm"),
    "AIC": Method("aic"),
    "BIC": Method("bic"),
    "hold-out": Method("holdout"),
    "VC tuned": Method("srm").but(capacity="tuned"),
    "VC any length": Method("srm").but(length=None),
}
_MARKS = {"better": "+", "worse": "-"}
_SHARES_OF_WORK = (0.01, 0.03, 0.1, 0.2, 0.4, 0.7, 1.0)


def reproduce(
    output: Output, quick: bool, seed: int, place: Place
) -> Iterator[tuple[str, list[Row]]]:
    """Write every table and figure, yielding titled summaries as each experiment ends."""
    plan = Plan(6, 3 * 10**5, seed, place) if quick else Plan(100, 10**7, seed, place)
    yield from _crossovers(output, plan)
    yield from _fitnesses(output, plan)


def _crossovers(output: Output, plan: Plan) -> Iterator[tuple[str, list[Row]]]:
    budgets = [round(share * plan.operations) for share in _SHARES_OF_WORK]
    methods = {name: Method().but(crossover=name) for name in CROSSOVERS}
    comparison = Comparison(methods, plan, 0.0, budgets)
    table, curves = comparison.table(), _curves(comparison, budgets)
    output.table("slp-crossovers", table)
    output.table("slp-crossover-runs", comparison.runs())
    output.table("slp-crossover-work", curves)
    plot_against_work(output, curves)
    yield f"Experiment 1: {_legend('slp-crossover')}", _medians(table)
    yield "Experiment 1: all problems together", _totals(table)


def _fitnesses(output: Output, plan: Plan) -> Iterator[tuple[str, list[Row]]]:
    tables: list[Row] = []
    runs: list[Row] = []
    for noise in NOISES:
        comparison = Comparison(FITNESSES, plan, noise, [plan.operations])
        table = comparison.table()
        tables += [row | _published(row) for row in table]
        runs += comparison.runs()
        yield f"Experiment 2, noise {noise}: Figure 5, with 95% intervals", _figure_5(table)
        yield f"Experiment 2, noise {noise}: {_legend('ERM')}", _medians(table)
        yield f"Experiment 2, noise {noise}: all problems together", _totals(table)
    output.table("slp-fitnesses", tables)
    output.table("slp-fitness-runs", runs)
    plot_risks(output, tables)


def _curves(comparison: Comparison, budgets: Sequence[int]) -> list[Row]:
    return [
        {"problem": problem, "method": method, "operations": budget}
        | median_of(risks).columns("median")
        | rate_of(wins).columns("success")
        for problem in TARGETS
        for method in comparison.names
        for budget, risks, wins in zip(
            budgets,
            comparison.risks(problem, method).T,
            comparison.successes(problem, method).T,
            strict=True,
        )
    ]


def _published(row: Row) -> dict[str, Any]:
    target = TARGETS[row["problem"]]
    return {"paper": {"VC": target.paper_vc, "ERM": target.paper_erm}.get(row["method"])}


def _legend(baseline: str) -> str:
    return f"median risk; (+) better and (-) worse than {baseline} by a paired test at 5%"


def _medians(table: Sequence[Row]) -> list[Row]:
    def cell(row: Row) -> str:
        mark = _MARKS.get(row["verdict"])
        return f"{row['median']:.3g}" + (f" ({mark})" if mark else "")

    return [
        {"problem": problem} | {r["method"]: cell(r) for r in table if r["problem"] == problem}
        for problem in TARGETS
    ]


def _totals(table: Sequence[Row]) -> list[Row]:
    by_method = {row["method"]: [r for r in table if r["method"] == row["method"]] for row in table}
    return [
        {
            "method": method,
            **{f"{mark} on": sum(row["verdict"] == mark for row in rows) for mark in _MARKS},
            "successes": f"{np.mean([row['success'] for row in rows]):.1%}",
            "blow-ups": sum(row["blow_ups"] for row in rows),
            "mean size": np.mean([row["mean_size"] for row in rows]),
        }
        for method, rows in by_method.items()
    ]


def _figure_5(table: Sequence[Row]) -> list[Row]:
    by_key = {(row["problem"], row["method"]): row for row in table}
    rows: list[Row] = []
    for problem, target in TARGETS.items():
        cells = {"problem": problem}
        for method, paper in (("VC", target.paper_vc), ("ERM", target.paper_erm)):
            row = by_key[problem, method]
            cells[f"paper {method}"] = f"{paper:.3g}"
            cells[f"mean {method}"] = f"{row['mean']:.3g}"
            cells[f"median {method}"] = (
                "{median:.2g} ({median_low:.2g} to {median_high:.2g})".format(**row)
            )
        rows.append(cells | {"p": f"{by_key[problem, 'VC']['p_holm']:.2g}"})
    return rows
