"""What the command says must fit the loss, the weights and the kind of formula."""

import html
import json
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from lingp import Model, Program, load
from lingp.model.front import Front
from lingp.program.formula import Constant, Formula
from lingp.tables.encoding import Encoding

RANDOM = np.random.default_rng(0)
a, b = RANDOM.uniform(1, 3, (2, 400))
NOISE = RANDOM.normal(size=400)
FIT = "fit data.csv --effort 0.02"


def trend_shares(text):
    return re.findall(r"(\d+)% of their\s+variance", text)


def test_the_page_has_the_commands_weighted_trends_and_cross_validation(run, write):
    # The bend is plain in the precise rows, and drowned without the weights.
    spread = np.where(np.arange(400) % 2, 20, 0.05)
    write("data.csv", a=a, b=b, w=spread**-2, y=9 * a + (b - 2) ** 2 + spread * NOISE)
    out = run(FIT, "--weights", "w", "--max-size", 5, "--folds", 2, "--report", "r.html").out
    page = html.unescape(Path("r.html").read_text(encoding="utf-8"))
    assert "trend with b" in out and trend_shares(page) == trend_shares(out)
    assert re.search(r"this search +(.*)", out)[1] in page
    assert "Training figures are weighted" in out and "Training figures are weighted" in page


def test_outliers_hide_neither_the_typical_residual_nor_a_trend(run, write):
    y = 9 * a + 0.5 * (b - 2) ** 2 + 0.01 * NOISE
    write("data.csv", a=a, b=b, y=np.where(np.arange(400) < 12, 9999, y))
    out = run(FIT, "--loss", "robust", "--max-size", 5).out
    assert 0.05 < float(re.search(r"residuals are within ±([\d.]+)\. ", out)[1]) < 0.3
    assert "trend with b" in out


@pytest.mark.parametrize("outliers", [0, 12])
def test_outliers_are_pointed_out(run, write, outliers):
    write("data.csv", a=a, y=np.where(np.arange(400) < outliers, 999, 9 * a + NOISE))
    assert ("rows far out" in run(FIT, "--max-size", 5).out) == bool(outliers)


def test_the_relative_loss_gives_intervals_that_scale_with_the_prediction(run, write):
    x = 10 ** (2 * a)
    y = 3 * x**1.7 * (1 + 0.03 * NOISE)
    write("data.csv", x=x, y=y)
    out = run(FIT, "--loss", "relative", "--out", "m.json").out
    assert re.search(r"Noise: about [23][.\d]*% of the prediction", out)
    delta = load("m.json").certificate.tolerance
    rows = run("predict m.json data.csv --interval").frame()
    np.testing.assert_allclose(rows["y_high"], rows["y"] * (1 + delta))
    inside = (rows["y_low"] <= y) & (y <= rows["y_high"])
    assert 0.04 < delta < 0.09 and inside[x < 1e3].mean() > 0.85 < inside[x > 1e5].mean()


@pytest.mark.parametrize(
    ("change", "words", "has_errors"),
    [
        ({"shrinkage": 3.0}, "slopes shrunk towards 0", False),
        ({}, "simple values", True),
    ],
)
def test_a_saved_formula_is_explained(run, change, words, has_errors):
    model = Model(Program.parse("min(2.71*a, 9)"), Encoding.learn({"a": a}))
    formula = Formula(model.program, (Constant(True, error=213.0), Constant()))
    replace(model, formula=formula, **change).save("m.json")
    out = run("show m.json").out
    assert words in out and ("± 210" in out) == has_errors


def test_a_long_formula_prints_as_terms_that_add_up_to_the_model(run, write):
    X = dict(
        zip(["altitude", "humidity", "pressure", "t1"], RANDOM.normal(size=(4, 400)), strict=True)
    )
    y = 1.37 * X["altitude"] - 7.11 * X["humidity"] * X["t1"] + 3.19 * np.exp(X["pressure"])
    form = "p*altitude - q*humidity*t1 + r*exp(pressure) + s*altitude*humidity*pressure + u"
    write("data.csv", **X, y=y + 0.1 * NOISE)
    run(FIT, "--form", form, "--out", "m.json")
    model = next(m for m in load("m.json").front if m.form)
    replace(model, form=None, neighbours=((), ())).save("m.json")  # A form keeps its spelling.
    terms = re.findall(r"^ +(?:<?\d+%)? +(tt\d = .*)", run("show m.json").out, re.M)
    assert len(terms) == 5 and "humidity*t1" in terms[0]
    total = Program.parse("; ".join([*terms, "tt1 + tt2 + tt3 + tt4 + tt5"]))
    np.testing.assert_allclose(total.evaluate(X), model.predict(X), atol=1e-12)


def test_the_front_is_short_unless_all_is_asked_for(run):
    models = [
        Model(
            Program.parse(" + ".join("a" * k)), Encoding.numeric("a"), length=max(90.0 - 9 * k, 8)
        )
        for k in range(1, 11)
    ]
    Front(models, 9).chosen.save("m.json")
    short, full = run("show m.json").out, run("show m.json --all").out
    assert "--all lists all 10" in short and "cannot tell this formula from member 8" in short
    assert len(re.findall(r"^.\d ", short, re.M)) < len(re.findall(r"^.\d ", full, re.M)) == 10
    assert json.loads(run("show m.json --json").out)["rivals"] == [8]


def test_standard_deviations_follow_the_tables_weights(run, write):
    spread = np.where(np.arange(400) % 2, 2, 0.02)
    write("data.csv", a=a, w=spread**-2, y=9.3 * a + spread * NOISE)
    assert "Noise of a row of weight" in run(FIT, "--weights", "w", "--out", "m.json").out
    np.testing.assert_allclose(run("predict m.json data.csv --std").frame()["y_std"], spread, 0.15)


def test_the_shrunk_linear_formula_is_marked_in_the_model(run, write):
    X = RANDOM.normal(size=(8, 60))
    y = np.linspace(0.53, 0.91, 8) @ X + NOISE[:60]
    write("data.csv", **dict(zip("abcdefgh", X, strict=True)), y=y)
    run(FIT, "--folds", 0, "--out", "m.json")
    assert [len(m.columns) for m in load("m.json").front if m.shrinkage] == [8]


@pytest.mark.parametrize("name", ["y", "b", "kind"])
def test_a_column_that_is_no_input_is_not_fitted_as_a_forms_constant(run, write, name):
    write("data.csv", a=a, b=b, kind=np.where(b > 2, "p", "q"), y=a + NOISE)
    err = run(FIT, "--drop", "b", "--form", f"k*a + {name}", status=1).err
    assert f"uses the column {name!r}" in err


def test_a_defined_operator_may_be_listed_with_the_others(run, write):
    write("data.csv", a=a - 2, b=b, y=4 * b * np.exp(-((a - 2) ** 2)))
    out = run(FIT, "--json", "--operators", "+,*,gauss", "--define", "gauss(x) = exp(-x**2)").out
    assert json.loads(out)["r2"] > 0.9999
