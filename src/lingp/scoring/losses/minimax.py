"""The largest error, for approximating a function."""

import numpy as np

from lingp.problem.rows import Problem
from lingp.scoring.losses.squared import Squared


class Minimax(Squared):
    """Squared error leads the search, and `lingp.forms` then levels each formula's errors."""

    error_name = "largest absolute error"
    is_likelihood = False
    is_worst_row = True

    def reported(self, problem: Problem, outputs: np.ndarray) -> float:
        """A weight is a precision, so 1/y² makes the errors relative to a typical row's."""
        return float((np.abs(problem.Y - outputs) * np.sqrt(problem.precisions)).max())
