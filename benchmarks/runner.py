"""Runs the cases that a suite has no record of yet.

A suite is a module with `METHODS`, a default number of `SEEDS`, `plan(data, seeds, noises)`, which
yields its cases, `read(label)`, which returns its records, and `report(data, images)`.
"""

import sys
import traceback
import warnings
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks import records
from benchmarks.methods import CLASSIFIERS, WITHOUT_BUDGET, Budget

THIRDS = {"held-out", "tuning"}


class Case(NamedTuple):
    name: str
    tags: set[str]  # What --only may name.
    measure: Callable  # (fit, budget) -> record
    condition: str | None = None  # Such as the noise; --only may name it, to narrow the others.


def tags(name, held_out, *groups):
    return {name, "held-out" if name in held_out else "tuning", *groups}


def run(suite, options):
    """Return 1 if a case failed. It counts as the worst result, and the next run tries it again."""
    warnings.simplefilter("ignore")
    refuse_unknown(options.methods, suite.METHODS)
    seeds = options.seeds or (1 if options.quick else suite.SEEDS)
    cases = selected(list(suite.plan(options.data, seeds, options.noise)), options.only)
    cases = cases[:: 5 if options.quick else 1][options.shard]
    budget = Budget(options.seconds or (1.0 if options.quick else 10.0), options.effort)
    failures = 0
    for method in options.methods:
        label, fit = label_of(method, budget, options), suite.METHODS[method]
        done = {name for name, record in suite.read(label).items() if "error" not in record}
        pending = [case for case in cases if case.name not in done]
        print(f"{label}: {len(pending)} of {len(cases)} cases to run", file=sys.stderr)
        with threadpool_limits(1):
            if pending and hasattr(suite, "warm_up"):
                suite.warm_up(fit)
            elif pending and method == "lingp":
                warm_up(fit, classifies=suite.METHODS is CLASSIFIERS)
            for number, case in enumerate(pending, 1):
                record = attempt(case, fit, budget)
                records.append(options.suite, label, record)
                failures += "error" in record
                print(f"{number}/{len(pending)} {described(record)}", file=sys.stderr)
    return int(failures > 0)


def described(record):
    figures = (
        f"{key} {value:.4g}" if isinstance(value, float) else f"{key} {value}"
        for key, value in record.items()
        if key not in ("case", "front", "formula", "truth")
    )
    formulas = (
        f"    {key}: {'; '.join(record[key].splitlines())}"
        for key in ("formula", "truth")
        if record.get(key)
    )
    return "\n".join([f"{record['case']}: {', '.join(figures)}", *formulas])


def refuse_unknown(names, known):
    if unknown := set(names) - set(known):
        sys.exit(f"Unknown: {', '.join(sorted(unknown))}. Use: {', '.join(sorted(known))}.")


def selected(cases, only):
    """The cases that have one of the names, in the third and the conditions that are asked for."""
    words = {word for text in only for word in text.split(",")}
    conditions = {case.condition for case in cases} - {None}
    refuse_unknown(words, THIRDS.union(conditions, *(case.tags for case in cases)))
    wanted = [words & THIRDS, words & conditions, words - THIRDS - conditions]
    return [c for c in cases if all(group & {*c.tags, c.condition} for group in wanted if group)]


def label_of(method, budget, options):
    if method in WITHOUT_BUDGET:
        return method
    if options.label:
        return f"{method}-{options.label.removeprefix(f'{method}-')}"
    by_effort = method in ("lingp", "free") and budget.effort
    limit = f"effort{budget.effort:g}" if by_effort else f"{budget.seconds:g}s"
    return f"{method}-{limit}" + "-quick" * options.quick


def warm_up(fit, classifies):
    """Compile and import before any clock runs, on a small exact table and a larger noisy one."""
    rng = np.random.default_rng(0)
    for rows, noise, classes in ((60, 0.0, 2), (5000, 0.3, 3)):
        X = rng.uniform(1, 3, (rows, 3))
        y = X[:, 0] * np.sin(1.3 * X[:, 1]) + noise * rng.standard_normal(rows)
        if classifies:
            y = y.argsort().argsort() * classes // rows
        fit(X, y, Budget(effort=0.02)).predict(X)


def attempt(case, fit, budget):
    try:
        return {"case": case.name, **case.measure(fit, budget)}
    except Exception as error:  # One failure must not cost the hours of a whole run.
        traceback.print_exc()
        return {"case": case.name, "error": repr(error)}
