"""Effective capacity: what each part of a formula is charged, in units of cost.

The search tries millions of programs, so a choice of variable or operator fits noise much as a
constant does, and more so when there are more variables to choose from.
"""

import math
from functools import lru_cache

import numpy as np

from lingp.capacity import penalty_factor
from lingp.kernels.operators import CONSTANT, OPERATORS, PARAMETER, VARIABLE
from lingp.scoring.cost import REUSE

PARAMETER_PRICE = 1.5
_GUARD = 110.0  # See `capacity`.


def price_list(columns: int) -> np.ndarray:
    prices = np.zeros(REUSE + 1)
    for operator in OPERATORS.values():
        prices[operator.code] = operator.cost
    prices[VARIABLE] = 0.4 + 0.2 * math.log(max(columns, 1))
    prices[CONSTANT], prices[PARAMETER], prices[REUSE] = 0.6, PARAMETER_PRICE, 0.6
    return prices


def capacity(cost: float, rows: float, guard: float) -> float:
    """Vapnik's h. The root makes the factor's logarithm nearly linear in cost / rows.

    That is how the search's power to fit noise grows. Real noise is uneven, which on few rows
    misleads more, so there a unit of cost counts as guard / rows at least.
    """
    return cost * min(max(math.sqrt(cost / rows), guard / rows), 1.2)


@lru_cache(maxsize=4096)
def log_penalty(selection: str, cost: float, rows: float, guard: float = _GUARD) -> float:
    """The logarithm of the factor on the error. A hold-out search is steered as SRM would be.

    The factors turn infinite as h nears the rows, which would refuse Kepler's law on six planets.
    So from h = 0.4·rows the logarithm goes on as a line, with a step where the cost passes the rows
    that only an exact fit can climb.
    """
    if selection == "erm":
        return 0.0
    rule = "srm" if selection == "holdout" else selection
    h = capacity(cost, rows, guard) if rule == "srm" else cost
    beyond = max(h - 0.4 * rows, 0.0)
    step = 25.0 if cost > rows else 0.0
    return math.log(penalty_factor(rule, h - beyond, max(rows, 2))) + 8 * beyond / rows + step
