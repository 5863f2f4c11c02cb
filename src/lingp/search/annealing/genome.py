"""A candidate as Python holds it between chains: nodes, terms and their read-out."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lingp.kernels.nodes import NODE
from lingp.kernels.operators import ADD, MUL, PARAMETER


class Genome(NamedTuple):
    nodes: np.ndarray
    terms: np.ndarray
    weights: np.ndarray = np.zeros((0, 0))  # (1 + terms, outputs), the intercept first.
    error: float = np.inf  # Leave-one-out, as a share of the best constant's.
    cost: float = 0.0

    @property
    def constants(self) -> int:
        return self.weights.size + int(np.count_nonzero(self.nodes["op"] == PARAMETER))

    def spelled_out(self) -> tuple[np.ndarray, list[int]]:
        """Nodes with the read-out as steps, and the outputs; its weights follow the own nodes."""
        first = len(self.nodes)
        rows = [(PARAMETER, 0, 0, weight) for weight in self.weights.ravel().tolist()]
        outputs = list(range(first, first + self.weights.shape[1]))
        for k, term in enumerate(self.terms.tolist(), 1):
            for output, total in enumerate(outputs):
                rows.append((MUL, term, first + k * len(outputs) + output, 0.0))
                rows.append((ADD, total, first + len(rows) - 1, 0.0))
                outputs[output] = first + len(rows) - 1
        return extended(self.nodes, rows), outputs


EMPTY = Genome(np.zeros(0, NODE), np.zeros(0, np.int64))


def extended(nodes: np.ndarray, rows: Sequence[tuple[int, int, int, float]]) -> np.ndarray:
    """A copy of the nodes with (op, a, b, value) rows after them."""
    result = np.zeros(len(nodes) + len(rows), NODE)
    result[: len(nodes)] = nodes
    result[["op", "a", "b", "value"]][len(nodes) :] = rows or 0
    return result
