"""The losses by name. Each is a noise model: a likelihood, working weights and a spread."""

from lingp.errors import LingpError
from lingp.problem.rows import Problem
from lingp.scoring.losses.auto import Auto
from lingp.scoring.losses.log import Log
from lingp.scoring.losses.minimax import Minimax
from lingp.scoring.losses.poisson import Poisson
from lingp.scoring.losses.relative import Relative
from lingp.scoring.losses.robust import Robust
from lingp.scoring.losses.squared import Squared
from lingp.scoring.losses.stated import Stated

Loss = Squared
LOSSES = {"auto": Auto, "squared": Squared, "relative": Relative, "robust": Robust, "log": Log}
LOSSES |= {"poisson": Poisson, "minimax": Minimax}


def loss_named(name: str) -> type[Loss]:
    if isinstance(name, str) and "prediction" in name:
        return Stated
    if not isinstance(name, str) or name not in LOSSES:
        raise LingpError(
            f"loss must be one of {', '.join(LOSSES)}, or a formula such as "
            f"'abs(target - prediction)', not {name!r}"
        )
    return LOSSES[name]


def loss_of(problem: Problem) -> Loss:
    largest = max(problem.Y.max(), -problem.Y.min())
    if largest > 1e120 or 0 < largest < 1e-120:
        raise LingpError(
            f"the target reaches {largest:.3g}; change its unit to bring it within 1e±120"
        )
    kind = loss_named(problem.loss)
    if len(problem.Y) > 1 and kind in (Poisson, Stated):
        raise LingpError(f"the loss {problem.loss!r} is for one target, not {len(problem.Y)}")
    return kind(problem)
