"""Lengths and standard errors where rows share their noise."""

import numpy as np
import pytest
from scipy.signal import lfilter

from lingp import SymbolicRegressor, load
from lingp.fitting.encoded import EncodedRows
from lingp.model.noise import Noise
from lingp.problem.grammar import Grammar
from lingp.program.program import Program
from lingp.refine import finishing
from lingp.refine.dependent import DependentFinisher, finisher_of, without_traits


def patients(seed, visits=30):
    random, patient = np.random.default_rng(seed), np.repeat(np.arange(12), visits)
    X = {"dose": random.uniform(0, 10, len(patient)), "weight": random.normal(75, 12, 12)[patient]}
    y = 2 * X["dose"] + random.normal(0, 5, 12)[patient] + random.normal(0, 0.2, len(patient))
    return X, y, patient


def fitted(text, X, y, groups=None, ordered=False, loss="auto"):
    problem = EncodedRows.of(X, y, loss=loss, stated=(groups, ordered, False)).problem
    finisher = finisher_of(problem, Grammar())
    scorer = finisher.scorer
    return finisher.finished(scorer.draft(*scorer.nodes_of(Program.parse(text)), 20))


def errors_of(found):
    return np.array([constant.error for constant in found.formula.constants])


def test_patients_are_not_memorised(tmp_path):
    X, y, patient = patients(0)
    model = (
        SymbolicRegressor(effort=0.05, n_jobs=1, random_state=0).fit(X, y, groups=patient).model_
    )
    assert model.columns == ("dose",)
    assert np.diff(model.predict({"dose": [0, 1]})) == pytest.approx(2, abs=0.02)
    assert "each group's own offset" in str(model.noise)
    model.save(tmp_path / "model.json")
    assert load(tmp_path / "model.json").noise == model.noise


@pytest.mark.parametrize("sample_rows", [16_000, 640])
def test_errors_count_patients_for_the_offset_and_visits_for_the_slope(sample_rows, monkeypatch):
    monkeypatch.setattr(finishing, "SAMPLE_ROWS", sample_rows)
    X, y, patient = patients(1)
    found = fitted("1.234*dose + 1.345", X, y, patient)
    between = (y - 2 * X["dose"]).reshape(12, -1).mean(axis=1).std(ddof=1)
    expected = [0.2 / X["dose"].std() / 360**0.5, between / 12**0.5]
    assert errors_of(found) == pytest.approx(expected, rel=0.25)
    assert found.noises[0].scale == pytest.approx(between, rel=0.25)


def test_a_form_keeps_its_names_and_gets_the_same_errors():
    X, y, patient = patients(1)
    estimator = SymbolicRegressor(forms=["a*dose + b"], search=None).fit(X, y, groups=patient)
    constants = estimator.model_.constants
    assert constants["a"].value == pytest.approx(2, abs=0.015)
    assert constants["a"].standard_error < 0.005
    assert constants["b"].standard_error > 0.7


def test_a_slope_under_drift_is_within_two_errors_most_times():
    t, hits = np.arange(150.0), {"auto": 0, "squared": 0}
    for seed in range(40):
        drift = lfilter([1], [1, -0.8], np.random.default_rng(seed).normal(size=150))
        for loss in hits:
            found = fitted("0.123*t + 1.345", {"t": t}, 0.3 * t + drift, ordered=True, loss=loss)
            hits[loss] += abs(found.program.constants[0] - 0.3) < 2 * errors_of(found)[0]
    assert hits["auto"] >= 35
    assert hits["squared"] <= 27


def test_a_term_for_the_last_rows_does_not_forecast():
    t = np.arange(200.0)
    y = 0.3 * t + np.random.default_rng(0).normal(size=200) - 3 * np.exp((t - 200) / 8)
    texts = "0.123*t + 1.345", "0.123*t + 1.345 - 2.345*exp(t/8 - 25)"
    line, bent = (fitted(text, {"t": t}, y, ordered=True) for text in texts)
    assert bent.error < line.error
    assert bent.length > line.length


def test_weights_do_not_stand_in_for_the_formula():
    """Divided by the true formula, the target is each patient's constant."""
    random, patient = np.random.default_rng(0), np.repeat(np.arange(8), 20)
    x = random.uniform(1, 5, 160)
    truth = 3.3 * x**2.7
    y = truth * np.exp(random.normal(0, 0.2, 8)[patient] + random.normal(0, 0.01, 160))
    problem = EncodedRows.of({"x": x}, y, stated=(patient, False, False)).problem
    scorer = DependentFinisher(problem, Grammar(), "mdl", truth**-2, Noise(0.2, 1.0)).scorer
    law, flat = (
        scorer.length(scorer.draft(*scorer.nodes_of(Program.parse(text)), 20))
        for text in ("3.123*x**2.567", "1.234")
    )
    assert law < flat - 300


def test_a_find_that_memorised_the_patients_gives_up_its_law():
    X, y, patient = patients(2)
    problem = EncodedRows.of(
        X, y + 3.7 * np.sqrt(X["dose"]), stated=(patient, False, False)
    ).problem
    finisher = finisher_of(problem, Grammar())
    find = Program.parse("2.1*dose + 3.6*sqrt(dose) + 4.4*sin(1.07*weight)")
    freed = finisher.finish(without_traits(finisher, find)[0])
    assert freed.program.variables == ("dose",)
    assert "sqrt(dose)" in str(freed.program)
    assert freed.noises[0].shared > 0.99


def test_a_patient_far_out_is_no_heavy_tail():
    X, y, patient = patients(3)
    (noise,) = fitted("1.234*dose + 1.345", X, y + 20 * (patient == 0), patient).noises
    assert (noise.tails, noise.power) == (np.inf, 0)
    assert noise.shared > 0.99
