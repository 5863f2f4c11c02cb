"""Version 1 of the model file, as a document of today's version."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, Literal

import msgspec

from lingp.model.noise import Noise
from lingp.program.formula import Constant, Formula
from lingp.program.program import Program

_ERROR_NAMES = {
    "squared": "mean squared error",
    "relative": "mean squared relative error",
    "robust": "robust loss",
    "log": "log loss",
}
# The robust loss had no law for its errors. Student's t with 4 degrees of freedom stands in.
_ROBUST_TAILS, _MEDIAN_OVER_SCALE = 4.0, 0.7407


class _File(msgspec.Struct):
    loss: Literal["squared", "relative", "robust", "log"]
    front: list[_Member]


class _Member(msgspec.Struct):
    """The fields that have changed, or that a new one is made from."""

    program: Program
    standard_errors: tuple[float | None, ...] = ()
    fitted_names: dict[str, float] = {}
    error: float = math.nan
    residual_spread: tuple[float, ...] = ()
    median_residual: tuple[float, ...] = ()


def upgraded(document: dict[str, Any]) -> dict[str, Any]:
    """It has no lengths, correlations or shares of terms, so those stay unknown."""
    file = msgspec.convert(document, _File, strict=False)
    front = [
        entry
        | {
            "formula": _named_by_value(member.program, member.standard_errors, member.fitted_names),
            "noises": _noises(member, file.loss),
        }
        for entry, member in zip(document["front"], file.front, strict=True)
    ]
    return document | {"error_name": _ERROR_NAMES[file.loss], "front": front}


def _named_by_value(
    program: Program, errors: Sequence[float | None], values: Mapping[str, float]
) -> Formula:
    """Version 1 tied a name to its constant only by the value. Equal ones are in the same order."""
    unplaced, constants = dict(values), []
    errors = errors or [None] * len(program.constants)
    for value, error in zip(program.constants, errors, strict=True):
        name = next((n for n, v in unplaced.items() if v == value and error is not None), None)
        unplaced.pop(name or "", None)
        constants.append(Constant(error is not None, name, error))
    return Formula(program, tuple(constants))


def _noises(member: _Member, loss: str) -> list[Noise]:
    if loss == "relative":
        scales = [abs(member.error) ** 0.5] * len(member.program.outputs)
    elif loss == "robust":
        scales = [median / _MEDIAN_OVER_SCALE for median in member.median_residual]
    else:
        scales = list(member.residual_spread)
    if not all(map(math.isfinite, scales)):
        return []
    tails = _ROBUST_TAILS if loss == "robust" else math.inf
    return [Noise(scale, power=float(loss == "relative"), tails=tails) for scale in scales]
