"""The error of the whole search on rows that it did not see, for tables too small to split."""

from dataclasses import dataclass, replace

import numpy as np

from lingp.errors import LingpError
from lingp.fitting.fit import OnProgress, fit_models
from lingp.fitting.outcome import Progress
from lingp.fitting.settings import Settings
from lingp.model.certificate import Basis
from lingp.model.goodness import goodness
from lingp.model.observed import observed_classes, observed_labels, observed_values
from lingp.model.outputs import class_indices, defined_rows
from lingp.validation.baseline import linear_outputs
from lingp.validation.dataset import Dataset

# The folds share this much of the main search's budget; the rest pays for finishing their fronts.
_BUDGET_SHARE = 0.5
_FEWEST_TRAINING_ROWS = 3


@dataclass(frozen=True)
class Errors:
    """Each target's root mean squared error and R², or a classifier's error rate alone."""

    errors: tuple[float, ...]
    r2: tuple[float, ...] = ()
    undefined: int = 0  # Such rows are wrong for a classifier, and left out for a regression.


@dataclass(frozen=True)
class CrossValidation:
    basis: Basis
    folds: int
    rows: int
    search: Errors
    linear: Errors


def cross_validate(
    dataset: Dataset, settings: Settings, folds: int, on_progress: OnProgress = None
) -> CrossValidation:
    """Repeat encoding, search and choice without each fold.

    Ctrl-C raises KeyboardInterrupt, as the figure of a cut-off search would mislead.
    """
    rows = np.flatnonzero(dataset.complete)
    targets = dataset.table.select(dataset.roles.targets).take(rows)
    strata = observed_labels(targets, len(rows))[1] if dataset.loss == "log" else None
    splits = list(dataset.units.take(rows).folds(folds, strata))
    for known, _ in splits:
        if known.sum() < _FEWEST_TRAINING_ROWS:
            raise LingpError("the table has too few different rows or groups.")
    share = _BUDGET_SHARE / len(splits)
    max_time = settings.max_time and settings.max_time * share
    settings = replace(settings, effort=settings.effort * share, max_time=max_time, checkpoint=None)

    results: list[tuple[np.ndarray, ...]] = []

    def report(progress: Progress) -> None:
        if on_progress is not None:
            fraction = (len(results) + progress.fraction) / len(splits)
            on_progress(replace(progress, fraction=fraction))

    for known, new in splits:
        results.append(_fold(dataset, rows[known], rows[new], settings, report))
    observed, ours, linear = map(np.concatenate, zip(*results, strict=True))
    errors = (_errors(observed, predicted) for predicted in (ours, linear))
    return CrossValidation(dataset.units.basis, len(splits), len(observed), *errors)


def _fold(
    dataset: Dataset,
    known: np.ndarray,
    new: np.ndarray,
    settings: Settings,
    on_progress: OnProgress,
) -> tuple[np.ndarray, ...]:
    """The observed, the search's and the linear model's values, or class indices, on `new`."""
    # The user's own formulas may name any category, so each fold needs every indicator.
    named = settings.start or settings.forms
    training = dataset.training_on(known, dataset.training.encoding if named else None)
    fit = fit_models(training, settings, on_progress)
    if fit.stopped == "interrupted":
        raise KeyboardInterrupt
    table = dataset.table.take(new)
    targets = table.select(training.targets)
    ours = fit.front.chosen.outputs(table)
    linear = linear_outputs(training.problem, training.encoding.encode(table))
    if training.classes is None:
        return observed_values(targets, len(table)).T, ours, linear
    observed = observed_classes(targets, len(table), training.classes)
    return observed, class_indices(ours), class_indices(linear)


def _errors(observed: np.ndarray, predicted: np.ndarray) -> Errors:
    if observed.ndim == 1:
        wrong = (observed != predicted) | (predicted < 0)
        return Errors((float(wrong.mean()),), undefined=int((predicted < 0).sum()))
    defined = defined_rows(predicted)
    return Errors(*goodness(observed[defined], predicted[defined]), int((~defined).sum()))
