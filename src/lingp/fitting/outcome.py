"""What the numeric job reports, while it runs and when it ends."""

from dataclasses import dataclass
from typing import Literal

from lingp.program.program import Program
from lingp.refine.finished import Finished


@dataclass(frozen=True)
class Progress:
    fraction: float
    candidates: int
    front: list[tuple[Program, float]]  # Not yet tidied.


@dataclass(frozen=True)
class Outcome:
    front: list[Finished]  # Small to large.
    chosen: int
    stopped: Literal["effort", "time", "exact", "settled", "interrupted", "no search"]
    candidates: int
