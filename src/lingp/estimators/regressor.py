"""The scikit-learn regressor."""

from dataclasses import dataclass
from typing import Any, Self

from sklearn.base import MultiOutputMixin, RegressorMixin

from lingp.errors import LingpError
from lingp.estimators.base import SymbolicEstimator, all_or_nothing
from lingp.fitting.encoded import EncodedRows
from lingp.scoring.losses import loss_named


@dataclass(kw_only=True, eq=False, repr=False)
class SymbolicRegressor(MultiOutputMixin, RegressorMixin, SymbolicEstimator):
    """Finds a short formula for y; several targets share one program.

    Parameters
    ----------
    operators : names, as in `["+", "*", "sin"]`, and definitions like `"gauss(x) = exp(-x**2)"`.
    max_size : the most operators, variables and constants in a formula.
    forbid : operators that may not appear inside another, as in `{"exp": ["exp", "log"]}`.
    start : formulas to search from.
    forms : your own equations, as text or `Form`s; names that are not columns are fitted.
    per : a column of X; one formula is fitted, with constants for each of its values.
    units : as in `{"speed": "km/h", "y": "m"}`, or "headers" for names such as `T (K)`.
    require : what every formula must meet, as in `["increasing in dose", "y >= 0"]`.
    loss : "auto" learns the noise from the residuals; or "squared", "relative", "robust",
        "poisson", "minimax", or a formula such as "abs(target - prediction)".
    selection : the rule that chooses the model: "mdl", "srm", "erm", "aic", "bic" or "holdout".
    search : "anneal", "genetic", a settings object for either, or None to fit the forms alone.
    effort : a budget of work, so that results repeat; 1.0 is a few seconds on two cores.
    max_time : seconds; when given, it replaces `effort`.
    n_jobs : threads; -1 for all cores. The result does not depend on it.
    random_state : a seed, a `RandomState` or None.
    verbose : whether to print progress to standard error.
    warm_start : True to go on from the last fit, or a `Model` to go on from.
    checkpoint : a file that keeps the search's state; a killed fit resumes from it.
    client : a Dask client or a scheduler's address, to search on a cluster.

    Attributes
    ----------
    model_ : the chosen `Model`.
    front_ : the best `Model` of each size; `choose` makes another one the model.
    stopped_ : why the search ended: "effort", "time", "exact", "settled", "interrupted" or
        "no search".
    """

    per: str | None = None
    loss: str = "auto"

    @all_or_nothing
    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        sigma: Any = None,
        exposure: Any = None,
        groups: Any = None,
        ordered: bool = False,
        independent: bool = False,
    ) -> Self:
        """Search. A frame's column names appear in the formula, and its text becomes indicators.

        `sigma` holds each y's known standard deviation. With `exposure` the formula is a rate.
        """
        if loss_named(self.loss).classifies:
            raise LingpError("the log loss is for classes: use SymbolicClassifier")
        return self._fit(
            EncodedRows.of(
                self._training_inputs(X, y),
                y,
                sample_weight,
                loss=self.loss,
                clocks=self._clocks(),
                stated=(groups, ordered, independent),
                sigma=sigma,
                exposure=exposure,
                per=self.per,
            )
        )

    def predict(self, X: Any, return_std: bool = False, *, sample_weight: Any = None) -> Any:
        """The formula's values. Where it is undefined they are NaN or infinite, with a warning.

        `return_std` adds each new observation's standard deviation, at these rows' weights.
        """
        inputs = self._new_inputs(X)
        return self.model_.predict(
            inputs, self.n_jobs, return_std=return_std, sample_weight=sample_weight
        )
