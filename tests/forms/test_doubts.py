import numpy as np
import pytest

import lingp
from lingp import Form
from lingp.forms import polish

x = np.linspace(1, 10, 60)
noise = np.random.default_rng(2).normal(0, 1, 60)


def undetermined(model):
    return [constant.name for constant in model.constants if constant.standard_error == np.inf]


def test_constants_that_act_as_one_are_named_and_the_others_keep_their_errors(fit):
    y = 3 * np.exp(-0.4 * x) + 0.01 * noise
    model, sound = fit("a*exp(b - k*x)", x, y), fit("a*exp(-k*x)", x, y)
    assert undetermined(model) == ["a", "b"]
    assert model.doubts[0].startswith("The data cannot separate a and b")
    assert model.constants["k"][1:3] == pytest.approx(sound.constants["k"][1:3], rel=0.02)
    assert np.isfinite(model.predict({"x": x})).all()


@pytest.mark.parametrize("seed", range(4))
def test_a_saturation_that_the_rows_do_not_reach_has_no_error_bars(fit, seed):
    y = 900 * x / (3000 + x) + np.random.default_rng(seed).normal(0, 0.05, 60)
    assert undetermined(fit("top*x/(half + x)", x, y)) == ["top", "half"]


def test_a_term_that_a_bound_removes_leaves_its_rate_open(fit):
    form = Form("c + a*exp(-k*x)", bounds={"a": (0, None), "k": (0.1, 5)})
    model = fit(form, x, 3 - 2 * np.exp(-0.5 * x) + 0.01 * noise)
    assert model.fitted_names["a"] == 0
    assert undetermined(model) == ["a", "k"]


def test_as_many_constants_as_rows_get_no_errors(fit):
    assert undetermined(fit("a*x + b", x[:2], noise[:2])) == ["a", "b"]


def test_a_fit_that_is_cut_short_says_so(fit, monkeypatch):
    monkeypatch.setattr(polish.Fitter, "polished", lambda _, values: 1.05 * values)
    model = fit("a*x**b", x, 2 * x**0.7 + 0.01 * noise)
    assert "did not converge" in model.doubts[0]
    assert undetermined(model) == ["a", "b"]


@pytest.mark.parametrize("rows", [14, 60, 5000])
def test_a_wrong_form_leaves_a_pattern(fit, rows, tmp_path):
    t = np.linspace(0, 10, rows)
    y = 5 * t / (2 + t) + np.random.default_rng(0).normal(0, 0.02, rows)
    fit("a*(1 - exp(-k*x))", t, y).save(tmp_path / "model.json")
    (doubt,) = lingp.load(tmp_path / "model.json").doubts
    assert doubt.startswith("The residuals have a pattern along x")


def test_a_pattern_along_an_unused_input_is_named(fit):
    model = fit("a*x", {"x": x, "z": noise}, 2 * x + noise**2)
    assert "pattern along z" in model.doubts[0]


@pytest.mark.parametrize("power", [0, 1])
def test_a_true_form_raises_no_doubt(fit, power):
    truth = 5 * x / (2 + x**2)
    for seed in range(12):
        y = truth + 0.05 * truth**power * np.random.default_rng(seed).normal(0, 1, 60)
        assert fit("a*x/(b + x**2)", x, y, loss="auto").doubts == ()


def test_a_table_beyond_the_sample_is_not_taken_for_unconverged(fit):
    random = np.random.default_rng(0)
    t = random.uniform(0, 5, 200_000)
    assert fit("a*exp(-k*x) + c", t, 3 * np.exp(-t) + random.normal(0, 0.1, len(t))).doubts == ()
