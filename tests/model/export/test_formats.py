"""What each format looks like."""

import re

import pytest
import sympy
from matplotlib.mathtext import MathTextParser

from lingp import LingpError
from lingp.kernels.operators import OPERATORS
from lingp.model.export import FORMATS
from lingp.model.export.names import identifiers
from lingp.program.printing import format_name

x0, x1 = sympy.symbols("x0 x1")
CASE_4 = ["N", "E", "I", "gamma", "lambda", "sin", "temp_%", "a b", "a_b", "θ", "x1", "x0"]


def use(operator):
    if not operator.name.isalpha():
        return f"a {operator.name} b"
    return f"{operator.name}({', '.join('ab'[: operator.arity])})"


@pytest.mark.parametrize("format", FORMATS)
def test_every_operator_has_a_form_of_its_own(model_of, format):
    written = {model_of(use(operator)).export(format) for operator in OPERATORS.values()}
    assert len(written) == len(OPERATORS)


def test_an_unknown_format_lists_the_known_ones(model_of):
    with pytest.raises(LingpError, match="'fortran'.*python, c, excel"):
        model_of("a").export("fortran")


@pytest.mark.parametrize("format", FORMATS)
def test_an_enormous_formula_stays_small(model_of, format):
    text = model_of("u = a; " + "u = sin(u) + cos(u); " * 100).export(format)
    assert 100 <= text.lower().count("cos") <= 150


@pytest.mark.parametrize("format", ["python", "c", "excel", "dot"])
def test_a_shared_step_is_written_once(model_of, format):
    assert model_of("tanh(a*b); 2 + tanh(a*b)").export(format).lower().count("tanh") == 1


@pytest.mark.parametrize(
    "formula, expected",
    [
        ("x0*x1/(2*pi*x0**2 + 1)", x0 * x1 / (2 * sympy.pi * x0**2 + 1)),
        ("2.5*x0 - x1/3", 2.5 * x0 - x1 / 3),
        ("x0/(x1*(x0 + 1))", x0 / (x1 * (x0 + 1))),
        ("1/(1/x0 + 1/x1)", 1 / (1 / x0 + 1 / x1)),
        ("abs(exp(x0))", sympy.Abs(sympy.exp(x0), evaluate=False)),
        ("x0*x1; x0*x1 + 1", [x0 * x1, x0 * x1 + 1]),
    ],
)
def test_sympy_is_what_a_user_would_type(model_of, formula, expected):
    assert model_of(formula).sympy() == expected


def test_sympy_has_plain_symbols_with_the_columns_names(model_of):
    model = model_of(" + ".join(map(format_name, CASE_4)))
    expected = sum(map(sympy.Symbol, CASE_4))
    assert model.sympy() == expected == sympy.sympify(model.export("sympy"))


@pytest.mark.parametrize("format", ["python", "sympy"])
@pytest.mark.parametrize("part", ["1/0", "(-8)**0.5", "sin(exp(1e200))"])
def test_an_undefined_constant_is_refused(model_of, format, part):
    with pytest.raises(LingpError, match="no finite value"):
        model_of(f"a + {part}").export(format)


def test_sympy_does_not_work_out_huge_integers(model_of):
    expression = model_of("u = 2*x0; " + "u = u**2; " * 36).sympy()
    assert expression.as_coeff_Mul()[1] == x0 ** (2**36)


@pytest.mark.parametrize(
    "formula, expected",
    [
        ("2*pi*sqrt(L/g)", r"2\,\pi\,\sqrt{\frac{L}{g}}"),
        ("3e-9*x1**2 - 2*(1/3)", r"3 \times 10^{-9}\,x_{1}^{2} - 2 \cdot \frac{1}{3}"),
        ("2*3**a + (a/b)**(c + 1)", r"2 \cdot 3^{a} + \left(\frac{a}{b}\right)^{c + 1}"),
        ("-(a + b)*(-2)", r"-\left(a + b\right) \cdot \left(-2\right)"),
        ("gamma*log(k_B)", r"\gamma \cdot \ln{\left(k_{B} \right)}"),
        ("`temp_%` + `a b`", r"\mathrm{temp\_\%} + \mathrm{a\ b}"),
        ("`\\input{x}$`", r"\mathrm{{\backslash}input\{x\}\$}"),
        ("`a/b`**2", r"\left(\mathrm{a/b}\right)^{2}"),
        ("a; 2", "\\begin{aligned}\ny_{0} &= a \\\\\ny_{1} &= 2\n\\end{aligned}"),
    ],
)
def test_latex(model_of, formula, expected):
    assert model_of(formula).latex() == expected


def test_latex_of_every_operator_typesets(model_of):
    latex = model_of(" + ".join(f"({use(operator)})" for operator in OPERATORS.values())).latex()
    assert MathTextParser("path").parse(f"${latex}$").width > 500


def test_latex_confuses_no_names(model_of):
    names = [*CASE_4, "theta", "x_0", "pi", "π"]
    terms = model_of(" + ".join(["pi", *map(format_name, names)])).latex().split(" + ")
    assert len(set(terms)) == len(names) + 1


def test_identifiers_keep_good_names_and_separate_the_rest():
    names = ["a b", "a_b", "a_b_2", "lambda", "θ", "2nd", "%", "é"]
    expected = ["a_b_3", "a_b", "a_b_2", "lambda_2", "theta", "x2nd", "x", "e"]
    assert identifiers(names, ["lambda"]) == expected


def test_excel_headings_stay_text(model_of):
    names = ["=1+1", "-a", "TRUE", "MARCH1", "1e3", 'a"b', "a\tb", "mass (kg)"]
    headings = model_of(" + ".join(map(format_name, names))).export("excel").split("\n")[0]
    assert headings.split("\t") == [
        *('="=1+1"', '="-a"', '="TRUE"', '="MARCH1"', '="1e3"', '="a""b"'),
        *('="a"&CHAR(9)&"b"', "mass (kg)", "y"),
    ]


def test_excel_cells_stay_within_its_limit(model_of):
    formula = "u = a; " + "u = u + a*1.2345678901234567e-100; " * 1000
    assert max(map(len, re.split("[\t\n]", model_of(formula).export("excel")))) < 8192


def test_dot(model_of):
    text = model_of('u = `a"b\\` - 2; u/sin(u)').export("dot")
    labels = dict(re.findall(r'^ +(n\d+) \[label="(.*)", fill', text, re.MULTILINE))
    arrows = re.findall(r'(n\d+) -> (n\d+)(?: \[label="(.*)"\])?;', text)
    assert {(labels[a], labels[b], role) for a, b, role in arrows} == {
        (r"a\"b\\", "sum", ""),
        ("2", "sum", "minus"),
        ("sum", "sin", ""),
        ("sum", "÷", ""),
        ("sin", "÷", "divisor"),
        ("÷", "y", ""),
    }


def test_latex_spells_other_scripts_in_latin_letters(model_of):
    model = model_of("вес + ves + `温度` + `T_°C`")
    assert (
        model.latex() == r"\mathrm{ves} + {\mathrm{ves}'} + \mathrm{WenDu} + \mathrm{T\_\text{°}C}"
    )
    assert "в" in model._repr_latex_()
