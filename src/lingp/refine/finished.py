"""A finished member of the front."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

from lingp.program.program import Program


@dataclass(frozen=True)
class Finished:
    """A finished member of the front. The program holds the read-out and any bounds as steps."""

    program: Program
    error: float  # The weighted mean loss of exactly this program on the training rows.
    score: float  # What selection minimises; infinite where the formula is too complex or unsafe.
    standard_errors: tuple[float | None, ...]  # Per program constant; None if it is not fitted.
    bounded: bool = False  # Whether min or max was added to keep it safe beside the data.
    expected: float = math.inf  # The leave-one-out loss, where it is known.
    shrinkage: float = 0.0  # For the shrunk linear formula: its ridge, in rows' worth of evidence.
    form: str | None = None  # The user's own form, if this is one,
    fitted_names: Mapping[str, float] = field(default_factory=dict)  # and its constants' values.
