import json
import os
import shutil
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lingp.errors import LingpError
from lingp.fitting.pipeline import find_formulas
from lingp.fitting.settings import Settings
from lingp.problem.grammar import Grammar
from lingp.problem.rows import Problem
from lingp.program.program import Program
from lingp.search.genetic.search import GeneticSettings
from lingp.workers import Workers

VERSION_1 = Path(__file__).parent / "fixtures" / "checkpoint-1.json"
SEARCHES = pytest.mark.parametrize(
    "search", ["anneal", GeneticSettings(population=20)], ids=["anneal", "genetic"]
)


def noisy(loss="squared"):
    random = np.random.default_rng(0)
    X = random.uniform(1, 3, (2, 100))
    y = X[:1] * np.sin(2 * X[1:]) + random.normal(0, 0.3, 100)
    return Problem(("a", "b"), X, 1.0 * (y > -1) if loss == "log" else y, loss=loss)


def die(progress):
    raise SystemExit


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.checkpoint"


@SEARCHES
@pytest.mark.parametrize("loss", ["squared", "log"])
def test_a_resumed_search_ends_as_an_unbroken_one(search, loss, path):
    settings, whole, rest = Settings(search=search, effort=0.04), [], []
    unbroken = find_formulas(noisy(loss), settings, whole.append)
    settings = replace(settings, checkpoint=path)
    with pytest.raises(SystemExit):
        find_formulas(noisy(loss), settings, die)
    assert find_formulas(noisy(loss), replace(settings, n_jobs=1), rest.append) == unbroken
    assert rest == whole[1:] != []
    assert find_formulas(noisy(loss), settings, die) == unbroken  # No round is left to run.


def test_a_killed_command_resumes(path, tmp_path):
    table = tmp_path / "table.csv"
    np.savetxt(
        table, np.vstack([noisy().X, noisy().Y]).T, delimiter=",", header="a,b,y", comments=""
    )
    command = [
        sys.executable,
        "-c",
        "from lingp.cli.app import main; main()",
        "fit",
        table,
        "--json",
        "--folds",
        "0",
        "--effort",
    ]
    with subprocess.Popen([*command, "1000", "--checkpoint", path]) as process:
        while process.poll() is None and not path.exists():
            time.sleep(0.005)
        process.kill()
    resumed, unbroken = (
        subprocess.run([*command, "0.1", *more], capture_output=True, text=True, check=True)
        for more in (["--checkpoint", path], [])
    )
    assert "Resuming from" in resumed.stderr
    assert resumed.stdout == unbroken.stdout


def test_time_spent_before_counts_against_the_limit(path):
    find_formulas(noisy(), Settings(effort=0.001, checkpoint=path))
    path.write_text(json.dumps(json.loads(path.read_text()) | {"seconds": 3600}))
    assert find_formulas(noisy(), Settings(max_time=3000, checkpoint=path), die).stopped == "time"


def test_another_search_is_refused_and_the_file_kept(path):
    problem, settings = noisy(), Settings(effort=0.001, checkpoint=path)
    find_formulas(problem, settings)
    before, Y = path.read_bytes(), problem.Y.copy()
    Y[0, 57] += 1e-9
    for change in ({"Y": Y}, {"names": ("b", "a")}, {"weights": problem.X[0]}):
        with pytest.raises(LingpError, match="for other data"):
            find_formulas(replace(problem, **change), settings)
    for change in ({"seed": 1}, {"search": "genetic"}, {"grammar": Grammar(max_size=5)}):
        with pytest.raises(LingpError, match="for another seed"):
            find_formulas(problem, replace(settings, **change))
    with pytest.raises(LingpError, match="another seed, operators, loss"):
        find_formulas(replace(problem, loss="robust"), settings)
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a,b\n1,2\n", "not a checkpoint"),
        ("[" * 100_000, "not a checkpoint"),
        ('{"format": "lingp-checkpoint", "version": 2}', "Upgrade"),
        ('{"format": "lingp-checkpoint", "version": 1}', "damaged"),
    ],
    ids=["table", "deep", "newer", "bare"],
)
def test_another_file_is_never_overwritten(path, content, message):
    path.write_text(content)
    with pytest.raises(LingpError, match=message):
        find_formulas(noisy(), Settings(checkpoint=path), die)
    assert path.read_text() == content


