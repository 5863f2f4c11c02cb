"""A model as SymPy expressions that are undefined where the model is."""

import builtins
import keyword
import math
from typing import Any

import sympy
from sympy.printing.str import StrPrinter

from lingp.model.export.constants import refuse_undefined_constants
from lingp.model.export.names import offered_step_names
from lingp.model.export.operators import BUILDERS
from lingp.model.export.sharing import Limits, named_steps
from lingp.model.predictor import Predictor

_EXPANDABLE = Limits(repeated=math.inf, line=2000, nesting=40)
_LARGEST_INTEGER = 100_000
_MOST_EXACT_BITS = 256
# Plain symbols may be complex, so SymPy would bring in re() and im(), or refuse to compare.
_NEVER_EVALUATED = ("abs", "min", "max", "sgn")


def expressions(model: Predictor) -> Any:
    program = model.program
    refuse_undefined_constants(program)
    named = named_steps(program, Limits()) if named_steps(program, _EXPANDABLE) else []
    symbols = dict(zip(named, map(sympy.Symbol, offered_step_names(model)), strict=False))
    slots = [*map(sympy.Symbol, program.variables), *map(_number, program.constants)]
    steps = []
    for slot, (op, operands) in enumerate(program.steps, program.first_step):
        value = _step(op, [slots[operand] for operand in operands])
        if slot in symbols:
            steps.append((symbols[slot], value))
        slots.append(symbols.get(slot, value))
    outputs = [slots[slot] for slot in program.outputs]
    if not steps:
        return outputs[0] if len(outputs) == 1 else outputs
    sides = [*steps, *zip(map(sympy.Symbol, model.output_names), outputs, strict=True)]
    return [sympy.Eq(left, right, evaluate=False) for left, right in sides]


def write(model: Predictor) -> str:
    """Text that `sympy.sympify` reads."""
    return str(_Printer().doprint(expressions(model)))


class _Printer(StrPrinter):
    def _print_Symbol(self, symbol: sympy.Symbol) -> str:
        name: str = symbol.name
        taken = keyword.iskeyword(name) or hasattr(sympy, name) or hasattr(builtins, name)
        return name if name.isascii() and name.isidentifier() and not taken else f"Symbol({name!a})"

    def _print_Float(self, number: sympy.Float) -> str:
        fits = number == sympy.Float(float(number))
        return repr(float(number)) if fits else str(super()._print_Float(number))


def _number(value: float) -> sympy.Expr:
    if abs(value) == math.pi:
        return sympy.pi if value > 0 else -sympy.pi
    whole = value == int(value) and abs(value) <= _LARGEST_INTEGER
    return sympy.Integer(int(value)) if whole else sympy.Float(value)


def _step(op: str, operands: list[sympy.Expr]) -> sympy.Expr:
    """SymPy's usual form, unless that is defined in more places, as x is than exp(log(x))."""
    if op in ("**", "square"):
        operands[0] = _safe_to_raise(operands[0], operands[1] if op == "**" else sympy.Integer(2))
    literal = BUILDERS[op](*operands, evaluate=False)
    usual = literal if op in _NEVER_EVALUATED else BUILDERS[op](*operands, evaluate=True)
    return usual if _restrictions(literal) <= _restrictions(usual) else literal


def _safe_to_raise(base: sympy.Expr, exponent: sympy.Expr) -> sympy.Expr:
    """Repeated squaring of 2*x would otherwise work out an integer of any length."""
    factor, rest = base.as_coeff_Mul()
    if factor.is_Rational and exponent.is_Rational:
        bits = max(abs(factor.p), factor.q).bit_length() - 1
        if bits * abs(exponent) > _MOST_EXACT_BITS:
            return sympy.Float(factor) * rest
    return base


def _restrictions(expression: sympy.Expr) -> set[tuple[str, sympy.Expr]]:
    """What must be positive, nonzero or within ±1 for the expression to have a value."""
    found = set()
    for part in expression.atoms(sympy.Pow, sympy.log, sympy.asin, sympy.acos):
        argument = part.args[0]
        if not part.is_Pow:
            found.add((part.func.__name__, argument))
        elif not part.exp.is_Integer:
            found.add(("positive", argument))
        elif part.exp < 0:
            found |= {("nonzero", f.as_base_exp()[0]) for f in sympy.Mul.make_args(argument)}
    return {(kind, part) for kind, part in found if part.free_symbols}
