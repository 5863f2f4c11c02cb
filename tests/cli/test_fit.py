import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from lingp import load
from lingp.fitting import fit

PENDULUM = Path(__file__).parents[2] / "examples" / "pendulum.csv"
RANDOM = np.random.default_rng(0)
a, b = RANDOM.uniform(1, 3, (2, 100))
NOISE = RANDOM.normal(size=100)
FIT = "fit data.csv --effort 0.02"


def test_the_example_gives_its_law_a_certificate_and_no_file(run, tmp_path):
    out, err = run("fit --effort 0.1", PENDULUM)
    formula = next(line for line in out.splitlines() if line.startswith("period = "))
    assert "length" in formula and "gravity" in formula and "mass" not in formula
    for words in ("On 320 training rows", "length 0.2", "On 80 test rows", "With 95% confidence"):
        assert words in out
    assert "Target: period (the last column" in err and "Setting 80 rows aside" in err
    assert list(tmp_path.iterdir()) == []


def test_the_certificate_is_for_the_saved_model_alone(run):
    facts = json.loads(run("fit --effort 0.02 --choose 1 --json --out m.json", PENDULUM).out)
    model = load("m.json")
    assert (facts["formula"], facts["size"], facts["rows_used"]) == (str(model), model.size, 320)
    assert facts["front"][1]["formula"] == facts["formula"]
    assert facts["certificate"]["tolerance"] == model.certificate.tolerance
    assert [i for i, member in enumerate(model.front) if member.certificate] == [1]
    assert facts["cross_validation"] is None


def test_the_test_rows_have_no_effect_on_the_model(run, write):
    y = a * b + NOISE
    formulas = []
    for last in (y[80:], 1e6 * y[80:]):
        write("data.csv", a=a, b=b, y=np.r_[y[:80], last])
        facts = json.loads(run(FIT, "--ordered", "--test-share", 0.2, "--json").out)
        formulas.append(facts["front"])
    assert formulas[0] == formulas[1]
    assert "no confidence is claimed" in facts["certificate"]["text"]


def test_a_small_table_is_cross_validated_beside_a_line(run, write):
    write("data.csv", a=a, b=b, y=5 * (a - 2) ** 2 + 0.1 * NOISE)
    facts = json.loads(run("fit data.csv --effort 0.1 --json").out)
    validation = facts["cross_validation"]
    assert (facts["rows_used"], facts["certificate"], validation["rows"]) == (100, None, 100)
    assert 0.08 < validation["search"]["errors"][0] < 0.15 < 1 < validation["linear"]["errors"][0]


def test_cross_validation_does_not_flatter_a_formula_fitted_to_noise(run, write):
    write("data.csv", a=a[:30], b=b[:30], y=NOISE[:30])
    facts = json.loads(run(FIT, "--selection", "erm", "--json").out)
    assert facts["cross_validation"]["search"]["r2"][0] < 0 < 0.1 < facts["r2"]


def test_final_constants_use_rows_that_lack_only_unused_columns(run, write):
    y = 2.37 * a + 5.21 + 0.1 * NOISE
    write("data.csv", a=a, b=np.where(np.arange(100) < 40, np.nan, b), y=y)
    facts = json.loads(run(FIT, "--folds", 0, "--json", "--out", "m.json").out)
    assert (facts["rows_searched"], facts["rows_used"]) == (100, 100)
    line = np.polyval(np.polyfit(a, y, 1), a)
    np.testing.assert_allclose(load("m.json").predict({"a": a}), line, atol=0.005)


def test_a_form_is_fitted_and_what_it_misses_is_pointed_out(run, write):
    write("data.csv", a=a, b=b, y=3.3 * a + (b - 2) ** 2 + 0.01 * NOISE)
    out = run(FIT, "--folds", 0, "--max-size", 5, "--form", "slope*a + offset").out
    assert "Your form slope*a + offset" in out and "slope = 3." in out
    assert "residuals of y trend with b" in out


