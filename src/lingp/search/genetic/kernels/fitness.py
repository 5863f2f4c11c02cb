"""The error, size and fitness of one program of the genetic search."""

import math
from typing import NamedTuple

import numpy as np

from lingp.kernels.gram_schmidt import normalise, orthogonalise
from lingp.kernels.jit import helper, inlined, kernel, summing
from lingp.kernels.memory import Row, dot, multiply_into, nth_row, row_at
from lingp.kernels.nodes import mark_live
from lingp.kernels.operators import ADD, MUL, NEG, SQUARE, SUB, apply, arity, is_number
from lingp.kernels.penalty import ERM, count_nonscalar, penalty, theorem_bound
from lingp.program.variation_kernels import load

BY_SIZE, BY_COUNT, BY_THEOREM = range(3)
CAPACITIES = {"tuned": BY_SIZE, "count": BY_COUNT, "theorem": BY_THEOREM}
CAPACITY_PER_NODE = 0.5  # On real tables, 0.25 to 0.75 do equally well.
EXACT = 1e-24  # A read-out's errors below this share of the target's variance are ties.
_DEPENDENT = 1e-20


class FitnessRule(NamedTuple):
    """How programs are scored."""

    criterion: int
    capacity: int
    read_out: bool
    max_size: int
    forbidden: np.ndarray  # For each opcode, a bit for each opcode that may not be inside it.
    restricted: bool  # Whether any such bit is set.
    inputs: int
    first_step: int
    rows: float
    width: int  # The rows with their padding, which has weight 0.
    variance: float


class Workspace(NamedTuple):
    """The data's addresses and one task's scratch space."""

    nodes: np.ndarray
    roots: np.ndarray  # The output, or the terms of the read-out.
    flags: np.ndarray
    inside: np.ndarray
    values: np.ndarray  # The address of each slot's row.
    basis: int  # Rows for the read-out: the weights' roots, one per term, then the residual.
    coordinates: np.ndarray
    target: int


class Fitness(NamedTuple):
    fitness: float
    error: float
    size: int
    terms: int  # The read-out weights the first `terms` roots; 0 means no read-out.
    steps_run: int
    passes: int  # Over the rows, with slow operators counted several times.


@kernel
def assess(steps: np.ndarray, length: int, rule: FitnessRule, workspace: Workspace) -> Fitness:
    """Score a program. It goes without the read-out where that would break the grammar."""
    nodes, count = workspace.nodes, rule.first_step + length
    load(steps, length, nodes, rule.first_step)
    inside = _operators_inside(nodes, count, rule, workspace.inside) if rule.restricted else 0
    terms, size = 0, 0
    around_terms = rule.forbidden[ADD] | rule.forbidden[MUL]
    if rule.read_out and around_terms & (inside | 1 << ADD | 1 << MUL) == 0:
        terms = _find_terms(nodes, count, workspace.flags, workspace.roots)
        # Each term brings a weight, a product and a sum; then there is the intercept.
        size = _size(nodes, rule.first_step, count, workspace.roots, terms) + 3 * terms + 1
    if terms == 0 or size > rule.max_size:
        terms, workspace.roots[0] = 0, count - 1
        size = _size(nodes, rule.first_step, count, workspace.roots, np.int64(1))
    if inside < 0 or size > rule.max_size:
        return Fitness(math.inf, math.inf, size, 0, 0, 0)
    steps_run, passes = 0, 1 + terms * (terms + 5)
    for slot in range(rule.first_step, count):
        node = nodes[slot]
        if node.mark:
            a, b = row_at(workspace.values[node.a]), row_at(workspace.values[node.b])
            apply(np.int64(node.op), row_at(workspace.values[slot]), a, b, rule.width)
            steps_run += 1
            passes += 1 if node.op <= MUL or node.op == SQUARE else 8
    if terms:
        error = _read_out_error(terms, rule, workspace)
    else:
        output, target = row_at(workspace.values[count - 1]), row_at(workspace.target)
        error = _squared_error(output, target, row_at(workspace.basis), rule.width)
    if not error < math.inf:
        return Fitness(math.inf, math.inf, size, terms, steps_run, passes)
    factor = 1.0
    if rule.criterion != ERM:
        h = CAPACITY_PER_NODE * size
        if rule.capacity != BY_SIZE:
            h = _paper_capacity(count_nonscalar(nodes, count, workspace.flags), terms, rule)
        factor = penalty(rule.criterion, h, rule.rows)
    fitness = error * factor if factor < math.inf else math.inf
    return Fitness(fitness, error, size, terms, steps_run, passes)


