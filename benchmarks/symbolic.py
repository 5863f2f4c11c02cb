"""Any tool's formula in SymPy: its size, and whether it is a law by SRBench's rule."""

import signal
from contextlib import contextmanager
from functools import cache

import numpy as np
import sympy
from joblib import Memory

from benchmarks.records import RESULTS
from lingp import Program
from lingp.model.export.operators import BUILDERS

# Empty this folder after changing a rule: only a change to a cached function itself is noticed.
cached = Memory(RESULTS / "cache", verbose=0).cache
PEERS_FUNCTIONS = (
    "sinh(x) = (exp(x) - exp(-x))/2",
    "cosh(x) = (exp(x) + exp(-x))/2",
    "cbrt(x) = x**(1/3)",
    "pow(x, y) = x**y",
)
SYMPY_SECONDS = 5
EQUAL, CLOSE, NEAR = 1e-9, 1e-6, 0.01  # Numeric gaps; CLOSE allows for peers that use float32.
RECOVERED = ("proved", "timed out, equal")


def parse(formula):
    return Program.parse(formula, PEERS_FUNCTIONS)


def expressions(program, symbol, number):
    """SymPy's usual form of each output.

    `Model.sympy` keeps steps such as x/x to keep their domain, which would inflate a peer's size.
    """
    slots = [*map(symbol, program.variables), *map(number, program.constants)]
    for op, operands in program.steps:
        evaluate = op not in ("abs", "min", "max", "sgn")  # Slow, and nothing would cancel.
        slots.append(BUILDERS[op](*(slots[slot] for slot in operands), evaluate=evaluate))
    return [slots[slot] for slot in program.outputs]


@cache
@cached
def size(formula):
    """The node count of the SymPy expression, summed over the outputs."""

    def number(value):
        return (
            sympy.Integer(int(value)) if value % 1 == 0 and abs(value) < 1e5 else sympy.Float(value)
        )

    outputs = expressions(parse(formula), sympy.Symbol, number)
    return sum(1 for output in outputs for _ in sympy.preorder_traversal(output))


@cached
def verdict(law, formula):
    """One of RECOVERED, "missed", or "unproved": close on fresh points, but not by the rule."""
    symbols = {
        f"x{k}": sympy.Symbol(f"x{k}", **{"positive" if low >= 0 else "real": True})
        for k, low in enumerate(law.low)
    }
    exact = [
        expressions(parse(text), symbols.get, sympy.Float)[0] for text in (formula, law.formula)
    ]
    X, _ = law.sample(0, seed=2**31, rows=200)
    distance = cache(lambda pair: gap(*pair, list(symbols.values()), X))
    as_given = tuple(map(rounded, exact))
    pairs = [as_given, tuple(exact)]
    least = min(map(distance, pairs))
    if least > NEAR:
        return "missed"
    try:
        with time_limit(SYMPY_SECONDS if least < CLOSE else SYMPY_SECONDS / 5):
            if any(cancels(*pair) for pair in pairs):
                return "proved"
            # Multiplied out first, 0.0538*(16.73*x - 18.59) rounds to what it stands for.
            pairs.append(tuple(rounded(sympy.expand_mul(side)) for side in exact))
            if any(simplifies(*pair) for pair in pairs if distance(pair) < EQUAL):
                return "proved"
    except OutOfTime:
        if distance(as_given) < EQUAL:
            return "timed out, equal"
    return "unproved" if least < CLOSE else "missed"


def rounded(expression):
    """Constants to three decimals, as fractions so that equal ones cancel exactly."""
    numbers = (number for number in expression.atoms(sympy.Number) if number.is_finite)
    return expression.xreplace(
        {n: sympy.Rational(round(float(n) * 1000), 1000) for n in numbers if abs(n) < 1e9}
    )


def gap(model, truth, symbols, X):
    """How far the difference or the ratio is from a constant on these rows, relatively."""
    if any(not side.free_symbols or side.has(sympy.zoo, sympy.nan) for side in (model, truth)):
        return np.inf
    with np.errstate(all="ignore"):
        found, true = sympy.lambdify(symbols, [model, truth], "numpy")(*X.T)
        ratio = found / true
        spreads = [np.std(found - true) / np.std(true), np.std(ratio) / abs(np.mean(ratio))]
    return float(min(np.nan_to_num(spreads, nan=np.inf)))


def cancels(model, truth):
    """Whether the difference or the ratio is constant term by term, to three decimals."""
    for form in (lambda same: same, sympy.expand):
        difference, ratio = rounded(form(model - truth)), rounded(form(model / truth))
        if is_number(difference) or (is_number(ratio) and ratio != 0):
            return True
    return False


def simplifies(model, truth):
    """Only for sides that agree numerically, as `simplify` may pull out a factor that rounds to 0.

    The squared ratio spares SymPy from knowing the sign under a root.
    """
    forms = (model / truth, model - truth, (model / truth) ** 2)
    return any(is_number(rounded(sympy.simplify(form))) for form in forms) or any(
        form.is_constant(simplify=False) for form in forms[:2]
    )


def is_number(expression):
    return bool(expression.is_number and expression.is_finite)


class OutOfTime(BaseException):
    """Not an Exception, which SymPy would catch in places."""


@contextmanager
def time_limit(seconds):
    """In CPU time, so that a busy machine changes no verdict."""

    def stop(*_):
        raise OutOfTime

    signal.signal(signal.SIGVTALRM, stop)
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