@pytest.mark.parametrize(
    ("y", "option", "classes", "said"),
    [
        (np.where(a > 2, "yes", "no"), "", ["no", "yes"], "is text"),
        ((a > 2) * 5, "", [0, 5], "has two values"),
        ((a > 2) * 5, "--regress", None, None),
        (a.round(), "", None, None),
        (a.round(), "--classify --balance", [1, 2, 3], None),
    ],
)
def test_text_or_two_values_are_classes_unless_told(run, write, y, option, classes, said):
    write("data.csv", a=a, y=y)
    out, err = run(f"{FIT} --folds 0 --json {option}")
    assert json.loads(out)["classes"] == classes
    assert f"Classifying, as the target {said}" in err if said else "Classifying" not in err


def test_options_reach_the_search(run, write):
    write("data.csv", p=a * b, q=a + b, a=a, b=b, c=NOISE, w=a < 2.5)
    options = "--target p,q --drop c --weights w --operators +,* --forbid *:* --folds 0 --json"
    facts = json.loads(run(f"{FIT} {options}").out)
    assert facts["formula"] == "p = a*b\nq = a + b"
    assert (facts["inputs"], facts["rows_used"]) == (["a", "b"], (a < 2.5).sum())


def test_a_report_is_written_on_request(run, write):
    write("data.csv", a=a, b=np.r_[np.nan, b[1:]], y=a + NOISE)
    run(FIT, "--folds", 0, "--report", "page.html")
    assert "<html" in Path("page.html").read_text(encoding="utf-8")


def test_an_interrupted_search_is_saved_and_not_cross_validated(run, write, monkeypatch):
    search = fit.find_formulas
    monkeypatch.setattr(
        fit, "find_formulas", lambda *given: replace(search(*given), stopped="interrupted")
    )
    write("data.csv", a=a, y=a + NOISE)
    out, err = run(FIT, "--out", "m.json", status=130)
    assert str(load("m.json")) in out and "Cross-validat" not in out + err


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", "", "is empty"),
        ("a,y\n1,2\n", "", "at least 2"),
        ("a,y\n1,2\n3,5\n4,inf\n", "", "line 4"),
        ("a,y\n1,2\n3,5\nfour,6\n7,8\n", "", "line 4"),
        ("a,y\n1,x\n3,x\n5,x\n", "", "one class only"),
        ("a,y\n1,x\n3,z\n5,x\n", "--loss robust", "--loss is for numbers"),
        ("a,y\n1,x\n3,z\n5,x\n", "--regress", "should hold numbers"),
        (None, "--target z", "no column 'z'"),
        (None, "--balance", "is for classes"),
        (None, "--forbid exp", "OUTER:INNER"),
        (None, "--operators +,cube", "unknown operator 'cube'"),
        (None, "--coverage 90", "between 0 and 1"),
        (None, "--out missing/m.json", "Cannot write"),
        (None, "--out .", "is a folder"),
        (None, "--out ./data.csv", "would overwrite"),
        (None, "--out m --report m", "would overwrite"),
    ],
)
def test_bad_input_gets_one_line_before_any_search(run, content, options, message):
    Path("data.csv").write_text("a,y\n1,2\n3,5\n4,7\n" if content is None else content)
    out, err = run(f"{FIT} {options}", status=1)
    assert out == "" and "Searching" not in err
    assert err.splitlines()[-1].startswith("lingp: ") and message in err.splitlines()[-1]


def test_the_command_line_imports_nothing_heavy_that_it_can_do_without(tmp_path):
    script = (
        "import sys; from lingp.cli.app import app\n"
        "assert not {'numba', 'pandas', 'scipy'} & set(sys.modules)\n"
        "app(['fit', sys.argv[1], '--effort', '0.01'], standalone_mode=False)\n"
        "assert not {'sklearn', 'sympy', 'matplotlib'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, PENDULUM], check=True, capture_output=True)
