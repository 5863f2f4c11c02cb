"""From a user's X, y and weights to the numbers that a search works on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from lingp.errors import LingpError
from lingp.model.observed import observed_labels, observed_values, target_table
from lingp.model.predictor import Label
from lingp.problem.dependence import find_dependence
from lingp.problem.rows import Problem
from lingp.problem.splits import Draws, stated_in_python
from lingp.scoring.losses import loss_named
from lingp.tables.cells import numbers
from lingp.tables.dates import Clock
from lingp.tables.encoding import Encoding
from lingp.tables.rates import rates
from lingp.tables.table import Table, as_table, listed

MAX_INPUTS = 10_000
MAX_CLASSES = 64
_WEIGHT_BITS = 30

ClassWeight = Mapping[Any, float] | str | None


@dataclass(frozen=True, eq=False)
class EncodedRows:
    """Encoded training rows. The inputs in `data` may have gaps, so it is not yet for a search."""

    data: Problem
    encoding: Encoding
    targets: tuple[str, ...]
    labels: np.ndarray | None  # A classifier's classes, sorted, in the user's own type.
    draws: Draws
    searched: tuple[str, ...] | None = None  # The search's inputs, if gaps rule others out.
    weight_unit: float = 1.0  # The user's weight of a row that has the weight 1 in `data`.

    @classmethod
    def of(
        cls,
        X: Any,
        y: Any,
        weights: Any = None,
        *,
        loss: str = "auto",
        class_weight: ClassWeight = None,
        encoding: Encoding | None = None,
        clocks: Mapping[str, Clock] | None = None,
        draws: Draws | None = None,
        stated: tuple[Any, bool, bool] = (None, False, False),
        sigma: Any = None,
        exposure: Any = None,
        per: str | None = None,
    ) -> EncodedRows:
        """Check and encode. Rows of weight 0 are dropped first.

        Without `draws`, they follow from the `stated` groups, order or independence, or from `X`.
        """
        if not isinstance(per, str | None):
            raise LingpError(f"per must be the name of a column of X, not a {type(per).__name__}")
        inputs = as_table(X)
        targets = target_table(y, len(inputs))
        if sigma is not None:
            weights, loss = _from_sigma(sigma, weights, loss, targets), "squared"
        weights = checked_weights(weights, len(inputs))
        if exposure is not None:
            targets, weights = _from_exposure(exposure, weights, loss, targets)
        if draws is None:
            table, dependence = stated_in_python(inputs, *stated)
            dependence = find_dependence(table, inputs.columns, targets, dependence, [per or ""])
            draws = Draws.of(table, dependence, inputs.columns)
        if class_weight is not None:
            weights = weights * _class_weights(class_weight, *_classes_in(targets), weights)
        if not weights.all():
            kept = weights > 0
            inputs, targets, weights = inputs.take(kept), targets.take(kept), weights[kept]
            draws = draws.take(kept)
        if len(inputs) < 2:
            raise LingpError(f"a fit needs at least 2 rows, not {len(inputs)} sample(s)")
        if len(inputs.columns) > MAX_INPUTS:
            raise LingpError(f"a fit takes at most {MAX_INPUTS:,} columns; drop some")
        unit, weights = float(weights.max()), _normalised(weights)
        encoding = encoding or Encoding.learn(inputs, clocks=clocks, per=per)
        classifies = loss_named(loss).classifies
        labels, Y = _indicators(targets) if classifies else (None, _outputs(targets, loss))
        dispersion = 1 / unit if sigma is not None or loss_named(loss).counts else None
        data = Problem(
            encoding.names, encoding.encode(inputs), Y, weights, loss, dispersion, encoding.per
        )
        if draws.dependence.ordered or draws.dependence.group is not None:
            data = replace(data, draws=draws)
        return cls(data, encoding, targets.columns, labels, draws, weight_unit=unit)

    @property
    def classes(self) -> tuple[Label, ...] | None:
        """The labels as plain values, which a model file can hold."""
        return None if self.labels is None else tuple(map(_plain, self.labels.tolist()))

    @cached_property
    def problem(self) -> Problem:
        """The rows without gaps, for the search."""
        problem = self.complete_in(self.searched or self.data.names)
        if problem.rows < 2:
            raise LingpError("fewer than 2 training rows are free of gaps")
        return problem

    @property
    def searched_draws(self) -> Draws:
        inputs = self.data.X[np.isin(self.data.names, self.problem.names)]
        return self.draws.take(~np.isnan(inputs).any(axis=0))

    def filled(self, X: np.ndarray) -> np.ndarray:
        """(inputs, rows) values, with each input's mean in these rows in place of a gap."""
        means = np.ma.masked_invalid(self.data.X).mean(axis=1).filled(0)
        return np.where(np.isnan(X), means[:, None], X)

    def complete_in(self, names: Sequence[str]) -> Problem:
        """The problem with only these inputs, on the rows where none of them has a gap."""
        data = self.data
        if tuple(names) != data.names:
            data = replace(data, names=tuple(names), X=data.X[list(map(data.names.index, names))])
        complete = ~np.isnan(data.X).any(axis=0)
        return data if complete.all() else data.take(complete)


