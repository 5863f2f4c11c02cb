"""Runs the scripts in examples/, and checks that each shows what it promises."""

import runpy
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[1] / "examples"


def test_the_pendulums_law_is_found():
    names = runpy.run_path(EXAMPLES / "find_a_law.py")
    assert names["model"].columns == ("length", "gravity")
    assert names["estimator"].score(names["X_test"], names["y_test"]) > 0.999


def test_the_robust_loss_recovers_the_forms_constants():
    own = runpy.run_path(EXAMPLES / "fit_your_own_form.py")["own"]
    assert own.fitted_names == pytest.approx({"top": 7.3, "half": 1.9}, abs=0.1)


def test_the_wines_are_told_apart():
    names = runpy.run_path(EXAMPLES / "classify_wines.py")
    assert names["classifier"].score(names["X_test"], names["y_test"]) > 0.85


def test_the_readmes_picture_shows_three_right_answers():
    names = runpy.run_path(EXAMPLES / "three_jobs.py")
    assert names["law"].columns == ("length", "gravity")
    assert names["own"].fitted_names == pytest.approx({"Vmax": 12, "Km": 4}, abs=0.5)
    assert names["system"].r2 > 0.99
