"""Adding nodes to a fit. Each is evaluated at once, so that edits can look at its values."""

import math

import numpy as np

from lingp.kernels.jit import helper, inlined
from lingp.kernels.memory import Row
from lingp.kernels.operators import ADD, CONSTANT, MUL, NEG, PARAMETER, VARIABLE
from lingp.kernels.rng import below, uniform
from lingp.kernels.tape import Record, run_nodes, values_of
from lingp.search.annealing.kernels.chain_state import MAX_NODES, MENU


@helper
def push(chain: Record, fit: Record, op: int, a: int, b: int, value: float) -> int:
    index = fit.count
    if index == MAX_NODES:
        fit.spoiled = True
        return index - 1
    node = fit.nodes[index]
    node.op, node.a, node.b, node.value = op, a, b if op < NEG else a, value
    fit.count += 1
    run_nodes(fit.tape, fit.nodes, index, index + 1)
    chain.passes += 4 if op > MUL else 1
    return index


@inlined
def step(chain: Record, fit: Record, op: int, a: int, b: int) -> int:
    """Add a step, if its operator is allowed. Unary operators ignore b."""
    fit.spoiled |= not chain.rules.allowed[op]
    return push(chain, fit, op, a, b, 0.0)


@helper
def number(chain: Record, fit: Record, value: float, fitted: bool) -> int:
    fit.spoiled |= not abs(value) < math.inf
    return push(chain, fit, PARAMETER if fitted else CONSTANT, 0, 0, value)


@helper
def with_parameter(chain: Record, fit: Record, op: int, node: int, value: float) -> int:
    """op(node, a new parameter). A node's own factor or offset absorbs a second one."""
    old = fit.nodes[node]
    if op in (ADD, MUL) and old.op == op and fit.nodes[old.b].op == PARAMETER:
        own = fit.nodes[old.b].value
        node, value = old.a, value * own if op == MUL else value + own
    return step(chain, fit, op, node, number(chain, fit, value, True))


@helper
def variable(chain: Record, fit: Record) -> int:
    """Any input, and half the time one that the fit already uses."""
    known = below(chain.random, fit.count)
    if known < fit.count and fit.nodes[known].op == VARIABLE:
        return known
    return push(chain, fit, VARIABLE, below(chain.random, chain.columns), 0, 0.0)


@inlined
def chance(chain: Record, probability: float) -> bool:
    return uniform(chain.random) < probability


@inlined
def from_menu(chain: Record, menu: np.ndarray) -> int:
    return menu[below(chain.random, MENU)]


@helper
def glance(chain: Record, fit: Record, node: int) -> tuple[float, float]:
    """A node's value on a random row, and a rough measure of its spread."""
    values, spread = values_of(fit.tape, fit.nodes, node), 0.0
    typical = values[below(chain.random, chain.real_rows)]
    for _ in range(4):
        spread += abs(values[below(chain.random, chain.real_rows)] - typical)
    return typical, 0.25 * spread


@helper
def extremes_of(values: Row, rows: int) -> tuple[float, float]:
    """The least and greatest value on the sample's first rows."""
    low, high = values[0], values[0]
    for i in range(min(rows, 64)):
        low, high = min(low, values[i]), max(high, values[i])
    return low, high


@helper
def extremes(chain: Record, fit: Record, node: int) -> tuple[float, float]:
    """A node's extremes, counted as the chain's work."""
    chain.passes += 2
    return extremes_of(values_of(fit.tape, fit.nodes, node), chain.real_rows)


@helper
def rebuild(chain: Record, fit: Record, index: int, a: int, b: int, rescale: bool) -> int:
    """A step again, on new operands. With `rescale` a fitted factor keeps the product's size."""
    old = fit.nodes[index]
    if rescale and old.op == MUL and b == old.b and fit.nodes[b].op == PARAMETER:
        before = values_of(fit.tape, fit.nodes, old.a)
        after, total_before, total_after = values_of(fit.tape, fit.nodes, a), 0.0, 0.0
        for i in range(16):
            total_before += abs(before[i])
            total_after += abs(after[i])
        b = number(chain, fit, fit.nodes[b].value * total_before / total_after, True)
    return push(chain, fit, old.op, a, b, 0.0)


@helper
def replace_everywhere(chain: Record, fit: Record, old: int, new: int, count: int) -> None:
    """Make the terms use `new` wherever the first `count` nodes used `old`."""
    becomes, rescale = chain.path, chance(chain, 0.7)
    for index in range(count):
        node = fit.nodes[index]
        becomes[index] = new if index == old else index
        if node.op >= ADD and (becomes[node.a] != node.a or becomes[node.b] != node.b):
            becomes[index] = rebuild(chain, fit, index, becomes[node.a], becomes[node.b], rescale)
    for k in range(fit.term_count):
        fit.terms[k] = becomes[fit.terms[k]]
