import json
import math
import os
import stat
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lingp import LingpError, Model, Program, load
from lingp.model import file
from lingp.model.front import Front
from lingp.model.noise import Noise
from lingp.program.formula import Constant, Formula
from lingp.program.structure import Step
from lingp.report.terminal import model_text
from lingp.report.terminal_json import model_json
from lingp.tables.encoding import Encoding

FIXTURES = Path(__file__).parent / "fixtures"
VERSION_1 = FIXTURES / "version-1.json"
# What lingp 0.1.0 printed and predicted for each of the files that it saved in version-1/.
RELEASED = json.loads((FIXTURES / "version-1-predictions.json").read_bytes())
ROWS = {"length": [1.0, 2.0], "place": ["Earth", "Moon"]}


def test_a_version_1_file_still_means_the_same():
    model = load(VERSION_1)
    assert str(model) == "sqrt(length)*(2.006 + 2.93*`place=Moon`)"
    np.testing.assert_allclose(model.predict(ROWS), [2.006, 4.936 * math.sqrt(2)])
    assert model.certificate.tolerance == 0.02
    assert model.standard_errors == (0.001, None)
    assert model.ranges["length"] == (0.2, 2)
    assert model.provenance.reading.sep == ";" and model.provenance.holdout.cut == 7205759403792794
    assert [member.score for member in model.front] == [math.inf, 0.0002]


@pytest.mark.parametrize("name", RELEASED)
def test_the_releases_files_open_whole_and_predict_what_they_did(name, tmp_path):
    path, expected = FIXTURES / "version-1" / f"{name}.json", RELEASED[name]
    document, rows = json.loads(path.read_bytes()), expected["rows"]
    load(path).save(tmp_path / "again.json")
    for model in load(path), load(tmp_path / "again.json"):
        assert str(model) == document["formula"] and model.loss == document["loss"]
        assert model_text(model) and json.loads(model_json(model))
        if model.classes:
            assert model.predict(rows).tolist() == expected["predictions"]
        for member, saved, was in zip(
            model.front, document["front"], expected["front"], strict=True
        ):
            assert str(member) == was["formula"]
            np.testing.assert_allclose(member.outputs(rows), was["outputs"], rtol=1e-13)
            now = json.loads(file.to_json({key: getattr(member, key) for key in saved}, str))
            certificate = saved.pop("certificate", None) or {}
            assert certificate.items() <= (now.pop("certificate", None) or {}).items()
            assert now == saved


def test_a_version_2_file_still_means_the_same():
    model = load(FIXTURES / "version-2.json")
    values, deviations = model.predict(ROWS, return_std=True)
    np.testing.assert_allclose(values, [2.006, 4.936 * math.sqrt(2)])
    assert deviations[0] == pytest.approx(math.hypot(0.005 * 2.006, 0.001))
    assert [str(constant) for constant in model.constants][0] == "k = 2.0060 ± 0.0010"
    assert model.front.verdicts == ["fits clearly worse", "likeliest"]


def test_a_version_1_loss_becomes_a_noise():
    even, relative, robust = (
        load(FIXTURES / "version-1" / f"{name}.json").noise
        for name in ("certificate", "relative", "robust")
    )
    assert str(even) == "about 0.019, whatever the prediction"
    assert str(relative) == "about 2.7% of the prediction"
    assert robust.scale == pytest.approx(0.1, rel=0.2) and robust.tails < math.inf


def test_equal_constants_keep_their_own_names_and_errors(tmp_path):
    program = Program(("x",), (2.0, 2.0), (Step("*", (1, 0)), Step("+", (3, 2))), (4,))
    constants = Constant(True, "slope", 0.1, (0, math.inf)), Constant(True, "offset", 0.3)
    formula = Formula(program, constants, ((1, -0.5), (-0.5, 1)))
    model = Model(formula, Encoding.numeric("x"), noises=(Noise(0.1, 1, 2, 4),), length=-3.5)
    replace(model, error=1.0, score=-3.5).save(tmp_path / "m.json")
    again = load(tmp_path / "m.json")
    assert again == replace(model, error=1.0, score=-3.5) and again.length == -3.5
    assert (again.fitted_names, again.standard_errors) == ({"slope": 2, "offset": 2}, (0.1, 0.3))


