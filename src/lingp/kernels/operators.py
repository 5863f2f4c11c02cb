"""The operator table, and each operator's value and derivative over a row of inputs.

Operators are unprotected: outside its domain an operator gives NaN or infinity, as in NumPy.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from lingp.kernels import intervals
from lingp.kernels.elementary import exp, log, sine, tanh
from lingp.kernels.jit import dual, helper, inlined
from lingp.kernels.memory import Row, copy_into, fill, multiply_into, scale_into
from lingp.kernels.precision import format_of

# A CONSTANT is exact and stays as it is; a PARAMETER is fitted to the data.
VARIABLE, CONSTANT, PARAMETER = range(3)
ADD, SUB, MUL, DIV, POW, MIN, MAX = range(3, 10)
NEG, SQUARE, SQRT, EXP, LOG, SIN, COS, TAN, TANH, ASIN, ACOS, ATAN, ABS, SGN = range(10, 24)
SINH, COSH, ERF, GAMMA = range(24, 28)
OPCODES = 28


class Operator(NamedTuple):
    name: str
    code: int
    arity: int
    interval: Callable[..., intervals.Interval]


OPERATORS = {
    operator.name: operator
    for operator in (
        Operator("+", ADD, 2, intervals.add),
        Operator("-", SUB, 2, intervals.subtract),
        Operator("*", MUL, 2, intervals.multiply),
        Operator("/", DIV, 2, intervals.divide),
        Operator("**", POW, 2, intervals.power),
        Operator("min", MIN, 2, intervals.increasing(min)),
        Operator("max", MAX, 2, intervals.increasing(max)),
        Operator("neg", NEG, 1, intervals.monotone(lambda x: -x)),
        Operator("square", SQUARE, 1, intervals.square),
        Operator("sqrt", SQRT, 1, intervals.monotone(math.sqrt)),
        Operator("exp", EXP, 1, intervals.monotone(math.exp)),
        Operator("log", LOG, 1, intervals.monotone(math.log)),
        Operator("sin", SIN, 1, intervals.sine),
        Operator("cos", COS, 1, intervals.cosine),
        Operator("tan", TAN, 1, intervals.tangent),
        Operator("tanh", TANH, 1, intervals.monotone(math.tanh)),
        Operator("asin", ASIN, 1, intervals.monotone(math.asin)),
        Operator("acos", ACOS, 1, intervals.monotone(math.acos)),
        Operator("atan", ATAN, 1, intervals.monotone(math.atan)),
        Operator("abs", ABS, 1, intervals.absolute),
        Operator("sgn", SGN, 1, intervals.monotone(lambda x: float(x >= 0))),
        Operator("sinh", SINH, 1, intervals.monotone(math.sinh)),
        Operator("cosh", COSH, 1, intervals.even(math.cosh)),
        Operator("erf", ERF, 1, intervals.monotone(math.erf)),
        Operator("gamma", GAMMA, 1, intervals.gamma),
    )
}
NAME_OF = {operator.code: operator.name for operator in OPERATORS.values()}
ALIASES = {
    **{"add": "+", "sub": "-", "mul": "*", "div": "/", "pow": "**", "power": "**"},
    **{"−": "-", "×": "*", "·": "*", "÷": "/", "^": "**"},
    **{"ln": "log", "arcsin": "asin", "arccos": "acos", "arctan": "atan"},
}
_LARGEST_WHOLE_POWER = 16


def operator_name(spelling: str) -> str:
    """The name in OPERATORS that a spelling stands for, if there is one."""
    return ALIASES.get(spelling.lower(), spelling.lower())


@dual
def is_number(op: Any) -> Any:
    """Whether an opcode, or each of an array of them, is a constant's or a parameter's."""
    return (op == CONSTANT) | (op == PARAMETER)


@dual
def arity(op: int) -> int:
    return (op >= ADD) + (ADD <= op < NEG)


@helper
def apply(op: int, out: Row, a: Row, b: Row, n: int) -> None:
    """out = op(a, b). Unary operators ignore b. `out` must not overlap an operand."""
    if op == ADD:
        for i in range(n):
            out[i] = a[i] + b[i]
    elif op == SUB:
        for i in range(n):
            out[i] = a[i] - b[i]
    elif op == MUL:
        multiply_into(out, a, b, n)
    elif op == DIV:
        for i in range(n):
            out[i] = a[i] / b[i]
    elif op == POW:
        _power(out, a, b, n)
    elif op == MIN:
        for i in range(n):
            out[i] = a[i] if (a[i] < b[i]) | math.isnan(a[i]) else b[i]
    elif op == MAX:
        for i in range(n):
            out[i] = a[i] if (a[i] > b[i]) | math.isnan(a[i]) else b[i]
    elif op == NEG:
        scale_into(out, -1.0, a, n)
    elif op == SQUARE:
        multiply_into(out, a, a, n)
    elif op == SQRT:
        for i in range(n):
            out[i] = math.sqrt(a[i])
    elif op == EXP:
        for i in range(n):
            out[i] = exp(a[i])
    elif op == LOG:
        _log(out, a, n)
    elif op in (SIN, COS):
        _wave(out, a, op == COS, n)
    elif op == TANH:
        for i in range(n):
            out[i] = tanh(a[i])
    elif op == ABS:
        for i in range(n):
            out[i] = abs(a[i])
    else:
        for i in range(n):
            out[i] = _rare(op, a[i])


@helper
def derivative(op: int, second: bool, out: Row, value: Row, a: Row, b: Row, n: int) -> None:
    """out = ∂op(a, b)/∂a, or ∂b if `second`; `value` holds op(a, b)."""
    if op in (ADD, SUB, NEG, SGN):
        negative = op == NEG or (op == SUB and second)
        fill(out, 0.0 if op == SGN else -1.0 if negative else 1.0, n)
    elif op in (MUL, SQUARE, EXP):
        source = value if op == EXP else a if second or op == SQUARE else b
        scale_into(out, 2.0 if op == SQUARE else 1.0, source, n)
    elif op == POW and second:
        _log(out, a, n)
        for i in range(n):
            out[i] = out[i] * value[i] if a[i] > 0.0 else 0.0
    elif op == POW:
        for i in range(n):
            out[i] = b[i] * value[i] / a[i] if a[i] != 0.0 else 0.0
    elif op == DIV and second:
        for i in range(n):
            out[i] = -value[i] / b[i]
    elif op in (DIV, LOG, SQRT):
        divisor = b if op == DIV else a if op == LOG else value
        numerator = 0.5 if op == SQRT else 1.0
        for i in range(n):
            out[i] = numerator / divisor[i] if divisor[i] != 0.0 else 0.0
    elif op in (MIN, MAX):
        for i in range(n):
            out[i] = 1.0 if (value[i] == a[i]) != second else 0.0
    elif op in (SIN, COS):
        _wave(out, a, op == SIN, n)
        if op == COS:
            for i in range(n):
                out[i] = -out[i]
    elif op in (TAN, TANH):
        sign = 1.0 if op == TAN else -1.0
        for i in range(n):
            out[i] = 1.0 + sign * value[i] * value[i]
    else:
        for i in range(n):
            out[i] = _rare_derivative(op, a[i])


@helper
def _log(out: Row, a: Row, n: int) -> None:
    for i in range(n):
        out[i] = log(a[i])


@helper
def _wave(out: Row, a: Row, cosine: bool, n: int) -> None:
    half_turns = 0.5 if cosine else 0.0
    largest, too_large = format_of(a[0]).largest_angle, False
    for i in range(n):
        out[i] = sine(a[i], half_turns)
        too_large |= abs(a[i]) > largest
    for i in range(n if too_large else 0):
        if abs(a[i]) > largest:
            out[i] = math.cos(a[i]) if cosine else math.sin(a[i])


@helper
def _power(out: Row, a: Row, b: Row, n: int) -> None:
    """Whole powers multiply, so that 3**3 is 27; others are exp(b log a) where a is positive."""
    exponent, exceptions = b[0], 0
    if 1.0 <= abs(exponent) <= _LARGEST_WHOLE_POWER and exponent == math.floor(exponent):
        for i in range(n):
            exceptions += b[i] != exponent
        if exceptions == 0:
            _whole_power(out, a, int(exponent), n)
            return
    _log(out, a, n)
    exceptions = 0
    for i in range(n):
        out[i] = exp(b[i] * out[i])
        exceptions += _needs_pow(out[i], a[i])
    for i in range(n if exceptions else 0):
        if _needs_pow(out[i], a[i]) and not (-math.inf < a[i] < 0.0 and b[i] % 1.0 > 0.0):
            out[i] = math.pow(a[i], b[i])


@inlined
def _needs_pow(value: float, base: float) -> bool:
    """The logarithm gave no value, or lost the sign of -0."""
    return math.isnan(value) | (math.copysign(1.0, base) < 0.0)


@helper
def _whole_power(out: Row, a: Row, exponent: int, n: int) -> None:
    copy_into(out, a, n)
    for _ in range(abs(exponent) - 1):
        for i in range(n):
            out[i] *= a[i]
    for i in range(n if exponent < 0 else 0):
        out[i] = 1.0 / out[i]


@helper
def _rare(op: int, x: float) -> float:
    if op == SGN:
        return x if math.isnan(x) else 1.0 if x >= 0.0 else 0.0
    if op == TAN:
        return math.tan(x)
    if op == ASIN:
        return math.asin(x)
    if op in (SINH, COSH):
        return math.sinh(x) if op == SINH else math.cosh(x)
    if op in (ERF, GAMMA):
        return math.erf(x) if op == ERF else math.gamma(x)
    return math.acos(x) if op == ACOS else math.atan(x)


@helper
def _rare_derivative(op: int, x: float) -> float:
    if op == ABS:
        return math.copysign(1.0, x)
    if op == ATAN:
        return 1.0 / (1.0 + x * x)
    if op in (SINH, COSH):
        return math.cosh(x) if op == SINH else math.sinh(x)
    if op == ERF:
        return 2.0 / math.sqrt(math.pi) * math.exp(-x * x)
    if op == GAMMA:
        return math.gamma(x) * _digamma(x)
    return (1.0 if op == ASIN else -1.0) / math.sqrt(1.0 - x * x)


@helper
def _digamma(x: float) -> float:
    """By reflection, then the asymptotic series ten steps up (Abramowitz and Stegun, 6.3)."""
    total = -math.pi / math.tan(math.pi * x) if x < 0.0 else 0.0
    z = 1.0 - x if x < 0.0 else x
    for _ in range(10):
        total -= 1.0 / z
        z += 1.0
    w = 1.0 / (z * z)
    return total + math.log(z) - 0.5 / z - w * (1 / 12 - w * (1 / 120 - w * (1 / 252 - w / 240)))
