"""What the fitting job needs from a search."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

from lingp.problem.grammar import Grammar
from lingp.problem.rows import Problem
from lingp.program.program import Program
from lingp.workers import Workers


class Find(NamedTuple):
    program: Program
    cost: float
    length: float  # The search's estimate, comparable within one front.


class Search(Protocol):
    """A search that advances in rounds. Its result depends on its seed and the rounds alone."""

    @property
    def shared(self) -> object:
        """The data that its tasks read; it goes to each worker once."""

    @property
    def effort(self) -> float:
        """Work done so far. 1.0 is a few seconds on two cores."""

    @property
    def candidates(self) -> int:
        """Programs tried so far."""

    @property
    def finished(self) -> bool:
        """Whether more rounds are pointless, as after an exact fit."""

    @property
    def settled(self) -> bool:
        """Whether more rounds are unlikely to change the choice."""

    def run_round(self, workers: Workers) -> None:
        """Do a fraction of a second's work. If interrupted, the search stays as it was."""

    def front(self) -> list[tuple[Program, float]]:
        """The best program of each size so far with its mean loss, small to large."""

    def finds(self) -> list[list[Find]]:
        """A front for each way in which rows were weighted, the given weights first."""

    def snapshot(self) -> Any:
        """All that rounds change, as numbers, lists and dicts."""

    def restore(self, snapshot: Any) -> None:
        """Go on from a like search's snapshot. It comes from a file: raise ValueError if unsafe."""


class SearchSettings(Protocol):
    """A frozen dataclass of a search's expert settings."""

    def start(
        self,
        problem: Problem,
        grammar: Grammar,
        selection: str,
        seed: int,
        starts: Sequence[Program],
    ) -> Search:
        """Begin a search; `starts` are programs to start from."""
