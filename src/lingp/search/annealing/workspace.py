"""A thread's memory for chains, and the calls into the compiled chain."""

import mmap
import threading
from typing import NamedTuple

import numpy as np

from lingp.kernels.memory import aligned_rows
from lingp.kernels.nodes import NODE
from lingp.scoring.cost import STEP_PRICE
from lingp.scoring.prices import BEND_PRICE, BENDS
from lingp.search.annealing.genome import Genome
from lingp.search.annealing.kernels.anneal import anneal
from lingp.search.annealing.kernels.chain_state import (
    CHAIN,
    FIT,
    GENOME,
    MAX_BASIS,
    MAX_NODES,
    MAX_TERMS,
)

_LANES = 32  # Rows are padded to whole vectors.
_MOST_STEPS = 400
_ROWS_PER_CALL = 160  # What starting a pass costs, beside its rows.


class Sample(NamedTuple):
    """A weighted least-squares problem, with unit total weight and unit variance."""

    table: np.ndarray  # Inputs, then weighted targets, then root weights.
    rows: int
    centre: np.ndarray
    spread: float


def sample_of(X: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> Sample:
    rows, columns = X.shape[1], len(X)
    table = aligned_rows(columns + len(targets) + 1, -(-rows // _LANES) * _LANES)
    table[:columns, :rows], table[:columns, rows:], table[columns:, rows:] = X, X[:, :1], 0.0
    shares = weights / weights.sum()
    centre = np.sum(targets * shares, axis=1)
    table[-1, :rows] = np.sqrt(shares)
    centred = (targets - centre[:, None]) * table[-1, :rows]
    spread = float(np.sqrt(np.sum(centred**2))) or 1.0
    table[columns:-1, :rows] = centred / spread
    # Terms are measured from their first value, which must not dwarf the rows that count most.
    heaviest = int(shares.argmax())
    table[:, [0, heaviest]] = table[:, [heaviest, 0]]
    return Sample(table, rows, centre, spread)


class Walk(NamedTuple):
    """How a chain moves. With no work it only settles its start."""

    penalty: float
    temperature: float = 0.0
    work: float = 0.0
    fitted_share: float = 0.0
    most_cost: float = 1e9
    doubt: float = 0.0


class Workspace:
    """Use `Workspace.of_this_thread()`: the memory is large, and is reused from chain to chain."""

    _local = threading.local()

    def __init__(self) -> None:
        self._chain = np.zeros(1, CHAIN)[0]
        self._fits = np.zeros(2, FIT)
        self._best = _on_demand(_MOST_STEPS, GENOME)
        self._memory = np.zeros(0)
        self._sample: Sample | None = None
        self._room = 0
        self.work = self.candidates = 0

    @classmethod
    def of_this_thread(cls) -> Workspace:
        if not hasattr(cls._local, "workspace"):
            cls._local.workspace = cls()
        return cls._local.workspace

    def begin(self, rules: np.ndarray, random: np.ndarray) -> None:
        self._chain["rules"], self._chain["random"] = rules[0], random
        self._prices = rules[0]["prices"]["steps"]
        self.work = self.candidates = 0

    def walk(self, sample: Sample, start: Genome, walk: Walk) -> list[Genome]:
        """The best genomes that a chain meets, each with less error than all cheaper ones."""
        if not self._run(sample, start, walk):
            return []
        errors = self._best["error"]
        better = errors < np.minimum.accumulate(np.concatenate([[np.inf], errors[:-1]]))
        return [_genome(self._best[k]) for k in np.flatnonzero(better)]

    def settle(self, sample: Sample, genome: Genome, penalty: float) -> Genome | None:
        """The genome with its constants and read-out fitted, or None where it is undefined.

        Its cost is that of its structure alone.
        """
        if not self._run(sample, genome, Walk(penalty)):
            return None
        fit = self._fits[0]
        weights = sample.spread * fit["weights"][: fit["term_count"] + 1, : len(sample.centre)]
        weights[0] += sample.centre
        place = min(int(fit["cost"] / STEP_PRICE), _MOST_STEPS - 1)
        return _genome(self._best[place])._replace(
            weights=weights, cost=float(fit["cost"] - fit["surcharge"])
        )

    def _run(self, sample: Sample, start: Genome, walk: Walk) -> bool:
        if len(start.nodes) > MAX_NODES or len(start.terms) > MAX_TERMS:
            return False
        chain, seed = self._chain, self._fits[1]
        room = MAX_NODES if walk.work else len(start.nodes)  # Only a walk adds nodes.
        if sample is not self._sample or room != self._room:
            self._lay_out(sample, room)
        seed["count"], seed["term_count"] = len(start.nodes), len(start.terms)
        seed["nodes"][: len(start.nodes)], seed["terms"][: len(start.terms)] = start[:2]
        pass_work = sample.table.shape[1] + _ROWS_PER_CALL
        for name in ("penalty", "temperature", "fitted_share", "most_cost"):
            chain[name] = getattr(walk, name)
        chain["rules"]["prices"]["steps"] = self._prices + walk.doubt * BEND_PRICE * BENDS
        chain["budget"], chain["passes"], chain["candidates"] = walk.work // pass_work, 0, 0
        is_defined = anneal(chain, self._fits, self._best)
        self.work += int(chain["passes"]) * pass_work
        self.candidates += int(chain["candidates"])
        return is_defined

    def _lay_out(self, sample: Sample, room: int) -> None:
        """The chain gets its scratch and adjoints; each fit its values, basis and residuals."""
        chain, n, outputs = self._chain, sample.table.shape[1], len(sample.centre)
        self._sample, columns = None, len(sample.table) - outputs - 1
        shared, per_fit = 3 + room, room + MAX_BASIS + outputs
        needed = (shared + 2 * per_fit) * n
        if self._memory.size < needed:
            self._memory = _on_demand(needed, np.dtype(float))
        inputs, scratch, row = sample.table.ctypes.data, self._memory.ctypes.data, 8 * n
        chain["columns"], chain["outputs"], chain["real_rows"] = columns, outputs, sample.rows
        chain["targets"], chain["scratch"] = inputs + columns * row, scratch
        for k, fit in enumerate(self._fits):
            values = scratch + (shared + k * per_fit) * row
            fit["tape"] = n, inputs, values, scratch + 3 * row, scratch + 2 * row
            fit["basis"] = values + room * row
            fit["residuals"] = values + (room + MAX_BASIS) * row
            self._memory[(shared + k * per_fit + room) * n :][:n] = sample.table[-1]
        self._sample, self._room = sample, room


def _on_demand(count: int, dtype: np.dtype) -> np.ndarray:
    """Zeros that take memory only where they are used. NumPy's own would come in huge pages."""
    return np.frombuffer(mmap.mmap(-1, count * dtype.itemsize, access=mmap.ACCESS_COPY), dtype)


def _genome(record: np.void) -> Genome:
    terms = record["terms"][: record["term_count"]]
    # NumPy copies structured arrays field by field, which is ten times slower than bytes.
    nodes = record["nodes"][: record["count"]].view(np.uint8).copy().view(NODE)
    return Genome(nodes, terms.copy(), error=float(record["error"]), cost=float(record["cost"]))
