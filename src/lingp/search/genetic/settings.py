"""The parameters of a run of genetic programming."""

import math
from dataclasses import dataclass
from numbers import Real

from lingp.errors import LingpError, whole_number
from lingp.program.variation_kernels import CROSSOVERS
from lingp.search.genetic.kernels.fitness import CAPACITIES

MOST_STEPS = 256
MOST_POPULATION_STEPS = 1_000_000


@dataclass(frozen=True)
class Parameters:
    population: int = 200
    generations: int = 150  # In one run. Runs repeat until the effort or the time is spent.
    length: int | None = 12  # Steps in every program; None lets lengths evolve.
    max_length: int = 48  # Where lengths evolve.
    tournament: int = 5
    crossover: str = "slp"  # Or "one-point", "two-point", "uniform".
    crossover_rate: float = 0.9
    mutation_rate: float = 0.05
    resize_rate: float = 0.2  # Where lengths evolve, a child's chance to gain or lose a step.
    capacity: str = "tuned"  # The penalty's h. Or "count" of non-scalar steps, or "theorem".
    read_out: bool = True  # Least squares weights the terms that the last step adds up.
    constants: tuple[float, ...] | None = None  # None: 1, 2, a random one, the inputs' magnitudes.
    max_rows: int = 1024  # Of a larger table, programs are scored on a random sample.

    def __post_init__(self) -> None:
        whole_number("population", self.population, 2, MOST_POPULATION_STEPS)
        whole_number("generations", self.generations, 1, 10**9)
        whole_number("max_length", self.max_length, 1, MOST_STEPS)
        whole_number("max_rows", self.max_rows, 2, 100_000)
        if self.length is not None:
            whole_number("length", self.length, 1, MOST_STEPS)
        whole_number("tournament", self.tournament, 1, self.population)
        if self.population * self.longest > MOST_POPULATION_STEPS:
            raise LingpError(f"population times length is at most {MOST_POPULATION_STEPS:,}")
        for name, choices in (("crossover", CROSSOVERS), ("capacity", CAPACITIES)):
            if getattr(self, name) not in tuple(choices):
                listed = ", ".join(choices)
                raise LingpError(f"{name} must be one of {listed}, not {getattr(self, name)!r}")
        for name in ("crossover_rate", "mutation_rate", "resize_rate"):
            rate = getattr(self, name)
            if not (isinstance(rate, Real) and 0 <= float(rate) <= 1):
                raise LingpError(f"{name} must be a probability, from 0 to 1, not {rate!r}")
        if self.length is None and self.resize_rate == 0:
            raise LingpError("length=None lets lengths evolve, but resize_rate=0 stops them")
        if self.constants is not None and not (
            isinstance(self.constants, tuple | list)
            and all(isinstance(value, Real) and math.isfinite(value) for value in self.constants)
        ):
            raise LingpError(f"constants must be a tuple of finite numbers, not {self.constants!r}")

    @property
    def longest(self) -> int:
        return self.length or self.max_length
