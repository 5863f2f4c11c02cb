"""Which inputs act only together, read off the slopes of a formula that nearly fits.

A long approximation is no law, but it has the law's slopes. If those in a and b cancel everywhere,
the law has only a - b. If scaling some inputs together only scales the target, the law is a
product times a function of fewer products, as in Buckingham's theorem but without any units.
"""

import math
from dataclasses import dataclass
from itertools import combinations, product

import numpy as np

from lingp.kernels.operators import ADD, CONSTANT, DIV, MUL, POW, SUB, VARIABLE
from lingp.problem.rows import Problem
from lingp.program.program import Program
from lingp.program.slopes import slopes_in_blocks, with_nudges
from lingp.search.annealing.genome import EMPTY, Genome, extended

Parts = tuple[tuple[int, float], ...]  # Indices, with a sign or an exponent each.

_ROWS, _MOST_INPUTS = 256, 10
# Slopes are this many times less precise than values, and of no use beyond the second figure.
_SLOPE_ERROR, _MOST_TOLERANCE = 30.0, 0.05
_LEAST_GAP = 3.0  # Between the singular values of the slopes' span and of their noise.
_WORST_CONDITION = 100.0
_ROUNDING = 0.15  # The furthest that an exponent may be from a multiple of a half.


@dataclass(frozen=True)
class Substitution:
    """The target is `factor`·g(`groups`). Both are products of powers of the `sums` of inputs."""

    sums: tuple[Parts, ...]
    groups: tuple[Parts, ...]
    factor: Parts

    def reduced(self, problem: Problem, weights: np.ndarray) -> Problem | None:
        """The problem whose formula is g, or None if a group is undefined on some row."""
        rows, (factor, *groups) = self._rows()
        program = Program.from_nodes(extended(EMPTY.nodes, rows), [factor, *groups], problem.names)
        with np.errstate(all="ignore"):
            factors, *X = problem.outputs_of(program)
            y, weights = problem.Y / factors, weights * (factors / abs(factors).max()) ** 2
        if not (np.isfinite(X).all() and 1e-100 < abs(y).max() < 1e100):
            return None
        names = tuple(f"group {k}" for k in range(len(X)))
        return Problem(names, np.array(X), y).reweighted(weights)

    def undone(self, genome: Genome) -> Genome:
        """A genome for g as one for the target. The factor alone stands for g's intercept."""
        rows, (factor, *groups) = self._rows()
        places: list[int] = []
        for op, a, b, value in genome.nodes[["op", "a", "b", "value"]].tolist():
            rows.append((op, places[a], places[b], value) if op >= ADD else (op, 0, 0, value))
            places.append(groups[a] if op == VARIABLE else len(rows) - 1)
        terms = [places[term] for term in genome.terms.tolist()]
        if self.factor:
            first = len(rows)
            rows += [(MUL, term, factor, 0.0) for term in terms]
            terms = [*range(first, len(rows)), factor]
        return Genome(extended(EMPTY.nodes, rows), np.array(terms, np.int64))

    def check(self, columns: int) -> None:
        """Raise ValueError unless it is safe to use; it may come from a file."""
        parts = [(part, columns) for total in self.sums for part in total]
        parts += [
            (part, len(self.sums)) for powers in (self.factor, *self.groups) for part in powers
        ]
        is_valid = all(0 <= index < limit and abs(x) < 100 for (index, x), limit in parts)
        if not (is_valid and self.groups and all(self.sums) and len(parts) < 200):
            raise ValueError("a substitution is out of range")

    def _rows(self) -> tuple[list[tuple[int, int, int, float]], list[int]]:
        """Nodes over the inputs, and the places of the factor and of each group."""
        rows: list[tuple[int, int, int, float]] = []

        def add(op: int, a: int = 0, b: int = 0, value: float = 0.0) -> int:
            rows.append((op, a, b, value))
            return len(rows) - 1

        sums = []
        for (first, _), *others in self.sums:
            sums.append(add(VARIABLE, first))
            for column, sign in others:
                sums[-1] = add(ADD if sign > 0 else SUB, sums[-1], add(VARIABLE, column))
        products = []
        for powers in (self.factor, *self.groups):
            node = None
            for index, exponent in sorted(powers, key=lambda power: power[1] < 0):
                power = sums[index]
                if abs(exponent) != 1:
                    power = add(POW, power, add(CONSTANT, value=abs(exponent)))
                if node is None and exponent < 0:
                    node = add(CONSTANT, value=1.0)
                node = power if node is None else add(MUL if exponent > 0 else DIV, node, power)
            products.append(add(CONSTANT, value=1.0) if node is None else node)
        return rows, products


