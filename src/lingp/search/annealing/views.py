"""Views of the target: y = monomial · link(sum of terms), so that more laws become sums.

A view's rows are weighted by the slope of y in the sum, so that it does not amplify noise.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from lingp.kernels.cholesky import add_products, solve_damped
from lingp.kernels.operators import CONSTANT, DIV, MUL, OPERATORS, POW, VARIABLE
from lingp.problem.grammar import Grammar
from lingp.problem.rows import Problem
from lingp.search.annealing.genome import Genome, extended


class Link(NamedTuple):
    """y = outer(sum), or its reciprocal. `inverse` gives the sum, and `slope` dy/dsum, from y."""

    outer: str | None
    is_reciprocal: bool
    inverse: Callable[[np.ndarray], np.ndarray]
    slope: Callable[[np.ndarray], np.ndarray]


LINKS = {
    "identity": Link(None, False, np.positive, np.ones_like),
    "exp": Link("exp", False, np.log, np.positive),
    "reciprocal": Link(None, True, np.reciprocal, np.square),
    "root": Link("sqrt", False, np.square, np.reciprocal),
    "reciprocal root": Link("sqrt", True, lambda y: y**-2.0, lambda y: y**3),
    "arcsine": Link("asin", False, np.sin, lambda y: 1 / np.maximum(np.cos(y), 0.1)),
    "arccosine": Link("acos", False, np.cos, lambda y: 1 / np.maximum(np.sin(y), 0.1)),
}
_RANGES = {"arcsine": (-np.pi / 2, np.pi / 2), "arccosine": (0, np.pi)}
_NEED_SIGN = ("exp", "root", "reciprocal root")
_MOST_LOGARITHMS = 300  # The fit's time grows with the cube of the inputs.
_MOST_FACTORS = 12


class View(NamedTuple):
    link: str = "identity"
    powers: tuple[tuple[int, float], ...] = ()  # The monomial, as (column, exponent).
    sign: float = 1.0

    def apply(self, problem: Problem, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The targets of the sum, and the rows' weights."""
        link = LINKS[self.link]
        with np.errstate(all="ignore"):
            factor = self.sign * _product(problem, self.powers)
            y = problem.Y[0] / factor
            unit = 1.0 if self.link in _RANGES else np.median(np.abs(y))
            slopes = np.abs(link.slope(y / unit) * factor) * np.sqrt(weights)
            slopes /= np.median(slopes)
            if self.link == "root":  # Near 0 its slope has no bound.
                slopes = np.minimum(slopes, 5.0)
            targets = link.inverse(y)
            usable = (
                (np.abs(targets) < 1e100)
                & (slopes < 1e50)
                & ((y > 0) | (self.link not in _NEED_SIGN))
            )
        return np.where(usable, targets, 0.0)[None], np.where(usable, slopes, 0.0) ** 2

    def fold(self, genome: Genome) -> Genome:
        """The genome for y itself: one term, which holds the sum."""
        nodes, (total,) = genome.spelled_out()
        rows: list[tuple[int, int, int, float]] = []

        def add(op: int, a: int = 0, b: int = 0, value: float = 0.0) -> int:
            rows.append((op, a, b, value))
            return len(nodes) + len(rows) - 1

        link = LINKS[self.link]
        term = add(OPERATORS[link.outer].code, total, total) if link.outer else total
        if link.is_reciprocal:
            term = add(DIV, add(CONSTANT, value=1.0), term)
        for column, exponent in self.powers:
            factor = add(VARIABLE, column)
            if abs(exponent) != 1:
                factor = add(POW, factor, add(CONSTANT, value=abs(exponent)))
            term = add(MUL if exponent > 0 else DIV, term, factor)
        return Genome(extended(nodes, rows), np.array([term]))


def views_of(problem: Problem, weights: np.ndarray, grammar: Grammar) -> list[View]:
    """The plain view, then those that the target's range and the grammar allow."""
    y, allowed = problem.Y[0], {None, *grammar.operators}
    monomials = [(), *(_monomials(problem, weights) if {"*", "/", "**"} <= allowed else ())]
    with np.errstate(all="ignore"):
        positive = {powers: np.mean(y / _product(problem, powers) > 0) for powers in monomials}
    views: list[View] = []
    for name, link in LINKS.items():
        if link.outer not in allowed or (link.is_reciprocal and "/" not in allowed):
            continue
        if name in _RANGES:
            low, high = _RANGES[name]
            fits = np.mean((low <= y) & (y <= high)) > 0.95 and np.ptp(y) > 0.3
            views += [View(name)] if fits else []
        else:
            views += [
                View(name, powers, 1.0 if share >= 0.5 else -1.0)
                for powers, share in positive.items()
                if (powers or name != "identity")
                and (name not in _NEED_SIGN or max(share, 1 - share) > 0.7)
            ]
    return [View(), *(v for v in views if np.mean(v.apply(problem, weights)[1] > 0) > 0.5)]


def _product(problem: Problem, powers: tuple[tuple[int, float], ...]) -> np.ndarray:
    return np.prod([np.ones(problem.rows), *(problem.X[k] ** e for k, e in powers)], axis=0)


def _monomials(problem: Problem, weights: np.ndarray) -> list[tuple[tuple[int, float], ...]]:
    """From a fit of log|y| to the inputs' logarithms: all its exponents rounded, and the sure ones.

    An input that is a plain factor of y gets its exact exponent there, whatever the others do.
    """
    X, y = np.abs(problem.X[:, :2048]), np.abs(problem.Y[0, :2048])
    columns = np.flatnonzero(problem.X.all(axis=1))
    count = len(columns) + 1
    if not 1 < count < np.count_nonzero(y) - 1 or count > _MOST_LOGARITHMS:
        return []
    logs = np.log(np.vstack([X[columns], y])[:, y > 0])
    precisions = (y * np.sqrt(weights[:2048]))[y > 0]  # Of log y: noise swamps the small values.
    weights = np.minimum(precisions, np.quantile(precisions, 0.7))
    table = np.vstack([np.ones(len(weights)), logs - logs.mean(axis=1, keepdims=True)])
    products, solution = np.zeros((count + 1, count + 1)), np.empty(count)
    add_products(np.ascontiguousarray(table * weights / weights.max()), products)
    solve_damped(products, products[count], count, 1e-9, products.copy(), solution)
    exponents, is_negative = solution[1:], (problem.X[columns] < 0).any(axis=1)
    rounded = np.where(is_negative, np.round(exponents), np.round(2 * exponents) / 2)
    found = [
        tuple(zip(columns[keep].tolist(), rounded[keep].tolist(), strict=True))
        for tolerance in (0.04, 0.5)
        if (keep := (np.abs(exponents - rounded) < tolerance) & (rounded != 0)).any()
        and keep.sum() <= _MOST_FACTORS
        and np.abs(rounded[keep]).max() <= 8
    ]
    return list(dict.fromkeys(found))
