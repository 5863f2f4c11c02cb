import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks

from lingp import LingpError, Program, SymbolicTransformer

X = pd.DataFrame(np.random.default_rng(0).uniform(1, 4, (200, 3)), columns=["a", "b", "c"])
Y = 2 * X["a"] * X["b"] + 3 * np.log(X["c"])
QUICK = {"operators": ["+", "*", "log"], "effort": 0.05, "n_jobs": 1}


@pytest.fixture(scope="module")
def fitted():
    return SymbolicTransformer(**QUICK).set_output(transform="pandas").fit(X, Y)


def test_a_line_through_the_features_is_the_law(fitted):
    features = fitted.transform(X)
    assert features.shape == (200, 2)
    assert LinearRegression().fit(features, Y).score(features, Y) > 1 - 1e-9


def test_each_feature_is_the_formula_that_names_it(fitted):
    for name, values in fitted.transform(X).items():
        np.testing.assert_allclose(Program.parse(name).evaluate(dict(X)), values)


def test_the_median_stands_in_where_a_term_is_undefined(fitted):
    with pytest.warns(RuntimeWarning, match="undefined on 1 of 1 rows"):
        found = fitted.transform(pd.DataFrame({"a": [1], "b": [1], "c": [-1]})).filter(like="log")
    np.testing.assert_allclose(found.iloc[0], fitted.transform(X)[found.columns].median())


def test_n_components_is_the_most_and_names_follow_a_pipeline():
    pipeline = make_pipeline(SymbolicTransformer(n_components=1, **QUICK)).fit(X.to_numpy(), Y)
    (name,) = pipeline.get_feature_names_out(["u", "v", "w"])
    assert set(Program.parse(name).variables) == {"u", "v"}
    with pytest.raises(LingpError, match="n_components"):
        SymbolicTransformer(n_components=0).fit(X, Y)


@pytest.mark.filterwarnings("ignore:X (has|does not have valid) feature names")
@pytest.mark.parametrize(
    "check",
    ["transformer_get_feature_names_out", "transformer_get_feature_names_out_pandas"]
    + ["set_output_transform", "set_output_transform_pandas"],
)
def test_scikit_learns_checks_of_names(check):
    transformer = SymbolicTransformer(effort=0.002, n_jobs=1)
    getattr(estimator_checks, f"check_{check}")("SymbolicTransformer", transformer)
