import ctypes
import subprocess

import numpy as np
import pytest

from lingp import Model, Program
from lingp.model.groups import GroupValues
from lingp.tables.encoding import Encoding

X = {"x": np.array([1.0, 2.0, 3.0, 4.0]), "run": np.array(["b*/", "a", "new", "b*/"], object)}
WANTED = [2 * np.exp(-0.5), -3 * np.exp(-2e-7), np.nan, 2 * np.exp(-2.0)]


@pytest.fixture
def model():
    encoding = Encoding.learn({name: column[:2] for name, column in X.items()}, per="run")
    values, ones = ((2.0, 0.5), (-3.0, 1e-7)), ((1.0, 1.0),) * 2
    groups = GroupValues(("a", "k"), values, ones, ((1.0, 0.0, 0.0, 1.0),) * 2)
    return Model(Program.parse("a*exp(-k*x)"), encoding, groups=groups)


def test_python_and_excel_look_up_each_groups_constants(model, python_module, spreadsheet):
    np.testing.assert_allclose(model.outputs(X)[:, 0], WANTED)
    np.testing.assert_allclose(python_module(model)["predict"](X), WANTED)
    np.testing.assert_allclose(spreadsheet(model, X)[1][:, -1].astype(float), WANTED)


def test_c_takes_a_groups_number(model, tmp_path, program_on_path):
    command = [
        program_on_path("cc"),
        "-std=c99",
        "-Wall",
        "-Werror",
        "-shared",
        "-fPIC",
        "-xc",
        "-",
    ]
    library = tmp_path / "model.so"
    subprocess.run([*command, "-lm", "-o", library], input=model.export("c").encode(), check=True)
    predict = ctypes.CDLL(str(library)).predict_group
    predict.restype, predict.argtypes = ctypes.c_double, [ctypes.c_int, ctypes.c_double]
    np.testing.assert_allclose([*map(predict, [0, 1, 2, 0], X["x"], strict=True)], WANTED)


def test_typeset_and_symbolic_forms_name_the_constants(model):
    assert model.latex() == r"a \cdot \exp{\left(-k \cdot x \right)}"
    assert str(model.sympy()) == "a*exp(-k*x)"
