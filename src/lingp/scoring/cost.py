"""A program's cost: the effective capacity that the search and the selection both charge."""

import numpy as np

from lingp.kernels.jit import inlined, kernel
from lingp.kernels.nodes import mark_live
from lingp.kernels.operators import ADD, MUL, NEG, OPCODES, PARAMETER, is_number

# A price list has one entry per opcode, and then the price of using a step or parameter again.
REUSE = OPCODES


@inlined
def _price_of_use(nodes: np.ndarray, index: int, prices: np.ndarray) -> float:
    """Variables and exact constants are paid for at each use, other nodes where they are made."""
    op = nodes[index].op
    return prices[op] if op < PARAMETER else prices[REUSE]


@kernel
def cost_of(
    nodes: np.ndarray, count: int, roots: np.ndarray, root_count: int, prices: np.ndarray
) -> float:
    """The price of the live nodes. Scalar operations cost nothing beyond their constant."""
    mark_live(nodes, count, roots, root_count)
    total = 0.0
    for index in range(root_count):
        total += _price_of_use(nodes, roots[index], prices)
    for index in range(count):
        node = nodes[index]
        if node.mark == 0 or node.op < PARAMETER:
            continue
        total += prices[node.op] - prices[REUSE]
        if node.op >= ADD:
            total += _price_of_use(nodes, node.a, prices)
            total += _price_of_use(nodes, node.b, prices) if node.op < NEG else 0.0
            if node.op <= MUL and (is_number(nodes[node.a].op) or is_number(nodes[node.b].op)):
                total -= prices[node.op]
    return total
