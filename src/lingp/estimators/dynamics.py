"""The estimator of differential equations."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from lingp.dynamics.assumptions import Assumptions
from lingp.dynamics.fit import OPERATORS, fit_systems
from lingp.dynamics.runs import Recording
from lingp.errors import LingpError
from lingp.estimators.base import SearchEstimator, all_or_nothing
from lingp.forms.form import Form
from lingp.tables.table import Table, as_table, listed, repeated


@dataclass(kw_only=True, eq=False, repr=False)
class SymbolicDynamics(SearchEstimator):
    """Finds an equation for the slope of each state, from paths measured over time.

    `order` is 1, or 2 if the states are positions whose velocities were not measured; None lets a
    single state that turns back be either. Unless the system is `autonomous`, equations may use
    the time. `forms` maps states to equations of your own, `require` maps them to statements about
    their `slope`, and `units` maps columns to units. `test_share` holds out the last runs, or the
    last stretch of a single one. The other parameters are those of `SymbolicRegressor`, with one
    budget for the whole system.

    `model_` is the chosen system and `front_` holds its rivals.
    """

    order: int | None = None
    autonomous: bool = True
    forms: Mapping[str, str | Form] | None = None
    require: Mapping[str, str | Sequence[str]] | None = None
    units: Mapping[str, str] | None = None
    test_share: float = 0.0

    @all_or_nothing
    def fit(self, t: Any, states: Any, inputs: Any = None) -> Self:
        """`states` and the measured `inputs` have a row for each time, with NaN for gaps.

        For several runs, give a list of each.
        """
        for name, example in (("forms", "-k*x"), ("require", "slope <= 0"), ("units", "m")):
            if not isinstance(getattr(self, name), Mapping | None):
                raise LingpError(f"{name} must be a dict such as {{'x': {example!r}}}")
        require = {x: [r] if isinstance(r, str) else r for x, r in (self.require or {}).items()}
        forms = {x: f if isinstance(f, Form) else Form(f) for x, f in (self.forms or {}).items()}
        self.front_ = fit_systems(
            _recording(t, states, inputs).with_test(self.test_share),
            self._search_settings(OPERATORS if self.operators is None else self.operators),
            Assumptions(self.order, self.autonomous, forms, require, self.units or {}),
            self._progress(),
        )
        self.model_ = self.front_.chosen
        return self

    def simulate(self, start: Any, t: Any, inputs: Any = None) -> np.ndarray:
        """The (times, states) path from `start` at the first time, as `Model.simulate`."""
        check_is_fitted(self, "model_")
        return self.model_.simulate(start, t, inputs)


def _recording(t: Any, states: Any, inputs: Any) -> Recording:
    if not (isinstance(t, list | tuple) and t and np.ndim(t[0])):
        t, states, inputs = [t], [states], None if inputs is None else [inputs]
    given = {"states": states} | ({} if inputs is None else {"inputs": inputs})
    for name, runs in given.items():
        if not isinstance(runs, list | tuple | np.ndarray) or len(runs) != len(t):
            raise LingpError(f"t holds {len(t)} runs, so {name} must be a list of {len(t)} too.")
    times = _stacked(t, "t")
    if len(times[0].columns) != 1:
        raise LingpError("t must be one column of times, or a list with one for each run.")
    parts = [_stacked(states, "x"), *([] if inputs is None else [_stacked(inputs, "u")])]
    for name, (_, lengths) in zip(given, parts, strict=True):
        if lengths != times[1]:
            raise LingpError(f"The {name} have {lengths} rows, but there are {times[1]} times.")
    tables = [table for table, _ in (times, *parts)]
    for name in repeated([name for table in tables for name in table.columns]):
        raise LingpError(f"{name!r} can be only one of the time, a state and an input.")
    table = replace(tables[0], data={k: v for part in tables for k, v in part.data.items()})
    names = [part.columns for part in tables]
    codes = np.repeat(np.arange(len(t)), times[1])
    advice = " For several runs, give lists of times and of states."
    return Recording.of(table, names[0][0], names[1], sum(names[2:], ()), codes, advice)


def _stacked(runs: Iterable[Any], letter: str) -> tuple[Table, list[int]]:
    """The runs end to end, and their lengths. Columns without names are called by the letter."""
    tables = []
    for table in map(as_table, runs):
        numbered = [f"{letter}{k}" for k in range(len(table.columns))]
        tables.append(
            table if table.named else table.renamed(["t"] if numbered == ["t0"] else numbered)
        )
        if set(tables[-1].columns) != set(names := tables[0].columns):
            raise LingpError(f"One run has {listed(names)}, another {listed(tables[-1].columns)}.")
    data = {name: np.concatenate([table[name] for table in tables]) for name in names}
    return as_table(data), [*map(len, tables)]
