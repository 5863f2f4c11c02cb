"""What an equation of motion takes to write down.

Rates are often sums of products, as in the law of mass action, and far more so than the curves
that the usual prices describe. So an equation may also be coded as a set of products.
"""

import math
from collections.abc import Sequence

import numpy as np

from lingp.kernels.operators import ADD, MUL, NEG, PARAMETER, POW, SQUARE, SUB, VARIABLE, is_number
from lingp.refine.numbers import numbers_price

type Product = tuple[int, ...]  # The columns of its factors, in order.

_DEGREE_SHARES = (0.2, 0.4, 0.27, 0.1, 0.02, 0.01)  # Among products; a guess, not tuned.
_FURTHER_TERM, _TIED_FACTOR = 0.5, 2.0  # In nats. A tied factor is one that is not fitted alone.
_SPELLING = 0.1  # The weight of the usual price, which prefers the shorter of two spellings.


def equation_price(nodes: np.ndarray, outputs: Sequence[int], columns: int, usual: float) -> float:
    """The shorter of the two codes."""
    products = _products(nodes)[outputs[0]]
    if products is None:
        return usual
    tied = max(len(products) - int(np.sum(nodes["op"] == PARAMETER)), 0)
    numbers = max(numbers_price(nodes, outputs), _TIED_FACTOR * tied)
    price = numbers + sum(_price(product, columns) for product in products)
    return float(min(usual, price + _SPELLING * (usual - price)))


def term_price(nodes: np.ndarray, outputs: Sequence[int], columns: int, usual: float) -> float:
    """The same for one term of a sum, without its factor."""
    products = _products(nodes)[outputs[0]]
    return usual if products is None else sum(_price(product, columns) for product in products)


def _price(product: Product, columns: int) -> float:
    choices = math.comb(columns + len(product) - 1, len(product))
    return _FURTHER_TERM + math.log(choices / _DEGREE_SHARES[len(product)])


def _products(nodes: np.ndarray) -> list[set[Product] | None]:
    """Those of each node when it is multiplied out; None unless it is a low polynomial."""
    found: list[set[Product] | None] = []
    for op, a, b in nodes[["op", "a", "b"]].tolist():
        if op == VARIABLE or is_number(op):
            found.append({(a,) if op == VARIABLE else ()})
        elif op in (ADD, SUB, NEG):
            first, second = found[a], found[b]
            found.append(first and second and first | second)
        elif op in (MUL, SQUARE):
            found.append(_multiplied([found[a], found[b]]))
        elif op == POW and is_number(nodes["op"][b]) and nodes["value"][b] in (2, 3, 4, 5):
            found.append(_multiplied([found[a]] * int(nodes["value"][b])))
        else:
            found.append(None)
    return found


def _multiplied(factors: list[set[Product] | None]) -> set[Product] | None:
    total: set[Product] = {()}
    for factor in factors:
        total = {tuple(sorted(old + new)) for old in total for new in factor or ()}
        if not total or max(map(len, total)) >= len(_DEGREE_SHARES):
            return None
    return total
