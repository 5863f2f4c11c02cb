"""Plans where a program's steps keep their values, and runs it on threads."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from numpy.typing import DTypeLike

from lingp.kernels.evaluate import evaluate_rows
from lingp.kernels.memory import aligned_rows
from lingp.kernels.operators import ADD, VARIABLE
from lingp.workers import Workers, thread_count

_BLOCK_BYTES = 4096
_STEP_ROWS_WORTH_A_THREAD = 4_000_000


class Evaluator:
    """Runs nodes whose variables index `column_count` columns."""

    def __init__(self, nodes: np.ndarray, outputs: Sequence[int], column_count: int) -> None:
        # Only the columns that are read get a place: a table may have thousands.
        self._nodes, self._column_count = nodes.copy(), column_count
        is_variable = nodes["op"] == VARIABLE
        self._read = nodes["a"][is_variable].tolist()
        nodes, column_count = self._nodes, len(self._read)
        nodes["a"][is_variable] = range(column_count)
        self._output_count = len(outputs)
        self._moving = column_count + len(outputs)
        output_place = {node: column_count + k for k, node in enumerate(outputs)}
        places, self._blocks = _assign_places(nodes, output_place, self._moving)
        copies = [(column_count + k, places[node]) for k, node in enumerate(outputs)]
        self._places = np.array(places, np.int64)
        self._copies = np.array([c for c in copies if c[0] != c[1]], np.int64).reshape(-1, 2)

    def __call__(
        self,
        columns: Sequence[np.ndarray] | np.ndarray,
        rows: int,
        n_jobs: int | None = 1,
        dtype: DTypeLike = np.float64,
    ) -> np.ndarray:
        """Return an (outputs, rows) array. Each column must hold `rows` numbers."""
        inputs = [np.ascontiguousarray(columns[k], dtype) for k in self._read]
        if len(columns) != self._column_count or any(x.shape != (rows,) for x in inputs):
            raise ValueError("the columns do not match the program")
        result = aligned_rows(self._output_count, rows, dtype)
        starts = np.concatenate(
            [
                np.array([column.ctypes.data for column in inputs], np.int64),
                result.ctypes.data + result.itemsize * rows * np.arange(self._output_count),
            ]
        )
        parts = rows * len(self._nodes) // _STEP_ROWS_WORTH_A_THREAD
        parts = min(parts, thread_count(n_jobs)) if parts > 1 else 1
        if parts == 1:
            self._run(starts, range(rows), result.dtype)
        else:
            length = -(-rows // (parts * _BLOCK_BYTES)) * _BLOCK_BYTES
            with Workers(starts, parts) as workers:
                spans = [range(i, min(i + length, rows)) for i in range(0, rows, length)]
                workers.map(partial(self._run, dtype=result.dtype), spans)
        return result

    def for_single_rows(self) -> Callable[[np.ndarray], np.ndarray]:
        """From one row's values to its outputs, with all else prepared. It serves one thread."""
        cells, read = np.zeros((self._moving + self._blocks, 1)), np.array(self._read, int)
        addresses = cells.ctypes.data + cells.itemsize * np.arange(len(cells))

        def evaluate(row: np.ndarray) -> np.ndarray:
            cells[: len(read), 0] = row[read]
            # With no address that moves, the same ones serve again.
            evaluate_rows(self._nodes, self._places, addresses, 0, self._copies, cells, 1)
            return cells[len(read) : self._moving, 0].copy()

        return evaluate

    def _run(self, starts: np.ndarray, span: range, dtype: np.dtype) -> None:
        scratch = aligned_rows(self._blocks, _BLOCK_BYTES // dtype.itemsize, dtype)
        blocks = scratch.ctypes.data + _BLOCK_BYTES * np.arange(self._blocks)
        addresses = np.concatenate([starts + dtype.itemsize * span.start, blocks])
        evaluate_rows(
            self._nodes, self._places, addresses, self._moving, self._copies, scratch, len(span)
        )


def _assign_places(
    nodes: np.ndarray, output_place: dict[int, int], first_block: int
) -> tuple[list[int], int]:
    """Give each node a place. A step's block is reused after its last use, to stay in cache."""
    table = nodes[["op", "a", "b"]].tolist()
    last_use = {x: index for index, (op, *ab) in enumerate(table) if op >= ADD for x in ab}
    places: list[int] = []
    free: list[int] = []
    blocks = 0
    for index, (op, a, b) in enumerate(table):
        if op == VARIABLE:
            places.append(a)
        elif op >= ADD and index in output_place:
            places.append(output_place[index])
        elif op >= ADD and free:
            places.append(free.pop())
        else:
            places.append(first_block + blocks)
            blocks += 1
        for operand in {a, b} if op >= ADD else ():
            is_scratch = table[operand][0] >= ADD and operand not in output_place
            if is_scratch and last_use[operand] == index:
                free.append(places[operand])
    return places, blocks
