"""Paired runs of several methods on every problem, and the table that compares them."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from lingp.experiments.estimates import run_seeds
from lingp.experiments.output import Row
from lingp.experiments.slp_problems import TARGETS
from lingp.experiments.slp_runs import BLOW_UP, SUCCESS, Method, Result, Trial, run_trial
from lingp.experiments.slp_statistics import LEVEL, holm, median_of, paired_test, rate_of
from lingp.workers import Place, workers_at


class Plan(NamedTuple):
    runs: int
    operations: int
    seed: int
    place: Place


class Comparison:
    """Runs the methods when it is made. The first method is the baseline of the tests."""

    def __init__(
        self, methods: Mapping[str, Method], plan: Plan, noise: float, budgets: Sequence[int]
    ) -> None:
        self.names, self.noise = list(methods), noise
        self._results: dict[tuple[str, str], tuple[Result, ...]] = {}
        with workers_at(plan.place, list(methods.values())) as workers:
            for number, problem in enumerate(TARGETS):
                seeds = run_seeds((plan.seed, number), plan.runs)
                trials = [Trial(problem, noise, seed, tuple(budgets)) for seed in seeds]
                by_method = zip(*workers.map(run_trial, trials), strict=True)
                for name, results in zip(methods, by_method, strict=True):
                    self._results[problem, name] = results

    def risks(self, problem: str, method: str) -> np.ndarray:
        """A row for each run and a column for each budget."""
        return np.array([result.risks for result in self._results[problem, method]])

    def variances(self, problem: str) -> np.ndarray:
        return np.array([result.variance for result in self._results[problem, self.names[0]]])

    def successes(self, problem: str, method: str) -> np.ndarray:
        return self.risks(problem, method) < SUCCESS * self.variances(problem)[:, None]

    def runs(self) -> list[Row]:
        """Every run's final answer."""
        return [
            {"noise": self.noise, "problem": problem, "method": method, "run": run}
            | {"risk": result.risks[-1], "size": result.size, "formula": result.formula}
            for (problem, method), results in self._results.items()
            for run, result in enumerate(results, 1)
        ]

    def table(self) -> list[dict[str, Any]]:
        """The final answers by problem and method. Each method's tests are adjusted together."""
        rows = {key: self._summary(*key) for key in self._results}
        for method in self.names[1:]:
            tests = [self._test(problem, method) for problem in TARGETS]
            adjusted = holm([p for _, p in tests])
            for problem, (lower, p), p_holm in zip(TARGETS, tests, adjusted, strict=True):
                verdict = "unclear" if p_holm >= LEVEL else "better" if lower else "worse"
                rows[problem, method] |= {"p": p, "p_holm": p_holm, "verdict": verdict}
        return list(rows.values())

    def _test(self, problem: str, method: str) -> tuple[bool, float]:
        ours, baseline = (self.risks(problem, name)[:, -1] for name in (method, self.names[0]))
        return paired_test(ours, baseline, SUCCESS * self.variances(problem))

    def _summary(self, problem: str, method: str) -> dict[str, Any]:
        risks = self.risks(problem, method)[:, -1]
        median, success = median_of(risks), rate_of(self.successes(problem, method)[:, -1])
        return {
            "noise": self.noise,
            "problem": problem,
            "method": method,
            "mean": float(risks.mean()),
            **median.columns("median"),
            **success.columns("success"),
            "blow_ups": int(np.sum(risks > BLOW_UP * self.variances(problem))),
            "mean_size": np.mean([result.size for result in self._results[problem, method]]),
            **dict.fromkeys(("p", "p_holm", "verdict")),
        }
