"""Where chains start: a finished formula as terms again, or a genome with a common shape."""

from collections.abc import Sequence

import numpy as np

from lingp.kernels.operators import (
    ADD,
    CONSTANT,
    DIV,
    MAX,
    MIN,
    MUL,
    NEG,
    PARAMETER,
    SUB,
    is_number,
)
from lingp.problem.rows import Problem
from lingp.program.builder import Builder
from lingp.program.evaluator import Evaluator
from lingp.search.annealing.genome import Genome
from lingp.search.shapes import MOST_ROWS, best_curve

_LARGEST_SIMPLE = 4  # Halves and whole numbers up to this are taken as exact.


def taken_apart(whole: Genome) -> Genome:
    """What the outputs add up, without weights and outer bounds, and with constants set free."""
    nodes = whole.nodes.copy()
    table = nodes[["op", "a", "b"]].tolist()
    numeric = [is_number(op) for op, _, _ in table]
    summed, terms = set(whole.terms.tolist()), []
    for index in reversed(range(len(table))):
        op, a, b = table[index]
        if index not in summed or numeric[index]:
            continue
        has_number = op >= ADD and (numeric[b] or (numeric[a] and op != DIV))
        is_bound = op in (MIN, MAX) and _is_sum(table, b if numeric[a] else a)
        if op in (ADD, SUB, NEG) or (has_number and (op in (MUL, DIV) or is_bound)):
            summed |= {a, b}
        else:
            terms.append(index)
    values = nodes["value"]
    is_simple = (np.abs(values) <= _LARGEST_SIMPLE) & (values % 0.5 == 0)
    nodes["op"][(nodes["op"] == CONSTANT) & ~is_simple] = PARAMETER
    return Genome(nodes, np.array(terms[::-1], np.int64))


def with_shape(
    genome: Genome,
    shapes: Sequence[str],
    problem: Problem,
    targets: np.ndarray,
    weights: np.ndarray,
    random: np.random.Generator,
) -> Genome:
    """One more term: whichever shape of a random input explains most."""
    rows = random.choice(problem.rows, min(problem.rows, MOST_ROWS), replace=False)
    X, column = problem.X[:, rows], int(random.integers(len(problem.X)))
    terms = Evaluator(genome.nodes, genome.terms.tolist(), len(X))(X, len(rows))
    y, basis = targets[random.integers(len(targets)), rows], np.vstack([np.ones(len(rows)), terms])
    curves = (best_curve(shape, X[column], basis, y, weights[rows], random) for shape in shapes)
    if not (curve := max(filter(None, curves), key=lambda curve: curve.gain, default=None)):
        return genome
    builder = Builder(problem.names)
    term, nodes = curve.add_to(builder, problem.names[column]), builder.nodes()
    for operand in ("a", "b"):
        nodes[operand][nodes["op"] >= ADD] += len(genome.nodes)
    terms = np.append(genome.terms, len(genome.nodes) + term)
    return Genome(np.concatenate([genome.nodes, nodes], dtype=nodes.dtype), terms)


def _is_sum(table: list[tuple[int, int, int]], index: int) -> bool:
    """Whether the node is a sum, perhaps inside a further bound."""
    op, a, b = table[index]
    inner = (table[a][0], table[b][0]) if op in (MIN, MAX) else (op,)
    return ADD in inner or SUB in inner
