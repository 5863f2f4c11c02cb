import warnings

import pytest

from lingp import DoubtfulFit, SymbolicRegressor


@pytest.fixture
def fit():
    """The model of one form, without a search or its warning."""

    def fit(form, X, y, *, loss="squared", per=None, **columns):
        X = X if isinstance(X, dict) else {"x": X}
        with warnings.catch_warnings(action="ignore", category=DoubtfulFit):
            estimator = SymbolicRegressor(forms=form, search=None, loss=loss)
            estimator.set_params(**({"per": per} if per else {}))
            return estimator.fit(X, y, **columns).model_

    return fit