def checked_weights(weights: Any, rows: int, kind: str = "weight") -> np.ndarray:
    """One finite weight from 0 up for each row. None, or one number, stands for all rows."""
    if isinstance(weights, str):
        raise LingpError(f"give the {kind} of each row, as in table[{weights!r}], not its name")
    if weights is None or np.isscalar(weights):
        weights = np.full(rows, 1 if weights is None else weights)
    table = as_table(weights)
    if len(table) != rows or len(table.columns) != 1:
        shape = (len(table), len(table.columns))
        raise LingpError(f"give one {kind} for each of the {rows:,} rows, not a shape of {shape}")
    table = table if table.named else table.renamed([f"{kind}s"])
    values = numbers(table, table.columns[0])
    if kind == "sigma" and (bad := ~(values > 0)).any():
        raise LingpError(f"{table.place(int(bad.argmax()))}: sigma must be a number above 0.")
    if (bad := ~(values >= 0)).any():
        one = "an exposure" if kind == "exposure" else "a weight"
        raise LingpError(f"{table.place(int(bad.argmax()))}: {one} must be a number from 0 up.")
    if rows and not values.any():
        raise LingpError("all the weights are zero, so no row is left to fit")
    return values


def _from_sigma(sigma: Any, weights: Any, loss: str, targets: Table) -> np.ndarray:
    if weights is not None:
        raise LingpError("sigma sets the rows' weights, so give one or the other")
    if not loss_named(loss).takes_sigma() or len(targets.columns) > 1:
        raise LingpError("sigma is for one target, under the loss auto or squared")
    return checked_weights(sigma, len(targets), "sigma") ** -2.0


def _from_exposure(
    exposure: Any, weights: np.ndarray, loss: str, targets: Table
) -> tuple[Table, np.ndarray]:
    """The rates, and their weights."""
    if not loss_named(loss).counts:
        raise LingpError(f"exposure is for counts, under the loss poisson, not {loss!r}")
    amounts, name = checked_weights(exposure, len(targets), "exposure"), targets.columns[0]
    return replace(
        targets, data={**targets.data, name: rates(targets, name, amounts)}
    ), weights * amounts


def _normalised(weights: np.ndarray) -> np.ndarray | None:
    """Rounded a little, so that scaling all weights cannot change a last bit and so the search."""
    if weights.min() == weights.max():
        return None
    fractions, exponents = np.frexp(weights / weights.max())
    rounded = np.ldexp(np.rint(np.ldexp(fractions, _WEIGHT_BITS)), exponents - _WEIGHT_BITS)
    return None if (rounded == 1).all() else np.maximum(rounded, np.finfo(float).tiny)


def _outputs(targets: Table, loss: str) -> np.ndarray:
    Y = observed_values(targets, len(targets))
    if loss_named(loss).divides_by_target and not Y.all():
        place = targets.place(int((Y == 0).any(axis=0).argmax()))
        raise LingpError(f"{place}: the target is 0, so it has no relative error. Change the loss.")
    if loss_named(loss).counts and (Y < 0).any():
        place = targets.place(int((Y < 0).any(axis=0).argmax()))
        raise LingpError(f"{place}: a count cannot be negative.")
    return Y


def _classes_in(targets: Table) -> tuple[np.ndarray, np.ndarray]:
    """The sorted labels, and each row's index into them."""
    observed_labels(targets, len(targets))
    values = targets[targets.columns[0]]
    if values.dtype.kind != "O":
        return np.unique(values, return_inverse=True)
    cells = values.tolist()  # `np.unique` would sort all of them, comparing in Python.
    try:
        index = {label: position for position, label in enumerate(sorted(set(cells)))}
    except TypeError:
        raise LingpError("the labels mix numbers and text; make them all of one kind") from None
    return np.fromiter(index, object), np.fromiter(map(index.__getitem__, cells), np.intp)


def _indicators(targets: Table) -> tuple[np.ndarray, np.ndarray]:
    labels, codes = _classes_in(targets)
    name = targets.columns[0]
    if len(labels) == 1:
        only = _plain(labels.tolist()[0])
        raise LingpError(f"the training rows have one class only: {name!r} is always {only!r}")
    if len(labels) > MAX_CLASSES:
        raise LingpError(f"{name!r} has {len(labels):,} classes, and the limit is {MAX_CLASSES}")
    scored = np.arange(len(labels))[1 if len(labels) == 2 else 0 :]
    return labels, (codes == scored[:, None]).astype(float)


def _class_weights(
    wanted: ClassWeight, labels: np.ndarray, codes: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """Each row's factor. "balanced" gives every class the same total weight."""
    if isinstance(wanted, Mapping):
        classes = labels.tolist()
        # As in scikit-learn, a spare key is fine if no class lacks one: a fold can miss a class.
        if (spare := [key for key in wanted if key not in classes]) and set(classes) - set(wanted):
            raise LingpError(f"class_weight names {spare[0]!r}; the classes are {listed(classes)}")
        return checked_weights([wanted.get(label, 1) for label in classes], len(classes))[codes]
    if wanted != "balanced":
        raise LingpError(f"class_weight must be 'balanced' or a dict, not {wanted!r}")
    totals = np.bincount(codes, weights)
    return 1 / np.where(totals > 0, totals, 1)[codes]


def _plain(label: Any) -> Label:
    label = label.item() if isinstance(label, np.generic) else label
    if isinstance(label, float) and label.is_integer():
        return int(label)
    return label if isinstance(label, Label) else str(label)
