"""What makes a model's outputs the slopes of a system of differential equations."""

from dataclasses import dataclass
from typing import Literal

from lingp.errors import LingpError
from lingp.model.goodness import errors_text
from lingp.model.noise import Noise
from lingp.program.printing import format_formulas, format_steps
from lingp.program.program import Program


@dataclass(frozen=True)
class PathErrors:
    """How a simulation compares with some measured rows, state by state."""

    rows: int
    rmse: tuple[float, ...]  # Infinite where the simulation fails.
    r2: tuple[float, ...]


@dataclass(frozen=True)
class Motion:
    """The model has one output for each of `states`: its slope by `time`.

    The `measured` states come first. In a second-order system their velocities follow.
    """

    time: str
    states: tuple[str, ...]
    inputs: tuple[str, ...] = ()
    order: Literal[1, 2] = 1
    noises: tuple[Noise, ...] = ()  # Of the measurements.
    drifting: tuple[str, ...] = ()  # States that stray from their equation by more than noise.
    starts: tuple[tuple[float, ...], ...] = ()  # The fitted first state of each training run.
    end: tuple[float, ...] = ()  # The fitted last state of the last one.
    training: PathErrors | None = None
    test: PathErrors | None = None
    tested_on: Literal["last runs", "last stretch"] | None = None

    def __post_init__(self) -> None:
        errors = filter(None, (self.training, self.test))
        counts = {len(figures) for e in errors for figures in (e.rmse, e.r2)}
        counts |= {len(self.noises)} - {0}
        if (
            len(self.states) % self.order
            or counts - {len(self.measured)}
            or {*map(len, self.starts)} - {len(self.states)}
        ):
            raise LingpError("the system's figures do not match its states")

    @property
    def measured(self) -> tuple[str, ...]:
        return self.states[: len(self.states) // self.order]

    @property
    def columns(self) -> tuple[str, ...]:
        """All that a slope may depend on."""
        return (*self.states, *self.inputs, self.time)

    @property
    def slope_names(self) -> tuple[str, ...]:
        def whole(name: str) -> str:
            return name if name.isalnum() else f"({name})"

        return tuple(f"d{whole(state)}/d{whole(self.time)}" for state in self.states)

    def place_of(self, state: str) -> int:
        """Which output is a measured state's highest derivative."""
        return self.states.index(state) + len(self.states) - len(self.measured)

    def equations(self, program: Program) -> str:
        lines, count = format_formulas(program) or format_steps(program), len(self.states)
        named = zip(self.slope_names, lines[-count:], strict=True)
        return "\n".join([*lines[:-count], *map(" = ".join, named)])

    def errors_text(self, errors: PathErrors) -> str:
        if float("inf") in errors.rmse:
            return "the simulation breaks down"
        return errors_text(errors.rmse, errors.r2, self.measured)
