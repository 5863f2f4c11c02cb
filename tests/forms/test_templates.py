import numpy as np
import pytest

import lingp
from lingp import Form, LingpError, SymbolicRegressor

random = np.random.default_rng(5)
X = {name: random.uniform(1, 3, 200) for name in ("a", "b", "c (mm)?", "t")}
a, b, c, t = X.values()


def fitted(form, y, **options):
    options = {"search": None, "effort": 0.06, "n_jobs": 1} | options
    return SymbolicRegressor(forms=form, **options).fit(X, y).model_


def test_the_parts_of_a_template_are_found(tmp_path):
    form = "?(a, b)*exp(-?(`c (mm)?`)/t)"
    fitted(form, 1.7 * a / b * np.exp(-0.8 * c**2 / t)).save(tmp_path / "model.json")
    model = lingp.load(tmp_path / "model.json")
    assert (model.form, model.doubts) == (form, ())
    far = dict(zip(X, ([9.0], [0.2], [5.0], [40.0]), strict=True))
    assert model.predict(far) == pytest.approx([1.7 * 45 * np.exp(-0.5)], rel=1e-6)


def test_named_constants_keep_their_bounds_and_two_factors_become_one():
    y = 2.3 * a**2 * np.log(b) * t**0.7 + 0.001 * random.normal(size=200)
    model = fitted(Form("?(a)*?(b)*t**p + q", bounds={"p": (0, 1), "q": (0, 0)}), y)
    assert model.fitted_names["p"] == pytest.approx(0.7, abs=1e-3)
    assert (model.fitted_names["q"], model.doubts) == (0, ())
    assert np.isfinite(model.constants.covariance).all()


def test_a_part_uses_only_its_own_inputs_and_is_ranked_against_the_search():
    with pytest.warns(lingp.DoubtfulFit, match="pattern along b"):
        model = fitted("?(a)*t", a * b * t, search="anneal", effort=0.03)
    (own,) = (member for member in model.front if member.form)
    assert "b" not in own.columns and model.form is None


@pytest.mark.parametrize(
    ("form", "message"),
    [
        ("?*t", r"each \? needs its inputs in brackets, as in \?\(a, b\)"),
        ("?(a + b)*t", "needs its inputs in brackets"),
        ("?()", "needs its inputs in brackets"),
        ("?(a, d)*t", "names 'd'; the inputs are 'a', 'b'"),
        ("?(a)*log(-t)", "undefined on some rows"),
        ("?(a)*0 + t", "part 1 .* has no effect"),
    ],
)
def test_a_malformed_template_is_quoted(form, message):
    with pytest.raises(LingpError, match=message):
        fitted(form, t)


def test_units_and_requirements_are_for_the_whole_and_not_its_parts():
    options = {"units": {"a": "m", "t": "s", "y": "m/s"}, "require": ["decreasing in t", "y >= 0"]}
    model = fitted("?(a)*exp(-k*t)", 1.3 * a**2 * np.exp(-0.6 * t), **options)
    assert model.fitted_names["k"] == pytest.approx(0.6)


@pytest.mark.parametrize(
    ("form", "y", "size"),
    [("?(a) + k", a * a + 3, 4), ("?(a)*exp(?(b))", a * a * np.exp(-1.3 / b), 7)],
    ids=["constant", "factor"],
)
def test_a_part_keeps_no_offset_that_the_form_has_already(form, y, size):
    assert fitted(form, y, effort=0.02).size <= size + 1
