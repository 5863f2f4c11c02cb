"""A program's cost: the nats that its structure takes to write down."""

import math

import numpy as np

from lingp.kernels.jit import dual, inlined, kernel
from lingp.kernels.nodes import mark_live
from lingp.kernels.operators import ADD, DIV, MUL, NEG, OPCODES, PARAMETER, POW, is_number
from lingp.kernels.tape import Record

STEP_PRICE = 2.8  # Of a typical part. A search's own settings are multiples of it.
EXACT = 1e-20  # Errors below this share of the target's variance are rounding, and tie.
_PERIODS_PRICE = 3.0  # For each e-fold. Set on pure noise, and on tables of whole numbers.

# What a step computes, up to a factor and an offset. The first three are curves in one input:
# x, x² and exp(x). The last has a function such as exp or sin somewhere inside.
LINE, PARABOLA, GROWTH, ALGEBRAIC, TRANSCENDENTAL = range(5)
KINDS = 5

PRICES = np.dtype(
    [
        ("leaves", np.float64, ADD),  # By opcode.
        ("reuse", np.float64),  # Of a step or a parameter.
        ("saturation", np.float64),  # Of the division in x/(x + a), which names x twice.
        ("steps", np.float64, (KINDS, OPCODES)),  # By the operand's kind and the opcode.
        ("kinds", np.int64, (KINDS, OPCODES)),  # Of the result, likewise.
    ],
    align=True,
)


@dual
def periods_price(span: float) -> float:
    """For a wave whose angle spans this much: the more periods, the more of them can fit noise."""
    return _PERIODS_PRICE * math.log(max(span / (3 * math.pi), 1.0))


@inlined
def _price_of_use(nodes: np.ndarray, index: int, prices: Record) -> float:
    """Variables and exact constants are paid for at each use, other nodes where they are made."""
    op = nodes[index].op
    return prices.leaves[op] if op < PARAMETER else prices.reuse


@kernel
def cost_of(
    nodes: np.ndarray, count: int, roots: np.ndarray, root_count: int, prices: Record
) -> float:
    """The price of the live nodes. Scalar operations cost nothing beyond their constant."""
    mark_live(nodes, count, roots, root_count)
    total = 0.0
    for index in range(root_count):
        total += _price_of_use(nodes, roots[index], prices)
    for index in range(count):
        node = nodes[index]
        node.next_user, node.first_user = LINE, node.a  # Here: its kind, and its input if a line.
        if node.mark and node.op == PARAMETER:
            total += prices.leaves[PARAMETER] - prices.reuse
        if node.mark == 0 or node.op < ADD:
            continue
        a, b = nodes[node.a], nodes[node.b]
        total += _price_of_use(nodes, node.a, prices) - prices.reuse
        total += _price_of_use(nodes, node.b, prices) if node.op < NEG else 0.0
        kind = max(a.next_user, b.next_user)
        has_number = is_number(b.op) or (is_number(a.op) and node.op != POW)
        is_scalar = node.op == NEG or (node.op <= MUL and has_number)
        node.first_user = b.first_user if is_number(a.op) else a.first_user
        if not (is_scalar or (node.op == DIV and is_number(b.op))):
            is_one_input = has_number or node.op > NEG
            is_saturation = kind == LINE and node.op == DIV and a.first_user == b.first_user
            kind = kind if is_one_input else max(kind, ALGEBRAIC)
            is_saturation &= not is_one_input and a.op != b.op
            total += prices.saturation if is_saturation else prices.steps[kind, node.op]
            kind = prices.kinds[kind, node.op]
        node.next_user = kind
    return total
