"""The interpreter: runs a program over blocks of rows that stay in the first-level cache."""

import numpy as np

from lingp.kernels.jit import kernel
from lingp.kernels.memory import copy_into, fill, row_like
from lingp.kernels.operators import ADD, apply, is_number


@kernel
def evaluate_rows(
    nodes: np.ndarray,
    places: np.ndarray,
    addresses: np.ndarray,
    moving: int,
    copies: np.ndarray,
    scratch: np.ndarray,
    rows: int,
) -> None:
    """Run the nodes on `rows` rows; node i's values are at addresses[places[i]].

    The first `moving` addresses are whole columns (inputs and outputs) and advance block by
    block; the rest are rows of `scratch`, which also sets the precision. Each row of `copies` is
    (to, from), for outputs that are not a step of their own.
    """
    block = scratch.shape[1]
    for index in range(len(nodes)):
        if is_number(nodes[index].op):
            out = row_like(addresses[places[index]], scratch)
            fill(out, nodes[index].value, min(rows, block))
    for start in range(0, rows, block):
        n = min(block, rows - start)
        for index in range(len(nodes)):
            node = nodes[index]
            if node.op >= ADD:
                a = row_like(addresses[places[node.a]], scratch)
                b = row_like(addresses[places[node.b]], scratch)
                apply(node.op, row_like(addresses[places[index]], scratch), a, b, n)
        for index in range(len(copies)):
            to, source = addresses[copies[index, 0]], addresses[copies[index, 1]]
            copy_into(row_like(to, scratch), row_like(source, scratch), n)
        for index in range(moving):
            addresses[index] += scratch.itemsize * block
