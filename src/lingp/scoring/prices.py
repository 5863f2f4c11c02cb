"""The prior over formulas: what each part takes to write down, in nats."""

import math
from collections.abc import Sequence

import numpy as np

from lingp.kernels.operators import OPCODES, OPERATORS, VARIABLE
from lingp.scoring.cost import (
    ALGEBRAIC,
    EXACT,
    GROWTH,
    LINE,
    PARABOLA,
    PRICES,
    TRANSCENDENTAL,
    cost_of,
)

# Uses in 4,080 equations from Wikipedia (Guimerà et al. 2020). A sign is a convention, so - is +.
_COUNTS = {
    **{"*": 2774, "+": 1271, "-": 1271, "/": 1146, "**": 652, "square": 547},
    **{"log": 132, "sqrt": 130, "exp": 129, "cos": 65, "sin": 39, "abs": 27},
}
_RARE_COUNT, _ALL_COUNTS = 6, 7400
_FUNCTIONS = (
    *("exp", "log", "sin", "cos", "tan", "tanh", "asin", "acos", "atan"),
    *("sinh", "cosh", "erf", "gamma"),
)
_NESTING = 3.0  # For a function inside a function.
# A curve fitter's shapes are about as likely as each other, and the last step of one is cheap.
_SHAPES = {
    LINE: {"**": 0.0, "exp": 0.7, "square": 1.7, "log": 1.5, "sqrt": 2.0, "sin": 2.5, "cos": 2.5},
    PARABOLA: {"exp": 1.5, "/": 1.5},
    GROWTH: {"/": 0.0},
}
_SATURATION = 0.7
_LEAF = 1.5  # A bare input is one shape among several.
_REUSE = 1.7
# What a search takes numbers to cost. A finished formula pays by their values and precision.
SIMPLE_PRICE, PARAMETER_PRICE = 1.7, 4.0
# The factor on prices. Many spellings give nearly the same curve, so a law is likelier than its own
# spelling is: set on short curves. Doubt raises it: set on real tables.
_LEAST_WEIGHT, _WEIGHT_OF_DOUBT = 0.55, 0.17
# Operators that serve an approximation as spare bends, though the data has no threshold or cycle.
_BENDS = ("min", "max", "abs", "sgn", "sin", "cos", "tan")
BENDS = np.isin(np.arange(OPCODES), [OPERATORS[name].code for name in _BENDS])
BEND_PRICE = 1.5  # For each unit of doubt. Set on real tables.
SUM_PRICE = math.log(_ALL_COUNTS / _COUNTS["+"])


def price_list(columns: int) -> np.void:
    prices = np.zeros(1, PRICES)[0]
    prices["leaves"] = _LEAF + math.log(max(columns, 1)), SIMPLE_PRICE, PARAMETER_PRICE
    prices["reuse"], prices["saturation"] = _REUSE, _SATURATION - prices["leaves"][VARIABLE]
    steps, kinds = prices["steps"], prices["kinds"]
    for name, operator in OPERATORS.items():
        steps[:, operator.code] = math.log(_ALL_COUNTS / _COUNTS.get(name, _RARE_COUNT))
        kinds[:, operator.code] = TRANSCENDENTAL if name in _FUNCTIONS else ALGEBRAIC
        kinds[[GROWTH, TRANSCENDENTAL], operator.code] = TRANSCENDENTAL
        steps[[GROWTH, TRANSCENDENTAL], operator.code] += _NESTING * (name in _FUNCTIONS)
    for kind, shapes in _SHAPES.items():
        steps[kind, [OPERATORS[name].code for name in shapes]] = list(shapes.values())
    kinds[LINE, [OPERATORS["square"].code, OPERATORS["exp"].code]] = PARABOLA, GROWTH
    return prices


def program_cost(nodes: np.ndarray, outputs: Sequence[int], prices: np.void) -> float:
    roots = np.array(outputs, np.int64)
    return cost_of(nodes.copy(), len(nodes), roots, len(roots), prices)


def doubt(share: float, rows: int) -> float:
    """The size of what a formula leaves unexplained, in the target's standard deviations.

    Part of that is misfit and not noise, so a longer formula gains on it without being truer.
    """
    return math.sqrt(rows * min(share, 1.0))


def structure_weight(share: float, rows: int) -> float:
    """The factor on a formula's cost: least for a law, more for a rough fit to many rows."""
    return _LEAST_WEIGHT + _WEIGHT_OF_DOUBT * math.sqrt(doubt(share, rows))


def rough_length(error: float, share: float, cost: float, constants: int, rows: int) -> float:
    """A search's estimate of a formula's length, from the constant's.

    `error` is the variance over the constant's, and `share` the mean loss likewise. A closer fit
    needs more digits, so each constant takes back what one row gains.
    """
    spare_rows = max(rows - constants, 1)
    return spare_rows / 2 * math.log(max(error, EXACT)) + cost * structure_weight(share, rows)