def substitution_in(program: Program, problem: Problem, error: float) -> Substitution | None:
    """`error` is the share of the variance that the program leaves. None if nothing is gained."""
    if not 1 < len(program.variables) <= _MOST_INPUTS:
        return None
    columns = [problem.names.index(name) for name in program.variables]
    X = problem.X[columns, :: -(-problem.rows // _ROWS)]
    _, (values,), slopes = next(
        slopes_in_blocks(*with_nudges(program, program.variables, program.variables), X)
    )
    tolerance = min(_SLOPE_ERROR * math.sqrt(error), _MOST_TOLERANCE)
    with np.errstate(all="ignore"):
        sums = _sums(slopes[:-1, 0], tolerance)
        bases = np.array([sum(sign * X[k] for k, sign in total) for total in sums])
        table = np.vstack([values, bases * slopes[[total[0][0] for total in sums], 0]])
        table /= np.sqrt(np.sum(table**2, axis=0))
    table = table[:, np.isfinite(table).all(axis=0)]
    factor, *groups = _products(table, tolerance) or [()]
    # The slopes vouch only for scaling by positive numbers, and a product may hide two signs.
    signed = set(np.flatnonzero(bases.min(axis=1) * bases.max(axis=1) < 0).tolist())
    if not groups or any(k in signed for group in groups if len(group) > 1 for k, _ in group):
        factor, groups = (), [((k, 1.0),) for k in range(len(sums))]
    sums = [tuple((columns[k], sign) for k, sign in total) for total in sums]
    return Substitution(tuple(sums), tuple(groups), factor) if len(groups) < len(X) else None


def _sums(slopes: np.ndarray, tolerance: float) -> list[Parts]:
    """The inputs, gathered into those whose slopes are equal or opposite on most rows."""
    sums: list[Parts] = []
    for index, slope in enumerate(slopes):
        for (place, total), sign in product(enumerate(sums), (1.0, -1.0)):
            if np.quantile(abs(sign * slopes[total[0][0]] / slope - 1), 0.75) < tolerance:
                sums[place] = (*total, (index, sign))
                break
        else:
            sums.append(((index, 1.0),))
    return sums


def _products(table: np.ndarray, tolerance: float) -> list[Parts] | None:
    """The factor and then the groups, from rows of the target f and of each x·∂f/∂x.

    Each column of the table is f·(1, the factor's exponents) plus a mix of (0, a group's).
    """
    if table.shape[1] < 3 * len(table):
        return None
    directions, sizes, _ = np.linalg.svd(table, full_matrices=False)
    sizes = np.maximum(sizes / sizes[0], 1e-15)
    for rank in range(2, len(sizes)):
        is_edge = sizes[rank] < min(tolerance, sizes[rank - 1] / _LEAST_GAP)
        if is_edge and (exponents := _simplest_basis(directions[:, :rank].T)):
            return [tuple((k, e) for k, e in enumerate(row) if e) for row in exponents]
    return None


def _simplest_basis(span: np.ndarray) -> list[list[float]] | None:
    """The echelon form of these rows with the smallest exponents, if they are halves."""
    choices = []
    for pivots in combinations(range(1, span.shape[1]), len(span) - 1):
        square = span[:, [0, *pivots]]
        if np.linalg.cond(square) < _WORST_CONDITION:
            exponents = np.linalg.solve(square, span)[:, 1:]
            rounded = np.round(2 * exponents) / 2
            if abs(exponents - rounded).max() < _ROUNDING:
                choices.append(rounded)
    if not choices:
        return None
    simplest = min(choices, key=lambda x: float(abs(x).sum() + 2 * np.count_nonzero(x % 1)))
    simplest[1:] *= np.where((simplest[1:] % 1).any(axis=1), 2, 1)[:, None]
    return simplest.tolist()
