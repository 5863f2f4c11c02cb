"""Rows that depend on each other, or that a fit has seen, never flatter its test."""

import json

import numpy as np
import pandas as pd
import pytest

from lingp import LingpError, SymbolicRegressor, load
from lingp.fitting import fit

FIT = "fit data.csv --effort 0.01 --jobs 1 --json --out m.json"


def patients(count, visits, first=0):
    random, patient = np.random.default_rng(first), np.repeat(np.arange(count), visits)
    dose = random.uniform(1, 10, len(patient))
    y = 2 * dose + random.normal(0, 5, count)[patient] + random.normal(0, 0.2, len(patient))
    weight = random.normal(70, 10, count).round(1)[patient]
    return pd.DataFrame({"patient_id": first + patient, "weight": weight, "dose": dose, "y": y})


def plain(rows, seed=0):
    a, spare, noise = np.random.default_rng(seed).uniform(1, 3, (3, rows))
    return pd.DataFrame({"a": a, "spare": spare, "y": 3 * a + noise})


def whole_numbers(rows, seed=0):
    a, spare, noise = np.random.default_rng(seed).integers(5, size=(3, rows))
    return pd.DataFrame({"a": a, "spare": spare, "y": 3 * a + noise})


@pytest.mark.parametrize("label", ["{}", "P{}"])
def test_a_dozen_patients_give_a_test_error_and_no_certificate(run, write, label):
    table = patients(12, 30)
    write("data.csv", **table.assign(patient_id=table.patient_id.map(label.format)))
    out, err = run(FIT)
    facts = json.loads(out)
    assert (facts["inputs"], facts["rows_held_out"]) == (["weight", "dose"], 60)
    assert "at least 29 test groups, and there are 2" in facts["certificate"]["text"]
    assert "same 'patient_id' are taken as one group; --independent" in err
    for override in "--independent", "--categorical patient_id":
        assert json.loads(run(f"{FIT} {override}").out)["certificate"]["draws"] == 72


