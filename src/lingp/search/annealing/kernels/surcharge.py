"""The part of a program's cost that depends on its values: poles, and a wave's periods."""

import math

from lingp.kernels.jit import helper
from lingp.kernels.operators import DIV, POW, SIN, TAN, VARIABLE
from lingp.kernels.tape import Record, values_of
from lingp.scoring.cost import periods_price
from lingp.search.annealing.kernels.grow import extremes_of

# Shares of the target's variance that a program may leave unexplained, for a pole among the rows
# to be real: any pole, and one where an input itself is 0.
_ANY_POLE, _POLE_AT_ZERO = 1e-6, 0.3


@helper
def surcharge_of(fit: Record, rows: int) -> float:
    """Infinite if a divisor changes sign among the rows. Needs live marks."""
    tape, nodes, error, total = fit.tape, fit.nodes, fit.error, 0.0
    for index in range(fit.count):
        node = nodes[index]
        if not node.mark:
            continue
        is_reciprocal = node.op == POW and nodes[node.b].value < 0.0
        if SIN <= node.op <= TAN:
            low, high = extremes_of(values_of(tape, nodes, node.a), rows)
            total += periods_price(high - low)
        elif node.op == DIV or is_reciprocal:
            divisor = node.a if is_reciprocal else node.b
            values, positives = values_of(tape, nodes, divisor), 0
            for i in range(rows):
                positives += values[i] > 0.0
            most_error = _POLE_AT_ZERO if nodes[divisor].op == VARIABLE else _ANY_POLE
            if 0 < positives < rows and error > most_error:
                return math.inf
    return total
