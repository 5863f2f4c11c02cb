import json
import shutil
import signal
from pathlib import Path

import numpy as np
import pytest

from lingp import load
from lingp.validation.dataset import Dataset

FIT = "fit table.csv --effort 0.02 --out model.json"


@pytest.fixture
def table(write):
    def of(rows):
        a, b, noise = np.random.default_rng(0).uniform(1, 3, (rows, 3)).T
        write("table.csv", z=a * b + 0.1 * noise, a=a, b=b, kind=np.arange(rows) % 3)

    return of


def test_a_continued_fit_keeps_its_roles_and_its_test_rows(run, table):
    table(400)
    first = json.loads(run(f"{FIT} --target z --categorical kind --loss relative --json").out)
    before = load("model.json")
    again = json.loads(run(f"{FIT} --warm-start model.json --json").out)
    assert again["score"] <= first["score"]
    assert (again["inputs"], again["rows_held_out"]) == (first["inputs"], 80)
    table(600)
    run(f"{FIT} --warm-start model.json")
    after = load("model.json")
    assert after.provenance.holdout == before.provenance.holdout
    assert (after.targets, after.loss) == (("z",), "relative")
    assert after.rows > before.rows and after.certificate.rows > before.certificate.rows
    for options in ("--test-share 0.5", "--drop kind", "--ordered"):
        assert (
            "would become test rows"
            in run(f"{FIT} --warm-start model.json {options}", status=1).err
        )


def test_rows_that_were_all_trained_on_are_never_tested_on(run, table):
    table(250)
    run(f"{FIT} --target z --folds 2 --checkpoint run.checkpoint")
    table(400)
    result = json.loads(run(f"{FIT} --warm-start model.json --json").out)
    assert (result["certificate"], result["cross_validation"]) == (None, None)
    assert "other data" in run(f"{FIT} --target z --checkpoint run.checkpoint", status=1).err


def test_ctrl_c_after_the_search_still_saves_the_model(run, table, monkeypatch):
    table(400)
    monkeypatch.setattr(Dataset, "certificate", lambda *_: signal.raise_signal(signal.SIGINT))
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        run(f"{FIT} --target z", status=130)
    finally:
        signal.signal(signal.SIGINT, previous)
    assert load("model.json").r2 > 0.9


def test_the_releases_checkpoint_starts_a_search_under_todays_defaults(run, caplog):
    tests = Path(__file__).parents[1]
    shutil.copy(tests / "fitting" / "fixtures" / "checkpoint-1-pendulum.json", "old.json")
    table = tests.parent / "examples" / "pendulum.csv"
    run("fit --effort 0.000001 --checkpoint old.json --out m.json", table)
    assert "starts from its formulas" in caplog.text and load("m.json").r2 > 0.999


def test_rows_that_a_releases_checkpoint_may_have_seen_are_never_tested_on(run):
    tests = Path(__file__).parents[1]
    shutil.copy(tests / "fitting" / "fixtures" / "checkpoint-1-pendulum.json", "old.json")
    table = tests.parent / "examples" / "pendulum.csv"
    options = "--effort 0.000001 --checkpoint old.json --ordered --folds 0 --out m.json"
    assert "No rows are set aside" in run(f"fit {options}", table).err
    assert load("m.json").r2 > 0.999 and load("m.json").certificate is None
    assert "never saw" in run("certify m.json", table, status=1).err
