import json

import numpy as np
import pytest

t = np.linspace(0, 10, 40)
sigma = 0.02 + 0.003 * t
y = 3 * np.exp(-0.6 * t) + sigma * np.random.default_rng(0).normal(size=40)
FIT = "fit decay.csv --search none --form a*exp(-k*t)"


@pytest.fixture(autouse=True)
def table(write):
    write("decay.csv", t=t, signal=y, signal_err=sigma)


def test_error_bars_are_neither_input_nor_target_and_sigma_takes_them(run, tmp_path):
    err = run(FIT).err
    assert "Target: signal " in err and "signal_err (error bars of signal; --sigma" in err
    facts = json.loads(run(f"{FIT} --sigma signal_err --json --out model.json").out)
    assert facts["fitted_names"] == pytest.approx({"a": 3, "k": 0.6}, rel=0.02)
    assert (facts["stopped"], facts["rows_used"], facts["doubts"]) == ("no search", 40, [])
    assert np.shape(facts["covariance"]) == (2, 2) and 0.5 < facts["chi_squared"] < 1.5
    again = json.loads(run("fit decay.csv --warm-start model.json --effort 0.01 --json").out)
    assert again["chi_squared"] == pytest.approx(facts["chi_squared"])


def test_a_bare_word_for_error_bars_gets_a_hint(run, write):
    write("decay.csv", t=t, y=y, sd=sigma)
    assert "If sd holds the target's error bars, give it to --sigma." in run(FIT).err


def test_guesses_and_bounds_reach_the_forms_that_have_the_constant(run, tmp_path):
    out = run(f"{FIT} --form b*t --guess k=0.1 --bound k=:0.5,a=3 --report page.html").out
    assert "3*exp(-0.5*t)" in out and "k stopped at its bound" in out
    assert "Of your forms the data prefers a*exp(-k*t)" in out
    page = (tmp_path / "page.html").read_text()
    assert "k stopped at its bound" in page and "Of your forms" in page
    assert "Your form: <code>b*t</code>" in page


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--guess k", "--guess takes a setting such as k=0.1, not 'k'"),
        ("--bound k=0:1:2", "--bound takes a setting"),
        ("--guess q=1", "No --form has a constant 'q'"),
        ("--guess k=-1 --bound k=0:", "k = -1 is outside its bounds"),
        ("--sigma t", "line 2: sigma must be a number above 0"),
        ("--exposure signal_err --loss squared", "--exposure is for counts"),
    ],
)
def test_bad_options_are_named(run, write, options, message):
    write("decay.csv", t=t, u=t**2, signal=y, signal_err=sigma)
    assert message in run(f"{FIT} {options}", status=1).err


def test_exposure_fits_a_rate_that_can_be_certified(run, write):
    random = np.random.default_rng(0)
    for name in ("old.csv", "new.csv"):
        age, years = random.uniform(20, 80, 200), random.uniform(100, 500, 200)
        write(name, age=age, years=years, cases=random.poisson(years * np.exp(0.06 * age - 5)))
    fit = "fit old.csv --exposure years --form exp(b*age+c) --search none --out model.json --json"
    facts = json.loads(run(fit).out)
    assert (facts["targets"], facts["loss"]) == (["cases per years"], "poisson")
    assert facts["fitted_names"] == pytest.approx({"b": 0.06, "c": -5}, rel=0.03)
    assert json.loads(run("certify model.json new.csv --json").out)["test_r2"][0] > 0.95


def test_constants_for_each_group_from_fit_to_prediction(run, write, tmp_path):
    random = np.random.default_rng(0)
    for name in ("old.csv", "new.csv"):
        subject, time = np.repeat([7, 8, 10], 40), random.uniform(0, 5, 120)
        level = subject * np.exp(-0.6 * time) + 0.02 * random.normal(size=120)
        write(name, t=time, level=level, subject=subject)
    fit = "fit old.csv --per subject --form a*exp(-k*t) --shared k --search none --out model.json"
    out = run(f"{fit} --folds 3 --report page.html").out
    assert "for each subject:" in out and "k = 0.60" in out and "your form     RMSE 0.02" in out
    assert 'id="groups"' in (tmp_path / "page.html").read_text()
    groups = json.loads(run("show model.json --json").out)["constants_by_group"]
    assert groups["10"][0]["value"] == pytest.approx(10, rel=0.01)
    assert json.loads(run("certify model.json new.csv --json").out)["test_r2"][0] > 0.999
    predicted = run("predict model.json -", stdin="t,subject\n1,8\n1,9\n").frame()
    assert predicted["note"].tolist() == ["", "unseen category of subject"]
    assert "no warm start" in run("fit old.csv --warm-start model.json", status=1).err


def test_a_template_has_its_part_found(run, write):
    u = np.random.default_rng(0).uniform(1, 3, 40)
    write("law.csv", t=t, u=u, y=u**2 * np.exp(-0.6 * t))
    line = "fit law.csv --form ?(u)*exp(-k*t) --bound k=0: --search none --effort 0.03 --json"
    assert json.loads(run(line).out)["formula"] == "u**2*exp(-0.6*t)"