def test_correlations_never_make_a_front_too_large_to_save(tmp_path, monkeypatch):
    formula = Formula(Program.parse("2*x + 3"), (Constant(True),) * 2).with_covariance(np.eye(2))
    monkeypatch.setattr(file, "_MOST_CORRELATIONS", 9)
    Front([Model(formula, Encoding.numeric("x"))] * 3, 2).chosen.save(tmp_path / "m.json")
    kept = [len(member.formula.correlations) for member in load(tmp_path / "m.json").front]
    assert kept == [2, 0, 2]


def test_another_member_can_be_saved_and_has_no_certificate(tmp_path):
    load(VERSION_1).front[0].save(tmp_path / "other.json")
    other = load(tmp_path / "other.json")
    assert (str(other), other.certificate, len(other.front)) == ("3.1", None, 2)


@pytest.mark.parametrize("classes", [(0, 1), (False, True), ("0", "1"), (0.5, 2), ("nan", "θ")])
def test_labels_keep_their_type(tmp_path, classes):
    Model(Program.parse("x"), Encoding.numeric("x"), classes=classes).save(tmp_path / "m.json")
    assert repr(load(tmp_path / "m.json").classes) == repr(classes)


@pytest.mark.parametrize("failure", [OSError(28, "No space left on device"), KeyboardInterrupt()])
def test_a_save_that_fails_half_way_leaves_the_old_file_whole(tmp_path, monkeypatch, failure):
    path = tmp_path / "model.json"
    path.write_bytes(VERSION_1.read_bytes())

    def fail(descriptor):
        os.ftruncate(descriptor, 100)
        raise failure

    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises((LingpError, KeyboardInterrupt)):
        load(path).front[0].save(path)
    assert path.read_bytes() == VERSION_1.read_bytes()
    assert list(tmp_path.iterdir()) == [path]


def test_a_save_follows_a_link_and_keeps_permissions(tmp_path):
    real, link = tmp_path / "real.json", tmp_path / "link.json"
    real.touch(0o600)
    link.symlink_to(real)
    load(VERSION_1).save(link)
    assert link.is_symlink() and stat.S_IMODE(real.stat().st_mode) == 0o600
    assert load(real) == load(VERSION_1)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "bad JSON"),
        (VERSION_1.read_bytes()[:300], "bad JSON"),
        (b"[" * 200_000, "bad JSON"),
        (b"\x80\x04pickle", "bad JSON"),
        (b"[1]", "not a model file"),
        (b'{"format": "lingp-model", "version": 3}', "Upgrade"),
        (b'{"format": "lingp-model", "version": 1}', "missing required field"),
        (b" " * (file.MAX_BYTES + 1), "at most 20 MB"),
    ],
    ids=range(8),
)
def test_other_files_get_one_clear_line(tmp_path, content, message):
    (tmp_path / "m.json").write_bytes(content)
    with pytest.raises(LingpError, match=message):
        load(tmp_path / "m.json")


def test_a_model_that_could_not_be_loaded_is_not_saved(tmp_path, monkeypatch):
    model = load(VERSION_1)
    monkeypatch.setattr(file, "MAX_BYTES", 100)
    with pytest.raises(LingpError, match="at most"):
        model.save(tmp_path / "m.json")


def places(part):
    """Every (container, key) of a JSON document."""
    if isinstance(part, dict | list):
        for key in list(part) if isinstance(part, dict) else range(len(part)):
            yield part, key
            yield from places(part[key])


WORDS = ["inf", "-inf", "nan", "sqrt", "+", "length", "ordered", "log", "\ud800", "a\nb"]
VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-2, 9)
    | st.sampled_from([2**63, 10**400, *WORDS])
    | st.floats(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=2),
    max_leaves=4,
)


@pytest.mark.parametrize("original", [VERSION_1, FIXTURES / "version-2.json"], ids=["1", "2"])
@settings(max_examples=400)
@given(st.lists(st.tuples(st.integers(0, 10**6), st.booleans(), VALUES), min_size=1, max_size=2))
def test_any_damage_gives_a_working_model_or_a_clear_error(tmp_path_factory, original, changes):
    document = json.loads(original.read_bytes())
    for number, remove, value in changes:
        found = list(places(document))
        container, key = found[number % len(found)]
        container[key] = value
        if remove:
            del container[key]
    path = tmp_path_factory.getbasetemp() / "damaged.json"
    path.write_text(json.dumps(document))
    try:
        for model in load(path).front:
            assert str(model) in model_text(model) and json.loads(model_json(model))
            assert len(model.outputs(ROWS)) == 2
    except LingpError as error:
        assert "\n" not in str(error)
