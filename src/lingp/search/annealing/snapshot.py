"""The annealing search's state as plain data for a checkpoint, and back."""

import math
from typing import Any, get_type_hints

import msgspec
import numpy as np

from lingp.kernels.operators import ADD, OPCODES, VARIABLE, arity
from lingp.problem.rows import Problem
from lingp.search.annealing.genome import EMPTY, Genome, extended
from lingp.search.annealing.kernels.chain_state import MAX_NODES, MAX_TERMS
from lingp.search.annealing.lane import State

_MOST = 2**61
_ARRAYS = {
    "nodes": list[tuple[int, int, int, float]],
    "terms": list[int],
    "weights": list[list[float]],
}


def snapshot_of(state: State) -> Any:
    archives = [list(map(_plain, archive)) for archive in state.archives]
    return state._asdict() | {"archives": archives}


def restored(snapshot: Any, fresh: State, problem: Problem) -> State:
    """`fresh` is the same search's first state, which has an entry per view in each tuple."""
    fields = _fields(snapshot, get_type_hints(type(fresh)) | {"archives": list[list[Any]]})
    for name, value in fields.items():
        if isinstance(value, list | tuple) and len(value) != len(getattr(fresh, name)):
            raise ValueError(f"the number of {name} is wrong")
        if isinstance(value, int) and not 0 <= value <= _MOST:
            raise ValueError(f"the count of {name} is out of range")
    if not all(fields["archives"]):
        raise ValueError("an archive is empty")
    archives = (tuple(_genome(saved, problem) for saved in each) for each in fields["archives"])
    fields["archives"] = tuple(archives)
    return fresh._replace(**fields)


def _plain(genome: Genome) -> dict[str, Any]:
    arrays = genome._replace(nodes=genome.nodes[["op", "a", "b", "value"]])
    return genome._asdict() | {name: getattr(arrays, name).tolist() for name in _ARRAYS}


def _genome(saved: Any, problem: Problem) -> Genome:
    """Compiled code does not check indices, so nothing invalid may get past this point."""
    fields = _fields(saved, get_type_hints(Genome) | _ARRAYS)
    rows, terms, weights = fields["nodes"], fields["terms"], np.array(fields["weights"])
    if len(rows) > MAX_NODES or len(terms) > MAX_TERMS:
        raise ValueError("a genome is too large")
    for index, (op, a, b, _) in enumerate(rows):
        limit = index if op >= ADD else len(problem.X) if op == VARIABLE else 1
        is_paired = a == b or arity(op) != 1
        if not (0 <= op < OPCODES and 0 <= a < limit and 0 <= b < limit and is_paired):
            raise ValueError("a step's operator or operand is out of range")
    if not all(0 <= term < len(rows) for term in terms):
        raise ValueError("a term is out of range")
    if weights.shape != (1 + len(terms), len(problem.Y)):
        raise ValueError("the weights do not match the terms")
    if not np.isfinite([*weights.flat, *(row[-1] for row in rows)]).all():
        raise ValueError("a constant is not finite")
    if not (0 <= fields["error"] <= math.inf and 0 <= fields["cost"] < _MOST):
        raise ValueError("an error or a cost is out of range")
    fields.update(nodes=extended(EMPTY.nodes, rows), terms=np.array(terms, int), weights=weights)
    return Genome(**fields)


def _fields(saved: Any, types: dict[str, Any]) -> dict[str, Any]:
    # Lax conversion is what reads "inf" as a number.
    return {name: msgspec.convert(saved[name], kind, strict=False) for name, kind in types.items()}
