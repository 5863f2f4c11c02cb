"""A fitted formula, with what is needed to use it on a table and to judge it."""

import math
from dataclasses import dataclass, field
from os import PathLike
from typing import Any

from lingp.errors import LingpError
from lingp.model.certificate import Certificate
from lingp.model.certifying import certify_in_python
from lingp.model.constants import Constants
from lingp.model.front import Front
from lingp.model.motion import Motion
from lingp.model.predictor import Predictor
from lingp.model.terms import Terms
from lingp.model.verdict import verdict_on
lazy from lingp.model import file, simulation
lazy from lingp.model.export import export, latex
lazy from lingp.model.export.sympy import expressions


@dataclass(frozen=True, repr=False)
class Model(Predictor):
    """A predictor and how it did. All figures but the certificate's describe the training rows."""

    loss: str = "squared"
    error_name: str = "mean squared error"
    rows: int = 0
    error: float = math.nan  # The weighted mean loss.
    # The description length in nats, whose differences are log odds; NaN in a version 1 file.
    length: float = field(default=math.nan, compare=False)
    score: float = math.nan  # What selection minimises; infinite if too complex or unsafe.
    r2: float | None = None  # The mean over the targets; None for a classifier.
    accuracy: float | None = None
    residual_spread: tuple[float, ...] = ()  # The root mean squared residual of each target.
    median_residual: tuple[float, ...] = ()  # The median absolute residual of each target.
    chi_squared: float | None = None  # Per degree of freedom, with `sigma` or for counts.
    term_shares: tuple[tuple[float, ...], ...] = ()  # For each output; see `terms`.
    form: str | None = None  # The user's own form, if this is one.
    added_term: str | None = None  # If `form` is the user's plus a term that it lacks: the term.
    doubts: tuple[str, ...] = ()  # What may be wrong with the fit of a form, in sentences.
    shrinkage: float = 0.0  # For the shrunk linear formula: its ridge, in rows' worth of evidence.
    bounded: bool = False  # In a version 1 file: whether min or max was added for safety.
    certificate: Certificate | None = None
    motion: Motion | None = None  # If the outputs are the slopes of differential equations.
    # The other members of its front, before and after it; `Front` fills this in.
    neighbours: tuple[tuple[Model, ...], tuple[Model, ...]] = field(default=((), ()), compare=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        if {len(self.residual_spread), len(self.median_residual)} - {0, len(self.targets)}:
            raise LingpError("the residual spreads do not match the targets")
        if self.term_shares and [*map(len, self.term_shares)] != [
            len(self.formula.term_slots(output)) for output in range(len(self.output_names))
        ]:
            raise LingpError("the shares do not match the formula's terms")
        if (motion := self.motion) and (motion.slope_names, motion.columns) != (
            self.targets,
            self.encoding.columns,
        ):
            raise LingpError("the system does not match the targets and the columns")
        if self.certificate is not None and not self.certificate.describes(
            self.targets, bool(self.classes)
        ):
            raise LingpError("the certificate does not match the targets")

    @property
    def constants(self) -> Constants:
        """The name, value and standard error of each fitted constant; it prints as a table."""
        return Constants(self.formula, self.output_names)

    @property
    def terms(self) -> Terms:
        """The parts that the formula adds up, each with its share of the variance."""
        return Terms(self, self.term_shares)

    @property
    def standard_errors(self) -> tuple[float | None, ...]:
        """One for each of the program's constants; None if it is not fitted."""
        return tuple(constant.error for constant in self.formula.constants)

    @property
    def fitted_names(self) -> dict[str, float]:
        """The values of the constants that the user's own form names."""
        pairs = zip(self.formula.constants, self.program.constants, strict=True)
        return {constant.name: value for constant, value in pairs if constant.name is not None}

    @property
    def units(self) -> dict[str, str]:
        """Those that were given, by column. The constants' own are in `constants`."""
        return dict(self.provenance.units)

    @property
    def requirements(self) -> tuple[str, ...]:
        """What the formula is proved to meet, as it was asked for."""
        return self.provenance.requirements

    @property
    def objections(self) -> tuple[str, ...]:
        """What the data says against the requirements, in sentences."""
        return self.provenance.objections

    @property
    def front(self) -> Front[Model]:
        """The front that this model came from, with this model as the chosen one."""
        before, after = self.neighbours
        return Front([*before, self, *after], len(before))

    @property
    def verdict(self) -> str | None:
        """Whether the data prefers one of the user's forms on the front, or the search's find."""
        return verdict_on(self.front)

    def certify(
        self,
        X: Any,
        y: Any,
        coverage: float = 0.9,
        confidence: float = 0.95,
        *,
        groups: Any = None,
        ordered: bool = False,
        independent: bool = False,
    ) -> Certificate:
        """Bound the error on future rows, from rows that the fit never saw.

        The last three say how the rows depend on each other, where the fit or `X` does not.
        """
        return certify_in_python(self, X, y, coverage, confidence, groups, ordered, independent)

    def simulate(self, start: Any, t: Any, inputs: Any = None) -> Any:
        """A system's (times, states) path from `start`, which holds the states at the first time.

        `inputs` has a row for each time. Where the solution blows up, an error says so.
        """
        path, failure = simulation.simulate(self, self.motion, start, t, inputs)
        if failure:
            raise LingpError(failure)
        return path

    def save(self, path: str | PathLike[str]) -> None:
        """Write this model and its front as JSON. A failed save leaves an old file whole."""
        file.write(path, self.front)

    def sympy(self) -> Any:
        """The formula as a SymPy expression over plain symbols, or a list for several outputs.

        A formula too large to expand is a list of equations instead: its steps, then its outputs.
        """
        return expressions(self)

    def latex(self) -> str:
        """The formula for math mode; named steps and several outputs make an `aligned` block."""
        return self.export("latex")

    def export(self, format: str) -> str:
        """The model as text in another language, such as "python", "c" or "excel"."""
        return export(self, format)

    def _repr_latex_(self) -> str:
        return f"$\\displaystyle {latex.write(self, any_script=True)}$"

    def __str__(self) -> str:
        return self.motion.equations(self.program) if self.motion else super().__str__()

    def __repr__(self) -> str:
        return f"<Model of size {self.size}: {self}>"

    def __hash__(self) -> int:
        return hash((self.program, self.targets))


def load(path: str | PathLike[str]) -> Model:
    """Read a saved model; its `front` holds the other formulas. Nothing in the file is run."""
    return file.read(path, Model).chosen
