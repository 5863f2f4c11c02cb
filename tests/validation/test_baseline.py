import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.preprocessing import StandardScaler

from lingp.fitting.encoded import EncodedRows
from lingp.model.outputs import probabilities
from lingp.validation.baseline import linear_outputs

RANDOM = np.random.default_rng(0)
X = np.column_stack([RANDOM.normal(size=(60, 8)) * np.logspace(-4, 4, 8), np.ones(60)])
SCALED = StandardScaler().fit(X[:40]).transform(X)
Y = SCALED[:, 0] - SCALED[:, 5] + RANDOM.normal(size=60)


def test_ridge_agrees_with_scikit_learn():
    ours = linear_outputs(EncodedRows.of(X[:40], Y[:40]).problem, X[40:].T)
    ridge = RidgeCV(np.logspace(-8, 3, 23)).fit(SCALED[:40], Y[:40])
    np.testing.assert_allclose(ours[:, 0], ridge.predict(SCALED[40:]))


@pytest.mark.parametrize("edges", [[0], [-1, 1]])
def test_logistic_regression_agrees_with_scikit_learn(edges):
    labels = np.digitize(Y[:40], edges)
    ours = linear_outputs(EncodedRows.of(X[:40], labels, loss="log").problem, X[40:].T)
    theirs = LogisticRegression(tol=1e-8).fit(SCALED[:40], labels).predict_proba(SCALED[40:])
    np.testing.assert_allclose(probabilities(ours), theirs, atol=1e-3)
