"""The scikit-learn transformer."""

import warnings
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from sklearn.base import OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from lingp.errors import whole_number
from lingp.estimators.base import SymbolicEstimator, all_or_nothing
from lingp.fitting.encoded import MAX_INPUTS, EncodedRows
from lingp.fitting.features import diverse_terms
from lingp.model.predictor import Predictor
from lingp.program.formula import Formula
from lingp.tables.encoding import Encoding


@dataclass(kw_only=True, eq=False, repr=False)
class SymbolicTransformer(TransformerMixin, SymbolicEstimator):
    """Finds formulas for y, and makes features of a few terms that add most to each other.

    `n_components` is the most features; there are fewer if no further term helps to explain y.
    The other parameters, and the attributes, are those of `SymbolicRegressor`. `terms_` holds a
    `Program` for each feature.

    The next step of a pipeline needs a number in every cell. So where a term is undefined, a
    warning gives the count and its median over the training rows stands in.
    """

    n_components: int = 10
    loss: str = "auto"
    # These steer the one chosen formula, so they are no parameters here.
    forms: None = field(default=None, init=False)
    units: None = field(default=None, init=False)
    require: None = field(default=None, init=False)
    selection: str = field(default="mdl", init=False)
    warm_start: bool = field(default=False, init=False)
    checkpoint: None = field(default=None, init=False)

    @all_or_nothing
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Search. y holds numbers in one column or several, or classes if the loss is "log"."""
        most = whole_number("n_components", self.n_components, 1, MAX_INPUTS)
        training = EncodedRows.of(self._training_inputs(X, y), y, sample_weight, loss=self.loss)
        self._fit(training)
        self.terms_ = diverse_terms(self.front_, training.data, most)
        self._medians = np.array([np.median(training.data.outputs_of(t)) for t in self.terms_])
        return self

    def transform(self, X: Any) -> np.ndarray:
        """A column for each of `terms_`."""
        table, encoding = self._new_inputs(X), self.model_.encoding
        values = np.column_stack(
            [
                Predictor(Formula.fixed(term), encoding).outputs(table, self.n_jobs)
                for term in self.terms_
            ]
        )
        defined = np.isfinite(values)
        if count := int((~defined.all(axis=1)).sum()):
            message = (
                f"A term is undefined on {count:,} of {len(values):,} rows; its median stands in."
            )
            warnings.warn(message, RuntimeWarning, stacklevel=3)
        return np.where(defined, values, self._medians)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Each term's formula, over the names of `input_features` if they are given."""
        check_is_fitted(self, "terms_")
        encoding = self.model_.encoding
        given = OneToOneFeatureMixin.get_feature_names_out(self, input_features)
        renamed = Encoding(tuple(map(str, given)), encoding.levels)
        names = dict(zip(encoding.names, renamed.names, strict=True))
        terms = (replace(t, variables=tuple(names[v] for v in t.variables)) for t in self.terms_)
        return np.array([str(term).replace("\n", "; ") for term in terms], object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags
