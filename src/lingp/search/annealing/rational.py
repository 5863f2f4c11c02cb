"""Exact ratios of polynomials by linear algebra: y·Q(x) - P(x) = 0 is linear in P and Q."""

import math
from collections.abc import Sequence
from functools import partial, reduce
from itertools import combinations_with_replacement, product

import numpy as np

from lingp.kernels.operators import OPERATORS
from lingp.program.builder import Builder
from lingp.search.annealing.genome import Genome
from lingp.search.annealing.refitting import SearchData
from lingp.search.annealing.views import LINKS
from lingp.search.annealing.workspace import Workspace

_ROWS = 400
_MOST_ANGLES = 4  # Among more inputs, trying each as an angle takes too long.
_WORK = 30_000_000  # Of one try.
_MOST_MONOMIALS, _HIGHEST_DEGREE = 130, 10
# Singular values, over the largest. A true relation leaves only rounding, and stands far apart from
# the next; the best approximations of a smooth function come in a gradual series.
_ROUNDING, _LEAST_GAP = 1e-12, 1e4
_NEGLIGIBLE = 1e-6  # Of a coefficient, over the largest.

Monomial = tuple[int, ...]  # Columns, each as often as its power.
Polynomial = dict[Monomial, float]


def exact_ratio_in(data: SearchData, workspace: Workspace) -> Genome | None:
    """A genome for y, if a view is exactly a ratio of polynomials. One input may be an angle."""
    count = len(data.common.X)
    waves = [wave for wave in ("cos", "sin") if data.rules["allowed"][0, OPERATORS[wave].code]]
    ways: list[list[str | None]] = [[None] * count]
    for wave, column in product(waves, range(count if count <= _MOST_ANGLES else 0)):
        ways.append([wave if k == column else None for k in range(count)])
    for functions, (number, view) in product(ways, enumerate(data.views)):
        if LINKS[view.link].is_reciprocal:  # A ratio's reciprocal is a ratio.
            continue
        (y,), weights = data.viewed[number]
        rows = np.flatnonzero(weights)[:: -(-len(y) // _ROWS)]
        columns = zip(functions, data.common.X[:, rows], strict=True)
        X = np.array([getattr(np, f)(x) if f else x for f, x in columns])
        workspace.work += _WORK
        if ratio := exact_ratio(X, y[rows]):
            genome = _genome(ratio[0], ratio[1], functions)
            if settled := workspace.settle(data.samples[number], genome, 0.0):
                return view.fold(settled) if number else settled
    return None


def exact_ratio(X: np.ndarray, y: np.ndarray) -> tuple[Polynomial, ...]:
    """P and Q of least degree such that y is P/Q to within rounding; or nothing."""
    most = min(_MOST_MONOMIALS, len(y) // 3)
    degrees = [d for d in range(1, _HIGHEST_DEGREE + 1) if math.comb(len(X) + d, d) <= most]
    if not degrees or _relation(X, y, degrees[-1]) is None:
        return ()
    return next(filter(None, (_relation(X, y, degree) for degree in degrees)), ())


def _genome(above: Polynomial, below: Polynomial, functions: Sequence[str | None]) -> Genome:
    """A term for each monomial of P. Each input enters through its function, if it has one."""
    builder = Builder([str(column) for column in range(len(functions))])
    inputs = [builder.variable(str(column)) for column in range(len(functions))]
    inputs = [builder.step(f, x) if f else x for f, x in zip(functions, inputs, strict=True)]

    def power(column: int, exponent: int) -> int:
        base = inputs[column]
        return builder.step("**", base, builder.constant(exponent)) if exponent > 1 else base

    def term(monomial: Monomial) -> int:
        factors = [power(column, monomial.count(column)) for column in dict.fromkeys(monomial)]
        return reduce(partial(builder.step, "*"), factors or [builder.constant(1.0)])

    (first, unit), *others = below.items()
    parts = [builder.step("*", term(m), builder.constant(w / unit, True)) for m, w in others]
    divisor = reduce(partial(builder.step, "+"), parts, term(first))
    terms = [term(m) if list(below) == [()] else builder.step("/", term(m), divisor) for m in above]
    return Genome(builder.nodes(), np.array(terms))


def _relation(X: np.ndarray, y: np.ndarray, degree: int) -> tuple[Polynomial, ...] | None:
    """None if no P and Q of this degree fit, and empty if several do."""
    columns = range(len(X))
    monomials = [m for d in range(degree + 1) for m in combinations_with_replacement(columns, d)]
    with np.errstate(all="ignore"):
        table = np.array([X[list(monomial)].prod(axis=0) for monomial in monomials])
        table = np.vstack([table, -y * table])
        # Neither a large row nor a large monomial may drown the others.
        table /= np.linalg.norm(table / np.median(abs(table), axis=1)[:, None], axis=0)
        norms = np.linalg.norm(table, axis=1)
        table /= norms[:, None]
    if not (np.isfinite(table).all() and np.isfinite(norms).all()):
        return None
    triangle = np.linalg.qr(table.T, "r")
    sizes = np.linalg.svdvals(triangle)
    if sizes[-1] > _ROUNDING * sizes[0]:
        return None
    if sizes[-2] < _LEAST_GAP * max(sizes[-1], 1e-16):
        return ()
    shares = np.linalg.svd(triangle)[2][-1]
    weights = np.where(abs(shares) > _NEGLIGIBLE * abs(shares).max(), shares / norms, 0.0)
    # Rounded, since the last digits may depend on the threads of the linear algebra library.
    sides = (weights / weights[np.flatnonzero(weights)[0]]).reshape(2, -1)
    relation = tuple(
        {m: float(f"{w:.7g}") for m, w in zip(monomials, side, strict=True) if w} for side in sides
    )
    return relation if all(relation) else ()
