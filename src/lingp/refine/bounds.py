"""Keeping a formula sane beside its data, by visible min and max steps.

A bound sits at the edge of what the training rows reach, so it changes no training prediction.
"""

import math
from decimal import ROUND_CEILING, ROUND_FLOOR, Context

import numpy as np

from lingp.capacity import nonscalar_count
from lingp.kernels.intervals import Interval
from lingp.kernels.operators import (
    ADD,
    CONSTANT,
    DIV,
    MAX,
    MIN,
    NAME_OF,
    OPERATORS,
    POW,
    SUB,
    VARIABLE,
)
from lingp.program.evaluator import Evaluator
from lingp.refine.draft import Draft, Scorer
from lingp.search.annealing.genome import extended

# Shares of the variance that a formula leaves unexplained.
_EXACT_SHARE, _PRECISE_SHARE, _QUIET_SHARE = 1e-10, 1e-3, 0.02
# What a bound adds to the cost. A sum near a singularity often serves a few rows only.
_BOUND, _BOUND_ON_A_SUM = 1.0, 7.0
_ANYTHING = (-1e150, 1e150)


def widened(low: np.ndarray, high: np.ndarray, is_whole: np.ndarray) -> list[Interval]:
    """The box that a formula must behave in. An input keeps its sign, but reaches a nearby 0."""
    reach, near = 0.5 * (high - low), np.where(is_whole, 1.0, 0.2) * (high - low)
    below = np.where(low >= 0, np.maximum(low - reach, low / 4) * (low > near), low - reach)
    above = np.where(high <= 0, np.minimum(high + reach, high / 4) * (-high > near), high + reach)
    return list(zip(below.tolist(), above.tolist(), strict=True))


def guarded(scorer: Scorer, draft: Draft, box: list[Interval]) -> Draft | None:
    """The draft with any bounds that it needs, or None if it has a pole that only a law may have.

    A law must extrapolate, so it gets no bounds. It is one that fits exactly or precisely, or is
    short and has many rows behind it, the more the noisier; a noisy one uses no counts or ratings.
    """
    share = draft.fit.error / (scorer.constant_error + scorer.floor)
    rows_per_cost = scorer.rows / (draft.cost + 1)
    is_quiet = share < _QUIET_SHARE
    is_short = len(draft.fit.pull) <= (6 if is_quiet else 3) and draft.cost <= 25
    is_supported = share < 0.4 and rows_per_cost > 100 * math.sqrt(share)
    is_measured = not scorer.is_whole[draft.nodes["a"][draft.nodes["op"] == VARIABLE]].any()
    if share < _EXACT_SHARE or (is_short and is_supported and (is_measured or is_quiet)):
        return draft
    if nonscalar_count(scorer.program(draft.nodes, draft.outputs)) == 0:
        return draft
    seen = _seen_ranges(scorer, draft.nodes)
    if _has_pole(draft.nodes, seen):
        return None
    is_precise = share < _PRECISE_SHARE and rows_per_cost > 4 and scorer.sample.loss != "log"
    if is_precise or not {"min", "max"} <= set(scorer.grammar.operators):
        return draft
    return _bounded(scorer, draft, seen, box)


def _seen_ranges(scorer: Scorer, nodes: np.ndarray) -> list[Interval]:
    """Each node's least and greatest value on the sample."""
    values = Evaluator(nodes, range(len(nodes)), len(scorer.sample.X))(
        scorer.sample.X, scorer.sample.rows
    )
    return list(zip(values.min(axis=1).tolist(), values.max(axis=1).tolist(), strict=True))


def _has_pole(nodes: np.ndarray, seen: list[Interval]) -> bool:
    """Whether a divisor changes sign among the rows."""
    divisors = [
        b if op == DIV else a
        for op, a, b in nodes[["op", "a", "b"]].tolist()
        if op == DIV or (op == POW and seen[b][0] < 0)
    ]
    return any(seen[node][0] <= 0 <= seen[node][1] for node in divisors)


def _bounded(scorer: Scorer, draft: Draft, seen: list[Interval], box: list[Interval]) -> Draft:
    """Bound operands that could leave their domain in the box, and outputs that could go far."""
    rows: list[tuple[int, int, int, float]] = []
    spans: list[Interval] = []
    prices: list[float] = []

    def add(op: int, a: int, b: int, value: float, span: Interval) -> int:
        rows.append((op, a, b, value))
        spans.append(span)
        return len(rows) - 1

    def bound(node: int, op: int, edge: float, slack: float, price: float = _BOUND) -> int:
        prices.append(price)
        edge = _outwards(edge, slack, ROUND_FLOOR if op == MAX else ROUND_CEILING)
        span = OPERATORS[NAME_OF[op]].interval(spans[node], (edge, edge))
        return add(op, node, add(CONSTANT, 0, 0, edge, (edge, edge)), 0.0, span)

    places: list[int] = []
    for op, a, b, value in draft.nodes[["op", "a", "b", "value"]].tolist():
        if op < ADD:
            places.append(add(op, a, b, value, box[a] if op == VARIABLE else (value, value)))
            continue
        operands = [places[a], places[b]][: OPERATORS[NAME_OF[op]].arity]
        side, (low, high) = int(op == DIV), seen[b if op == DIV else a]
        is_sum = draft.nodes["op"][b if op == DIV else a] in (ADD, SUB)
        price = _BOUND_ON_A_SUM if is_sum else _BOUND
        limits = [(MAX, low), (MIN, high)][:: 1 if high > 0 else -1]
        for limit, edge in limits:
            if _span(op, [spans[x] for x in operands]) is None:
                slack = min(high - low, abs(edge))
                operands[side] = bound(operands[side], limit, edge, slack, price)
        span = _span(op, [spans[x] for x in operands]) or _ANYTHING
        places.append(add(op, operands[0], operands[-1], 0.0, span))

    outputs = [places[output] for output in draft.outputs]
    for k, output in enumerate(draft.outputs if scorer.sample.loss != "log" else ()):
        low = min(seen[output][0], scorer.sample.Y[k].min())
        high = max(seen[output][1], scorer.sample.Y[k].max())
        reach = 0.5 * (high - low)
        if spans[outputs[k]][0] < low - reach:
            outputs[k] = bound(outputs[k], MAX, low, high - low)
        if spans[outputs[k]][1] > high + reach:
            outputs[k] = bound(outputs[k], MIN, high, high - low)
    return Draft(extended(draft.nodes[:0], rows), outputs, draft.fit, draft.cost + sum(prices))


def _span(op: int, operands: list[Interval]) -> Interval | None:
    try:
        low, high = OPERATORS[NAME_OF[op]].interval(*operands)
    except ArithmeticError, ValueError:
        return None
    return (low, high) if math.isfinite(high - low) else None


def _outwards(edge: float, scale: float, rounding: str) -> float:
    """A short number just beyond the edge, within a twentieth of the scale."""
    shorter = (
        float(Context(digits, rounding).create_decimal(repr(float(edge))))
        for digits in range(2, 17)
    )
    return next((value for value in shorter if abs(value - edge) <= scale / 20), float(edge))
