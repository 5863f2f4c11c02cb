import re
import warnings

import numpy as np
import pytest

import lingp
from lingp import SymbolicRegressor

x = np.linspace(0.5, 10, 60)
noise = np.random.default_rng(4).normal(0, 1, 60)


def fitted(forms, y, **options):
    with warnings.catch_warnings(action="ignore", category=lingp.DoubtfulFit):
        estimator = SymbolicRegressor(forms=forms, effort=0.03, n_jobs=1, **options)
        return estimator.fit({"x": x}, y).model_


@pytest.mark.parametrize("size", [0, 1e-6, 0.05])
@pytest.mark.parametrize("form", ["a*x**b", "a*x**2 + b"])
def test_a_form_that_ties_with_the_find_is_chosen(form, size):
    model = fitted(form, 2 * x**2 + size * noise)
    assert model.form == form
    assert model.verdict == f"The search found nothing that the data clearly prefers to {form}."


def test_forms_are_ranked():
    forms = ["a*(1 - exp(-k*x))", "a*x/(k + x)"]
    y = 5 * x / (2 + x)
    model = fitted(forms, y + 0.01 * noise, search=None)
    assert model.verdict == (
        f"Of your forms the data prefers {forms[1]}, by more than 1,000 to 1 over {forms[0]}."
    )
    assert "cannot tell your form" in fitted(forms, y + 0.5 * noise, search=None).verdict
    assert fitted(forms[0], y, search=None).verdict is None


@pytest.mark.parametrize(
    ("term", "pattern"), [(0.1 * x, r"c1\*x"), (0.2 * np.sin(4.3 * x + 1), r"c1\*(sin|cos).*")]
)
def test_a_missing_term_is_shown(term, pattern, tmp_path):
    y = 5 * np.exp(-0.8 * x) + term + 0.01 * noise
    fitted("a*exp(-k*x)", y).save(tmp_path / "model.json")
    model = lingp.load(tmp_path / "model.json")
    assert re.fullmatch(pattern, model.added_term)
    assert model.form == f"a*exp(-k*x) + {model.added_term}"
    assert model.fitted_names["k"] == pytest.approx(0.8, rel=0.02)
    assert model.verdict.startswith(f"Your form lacks a term: the data prefers {model.form}")


def test_a_wrong_form_loses_to_the_find():
    model = fitted("a*sin(x)", 3.7 / x + 0.01 * noise)
    assert model.form is None
    assert model.verdict.startswith(f"The data prefers the search's {model} to a*sin(x)")


def test_exports_keep_the_constants_names():
    model = fitted("top*x/(lambda + x)", 5 * x / (2.5 + x), search=None)
    assert "top = 5.0\n    lambda_2 = 2.5\n    return top*x/(lambda_2 + x)" in model.export(
        "python"
    )
    assert "return c_top*in_x/(c_lambda + in_x);" in model.export("c")
    assert r"\lambda &= 2.5" in model.latex() and r"{\lambda + x}" in model.latex()
    assert model.export("excel").startswith(
        "x\ttop\tlambda\ty\n5.25\t5.0\t2.5\t=IF(COUNT(A2)=1,B2*"
    )
    assert "top = 5" in model.export("dot")
    exported = {}
    exec(model.export("python"), exported)
    assert exported["predict"]({"x": x}) == pytest.approx(model.predict({"x": x}))
