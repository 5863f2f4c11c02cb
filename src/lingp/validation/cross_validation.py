"""The error of the whole search on rows that it did not see, for tables too small to split."""

from dataclasses import dataclass, replace

import numpy as np

from lingp.errors import LingpError
from lingp.fitting.fit import OnProgress, fit_models
from lingp.fitting.outcome import Progress
from lingp.fitting.settings import Settings
from lingp.model.class_scores import ClassScores
from lingp.model.goodness import goodness
from lingp.model.observed import observed_classes, observed_labels, observed_values
from lingp.model.outputs import defined_rows, probabilities
from lingp.problem.splits import Basis
from lingp.scoring.losses import loss_named
from lingp.tables.rows import complete_rows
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
    class_scores: ClassScores | None = None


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
    rows = np.flatnonzero(dataset.usable)
    targets = dataset.table.select(dataset.roles.targets).take(rows)
    classifies = loss_named(dataset.loss).classifies
    classes, strata = observed_labels(targets, len(rows)) if classifies else ([], None)
    splits = list(dataset.draws.take(rows).folds(folds, strata))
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
        results.append(_fold(dataset, rows[known], rows[new], classes, settings, report))
    observed, ours, linear = map(np.concatenate, zip(*results, strict=True))
    fold = np.repeat(np.arange(len(results)), [len(result[0]) for result in results])
    errors = (_errors(observed, predicted, classes, fold) for predicted in (ours, linear))
    return CrossValidation(dataset.draws.basis, len(splits), len(observed), *errors)


def _fold(
    dataset: Dataset,
    known: np.ndarray,
    new: np.ndarray,
    classes: list[str],
    settings: Settings,
    on_progress: OnProgress,
) -> tuple[np.ndarray, ...]:
    """The observed values or classes on `new`, and the search's and a line's values or chances."""
    # The user's own formulas may name any category, so each fold needs every indicator.
    named = settings.start or settings.forms or settings.require
    rows = dataset.encoded_on(known, dataset.encoded.encoding if named else None)
    fit = fit_models(rows, settings, on_progress, is_fold=True)
    if fit.stopped == "interrupted":
        raise KeyboardInterrupt
    table = dataset.table.take(new)
    table = table.take(complete_rows(table, fit.front.chosen.columns))
    targets = table.select(rows.targets)
    filled = replace(rows.data, X=rows.filled(rows.data.X))
    linear = linear_outputs(filled, rows.filled(rows.encoding.encode(table)))
    outputs = fit.front.chosen.outputs(table), linear
    if rows.classes is None:
        return observed_values(targets, len(table)).T, *outputs
    # The fold may lack a class, which then has no chance.
    places = observed_classes(classes, len(classes), rows.classes)
    chances = (np.where(places < 0, 0, probabilities(scores)[:, places]) for scores in outputs)
    return observed_classes(targets, len(table), classes), *chances


def _errors(
    observed: np.ndarray, predicted: np.ndarray, classes: list[str], folds: np.ndarray
) -> Errors:
    defined = defined_rows(predicted)
    undefined = int((~defined).sum())
    if not classes:
        return Errors(*goodness(observed[defined], predicted[defined]), undefined)
    wrong = (observed != predicted.argmax(axis=1)) | ~defined
    scores = ClassScores.of(observed, predicted, classes, folds)
    return Errors((float(wrong.mean()),), (), undefined, scores)
