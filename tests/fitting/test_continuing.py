import numpy as np
import pandas as pd
import pytest

from lingp import SymbolicClassifier, SymbolicRegressor, load
from lingp.errors import LingpError
from lingp.fitting.encoded import EncodedRows
from lingp.fitting.fit import _set_aside
from lingp.program.builder import Builder
from lingp.program.program import Program
from lingp.search.annealing.genome import Genome
from lingp.search.annealing.starts import taken_apart

RANDOM = np.random.default_rng(0)
X = RANDOM.uniform(1, 3, (200, 3))
Y = X[:, 0] * np.sin(2 * X[:, 1]) + 1 / X[:, 2] + RANDOM.normal(0, 0.1, 200)


def check_is_no_worse(new, old, y):
    """For each old member there is a new one that is as small and as accurate."""
    for member in old:
        error = np.mean((member.predict(X) - y) ** 2)
        assert min(m.error for m in new if m.size <= member.size) <= 1.001 * error
    for member in new:
        assert member.error == pytest.approx(np.mean((member.predict(X) - y) ** 2))


@pytest.mark.parametrize("options", [{}, {"search": "genetic"}, {"selection": "holdout"}], ids=str)
def test_fit_save_load_and_continue(options, tmp_path):
    SymbolicRegressor(effort=0.04, **options).fit(X, Y).model_.save(tmp_path / "model.json")
    old = load(tmp_path / "model.json")
    new = SymbolicRegressor(effort=1e-4, warm_start=old, **options).fit(X, Y)
    assert new.model_.score <= old.score
    check_is_no_worse(new.front_, old.front, Y)


def test_continuing_after_the_data_changed():
    estimator = SymbolicRegressor(effort=0.04, warm_start=True).fit(X, Y)
    old, changed = estimator.front_, 3 * Y + 10
    estimator.set_params(effort=1e-4).fit(X, changed)
    check_is_no_worse(estimator.front_, old, changed)
    assert estimator.model_.error < 9 * 1.2 * old.chosen.error
    assert estimator.model_.provenance.searches == 2


def test_new_rules_hold_for_the_earlier_formulas():
    estimator = SymbolicRegressor(effort=0.02, warm_start=True).fit(X, Y)
    assert estimator.model_.size > 7
    assert max(m.size for m in estimator.set_params(max_size=7).fit(X, Y).front_) <= 7


def test_a_model_of_other_columns_or_classes_is_refused():
    model = SymbolicRegressor(effort=0.01).fit(X, Y).model_
    with pytest.raises(LingpError, match="uses 'x.', which is not an input"):
        SymbolicRegressor(warm_start=model).fit(pd.DataFrame(X, columns=list("abc")), Y)
    with pytest.raises(LingpError, match="predicts numbers"):
        SymbolicClassifier(warm_start=model).fit(X, Y > 0)


def test_a_classifier_continues():
    estimator = SymbolicClassifier(effort=0.02, warm_start=True).fit(X, np.digitize(Y, [-1, 0.5]))
    before = estimator.model_
    assert estimator.fit(X, np.digitize(Y, [-1, 0.5])).model_.score <= before.score


def test_rows_held_out_for_selection_stay_so_when_rows_are_added():
    before, after = (set(Y[:n][_set_aside(EncodedRows.of(X[:n], Y[:n]), 0)]) for n in (160, 200))
    assert len(before & after) >= 0.85 * len(before)


def test_a_formula_is_taken_apart_into_its_terms():
    builder = Builder(("a", "b"))
    outputs = builder.include(Program.parse("min(max(3 + 2.7*a*b - sin(b)/5 + 1/a, -9), 9)"))
    genome = taken_apart(Genome(builder.nodes(), np.array(outputs)))
    terms = {str(Program.from_nodes(genome.nodes, [term], ("a", "b"))) for term in genome.terms}
    assert terms == {"2.7*a*b", "sin(b)", "1/a"}