@inlined
def _paper_capacity(nonscalar: int, terms: int, rule: FitnessRule) -> float:
    if rule.capacity == BY_COUNT:
        return float(nonscalar + terms)
    if nonscalar == 0:
        return rule.inputs + 1.0  # The affine class, which Theorem 2.2 leaves out.
    return theorem_bound(float(rule.inputs), float(nonscalar))


@helper
def _size(nodes: np.ndarray, first_step: int, count: int, roots: np.ndarray, used: int) -> int:
    """Mark what the first `used` roots need, and count it as `Program.size` does."""
    mark_live(nodes, count, roots, used)
    size = 0
    for index in range(used):
        size += roots[index] < first_step
    for slot in range(first_step, count):
        node = nodes[slot]
        second = (node.b < first_step) & (arity(np.int64(node.op)) == 2)
        size += (node.mark > 0) * (1 + (node.a < first_step) + second)
    return size


@helper
def _operators_inside(nodes: np.ndarray, count: int, rule: FitnessRule, inside: np.ndarray) -> int:
    """A bit for each operator that the output needs; negative if a nesting is forbidden."""
    for slot in range(rule.first_step, count):
        node = nodes[slot]
        below = inside[node.a] | inside[node.b]
        inside[slot] = -1 if below & rule.forbidden[node.op] else below | 1 << node.op
    return inside[count - 1]


@helper
def _find_terms(nodes: np.ndarray, count: int, summed: np.ndarray, terms: np.ndarray) -> int:
    """List what the output adds and subtracts, other than plain constants."""
    for slot in range(count):
        summed[slot] = slot == count - 1
    found = 0
    for slot in range(count - 1, -1, -1):
        node = nodes[slot]
        if summed[slot] and node.op in (ADD, SUB, NEG):
            summed[node.a], summed[node.b] = True, True
        elif summed[slot] and not is_number(node.op):
            terms[found] = slot
            found += 1
    return found


@summing
def _squared_error(output: Row, target: Row, root_weights: Row, n: int) -> float:
    total = 0.0
    for i in range(n):
        residual = root_weights[i] * (output[i] - target[i])
        total += residual * residual
    return total


@helper
def _read_out_error(terms: int, rule: FitnessRule, workspace: Workspace) -> float:
    """The least-squares error of an intercept and the terms.

    A term that the others explain is struck out: its root becomes -1.
    """
    n, basis, kept = rule.width, workspace.basis, np.int64(1)
    unit, coordinates = row_at(basis), row_at(np.int64(workspace.coordinates.ctypes.data))
    for index in range(terms):
        term = nth_row(basis, kept, n)
        multiply_into(term, unit, row_at(workspace.values[workspace.roots[index]]), n)
        whole = dot(term, term, n)
        if not whole < math.inf:
            return math.inf
        left = orthogonalise(term, basis, kept, n, coordinates)
        if left > _DEPENDENT * whole + 1e-290:
            normalise(term, left, n)
            kept += 1
        else:
            workspace.roots[index] = -1
    residual = nth_row(basis, kept, n)
    multiply_into(residual, unit, row_at(workspace.target), n)
    return max(orthogonalise(residual, basis, kept, n, coordinates), EXACT * rule.variance)
