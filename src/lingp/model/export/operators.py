"""What each operator is in SymPy, whose printers then spell the functions in other languages."""

from collections.abc import Callable

import sympy

# Every builder takes its operands and `evaluate=`.
FUNCTIONS: dict[str, Callable[..., sympy.Expr]] = {
    "sqrt": sympy.sqrt,
    "exp": sympy.exp,
    "log": sympy.log,
    "sin": sympy.sin,
    "cos": sympy.cos,
    "tan": sympy.tan,
    "tanh": sympy.tanh,
    "asin": sympy.asin,
    "acos": sympy.acos,
    "atan": sympy.atan,
    "sinh": sympy.sinh,
    "cosh": sympy.cosh,
    "erf": sympy.erf,
    "gamma": sympy.gamma,
    "abs": sympy.Abs,
    "min": sympy.Min,
    "max": sympy.Max,
    "sgn": lambda x, **how: sympy.Heaviside(x, 1, **how),
}
BUILDERS: dict[str, Callable[..., sympy.Expr]] = {
    "+": sympy.Add,
    "-": lambda a, b, **how: sympy.Add(a, sympy.Mul(-1, b, **how), **how),
    "*": sympy.Mul,
    "/": lambda a, b, **how: sympy.Mul(a, sympy.Pow(b, -1, **how), **how),
    "**": sympy.Pow,
    "neg": lambda x, **how: sympy.Mul(-1, x, **how),
    "square": lambda x, **how: sympy.Pow(x, 2, **how),
    **FUNCTIONS,
}


def function_forms(printer: Callable[[sympy.Expr], str], **own: str) -> dict[str, str]:
    """Each function as a template: as the printer writes it, unless it is given in `own`.

    min, max and sgn must be given, since the printers' forms do not pass NaN on.
    """
    forms = dict(own)
    for name in FUNCTIONS.keys() - own.keys():
        text = printer(FUNCTIONS[name](sympy.Symbol("X")))
        forms[name] = text.replace("{", "{{").replace("}", "}}").replace("X", "{0}")
    return forms
