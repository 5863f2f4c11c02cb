"""What an error rate hides when one class is rare."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True)
class ClassScores:
    """Guessing gives every row the classes' shares of these rows, and so has an AUC of 0.5."""

    log_loss: float
    auc: float | None  # The mean over the classes, each against the rest; None with one class.
    classes: tuple[str, ...]  # Those that the rows have,
    recalls: tuple[float, ...]  # and the share of each that is predicted.
    guessing_error: float
    guessing_log_loss: float

    @classmethod
    def of(
        cls,
        observed: np.ndarray,
        chances: np.ndarray,
        classes: Sequence[Any],
        folds: np.ndarray | int = 0,
    ) -> ClassScores:
        """From indices into `classes` (-1 for another) and (rows, classes) probabilities or NaN.

        The AUC compares rows of one fold only, as each fold's formula has its own scale.
        """
        defined = ~np.isnan(chances).any(axis=1)
        predicted = np.where(defined, chances.argmax(axis=1), -1)
        present = np.unique(observed[observed >= 0])
        shares = np.unique(observed, return_counts=True)[1] / len(observed)
        scored = defined & (observed >= 0)
        truth, chances = observed[scored], chances[scored]
        right = np.maximum(chances[np.arange(len(truth)), truth], np.finfo(float).eps)
        folds = np.broadcast_to(folds, len(observed))[scored]
        areas = [
            _auc(chances[positives, k], chances[negatives, k])
            for fold in np.unique(folds)
            for k in present
            if (positives := (folds == fold) & (truth == k)).any()
            and (negatives := (folds == fold) & (truth != k)).any()
        ]
        return cls(
            float(-np.log(right).mean()) if len(right) else np.inf,
            float(np.mean(areas)) if areas else None,
            tuple(str(classes[k]) for k in present),
            tuple(float((predicted[observed == k] == k).mean()) for k in present),
            float(1 - shares.max()),
            float(-shares @ np.log(shares)),
        )

    @property
    def summary(self) -> str:
        auc = "" if self.auc is None else f", AUC {self.auc:.3f}"
        return f"log loss {self.log_loss:z.3g}{auc}"

    @property
    def guessing(self) -> str:
        auc = "" if self.auc is None else ", AUC 0.5"
        return f"error rate {self.guessing_error:.1%}, log loss {self.guessing_log_loss:z.3g}{auc}"

    @property
    def recall(self) -> str:
        pairs = zip(self.classes, self.recalls, strict=True)
        return ", ".join(f"{share:.1%} of {label!r}" for label, share in pairs)


def _auc(positives: np.ndarray, negatives: np.ndarray) -> float:
    """Mann and Whitney's chance that a positive outranks a negative, with a tie as a half."""
    ordered = np.sort(negatives)
    below = np.searchsorted(ordered, positives) + np.searchsorted(ordered, positives, "right")
    return float(below.mean() / (2 * len(negatives)))
