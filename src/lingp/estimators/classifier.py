"""The scikit-learn classifier."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import column_or_1d

from lingp.estimators.base import SymbolicEstimator, all_or_nothing
from lingp.fitting.encoded import ClassWeight, EncodedRows
from lingp.model.observed import observed_labels, target_table
from lingp.model.outputs import class_indices, defined_rows, probabilities


@dataclass(kw_only=True, eq=False, repr=False)
class SymbolicClassifier(ClassifierMixin, SymbolicEstimator):
    """Finds one short program with a score per class; for two classes, one formula for log-odds.

    It has the parameters and attributes of `SymbolicRegressor`, and `class_weight` in place of
    `loss`: "balanced", or a dict from label to weight. `classes_` holds the sorted labels.

    scikit-learn needs a label for every row. So where the formula is undefined, a warning gives
    the count and the training rows' class shares stand in; `model_.predict` gives None there.
    """

    class_weight: ClassWeight = None

    @all_or_nothing
    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        groups: Any = None,
        ordered: bool = False,
        independent: bool = False,
    ) -> Self:
        """Search. Labels may be numbers or text, and come back as they were given."""
        inputs = self._training_inputs(X, y)
        labels = column_or_1d(y, warn=True)
        observed_labels(y, len(inputs))  # Its message about a gap names the row.
        target = {target_table(y, len(inputs)).columns[0]: labels}
        check_classification_targets(labels)
        training = EncodedRows.of(
            inputs,
            target,
            sample_weight,
            loss="log",
            class_weight=self.class_weight,
            clocks=self._clocks(),
            stated=(groups, ordered, independent),
        )
        self._fit(training)
        self.classes_ = np.asarray(training.labels, labels.dtype)
        shares = np.average(training.data.Y, axis=1, weights=training.data.weights)
        self._prior_scores = np.log(shares if len(shares) > 1 else shares / (1 - shares))
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        """The formula's values: the log-odds of the second of two classes, or a score per class."""
        scores = self._scores(X)
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def predict_proba(self, X: Any) -> np.ndarray:
        return probabilities(self._scores(X))

    def predict(self, X: Any) -> np.ndarray:
        indices = class_indices(self._scores(X))
        return self.classes_[indices]

    def _scores(self, X: Any) -> np.ndarray:
        inputs = self._new_inputs(X)
        scores = self.model_.checked_outputs(inputs, self.n_jobs)
        return np.where(defined_rows(scores)[:, None], scores, self._prior_scores)
