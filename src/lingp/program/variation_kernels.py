"""Crossover and mutation of straight line programs whose output is their last step.

A step is a row (opcode, a, b). Its operands are slots: the terminals, then the earlier steps. A
unary step repeats a in b. Steps are counted from 1 wherever the paper's k or l is meant.
"""

from typing import NamedTuple

import numpy as np

from lingp.kernels.jit import helper, inlined, kernel
from lingp.kernels.nodes import mark_live
from lingp.kernels.operators import arity
from lingp.kernels.rng import below, uniform

SLP, ONE_POINT, TWO_POINT, UNIFORM = range(4)
CROSSOVERS = {"slp": SLP, "one-point": ONE_POINT, "two-point": TWO_POINT, "uniform": UNIFORM}


class Pool(NamedTuple):
    """Programs over the same terminals."""

    steps: np.ndarray  # (programs, longest, 3)
    lengths: np.ndarray


class Alphabet(NamedTuple):
    """What random steps are made of."""

    opcodes: np.ndarray
    first_step: int  # The number of terminals.
    offered: int  # A random terminal is one of this many first ones.
    terminal_odds: int  # Of a terminal against one earlier step; `offered` makes draws uniform.


def new_pool(programs: int, longest: int) -> Pool:
    return Pool(np.zeros((programs, longest, 3), np.int32), np.zeros(programs, np.int64))


@inlined
def copy_program(source: Pool, index: int, target: Pool, place: int) -> None:
    target.lengths[place] = source.lengths[index]
    for position in range(source.lengths[index]):
        for field in range(3):
            target.steps[place, position, field] = source.steps[index, position, field]


@inlined
def load(steps: np.ndarray, length: int, nodes: np.ndarray, first_step: int) -> None:
    """Write steps after the terminals in `nodes`."""
    for position in range(length):
        node = nodes[first_step + position]
        node.op, node.a, node.b = steps[position, 0], steps[position, 1], steps[position, 2]


@kernel
def find_block(
    steps: np.ndarray, k: int, nodes: np.ndarray, roots: np.ndarray, first_step: int
) -> int:
    """Put the first k steps in `nodes`, mark the i-th that step k needs with i, and count them."""
    load(steps, k, nodes, first_step)
    roots[0] = first_step + k - 1
    mark_live(nodes, first_step + k, roots, np.int64(1))
    size = 0
    for slot in range(first_step, first_step + k):
        if nodes[slot].mark:
            size += 1
            nodes[slot].mark = size
    return size


@kernel
def place_block(nodes: np.ndarray, first_step: int, k: int, steps: np.ndarray, skip: int) -> None:
    """Overwrite steps skip + 1, skip + 2, ... with the block that `find_block` marked."""
    before_block = first_step + skip - 1
    for slot in range(first_step, first_step + k):
        node = nodes[slot]
        if node.mark:
            position = skip + node.mark - 1
            steps[position, 0] = node.op
            steps[position, 1] = (
                node.a if node.a < first_step else before_block + nodes[node.a].mark
            )
            steps[position, 2] = (
                node.b if node.b < first_step else before_block + nodes[node.b].mark
            )


@helper
def slp_cross(
    donor: np.ndarray,
    receiver: np.ndarray,
    receiver_length: int,
    nodes: np.ndarray,
    roots: np.ndarray,
    first_step: int,
    k: int,
    state: np.ndarray,
) -> int:
    """Algorithm 1.2, steps 2 to 4, in place. Returns the receiver's new length.

    The paper leaves out a block that is longer than the receiver; here it replaces all of it.
    """
    size = find_block(donor, k, nodes, roots, first_step)
    length = max(receiver_length, size)
    place_block(nodes, first_step, k, receiver, below(state, length - size + 1))
    return length


@kernel
def exchange(
    kind: int, first: np.ndarray, second: np.ndarray, shared: int, state: np.ndarray
) -> None:
    """The classical crossovers: swap some of the first `shared` steps, each keeping its place."""
    start, stop = 0, shared
    if kind != UNIFORM:
        stop = 1 + below(state, shared - 1)
    if kind == TWO_POINT and shared > 2:
        other = 1 + below(state, shared - 2)
        start, stop = (other, stop) if other < stop else (stop, other + 1)
    for position in range(start, stop):
        if kind != UNIFORM or uniform(state) < 0.5:
            for field in range(3):
                kept = first[position, field]
                first[position, field] = second[position, field]
                second[position, field] = kept


@kernel
def mutate(steps: np.ndarray, length: int, alphabet: Alphabet, state: np.ndarray) -> None:
    """Algorithm 1.3: one operand of one step becomes a random terminal or earlier step."""
    position = below(state, length)
    _set_operand(steps, position, _random_operand(position, alphabet, state), state)


@kernel
def resize(steps: np.ndarray, length: int, alphabet: Alphabet, state: np.ndarray) -> int:
    """Insert or delete one step, with equal chances, and return the new length.

    A new step takes the step before it as an operand, and takes over that step's users. The users
    of a deleted step get one of its operands.
    """
    position = below(state, length)
    slot = alphabet.first_step + position
    if uniform(state) < 0.5:
        if length == len(steps):
            return length
        for later in range(length - 1, position, -1):
            steps[later + 1, 0] = steps[later, 0]
            for field in range(1, 3):
                steps[later + 1, field] = steps[later, field] + (steps[later, field] >= slot)
        _random_step(steps, position + 1, alphabet, state)
        _set_operand(steps, position + 1, slot, state)
        return length + 1
    heir = steps[position, 1 + below(state, 2)]
    for later in range(position + 1, length):
        steps[later - 1, 0] = steps[later, 0]
        for field in range(1, 3):
            operand = steps[later, field]
            steps[later - 1, field] = heir if operand == slot else operand - (operand > slot)
    return max(1, length - 1)


@kernel
def randomise(pool: Pool, alphabet: Alphabet, state: np.ndarray) -> None:
    """Fill each program with as many random steps as its length says."""
    for index in range(len(pool.lengths)):
        for position in range(pool.lengths[index]):
            _random_step(pool.steps[index], position, alphabet, state)


@helper
def _random_step(steps: np.ndarray, position: int, alphabet: Alphabet, state: np.ndarray) -> None:
    op = alphabet.opcodes[below(state, len(alphabet.opcodes))]
    a = _random_operand(position, alphabet, state)
    b = _random_operand(position, alphabet, state) if arity(op) == 2 else a
    steps[position, 0], steps[position, 1], steps[position, 2] = op, a, b


@helper
def _random_operand(position: int, alphabet: Alphabet, state: np.ndarray) -> int:
    choice = below(state, position + alphabet.terminal_odds)
    return alphabet.first_step + choice if choice < position else below(state, alphabet.offered)


@helper
def _set_operand(steps: np.ndarray, position: int, slot: int, state: np.ndarray) -> None:
    if arity(np.int64(steps[position, 0])) == 2:
        steps[position, 1 + below(state, 2)] = slot
    else:
        steps[position, 1], steps[position, 2] = slot, slot
