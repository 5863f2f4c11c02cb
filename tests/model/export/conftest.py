"""Runs each export as its user would, on a dict of columns. Results are (rows, outputs)."""

import ctypes
import os
import subprocess
from itertools import count

import formualizer
import numpy as np
import openpyxl
import pytest
import sympy
from openpyxl.formula.translate import Translator

from lingp import Model, Program
from lingp.model.export.excel import as_stored
from lingp.tables.encoding import Encoding


@pytest.fixture
def model_of():
    def build(formula, X=None, **fields):
        program = Program.parse(formula)
        encoding = Encoding.numeric(program.variables) if X is None else Encoding.learn(X)
        if len(program.outputs) > 1 and "classes" not in fields:
            fields.setdefault("targets", tuple(f"y{k}" for k in range(len(program.outputs))))
        return Model(program, encoding, **fields)

    return build


@pytest.fixture
def python_module():
    def load(model):
        namespace = {}
        exec(model.export("python"), namespace)
        return namespace

    return load


@pytest.fixture
def c_function(tmp_path, program_on_path):
    numbers = count()

    def build(model):
        library = tmp_path / f"model{next(numbers)}.so"
        strict = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror", "-ffp-contract=off"]
        command = [program_on_path("cc"), *strict, "-shared", "-fPIC", "-xc", "-", "-lm"]
        subprocess.run([*command, "-o", library], input=model.export("c").encode(), check=True)
        return ctypes.CDLL(str(library)).predict

    return build


@pytest.fixture
def spreadsheet(tmp_path):
    def recalculate(model, X):
        """Paste the export, put the rows under its headings, fill down, and read all the cells."""
        headings, cells = (line.split("\t") for line in model.export("excel").split("\n"))
        book = openpyxl.Workbook()
        sheet = book.active
        sheet.append(headings)
        names = sorted(model.columns, key=lambda name: np.asarray(X[name]).dtype.kind != "f")
        for row in range(len(next(iter(X.values())))):
            for column, formula in enumerate(cells):
                cell = sheet.cell(row + 2, column + 1)
                if column >= len(names):
                    cell.value = Translator(as_stored(formula), "A2").translate_formula(
                        f"A{row + 2}"
                    )
                elif (value := X[names[column]][row]) == value and value is not None:
                    cell.value = value
                    cell.data_type = "s" if isinstance(value, str) else cell.data_type
        path = tmp_path / "book.xlsx"
        book.save(path)
        if libreoffice := os.environ.get("LINGP_TEST_LIBREOFFICE"):  # Its program, if wanted.
            profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
            command = ["--headless", "--convert-to", "xlsx", "--outdir", tmp_path / "done", path]
            subprocess.run([libreoffice, profile, *command], check=True)
            done = openpyxl.load_workbook(tmp_path / "done/book.xlsx", data_only=True).active
            rows = [[np.nan if c.data_type == "e" else c.value for c in row] for row in done]
        else:
            done = formualizer.load_workbook(str(path))
            done.evaluate_all()
            rows = [[done.get_value(sheet.title, c.row, c.column) for c in row] for row in sheet]
            rows = [[np.nan if isinstance(v, dict) else v for v in row] for row in rows]
        assert rows[0][: len(names)] == names
        return rows[0], np.array(rows[1:], object)

    return recalculate


@pytest.fixture(params=["text", "sympy", "sympy text", "python", "c", "excel"])
def run(request, python_module, c_function, spreadsheet):
    def text(model, X):
        lines = model.export("text")
        for name in model.output_names if len(model.output_names) > 1 else ():
            lines = lines.replace(f"{name} = ", "")
        return Program.parse(lines).evaluate(_inputs(model, X) or X)

    def from_sympy(result, model, X):
        values, rows = _inputs(model, X), model.inputs(X).shape[1]
        outputs = []
        for part in result if isinstance(result, list) else [result]:
            expression = part.rhs if isinstance(part, sympy.Eq) else part
            symbols = list(expression.free_symbols)
            plain = sympy.symbols(f"v:{len(symbols)}")  # lambdify would call a symbol named sin.
            with sympy.evaluate(False):
                expression = expression.xreplace(dict(zip(symbols, plain, strict=True)))
            function = sympy.lambdify(plain, expression, ["scipy", "numpy"])
            with np.errstate(all="ignore"):
                outputs.append(np.broadcast_to(function(*(values[s.name] for s in symbols)), rows))
            if isinstance(part, sympy.Eq):
                values[part.lhs.name] = outputs[-1]
        return np.transpose(outputs[-len(model.output_names) :])

    def c(model, X):
        function, rows = c_function(model), model.inputs(X).T
        out = np.empty((len(rows), len(model.targets)))
        function.restype = ctypes.c_double
        for row, place in zip(rows, out, strict=True):
            if len(place) == 1:
                place[0] = function(*map(ctypes.c_double, row))
            else:
                function(*map(ctypes.c_double, row), place.ctypes)
        return out

    runner = {
        "text": text,
        "sympy": lambda model, X: from_sympy(model.sympy(), model, X),
        "sympy text": lambda model, X: from_sympy(sympy.sympify(model.export("sympy")), model, X),
        "python": lambda model, X: python_module(model)["predict"](X),
        "c": c,
        "excel": lambda model, X: spreadsheet(model, X)[1][:, -len(model.targets) :],
    }[request.param]
    return lambda model, X: np.asarray(runner(model, X), float).reshape(-1, len(model.targets))


def _inputs(model, X):
    return dict(zip(model.program.variables, model.inputs(X), strict=True))