def test_many_patients_give_a_certificate_that_holds_for_new_ones(run, write):
    old, new = patients(200, 3), patients(3000, 1, first=1000)
    write("data.csv", **old)
    run(FIT)
    model = load("m.json")
    predicted = model.predict(new)
    assert (model.certificate.basis, model.certificate.draws) == ("groups", 40)
    assert np.mean(abs(predicted - new.y) <= model.certificate.widths(predicted)) > 0.9
    with pytest.warns(RuntimeWarning, match="Skipped 480"):
        assert model.certify(old, old.y + 1).draws == 40  # Further visits of the same patients.
    with pytest.raises(LingpError, match="came in groups"):
        model.certify(new[["weight", "dose"]], new.y)
    assert model.certify(new[["weight", "dose"]], new.y, groups=new.patient_id // 2).draws == 1500


def test_a_random_split_of_patients_is_refused_in_python():
    table = patients(40, 10).sample(frac=1, random_state=0)
    X, y = table.drop(columns="y"), table.y
    estimator = SymbolicRegressor(effort=0.01, n_jobs=1).fit(X[:300], y[:300])
    with pytest.raises(LingpError, match="same groups"):
        estimator.certify(X[300:], y[300:])
    assert estimator.certify(X[300:], y[300:], independent=True).draws == 100


def test_sorted_dates_are_tested_on_the_last_rows_without_confidence(run, write):
    walk = np.random.default_rng(0).normal(size=900).cumsum()
    write("data.csv", date=pd.date_range("2020", periods=900), hours=8.5 * np.arange(900), y=walk)
    out, err = run(FIT)
    text = json.loads(out)["certificate"]["text"]
    assert "the last 180 rows" in err and "no confidence is claimed" in text and "95%" not in text


@pytest.mark.parametrize("option", ["--group site", "--ordered"])
def test_holdout_selection_respects_groups_and_order(run, write, monkeypatch, option):
    search, given = fit.find_formulas, []
    monkeypatch.setattr(fit, "find_formulas", lambda *all: given.append(all) or search(*all))
    site = np.arange(120) % 12
    write("data.csv", site=site, **plain(120))
    run(f"{FIT} --selection holdout --folds 0 {option}")
    held = given[0][-1]
    assert held.sum() == 30
    assert held[90:].all() if option == "--ordered" else len(set(site[held])) == 3


SHAPES = {
    "whole": lambda table: table,
    "less a column": lambda table: table.drop(columns="spare"),
    "less some rows": lambda table: table.sample(frac=0.7, random_state=0),
    "pasted twice": lambda table: pd.concat([table, table]),
    "single precision": lambda table: table.astype(np.float32),
    "rounded": lambda table: table.round(2),
}


@pytest.mark.parametrize(
    ("source", "rows"),
    [(plain, 400), (plain, 5000), (whole_numbers, 400)],
    ids=lambda x: getattr(x, "__name__", x),
)
def test_training_rows_are_refused_in_any_shape_and_new_rows_are_not(run, write, source, rows):
    write("data.csv", **source(rows))
    run(f"{FIT} --test-share 0 --max-size 5 --operators +,*")
    for shape in SHAPES.values():
        write("again.csv", **shape(source(rows)))
        assert "never saw" in run("certify m.json again.csv", status=1).err
        write("new.csv", **shape(source(rows, seed=1)))
        assert "With 95% confidence" in run("certify m.json new.csv").out


@pytest.mark.parametrize("rows", [400, 5000])
def test_only_the_rows_set_aside_count_in_a_reshaped_training_table(run, write, rows):
    write("data.csv", **plain(rows))
    fitted = json.loads(run(FIT).out)["certificate"]
    write("again.csv", **SHAPES["pasted twice"](plain(rows)))
    again = json.loads(run("certify m.json again.csv --json").out)
    assert (again["draws"], again["tolerance"]) == (rows // 5, pytest.approx(fitted["tolerance"]))


def test_a_few_training_rows_among_new_ones_are_skipped_after_a_continued_fit_too():
    first, second, new = plain(100), plain(100, 1), plain(50, 2)
    estimator = SymbolicRegressor(effort=0.01, n_jobs=1, warm_start=True)
    for table in first, second:
        estimator.fit(table[["a", "spare"]], table.y)
    mixed = pd.concat([first[:2], new, second[:1]])
    with pytest.warns(RuntimeWarning, match="Skipped 3 of the 53"):
        assert estimator.certify(mixed[["a", "spare"]], mixed.y).rows == 50


def test_a_rerun_of_the_same_settings_is_new():
    x, noise = np.linspace(1, 3, 200)[:, None], np.random.default_rng(0).normal(0, 0.1, (2, 200))
    estimator = SymbolicRegressor(effort=0.01, n_jobs=1).fit(x, 2 * x[:, 0] + noise[0])
    assert estimator.certify(x, 2 * x[:, 0] + noise[1]).draws == 200


@pytest.mark.parametrize("decimals", [0, 3])
def test_a_continued_fit_has_no_test_rows_after_rounding(run, write, decimals):
    write("data.csv", **plain(400))
    run(FIT)
    write("data.csv", **plain(400).round(decimals))
    out, err = run(f"{FIT} --warm-start m.json")
    assert json.loads(out)["certificate"] is None and "rows have changed" in err


def test_a_continued_fit_keeps_its_test_after_rows_are_deleted_or_inserted(run, write):
    write("data.csv", **plain(400))
    run(FIT)
    write("data.csv", **plain(400)[10:])
    assert json.loads(run(f"{FIT} --warm-start m.json").out)["rows_held_out"] >= 70
    write("data.csv", **plain(400))
    run(f"{FIT} --ordered")
    write("data.csv", **pd.concat([plain(30, 1), plain(400)]))
    assert json.loads(run(f"{FIT} --warm-start m.json").out)["rows_held_out"] == 80


@pytest.mark.parametrize("rows", [200, 400], ids=["cross-validated", "certified"])
def test_a_rare_class_is_reported_beside_guessing(run, write, rows):
    table = plain(rows)
    write("data.csv", a=table.a, y=np.where(table.y > table.y.quantile(0.95), "ill", "well"))
    out = run("fit data.csv --effort 0.02 --jobs 1").out.lower()
    assert all(words in out for words in ("log loss", "auc", "guessing", "% of 'ill'"))


@pytest.mark.parametrize("columns", [22, 40])
def test_scattered_gaps_do_not_starve_the_search(run, write, columns):
    random = np.random.default_rng(0)
    X = random.uniform(1, 3, (400, columns))
    y = 3 * X[:, 0] + 2 * X[:, 5] * X[:, 9] - X[:, 20] + random.normal(0, 0.1, 400)
    X[random.random(X.shape) < 0.15] = np.nan
    write("data.csv", **{f"x{k}": x for k, x in enumerate(X.T)}, y=y)
    facts = json.loads(run("fit data.csv --effort 0.2 --jobs 1 --json --out m.json").out)
    assert load("m.json").columns == ("x0", "x5", "x9", "x20")
    assert facts["rows_searched"] > 100 and facts["certificate"]["test_errors"][0] < 0.15
