"""All that changes in a genetic search, and the same as plain data for a checkpoint."""

from typing import Annotated, Any, NamedTuple

import msgspec
import numpy as np

from lingp.kernels.operators import ADD, OPCODES
from lingp.search.genetic.kernels.generations import Population

_MOST = 2**61
_Count = Annotated[int, msgspec.Meta(ge=0, le=_MOST)]


class State(NamedTuple):
    populations: list[Population]
    best: dict[int, tuple[float, np.ndarray]]  # The least error of each size, with its steps.
    runs: int
    work: int = 0
    candidates: int = 0


class _Saved(msgspec.Struct):
    populations: list[list[list[Any]]]  # Each array is flattened.
    best: list[tuple[_Count, float, list[tuple[int, int, int]]]]
    runs: _Count
    work: _Count
    candidates: _Count


def snapshot_of(state: State) -> Any:
    populations = [[array.ravel().tolist() for array in arrays] for arrays in state.populations]
    best = [(size, error, steps.tolist()) for size, (error, steps) in state.best.items()]
    return state._asdict() | {"populations": populations, "best": best}


def restored(snapshot: Any, fresh: State, first_step: int) -> State:
    """`fresh` is the same search's first state, which gives the arrays' shapes."""
    saved = msgspec.convert(snapshot, _Saved, strict=False)
    populations = [
        _population(lists, like, first_step)
        for lists, like in zip(saved.populations, fresh.populations, strict=True)
    ]
    best = {size: (error, np.array(steps, np.int32)) for size, error, steps in saved.best}
    for _, steps in best.values():
        if not 1 <= len(steps) <= populations[0].steps.shape[1]:
            raise ValueError("a program's length is out of range")
        _check(steps[None], np.array([len(steps)]), first_step)
    return State(populations, best, saved.runs, saved.work, saved.candidates)


def _population(lists: list[list[Any]], like: Population, first_step: int) -> Population:
    pairs = zip(lists, like, strict=True)
    new = Population(*(np.array(flat, old.dtype).reshape(old.shape) for flat, old in pairs))
    on_front = np.isfinite(new.front_errors)
    _check(new.steps, new.lengths, first_step)
    _check(new.front_steps[on_front], new.front_lengths[on_front], first_step)
    if not (new.random_state.any() and ((new.tally >= 0) & (new.tally <= _MOST)).all()):
        raise ValueError("a population's counters are out of range")
    return new


def _check(steps: np.ndarray, lengths: np.ndarray, first_step: int) -> None:
    """Compiled code does not check indices."""
    positions, (op, a, b) = np.arange(steps.shape[1]), steps.transpose(2, 0, 1)
    is_valid = (op >= ADD) & (op < OPCODES) & (np.minimum(a, b) >= 0)
    is_valid &= np.maximum(a, b) < first_step + positions
    if not ((lengths >= 1) & (lengths <= len(positions))).all():
        raise ValueError("a program's length is out of range")
    if not is_valid[positions < lengths[:, None]].all():
        raise ValueError("a step's operator or operand is out of range")
