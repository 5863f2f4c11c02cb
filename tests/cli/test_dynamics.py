import json
from pathlib import Path

import numpy as np
import pytest

T = np.linspace(0, 6, 40)
FIT = "dynamics runs.csv --time t --effort 0.02 --jobs 1"


@pytest.fixture(autouse=True)
def runs(write):
    t, size = np.tile(T, 2), np.repeat([1, 2], 40)
    noise = np.random.default_rng(0).normal(0, 0.005, (2, 80))
    x, y = size * np.array([np.cos(1.3 * t), np.sin(1.3 * t)]) + noise
    write("runs.csv", t=t, trial=size, x=x, **{"<y>": y})


def test_a_system_is_found_tested_shown_and_simulated(run):
    found = run(f"{FIT} --run trial --out model.json --report page.html")
    assert "dx/dt = " in found.out
    assert "40 rows of runs that the fit never saw" in found.out
    assert "no confidence is claimed" in found.out
    assert run("show model.json").out == found.out
    assert json.loads(run("show model.json --json").out)["motion"]["states"] == ["x", "<y>"]
    page = Path("page.html").read_text(encoding="utf-8")
    assert (page.count("<img"), page.count("<y>")) == (2, 0)
    far = run("simulate model.json --start x=3,<y>=0 --until 2 --rows 5")
    assert far.frame()["x"].to_numpy() == pytest.approx(3 * np.cos(0.65 * np.arange(5)), abs=0.1)
    assert "leaves the range" in far.err
    assert len(run("simulate model.json").frame()) == 201
    assert "one number for each" in run("simulate model.json --start x=3", status=1).err


def test_a_blow_up_keeps_the_rows_before_it(run, write):
    write("runs.csv", t=T, x=1 / (7 - T))
    found = run(f"{FIT} --out model.json --form x:k*x**2 --unit x=m --unit t=s --require x:slope>0")
    assert "1/(m*s)" in found.out
    assert "Proved" in found.out
    write("times.csv", t=[0, 0.5, 2])
    result = run("simulate model.json times.csv --start x=1", status=1)
    assert result.frame()["x"].tolist() == pytest.approx([1, 2], rel=1e-3)
    assert "blows up" in result.err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("", "line 42: the time 't' goes backwards"),
        ("", "give --run COLUMN"),
        ("--run trial --states z", "no column 'z'"),
        ("--run trial --form k*x", "a state and its slope"),
        ("--run trial --out runs.csv", "would overwrite"),
    ],
)
def test_mistakes_are_named(run, options, message):
    assert message in run(f"{FIT} {options}", status=1).err
