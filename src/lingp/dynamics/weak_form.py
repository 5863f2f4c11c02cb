"""Sums of terms for one state's equation, found without estimating any slope.

A term's integral over each step is linear in its factor. Weighted as the current system weights
its own errors, that makes a least squares problem, in which a beam search finds short sums.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations_with_replacement

import numpy as np

from lingp.dynamics.flow import Flow
from lingp.dynamics.prior import term_price
from lingp.dynamics.shooting import Shot
from lingp.problem.grammar import Grammar
from lingp.problem.rows import Problem
from lingp.program.builder import Builder
from lingp.program.program import Program
from lingp.scoring.prices import SUM_PRICE, price_list, program_cost

_MOST_PRODUCTS, _HIGHEST_DEGREE = 100, 3
_BEAM, _MOST_TERMS, _FINALISTS, _SUMS = 24, 8, 5, 6
_INDEPENDENT = 1e-16  # The least share of a term's square that the others must leave.


def simple_terms(names: Sequence[str], grammar: Grammar) -> list[Program]:
    """Products of a few variables, as in the laws of mass action, and the waves of angles."""
    builder = Builder(names)
    variables, roots = [*map(builder.variable, names)], [builder.constant(1.0)]
    for degree in range(1, 1 + (_HIGHEST_DEGREE if "*" in grammar.operators else 1)):
        if degree > 1 and math.comb(len(names) + degree, degree) > _MOST_PRODUCTS:
            break
        for root, *factors in combinations_with_replacement(variables, degree):
            for factor in factors:
                root = builder.step("*", root, factor)
            roots.append(root)
    waves = [op for op in ("sin", "cos") if op in grammar.operators]
    roots += [builder.step(op, x) for op in waves for x in variables]
    return [Program.built(builder, [root]) for root in roots]


def short_sums(
    shot: Shot, state: int, terms: Sequence[Program], rows: Problem
) -> Iterator[Program]:
    """The most promising equations for a state. `rows` holds the columns along the shot's path."""
    near, system = shot.near, shot.system
    terms, prices = _distinct(terms, rows)
    columns = near.pushes(_integrals(shot, state, [*terms, system.equations[state].program]))
    columns[..., -1] += near.errors
    others = sorted({*range(len(system.values))} - {*system.places[state].values()})
    left = near.absorbed(np.concatenate([near.by_constants[..., others], columns], -1))[1]
    triangle = np.linalg.qr(left.reshape(-1, left.shape[-1]), "r")[len(others) :, len(others) :]
    if not (len(triangle) and np.isfinite(triangle).all()):
        return
    observations = near.scatter.samples.observations

    def fitted(subset: list[int]) -> tuple[float, list[int], np.ndarray]:
        norms = np.linalg.norm(design := triangle[:, subset], axis=0)
        factors = np.linalg.lstsq(design / norms, triangle[:, -1])[0] / norms
        variance = near.variance(float(np.sum((triangle[:, -1] - design @ factors) ** 2)))
        digits = np.log1p(np.linalg.svdvals(design * factors) ** 2 / variance).sum() / 2
        return (
            observations / 2 * math.log(variance) + digits + prices[subset].sum(),
            subset,
            factors,
        )

    subsets = _beam(triangle, prices, observations, near.scatter.least_misfit)
    for _, subset, factors in sorted(map(fitted, subsets), key=lambda entry: entry[0])[:_SUMS]:
        builder = Builder(rows.names)
        total, *parts = (
            builder.step("*", builder.constant(factor), *builder.include(terms[k]))
            for k, factor in zip(subset, factors.tolist(), strict=True)
        )
        for part in parts:
            total = builder.step("+", total, part)
        yield Program.built(builder, [total])


def _integrals(shot: Shot, state: int, terms: Sequence[Program]) -> np.ndarray:
    """(rows, states, terms): how adding each term to a state's slope moves the steps' ends.

    Simpson's rule errs only on the difference from the present equation.
    """
    near, values, count = shot.near, shot.system.values, len(shot.system.equations)
    samples, steps = near.scatter.samples, near.scatter.steps
    flow, drivers = Flow(shot.system, samples.motion.columns), samples.drivers(2 * steps)
    middles, _ = flow(values, near.path, samples.spans / 2, drivers[: 2 * steps + 1])
    _, onward = flow(values, middles, samples.spans / 2, drivers[2 * steps :])
    ends = np.where(samples.spans[:, None] > 0, np.roll(near.path, -1, 0), near.path)
    points = near.path, middles + (ends - near.ends) / 2, ends
    columns = np.concatenate([points, samples.drivers(1).mT], -1).T
    named = dict(zip(samples.motion.columns, columns, strict=True))
    unit = np.broadcast_to(np.eye(count)[state], ends.shape)
    carried = np.stack([near.carry[..., state], 4 * onward[..., state], unit], -1)
    heights = np.stack([term.evaluate(named, 1) for term in terms], -1)
    return np.asarray(np.nan_to_num(carried @ heights) * samples.spans[:, None, None] / 6)


def _distinct(terms: Sequence[Program], rows: Problem) -> tuple[list[Program], np.ndarray]:
    """The cheapest of the terms that differ only by a factor, with their prices."""
    prices = price_list(len(rows.names))
    kept: dict[bytes, tuple[Program, float]] = {}
    priced = []
    for term in terms:
        usual = program_cost(term.nodes, term.outputs, prices) + SUM_PRICE
        priced.append((term_price(term.nodes, term.outputs, len(rows.names), usual), term))
    for price, term in sorted(priced, key=lambda pair: pair[0]):
        values = rows.outputs_of(term)[0]
        if 0 < abs(peak := values[np.abs(values).argmax()]) < 1e150:
            key = (values / peak).astype(np.float32).tobytes()
            kept.setdefault(key, (term, price))
    distinct, costs = zip(*kept.values(), strict=True)
    return list(distinct), np.array(costs)


def _beam(
    triangle: np.ndarray, prices: np.ndarray, observations: int, floor: float
) -> Iterator[list[int]]:
    """The best few subsets of each size, of columns that explain the last one."""
    least = _INDEPENDENT * np.sum(triangle[:, :-1] ** 2, axis=0)
    beam: dict[frozenset[int], np.ndarray] = {frozenset(): triangle}
    for _ in range(min(_MOST_TERMS, observations // 3)):
        subsets, left = list(beam), np.array(list(beam.values()))
        squares = np.sum(left**2, axis=1)
        gains = (left[..., -1:].mT @ left[..., :-1])[:, 0] ** 2 / (squares[:, :-1] + 1e-300)
        lengths = observations / 2 * np.log((squares[:, -1:] - gains).clip(0) + floor) + prices
        lengths += np.array([prices[[*subset]].sum() for subset in subsets])[:, None]
        lengths[~(squares[:, :-1] > least)] = math.inf
        beam = {}
        for parent, term in zip(*np.divmod(lengths.argsort(None), len(prices)), strict=True):
            if len(beam) == _BEAM or not math.isfinite(lengths[parent, term]):
                break
            unit = left[parent, :, term] / math.sqrt(squares[parent, term])
            rest = left[parent] - np.outer(unit, unit @ left[parent])
            beam.setdefault(subsets[parent] | {int(term)}, rest)
        if not beam:
            return
        yield from map(sorted, list(beam)[:_FINALISTS])
