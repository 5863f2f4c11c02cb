"""A fit's options, checked once for Python and the command line alike."""

import math
from dataclasses import dataclass, field
from numbers import Real
from os import PathLike

from lingp.errors import LingpError
from lingp.forms.form import Form
from lingp.problem.grammar import Grammar
from lingp.search.annealing.search import AnnealSettings
from lingp.search.genetic.search import GeneticSettings
from lingp.search.protocol import SearchSettings
from lingp.tables.table import listed
from lingp.workers import Cluster, thread_count

SELECTIONS = ("mdl", "srm", "erm", "aic", "bic", "holdout")
_METHODS: dict[str, SearchSettings] = {"anneal": AnnealSettings(), "genetic": GeneticSettings()}
SEARCHES = tuple(_METHODS)


@dataclass(frozen=True)
class Settings:
    """`start` holds formulas to search from. In `forms`, names that are not inputs are fitted."""

    grammar: Grammar = field(default_factory=Grammar)
    selection: str = "mdl"
    search: str | SearchSettings | None = "anneal"  # None fits the forms alone.
    effort: float = 1.0
    max_time: float | None = None
    n_jobs: int | None = -1
    seed: int = 0
    start: tuple[str, ...] = ()
    forms: tuple[Form, ...] = ()
    require: tuple[str, ...] = ()  # A fit reads these into its grammar.
    units: tuple[tuple[str, str], ...] = ()  # And these, which are columns with their units.
    checkpoint: str | PathLike[str] | None = None
    client: Cluster | None = None  # It runs the search; `n_jobs` threads still finish the front.

    def __post_init__(self) -> None:
        if self.selection not in SELECTIONS:
            raise LingpError(
                f"selection must be one of {listed(SELECTIONS)}, not {self.selection!r}"
            )
        is_settings = hasattr(self.search, "start") and not isinstance(self.search, type)
        if self.search is None and not self.forms:
            raise LingpError("without a search there is nothing to fit: give a form")
        if self.search not in (*SEARCHES, None) and not is_settings:
            raise LingpError(
                f"search must be one of {listed(SEARCHES)}, or settings such as "
                f"GeneticSettings(), not {self.search!r}"
            )
        _check_positive("effort", self.effort)
        if self.max_time is not None:
            _check_positive("max_time", self.max_time)
        if self.seed < 0:
            raise LingpError(f"the seed must be 0 or more, not {self.seed}")
        thread_count(self.n_jobs)
        if not isinstance(self.checkpoint, str | PathLike | None):
            raise LingpError(f"checkpoint must be a file's path, not {self.checkpoint!r}")
        if not (isinstance(self.client, str | None) or hasattr(self.client, "nthreads")):
            raise LingpError(f"client must be a Dask client or an address, not {self.client!r}")

    @property
    def method(self) -> SearchSettings:
        assert self.search is not None
        return _METHODS[self.search] if isinstance(self.search, str) else self.search


def _check_positive(name: str, value: object) -> None:
    if not isinstance(value, Real) or not 0 < float(value) < math.inf:
        raise LingpError(f"{name} must be a positive number, not {value!r}")
