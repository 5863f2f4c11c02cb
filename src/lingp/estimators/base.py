"""What the estimators share."""

import sys
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from functools import wraps
from inspect import isroutine
from numbers import Integral, Real
from os import PathLike
from typing import Any, Concatenate, Literal, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted, check_random_state, validate_data
lazy import pandas as pd

from lingp import deadline
from lingp.errors import DoubtfulFit, LingpError
from lingp.fitting.encoded import EncodedRows
from lingp.fitting.fit import fit_models, progress_text
from lingp.fitting.knowledge import header_units
from lingp.fitting.outcome import Progress
from lingp.fitting.settings import Settings
from lingp.forms.form import Form
from lingp.model.certificate import Certificate
from lingp.model.front import Front
from lingp.model.model import Model
from lingp.problem.grammar import Grammar
from lingp.search.protocol import SearchSettings
from lingp.tables.dates import Clock
from lingp.tables.rows import gap_counts
from lingp.tables.table import Table, as_table
from lingp.tables.uncertainties import uncertainties
from lingp.workers import Cluster


def all_or_nothing[E: BaseEstimator, **P](
    fit: Callable[Concatenate[E, P], E],
) -> Callable[Concatenate[E, P], E]:
    """A `fit` that raises leaves the estimator as it was. Its time runs from the call."""

    @wraps(fit)
    def guarded(self: E, /, *args: P.args, **kwargs: P.kwargs) -> E:
        before = dict(vars(self))
        try:
            limit = self.get_params(deep=False)["max_time"]  # `Settings` refuses a bad one.
            with deadline.within(float(limit) if isinstance(limit, Real) else None):
                return fit(self, *args, **kwargs)
        except BaseException:
            self.__dict__ = before
            raise

    return guarded


@dataclass(kw_only=True, eq=False, repr=False)
class SearchEstimator(BaseEstimator):
    """The parameters of any search. scikit-learn reads them from the dataclass's `__init__`."""

    operators: Sequence[str] | None = None
    max_size: int | None = None
    forbid: Mapping[str, Iterable[str]] | None = None
    effort: float = 1.0
    max_time: float | None = None
    n_jobs: int | None = -1
    random_state: int | np.random.RandomState | None = 0
    verbose: bool = False

    front_: Front[Model] = field(init=False)
    model_: Model = field(init=False)

    def choose(self, index: int) -> Self:
        """Make `front_[index]` the model that predicts."""
        check_is_fitted(self, "model_")
        self.front_ = self.front_.choose(index)
        self.model_ = self.front_.chosen
        return self

    def _search_settings(self, operators: Sequence[str] | None) -> Settings:
        return Settings(
            Grammar.from_options(operators, self.max_size, self.forbid),
            effort=self.effort,
            max_time=self.max_time,
            n_jobs=self.n_jobs,
            seed=_seed_from(self.random_state),
        )

    def _progress(self) -> _ProgressLines | None:
        return _ProgressLines() if self.verbose else None


