from importlib.metadata import version
from pathlib import Path

import formualizer
import pytest

from lingp import Model, Program
from lingp.model.front import Front
from lingp.tables.encoding import Encoding


@pytest.fixture(autouse=True)
def saved(tmp_path):
    ranges = {"a": (2.0, 4.0), "b": (1.0, 3.0)}
    programs = map(Program.parse, ("2*a", "a/b"))
    models = [Model(program, Encoding.numeric("ab"), ranges=ranges) for program in programs]
    Front(models, 1).chosen.save(tmp_path / "model.json")


def test_formats_and_members(run):
    assert run("export model.json").out == "a/b\n"
    assert run("export model.json --format LaTeX").out == "\\frac{a}{b}\n"
    assert run("export model.json --choose 0").out == "2*a\n"


def test_the_version(run):
    assert run("--version").out == f"lingp {version('lingp')}\n"


def test_the_suffix_picks_the_format(run):
    assert run("export model.json --out formula.c").out == ""
    assert "return in_a/in_b;" in Path("formula.c").read_text()


def test_a_workbook_computes_its_example_row(run):
    run("export model.json --out formula.xlsx")
    book = formualizer.load_workbook("formula.xlsx")
    assert [book.evaluate_cell("Sheet", row, 3) for row in (1, 2)] == ["y", 1.5]


@pytest.mark.parametrize(
    "options, message",
    [
        ("--out ./model.json", "would overwrite"),
        ("--out data.xlsx", "sheets would be lost"),
        ("--out formula.xls", "names no format"),
        ("--choose 2", "no front member 2"),
        ("-f basic --out new.txt", "use one of"),
        ("-f c --out new.xlsx", "only the excel format"),
    ],
)
def test_mistakes_lose_nothing(run, options, message):
    Path("data.xlsx").write_bytes(b"precious")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert message in run(f"export model.json {options}", status=1).err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before
