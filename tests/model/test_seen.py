import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lingp import LingpError, Model, Program
from lingp.fitting.encoded import EncodedRows
from lingp.model.provenance import Provenance
from lingp.model.seen import SeenRows
from lingp.problem.splits import row_hashes


def fitted_on(X, y):
    rows = EncodedRows.of(X, y)
    seen = SeenRows.of(rows.data, rows.draws, [["x0"]], [float(np.std(y - X[:, 0]))])
    return Model(Program.parse("x0"), rows.encoding, provenance=Provenance(seen=(seen,)))


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.integers(2, 300), st.integers(1, 300), st.integers(-100, 100))
def test_exactly_the_training_rows_are_skipped_at_any_scale(rows, returning, exponent):
    values = np.random.default_rng(rows).normal(size=(rows + 40, 3)) * 10.0**exponent
    model, again = fitted_on(values[:rows, :2], values[:rows, 2]), values[-40 - returning :]
    with pytest.warns(RuntimeWarning, match="Skipped"):
        assert model.certify(again[:, :2], again[:, 2]).rows == 40


@pytest.mark.parametrize("step", [1, 2], ids=["whole", "pasted twice"])
def test_a_version_1_model_knows_its_training_table_by_its_witnesses(step):
    x, y = np.random.default_rng(0).normal(size=(2, 100))
    witnesses = tuple(row_hashes([x[::7], y[::7]], 15).tolist())
    encoding = EncodedRows.of({"x": x}, y).encoding
    model = Model(Program.parse("x"), encoding, provenance=Provenance(witnesses=witnesses))
    with pytest.raises(LingpError, match="never saw"):
        model.certify({"x": np.tile(x, step)}, np.tile(y, step))
    assert model.certify({"x": x}, -y).rows == 100
