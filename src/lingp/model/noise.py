"""How the rows scatter about a formula."""

import math
from dataclasses import dataclass

import numpy as np

from lingp.errors import LingpError


@dataclass(frozen=True)
class Noise:
    """A row of typical weight with the prediction f has σ = scale·(floor² + f²)^(power/2).

    The errors over σ follow Student's t with `tails` degrees of freedom, or the normal law.
    A `shared` part of their variance is common to a group's rows, or else to rows close in time:
    then it fades by a factor of e over `memory` usual steps.
    """

    scale: float
    power: float = 0.0
    floor: float = 0.0
    tails: float = math.inf
    shared: float = 0.0
    memory: float = math.inf

    def __post_init__(self) -> None:
        is_law = self.scale >= 0 and 0 <= self.power <= 1 and self.floor >= 0 and self.tails > 2
        if not (is_law and 0 <= self.shared <= 1 and self.memory > 0):
            raise LingpError("the noise's settings are out of range")

    def shape(self, predictions: np.ndarray) -> np.ndarray:
        """σ over `scale`."""
        return np.hypot(self.floor, predictions) ** self.power

    def spread(self, predictions: np.ndarray) -> np.ndarray:
        """The standard deviation of a new row about each prediction."""
        return self.scale * self.shape(predictions) / math.sqrt(1 - 2 / self.tails)

    def __str__(self) -> str:
        size = self.scale  # Of a typical row, which under heavy tails is less than the spread.
        if not self.power:
            words = f"about {size:.2g}, whatever the prediction"
        elif self.power == 1:
            words = f"about {float(f'{100 * size:.2g}'):g}% of the prediction"
        else:
            words = f"about {size:.2g} times the square root of the prediction"
        if self.power and self.floor:
            words += f", and at least {size * self.floor**self.power:.2g}"
        words += ", with some rows far out" if self.tails < math.inf else ""
        if self.shared and self.memory == math.inf:
            words += f"; {100 * self.shared:.3g}% of its variance is each group's own offset"
        elif self.shared:
            steps = float(f"{self.memory * math.log(2):.2g}")
            words += (
                f"; {100 * self.shared:.3g}% of its variance is drift (half-life {steps:g} steps)"
            )
        return words