def test_a_bad_path_is_reported_before_the_search(tmp_path):
    with pytest.raises(LingpError, match="Cannot write"):
        find_formulas(noisy(), Settings(checkpoint=tmp_path / "missing" / "run"), die)


def test_a_failed_save_costs_neither_the_old_file_nor_the_search(path, monkeypatch, caplog):
    def full(_):
        raise OSError(28, "No space left on device")

    first = find_formulas(noisy(), Settings(effort=0.001, checkpoint=path))
    before = path.read_bytes()
    monkeypatch.setattr(os, "fsync", full)
    assert (
        find_formulas(noisy(), Settings(effort=0.03, checkpoint=path)).candidates > first.candidates
    )
    assert "No space left" in caplog.text
    assert [file.read_bytes() for file in path.parent.iterdir()] == [before]


def test_a_version_1_checkpoint_still_gives_its_formulas(path, caplog):
    a = np.arange(1, 41) / 8
    b = a[np.arange(40) * 7 % 40]
    problem = Problem(("a", "b"), np.array([a, b]), np.array([(a * a * a + b) / (a * b * b + 3)]))
    shutil.copy(VERSION_1, path)
    outcome = find_formulas(problem, Settings(effort=1e-6, checkpoint=path))
    assert "from another lingp" in caplog.text
    assert outcome.front[outcome.chosen].error < 1e-15


def test_another_releases_checkpoint_for_other_rows_is_used_and_kept(path, caplog):
    a, b = np.random.default_rng(0).uniform(1, 5, (2, 30))
    problem = Problem(("a", "b"), np.array([a, b]), np.array([(a * a * a + b) / (a * b * b + 3)]))
    shutil.copy(VERSION_1, path)
    settings = Settings(effort=1e-6, checkpoint=path)
    outcome = find_formulas(problem, settings)
    assert outcome.front[outcome.chosen].error < 1e-15
    assert find_formulas(problem, settings) == outcome
    assert "Resuming from" in caplog.text
    with pytest.raises(LingpError, match="for other data"):
        find_formulas(replace(problem, names=("c", "d")), settings)
    assert path.read_bytes() == VERSION_1.read_bytes()


def leaves(value):
    for key in list(value) if isinstance(value, dict) else range(min(len(value), 6)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from leaves(value[key])


@SEARCHES
def test_a_damaged_state_is_refused_or_harmless(search, path):
    settings = Settings(search=search, effort=0.001, checkpoint=path)
    find_formulas(noisy(), settings)
    text = path.read_text()
    method = settings.method
    if search == "anneal":
        method = replace(method, chain_work=0.01)
    running = method.start(noisy(), settings.grammar, "srm", 0, [])

    @given(st.integers(0, 10**6), st.sampled_from([-1, 0, 25, 10**6, 2**70, "nan", None, [], {}]))
    def check(place, value):
        state = json.loads(text)["state"]
        places = list(leaves(state))
        holder, key = places[place % len(places)]
        holder[key] = value
        try:
            running.restore(state)
        except ValueError, OverflowError, KeyError, TypeError:  # What `resume` reports.
            return
        with Workers(running.shared, 1) as workers:
            running.run_round(workers)
        assert all(isinstance(program, Program) for program, _ in running.front())

    check()


@pytest.mark.parametrize("node", [[3, 0, 0, 0], [0, 2, 0, 0], [99, 0, 0, 0], [0, -1, 0, 0]])
def test_an_index_out_of_range_never_reaches_a_kernel(node, path):
    settings = Settings(effort=0.001, checkpoint=path)
    find_formulas(noisy(), settings)
    document = json.loads(path.read_text())
    document["state"][0]["archives"][0][-1]["nodes"][0] = node
    path.write_text(json.dumps(document))
    with pytest.raises(LingpError, match="damaged: a step's operator or operand"):
        find_formulas(noisy(), settings)
