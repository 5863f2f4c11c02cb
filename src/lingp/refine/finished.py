"""A finished member of the front."""

from dataclasses import dataclass

from lingp.model.groups import GroupValues
from lingp.model.noise import Noise
from lingp.program.formula import Formula
from lingp.program.program import Program


@dataclass(frozen=True)
class Finished:
    formula: Formula
    error: float  # The weighted mean loss of exactly this formula on the training rows.
    length: float  # In nats; infinite where the formula could pass through any rows.
    score: float  # What the selection rule minimises.
    noises: tuple[Noise, ...] = ()  # One for each target.
    shrinkage: float = 0.0  # For the shrunk linear formula: its ridge, in rows' worth of evidence.
    form: str | None = None  # The user's own form, if this is one.
    added_term: str | None = None  # If `form` is the user's plus a term that it lacks: the term.
    chi_squared: float | None = None  # Per degree of freedom, if the noise's size is known.
    groups: GroupValues | None = None  # Under `per`: the constants that differ by group.
    paid: float = 0.0  # For the structure of a form's added term, or of a template's parts.
    doubts: tuple[str, ...] = ()  # About the fit of a form, in sentences.

    @property
    def is_given(self) -> bool:
        return self.form is not None and self.added_term is None

    @property
    def program(self) -> Program:
        return self.formula.program
