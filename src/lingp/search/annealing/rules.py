"""A grammar in the form that chains read: prices, and menus of weighted choices."""

from collections.abc import Mapping

import numpy as np

from lingp.errors import LingpError
from lingp.kernels.operators import OPERATORS
from lingp.problem.grammar import Grammar
from lingp.scoring.prices import price_list
from lingp.search.annealing.kernels import edits
from lingp.search.annealing.kernels.chain_state import MAX_MACRO_NODES, MENU, RULES

# How often each operator is drawn; those that are not listed have weight 1.
_BINARY = {"*": 14, "/": 9, "+": 5, "-": 5, "**": 0.3, "min": 0.4, "max": 0.4}
_UNARY = {
    **{"square": 7.0, "sqrt": 5, "exp": 3, "log": 3, "sin": 5, "cos": 5},
    **{"asin": 0.3, "acos": 0.1, "abs": 0.3},
}
_BENDS = {
    **{"+": 3.0, "**": 4, "/": 2, "square": 2, "exp": 3, "sin": 3, "cos": 2, "tanh": 2},
    **{"abs": 0.5, "min": 1.5, "max": 1.5, "-": 0, "*": 0, "neg": 0, "asin": 0, "acos": 0},
}
_QUICK_EDITS = {
    **{edits.COMBINE: 30, edits.WRAP: 10, edits.UNWRAP: 12, edits.REPLACE: 12, edits.SWITCH: 8},
    **{edits.SHIFT: 6, edits.SCALE: 3, edits.BEND: 7, edits.MODULATE: 6, edits.BLEND: 6},
}
_FITTED_EDITS = {
    **{edits.COMBINE: 18, edits.WRAP: 6, edits.UNWRAP: 16, edits.REPLACE: 8, edits.SWITCH: 6},
    **{edits.SHIFT: 10, edits.SCALE: 6, edits.BEND: 16, edits.MODULATE: 7, edits.BLEND: 7},
}


def rules_for(grammar: Grammar, columns: int) -> np.ndarray:
    """An array of one RULES record."""
    array = np.zeros(1, RULES)
    rules = array[0]
    rules["prices"] = price_list(columns)
    rules["max_size"] = min(grammar.max_size or 10**9, 10**9)
    allowed = [OPERATORS[name] for name in grammar.operators]
    rules["allowed"][[operator.code for operator in allowed]] = True
    for outer, inner in grammar.forbidden:
        rules["forbidden_inside"][OPERATORS[outer].code] |= 1 << OPERATORS[inner].code
    for field, weights, arities in (
        ("binary", _BINARY, (2,)),
        ("unary", _UNARY, (1,)),
        ("bends", _BENDS, (1, 2)),
    ):
        choices = {o.code: weights.get(o.name, 1) for o in allowed if o.arity in arities}
        # With nothing to choose from, an operator that is not allowed spoils the edit.
        stand_in = OPERATORS["+" if field == "binary" else "square"].code
        rules[field] = _menu(choices if any(choices.values()) else {stand_in: 1})
    macro = {edits.MACRO: 20 if grammar.custom else 0}
    rules["quick_edits"] = _menu(_QUICK_EDITS | macro)
    rules["fitted_edits"] = _menu(_FITTED_EDITS | macro)
    _write_macros(rules, grammar)
    return array


def _menu(weights: Mapping[int, float]) -> np.ndarray:
    edges = np.cumsum(list(weights.values()))
    picks = np.searchsorted(edges, (np.arange(MENU) + 0.5) * edges[-1] / MENU)
    return np.array(list(weights))[picks]


def _write_macros(rules: np.void, grammar: Grammar) -> None:
    start = 0
    for number, (_, body) in enumerate(grammar.custom.values(), 1):
        if start + len(body.nodes) > MAX_MACRO_NODES:
            raise LingpError(f"custom operators have at most {MAX_MACRO_NODES} parts in all")
        rules["macros"][start : start + len(body.nodes)] = body.nodes
        start += len(body.nodes)
        rules["macro_count"], rules["macro_starts"][number] = number, start