@dataclass(kw_only=True, eq=False, repr=False)
class SymbolicEstimator(SearchEstimator):
    """An estimator that finds formulas for y from the columns of X."""

    start: Sequence[str] | None = None
    forms: Sequence[str | Form] | None = None
    units: Mapping[str, str] | Literal["headers"] | None = None
    require: Sequence[str] | None = None
    selection: str = "mdl"
    search: str | SearchSettings | None = "anneal"
    warm_start: bool | Model = False
    checkpoint: str | PathLike[str] | None = None
    client: Cluster | None = None

    def certify(
        self, X: Any, y: Any, coverage: float = 0.9, confidence: float = 0.95, **dependence: Any
    ) -> Certificate:
        """Bound the error on future rows, from rows that the fit never saw, as `Model.certify`."""
        inputs = self._new_inputs(X)
        return self.model_.certify(inputs, y, coverage, confidence, **dependence)

    def __sklearn_clone__(self) -> Self:
        """Clones share the Dask client, which cannot be copied."""
        bare = copy(self).set_params(client=None)
        return super(SymbolicEstimator, bare).__sklearn_clone__().set_params(client=self.client)

    def __getstate__(self) -> dict[str, Any]:
        """A Dask client is pickled as its scheduler's address."""
        state = super().__getstate__()
        if self.client is None or isinstance(self.client, str):
            return state
        return state | {"client": self.client.scheduler and self.client.scheduler.address}

    def _earlier(self) -> Model | None:
        if isinstance(self.warm_start, Model):
            return self.warm_start
        if not isinstance(self.warm_start, bool | np.bool_):
            raise LingpError(f"warm_start must be True, False or a Model, not {self.warm_start!r}")
        return getattr(self, "model_", None) if self.warm_start else None

    def _clocks(self) -> Mapping[str, Clock]:
        """A continued fit counts time as the earlier one did, or its formulas would not hold."""
        earlier = self._earlier()
        return earlier.encoding.clocks if earlier else {}

    def _fit(self, training: EncodedRows) -> Self:
        for name in uncertainties([*training.encoding.columns, *training.targets]):
            if name in training.encoding.columns and not training.data.dispersion:
                hint = (
                    f"{name!r} is an input. If it holds error bars, drop it and give it as sigma."
                )
                warnings.warn(hint, stacklevel=4)
        settings = replace(self._settings(), units=self._units(training))
        fit = fit_models(training, settings, self._progress(), earlier=self._earlier())
        self.front_, self.model_, self.stopped_ = fit.front, fit.front.chosen, fit.stopped
        for model in (
            model for model in fit.front if model.doubts and model.form and not model.added_term
        ):
            warnings.warn(f"{model.form}: {' '.join(model.doubts)}", DoubtfulFit, stacklevel=4)
        for objection in self.model_.objections:
            warnings.warn(objection, DoubtfulFit, stacklevel=4)
        if self.verbose:
            print(self.front_, file=sys.stderr)
        return self

    def _units(self, training: EncodedRows) -> tuple[tuple[str, str], ...]:
        if self.units == "headers":
            return (*header_units(training).items(),)
        if not isinstance(self.units, Mapping | None):
            raise LingpError(
                f"units must be a dict such as {{'x0': 'm'}}, or 'headers', not {self.units!r:.60}"
            )
        return (*(self.units or {}).items(),)

    def _settings(self) -> Settings:
        return replace(
            self._search_settings(self.operators),
            selection=self.selection,
            search=self.search,
            start=tuple(map(_text, _several("start", self.start))),
            forms=tuple(
                form if isinstance(form, Form) else Form(_text(form))
                for form in _several("forms", self.forms)
            ),
            require=tuple(_several("require", self.require)),
            checkpoint=self.checkpoint,
            client=self.client,
        )

    def _training_inputs(self, X: Any, y: Any) -> Table:
        if y is None:
            name = type(self).__name__
            raise LingpError(f"{name} requires y to be passed, but the target y is None")
        return self._inputs(X, reset=not (self.warm_start is True and hasattr(self, "model_")))

    def _new_inputs(self, X: Any) -> Table:
        check_is_fitted(self, "model_")
        # The names have just been checked; where either side has none, position decides.
        return self._inputs(X, reset=False).renamed(self.model_.encoding.columns)

    def _inputs(self, X: Any, reset: bool) -> Table:
        """A frame keeps its text columns for the encoding; anything else must hold numbers."""
        is_time = isinstance(X, np.ndarray) and X.dtype.kind in "mM"
        if not (is_time or isinstance(X, Mapping) or hasattr(type(X), "columns")):
            X = np.ma.filled(X.astype(float), np.nan) if np.ma.isMaskedArray(X) else X
            return as_table(validate_data(self, X, reset=reset, dtype=np.float64))
        table = as_table(X)
        names = pd.DataFrame(columns=table.columns if table.named else range(len(table.columns)))
        validate_data(self, names, reset=reset, skip_check_array=True)
        for name, count in gap_counts(table, table.columns).items():
            raise LingpError(
                f"column {name!r} is NaN or empty in {count:,} row(s); drop or fill them"
            )
        return table


class _ProgressLines:
    """Prints a line to standard error for each tenth of the search."""

    def __init__(self) -> None:
        self._tenths = -1

    def __call__(self, progress: Progress) -> None:
        if int(10 * progress.fraction) > self._tenths:
            self._tenths = int(10 * progress.fraction)
            print(f"{progress.fraction:4.0%}  {progress_text(progress)}", file=sys.stderr)


def _seed_from(random_state: Any) -> int:
    if isinstance(random_state, Integral):
        return int(random_state)
    return int(check_random_state(random_state).randint(2**31 - 1))


def _several(name: str, given: Any) -> Iterable[Any]:
    if isinstance(given, Mapping):
        raise LingpError(f"{name} must be a list of texts, not a dict")
    if given is None:
        return ()
    return given if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def _text(formula: Any) -> str:
    """From text, a program or a model."""
    if isroutine(formula):
        raise LingpError("write a formula as text, such as 'a*x + b', not as a Python function")
    return str(getattr(formula, "program", formula))
