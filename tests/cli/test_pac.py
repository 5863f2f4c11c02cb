import csv
import json

import pytest
from typer.testing import CliRunner

from lingp import LingpError, pac
from lingp.cli.app import app


def lingp(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0
    return result.stdout


def read(path):
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize("typed", ["-1,1,1", "[-1, 1, 1]", "−1 +1 1.0"])
def test_learn_takes_a_target_as_people_type_it(typed):
    assert json.loads(lingp("pac", "learn", "--target", typed, "--json"))["weights"] == [-1, 1, 1]


def test_learn_runs_variants():
    options = ("--flips", "1/n", "--values", "-1,0,1", "--bias", 0.3, "--json")
    result = json.loads(lingp("pac", "learn", 12, *options))
    assert result["weights"] == result["target"]
    assert set(result["target"]) == {-1, 0, 1}


@pytest.mark.parametrize("command", ["learn", "simulate"])
def test_the_trace_ends_where_the_run_does(command, tmp_path):
    text = lingp("pac", command, 30, "--delta", 2, "--trace", tmp_path / "trace.csv")
    last = read(tmp_path / "trace.csv")[-1]
    assert f"Reached the goal after {last['iteration']} iterations." in text
    assert float(last["expected_error"]) <= 2


@pytest.mark.parametrize("command", ["learn", "simulate"])
def test_a_trace_that_cannot_be_written_stops_the_run_before_it_starts(command, run):
    result = run(f"pac {command} 8 --trace nowhere/trace.csv", status=1)
    assert result.out == "" and "Cannot write nowhere/trace.csv" in result.err


def test_theory_commands():
    assert "113.508" in lingp("pac", "time", 12, "--sample-size", 30)
    shifts = json.loads(lingp("pac", "shifts", 2, 0, "--sample-size", 9, "--json"))
    assert shifts["d-c_accepted"] == pac.acceptance_probability("d-c", 2, 0, 9)
    assert "c-d_gains" not in shifts


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["learn"], "number of weights"),
        (["learn", "--target", "1,x"], "--target"),
        (["learn", 4, "--flips", "half"], "flips"),
        (["time", 4, "--minus", 5], "--minus"),
        (["time", 5000, "--minus", 0, "--sample-size", 1], "1e308"),
    ],
)
def test_bad_input(arguments, message):
    with pytest.raises(LingpError, match=message):
        lingp("pac", *arguments)


def test_quick_reproduction_finds_the_papers_exponent(tmp_path):
    assert "Theorems 3 to 6" in lingp("reproduce", "pac", "--quick", "--out", tmp_path)
    exponents = read(tmp_path / "pac-exponents.csv")
    assert {row["theorem"] for row in exponents} == set("3456")
    assert float(exponents[0]["exponent"]) == pytest.approx(2, abs=0.2)
    for row in read(tmp_path / "pac-thresholds.csv"):
        half, rows = int(row["n"]) // 2, int(row["threshold"])
        enough, too_few = (pac.expected_time(half, half, z) for z in (rows, rows - 1))
        assert enough <= 2 * float(row["ideal_iterations"]) < too_few
    for row in read(tmp_path / "pac-variants.csv"):
        assert (row["mean"] == "") == (float(row["solved"]) < 1)
    assert len(list(tmp_path.glob("*.png"))) == 4
