"""A program's derivatives by its parameters, a block of rows at a time."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from lingp.kernels.operators import PARAMETER, VARIABLE
from lingp.kernels.tape import TAPE, differentiate
from lingp.program.builder import Builder
from lingp.program.structure import Structure, live_nodes

_BLOCK = 2048


def with_nudges(
    program: Structure, columns: Sequence[str], nudged: Iterable[str]
) -> tuple[np.ndarray, list[int]]:
    """Nodes and outputs whose slopes are those by some variables: each gains a parameter of 0."""
    builder = Builder(columns)
    leaves = {name: builder.variable(name) for name in columns}
    for name in nudged:
        leaves[name] = builder.step("+", leaves[name], builder.constant(0.0, fitted=True))
    outputs = builder.include(program, [leaves[name] for name in program.variables])
    return builder.nodes(), outputs


def blocks_of(count: int) -> list[slice]:
    """Rows in nearly equal blocks."""
    length = -(-count // -(-count // _BLOCK)) if count else 1
    return [slice(start, min(start + length, count)) for start in range(0, count, length)]


def taken_alone(nodes: np.ndarray, output: int) -> tuple[np.ndarray, list[int], np.ndarray]:
    """The nodes that one output needs, that output, and its parameters' places among them all."""
    numbered, is_parameter = nodes.copy(), nodes["op"] == PARAMETER
    numbered["value"][is_parameter] = np.arange(np.count_nonzero(is_parameter))
    own, outputs = live_nodes(numbered, [output])
    places = own["value"][own["op"] == PARAMETER].astype(int)
    own["value"][own["op"] == PARAMETER] = nodes["value"][is_parameter][places]
    return own, outputs, places


def slopes_in_blocks(
    nodes: np.ndarray, outputs: Sequence[int], X: np.ndarray
) -> Iterator[tuple[slice, np.ndarray, np.ndarray]]:
    """Yield rows, the (outputs, rows) values and the (parameters + 1, outputs, rows) slopes.

    The slopes' last entry is spare room, for residuals.
    """
    nodes, parameters, count = nodes.copy(), np.flatnonzero(nodes["op"] == PARAMETER), X.shape[1]
    variables = np.flatnonzero(nodes["op"] == VARIABLE)
    columns, nodes["a"][variables] = nodes["a"][variables], variables
    memory, tape = np.empty((2 * len(nodes) + 1) * min(count, _BLOCK)), np.zeros(1, TAPE)
    for rows in blocks_of(count):
        n = rows.stop - rows.start
        table = memory[: (2 * len(nodes) + 1) * n].reshape(-1, n)
        table[variables] = X[columns, rows]
        first = memory.ctypes.data
        tape[0] = n, first, first, first + 8 * n * len(nodes), first + 16 * n * len(nodes)
        slopes = np.empty((len(parameters) + 1, len(outputs), n))
        for k, output in enumerate(outputs):
            differentiate(tape[0], nodes, output, k == 0)
            slopes[:-1, k] = table[len(nodes) + parameters]
        yield rows, table[list(outputs)], slopes
