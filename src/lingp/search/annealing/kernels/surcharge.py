"""The part of a program's cost that depends on the data: shapes that can single out rows."""

import math

from lingp.kernels.jit import helper, summing
from lingp.kernels.memory import Row
from lingp.kernels.operators import DIV, EXP, POW, SIN, TAN, VARIABLE, is_number
from lingp.kernels.tape import Record, values_of
from lingp.search.annealing.kernels.grow import extremes_of

# Shares of the target's variance that a program leaves unexplained.
_LAW = 1e-6  # Only below this is a pole among the rows real.
_QUIET, _NOISY = 0.03, 0.1


@helper
def surcharge_of(fit: Record, rows: int) -> float:
    """Infinite if a divisor changes sign among the rows. Needs live marks."""
    tape, nodes, error, total = fit.tape, fit.nodes, fit.error, 0.0
    noisiness = min(error / _NOISY, 1.0)
    for index in range(fit.count):
        node = nodes[index]
        if not node.mark:
            continue
        is_reciprocal = node.op == POW and nodes[node.b].value < 0.0
        is_varying_power = node.op == POW and not is_number(nodes[node.b].op)
        if (node.op == EXP or is_varying_power) and error > _QUIET:
            total += _price_of_towers(values_of(tape, nodes, index), rows) * noisiness
        if SIN <= node.op <= TAN:
            total += _price_of_ripples(values_of(tape, nodes, node.a), rows)
        elif (node.op == DIV or is_reciprocal) and error > _LAW:
            divisor = node.a if is_reciprocal else node.b
            values, positives = values_of(tape, nodes, divisor), 0
            for i in range(rows):
                positives += values[i] > 0.0
            if 0 < positives < rows and not (nodes[divisor].op == VARIABLE and error < 0.3):
                return math.inf
            if error > _QUIET:
                total += _price_of_spikes(values, rows) * noisiness
    return total


@helper
def _price_of_ripples(angles: Row, rows: int) -> float:
    """A wave with many periods can be tuned to hit noise, or to tell whole numbers apart."""
    low, high = extremes_of(angles, rows)
    return min(3.5 * math.log(max((high - low) / (3 * math.pi), 1.0)), 12.0)


@helper
def _price_of_towers(powers: Row, rows: int) -> float:
    """An exponential that peaks far from 1 is mostly a switch for the rows at one extreme."""
    peak = 1e-300
    for i in range(rows):
        peak = max(peak, abs(powers[i]))
    return min(max(abs(math.log(peak)) - 12.0, 0.0), 20.0)


@summing
def _price_of_spikes(divisors: Row, rows: int) -> float:
    """By the share of the rows that carry the reciprocal, counted as Kish counts weights."""
    total, squares = 0.0, 0.0
    for i in range(rows):
        size = abs(divisors[0] / divisors[i])
        total += size
        squares += size * size
    spread = rows * squares / total**2
    return 5.0 * math.log(spread) if spread < 7.4 else 10.0
