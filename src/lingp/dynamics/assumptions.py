"""What the user says of a system, and the grammar that follows for each of its equations."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from lingp.dynamics.runs import Recording
from lingp.dynamics.samples import Samples
from lingp.errors import LingpError
from lingp.forms.form import Form
from lingp.knowledge.dimensions import Dimensions
from lingp.knowledge.requirements import Requirements
from lingp.knowledge.statements import Reader
from lingp.knowledge.units import Unit, read_unit, with_clock_units
from lingp.model.motion import Motion
from lingp.problem.grammar import Grammar
from lingp.tables.table import listed


@dataclass(frozen=True)
class Assumptions:
    """A state's form and requirements are about its highest derivative, which they call `slope`."""

    order: int | None = None
    autonomous: bool = True
    forms: Mapping[str, Form] = field(default_factory=dict)
    require: Mapping[str, Sequence[str]] = field(default_factory=dict)
    units: Mapping[str, str] = field(default_factory=dict)

    def check(self, motion: Motion) -> None:
        if self.order not in (None, 1, 2):
            raise LingpError(f"The order must be 1 or 2, not {self.order!r}.")
        for kind, given, role, known in (
            ("form", self.forms, "states", motion.states),
            ("requirement", self.require, "states", motion.states),
            ("unit", self.units, "columns", motion.columns),
        ):
            for name in (name for name in given if name not in known):
                raise LingpError(
                    f"There is a {kind} for {name!r}, but the {role} are {listed(known)}."
                )
        for form in (form for form in self.forms.values() if form.parts):
            raise LingpError(f"{form.text!r} is a template, which a system cannot have.")

    def names(self, motion: Motion) -> tuple[str, ...]:
        """The columns that a found equation may use."""
        return motion.columns[: -1 if self.autonomous else None]

    def dimensions(self, recording: Recording) -> Dimensions:
        """A slope has its state's unit over the time's."""
        motion, texts = recording.motion, with_clock_units(self.units, recording.encoding.clocks)
        units = {name: read_unit(text, name) for name, text in texts.items()}
        velocities = motion.states[len(motion.measured) :]
        for k, state in enumerate(motion.states):
            if state in units and motion.time in units:
                names = motion.slope_names[k], *velocities[k : k + 1]
                units |= dict.fromkeys(names, _ratio(units[state], units[motion.time]))
        return Dimensions(units, motion.slope_names)

    def grammars(self, common: Grammar, recording: Recording, samples: Samples) -> list[Grammar]:
        """One for each state."""
        motion, dimensions = recording.motion, self.dimensions(recording)
        box = {name: samples.ranges[name] for name in self.names(motion)}
        reader = Reader(
            box, {name: [name] for name in box}, {"slope": 0}, recording.encoding.clocks
        )
        texts = {motion.place_of(name): given for name, given in self.require.items()}
        return [
            replace(
                common,
                dimensions=Dimensions(dimensions.units, (name,)),
                requirements=Requirements.read(texts.get(k, ()), reader, [scale or 1.0]),
            )
            for k, (name, scale) in enumerate(
                zip(motion.slope_names, abs(samples.slopes).max(axis=0).tolist(), strict=True)
            )
        ]


def _ratio(above: Unit, below: Unit) -> Unit:
    def less(first: Mapping[str, float], second: Mapping[str, float]) -> dict[str, float]:
        powers = {key: first.get(key, 0.0) - second.get(key, 0.0) for key in (*first, *second)}
        return {key: power for key, power in powers.items() if power}

    symbols = less(above.symbols, below.symbols)
    return Unit(symbols, less(above.dimensions, below.dimensions), above.scale / below.scale)
