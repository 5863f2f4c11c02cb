from sklearn.utils.estimator_checks import parametrize_with_checks

from lingp import SymbolicClassifier, SymbolicRegressor, SymbolicTransformer

EXPECTED = {
    "check_sample_weight_equivalence_on_dense_data": "The number of rows sets the penalty for size."
}


@parametrize_with_checks(
    [
        SymbolicRegressor(effort=0.002),
        SymbolicClassifier(effort=0.002),
        SymbolicTransformer(effort=0.002),
    ],
    expected_failed_checks=lambda estimator: EXPECTED,
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)
