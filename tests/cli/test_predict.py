import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from lingp import Model, Program, load
from lingp.model.provenance import Provenance
from lingp.tables.encoding import Encoding
from lingp.tables.options import ReadOptions

SAVED = Path(__file__).parents[1] / "model" / "fixtures" / "version-1.json"
X_ONLY = Encoding.numeric("x")


def test_every_row_comes_back_in_order_with_its_doubts(run):
    rows = "place,other,length\nEarth,a,1\nMars,b,1\nEarth,c,4\nEarth,d,\nEarth,e,-1\n"
    result = run("predict", SAVED, "-", stdin=rows)
    np.testing.assert_allclose(result.frame()["period"], [2.006, np.nan, 4.012, np.nan, np.nan])
    assert result.frame()["note"].tolist() == [
        "",
        "unseen category of place",
        "outside the training range of length",
        "no value for length",
        "undefined; outside the training range of length",
    ]
    assert "1 of 5 rows: undefined" in result.err and "2 of 5 rows: outside" in result.err


def test_the_interval_is_the_certificates(run, write):
    write("new.csv", length=[1], place=["Earth"])
    result = run("predict --interval --no-notes", SAVED, "new.csv")
    assert result.frame().columns.tolist() == ["period", "period_low", "period_high"]
    np.testing.assert_allclose(result.frame(), [[2.006, 1.986, 2.026]])
    assert "With 95% confidence" in result.err
    other = run("predict --interval --choose 0", SAVED, "new.csv", status=1)
    assert other.out == "" and "needs a certificate" in other.err


@pytest.mark.parametrize(
    "rows", ["A title\nand;more\nx;z\n1.500;1\n2,5;1\n3;1\n", "x,z\n1500,1\n2.5,1\n3,1\n"]
)
def test_both_the_training_files_kind_and_a_clean_file_are_read(run, rows):
    reading = ReadOptions(sep=";", decimal=",", skip_rows=2)
    Model(Program.parse("x"), X_ONLY, provenance=Provenance(reading)).save("m.json")
    assert run("predict m.json -", stdin=rows).frame()["y"].tolist() == [1500, 2.5, 3]


def test_labels_come_back_and_stay_text_in_a_spreadsheet(run, write):
    classes = ("-ve", "=1+1", "-2+cmd|' /C calc'!A0")
    Model(Program.parse("-x; 0.5; x"), X_ONLY, ("@y",), classes, "log").save("m.json")
    write("new.csv", x=[-1, 0, 1])
    frame = run("predict m.json new.csv --probabilities --no-notes").frame()
    assert frame.pop("'@y").tolist() == ["'-ve", "'=1+1", "'-2+cmd|' /C calc'!A0"]
    np.testing.assert_allclose(frame.sum(axis=1), 1)


def test_a_missing_column_or_a_damaged_model_is_one_line(run, write):
    write("new.csv", Length=[1], place=["Earth"])
    assert "did you mean 'Length'" in run("predict", SAVED, "new.csv", status=1).err
    Path("m.json").write_bytes(SAVED.read_bytes()[:-50])
    assert run("predict m.json new.csv", status=1).err.count("\n") == 1


def test_show_prints_a_saved_model_and_can_save_another_choice(run):
    assert f"period = {load(SAVED)}" in run("show", SAVED).out
    run("show --choose 0 --out m.json", SAVED)
    assert load("m.json") == load(SAVED).front[0]


def test_empty_and_skipped_rows_keep_their_place(run):
    Model(Program.parse("a + b"), Encoding.numeric("ab")).save("m.json")
    frame = run("predict m.json - --skip-bad-rows", stdin="a,b\n2,3\n,\n4,5\n1\n\n6,7\n,\n").frame()
    np.testing.assert_array_equal(frame["y"], [5, np.nan, 9, np.nan, 13, np.nan])
    assert frame["note"][1] == "empty or skipped"


def test_a_remembered_decimal_comma_does_not_multiply_by_1000(run):
    Model(Program.parse("x"), X_ONLY, provenance=Provenance(ReadOptions(decimal=","))).save(
        "m.json"
    )
    assert "--decimal ','" in run("predict m.json -", stdin="x\n1.500\n", status=1).err
    assert run("predict m.json - --decimal .", stdin="x\n1.500\n").frame()["y"].tolist() == [1.5]


def test_labels_that_name_a_cell_stay_text(run):
    Model(Program.parse("-x; 0.5; x"), X_ONLY, ("y",), ("-A1", "-1.5", "+A1"), "log").save("m.json")
    assert run("predict m.json - --no-notes", stdin="x\n-1\n0\n1\n").out == "y\n'-A1\n-1.5\n'+A1\n"


@pytest.mark.parametrize("name", ["p.csv", "p"])
def test_the_table_on_standard_input_is_not_overwritten(tmp_path, name):
    path = tmp_path / name
    path.write_text(table := "x,y\n1,2\n2,4\n")
    command = [sys.executable, "-c", "from lingp.cli.app import main; main()", "fit", "-"]
    with path.open() as file:
        result = subprocess.run([*command, "--out", path], stdin=file, capture_output=True)
    assert b"would overwrite" in result.stderr and path.read_text() == table
