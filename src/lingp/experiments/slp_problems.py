"""The eleven problems of the SLP paper. It names them only, so these are a reconstruction."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from lingp.problem.grammar import Grammar
from lingp.problem.rows import Problem


class Target(NamedTuple):
    function: Callable[..., np.ndarray]
    variables: str
    low: float
    high: float
    functions: tuple[str, ...]  # Offered beside +, -, * and /.
    paper_vc: float  # Figure 5's prediction risks.
    paper_erm: float

    @property
    def grammar(self) -> Grammar:
        return Grammar(("+", "-", "*", "/", *self.functions))

    def sample(self, rows: int, noise: float, random: np.random.Generator) -> Problem:
        """Uniform points; `noise` is the standard deviation of normal noise on their values."""
        X = random.uniform(self.low, self.high, (len(self.variables), rows))
        y = self.function(*X) + noise * random.standard_normal(rows)
        return Problem(tuple(self.variables), X, y[None])


def _three_pieces(x: np.ndarray) -> np.ndarray:
    pieces = [4 * x**2 * (3 - 4 * x), 4 / 3 * x * (4 * x**2 - 10 * x + 7) - 3 / 2]
    return np.select([x <= 1 / 2, x <= 3 / 4], pieces, 16 / 3 * x * (x - 1) ** 2)


def _ripple(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    return np.sinc(np.hypot(x, y) / np.pi)


_PI = np.pi
TARGETS = {
    "f1": Target(lambda x: x**4 + x**3 + x**2 + x, "x", -5, 5, (), 5.40e-28, 6.90e-28),
    "f2": Target(
        lambda x: np.exp(2 * x - np.sin(3 * x)), "x", -_PI / 2, _PI / 2, ("sin", "exp"), 1.62, 0.727
    ),
    "f3": Target(lambda x: 2.718 * x**2 + 3.1416 * x, "x", -_PI, _PI, (), 2.73e-2, 2.26e-2),
    "f4": Target(lambda x: np.cos(2 * x), "x", -_PI, _PI, ("sin",), 1.11e-32, 9.80e-6),
    "f5": Target(lambda x: np.minimum(2 / x, np.sin(x) + 1), "x", 0, 15, ("sin",), 0.0339, 0.0326),
    "g1": Target(_three_pieces, "x", 0, 1, (), 3.31e-2, 2.46e-2),
    "g2": Target(lambda x: np.sin(2 * _PI * x) ** 2, "x", 0, 1, ("sin",), 0.127, 19.7),
    "g3": Target(_ripple, "xy", -5, 5, ("sqrt", "sin"), 17.4, 64.7),
    "F": Target(lambda x, y, z: (x + y + z) ** 2 + 1, "xyz", -100, 100, (), 1.23e-5, 1.86e-3),
    "G": Target(lambda x, y, z: x / 2 + y / 3 + 2 * z / 3, "xyz", -100, 100, (), 3.22, 4.46),
    "K": Target(
        lambda x, y, z, w: x / 2 + y / 4 + z / 6 + w / 8, "xyzw", -100, 100, (), 74.6, 37.4
    ),
}
