"""A model as one C99 function."""

from textwrap import indent

from sympy.printing.c import C99CodePrinter

from lingp.model.export.language import Language
from lingp.model.export.names import (
    can_hide_a_gap,
    describe_inputs,
    identifiers,
    offered_step_names,
)
from lingp.model.export.operators import function_forms
from lingp.model.predictor import Predictor
from lingp.program.notation import Piece

# fmin and fmax would hide a NaN.
_HELPERS = {
    "min": "static double minimum(double a, double b) { return a < b || isnan(a) ? a : b; }",
    "max": "static double maximum(double a, double b) { return a > b || isnan(a) ? a : b; }",
    "sgn": "static double step(double a) { return isnan(a) ? a : a >= 0.0; }",
}
_SOFTMAX = """\
int best = 0;
double total = 0.0;
for (int k = 0; k < {count}; k++) probabilities[k] = NAN;
for (int k = 0; k < {count}; k++) {{
    if (!isfinite(scores[k])) return -1;
    if (scores[k] > scores[best]) best = k;
}}
for (int k = 0; k < {count}; k++) total += probabilities[k] = exp(scores[k] - scores[best]);
for (int k = 0; k < {count}; k++) probabilities[k] /= total;
return best;"""


class C(Language):
    functions = function_forms(
        C99CodePrinter().doprint, min="minimum({0}, {1})", max="maximum({0}, {1})", sgn="step({0})"
    )

    def power(self, base: Piece, exponent: Piece) -> Piece:
        return Piece(f"pow({base.text}, {exponent.text})")


def write(model: Predictor) -> str:
    # The prefix keeps a column's name from meeting a keyword or a header's macro.
    arguments = identifiers(model.program.variables, (), prefix="in_")
    own = model.formula.names
    constants = zip(own, identifiers(own.values(), (), prefix="c_"), strict=True)
    steps, outputs = C().write(model.program, arguments, offered_step_names(model), constants)
    body = [f"const double {name} = {text};" for name, text in steps]
    parameters = [f"double {argument}" for argument in arguments]
    gap = " || ".join(f"isnan({name})" for name in arguments) if can_hide_a_gap(model) else ""
    if gap:
        body.insert(0, f"const int gap = {gap};")
        outputs = [f"gap ? NAN : {text}" for text in outputs]
    if model.classes is not None:
        count, returns = len(model.classes), "int"
        notes = ["Returns the likeliest class, or -1 where the formula is undefined."]
        notes += [f"{index}: class {label!a}" for index, label in enumerate(model.classes)]
        parameters.append(f"double probabilities[{count}]")
        scores = ["0.0", *outputs][-count:]
        body += [f"const double scores[{count}] = {{", *(f"    {s}," for s in scores), "};"]
        body.append(_SOFTMAX.format(count=count))
    elif len(outputs) == 1:
        returns, notes = "double", [f"Returns {model.targets[0]!a}."]
        body.append(f"return {outputs[0]};")
    else:
        returns, notes = "void", [f"out[{k}]: {name!a}" for k, name in enumerate(model.targets)]
        parameters.append(f"double out[{len(outputs)}]")
        body += [f"out[{index}] = {text};" for index, text in enumerate(outputs)]
    used = {step.op for step in model.program.steps}
    helpers = "\n".join(helper for op, helper in _HELPERS.items() if op in used)
    function = [
        *(f"// {line}" for line in (*notes, *describe_inputs(model, arguments))),
        f"{returns} predict({', '.join(parameters) or 'void'})",
        "{",
        indent("\n".join(body), "    "),
        "}",
    ]
    parts = ["#include <math.h>", helpers, "\n".join(function), _by_group(model, arguments)]
    return "\n\n".join(filter(None, parts))


def _by_group(model: Predictor, arguments: list[str]) -> str:
    """A second function, which takes a group's number in place of its constants."""
    if not (groups := model.constants_by_group):
        return ""
    names, spelt = (
        [*groups[0].constants],
        dict(zip(model.program.variables, arguments, strict=True)),
    )
    rows = []
    for number, (label, own) in enumerate(groups):
        values = ", ".join(repr(c.value).replace("nan", "NAN") for c in own.values())
        rows.append(f"    {{{values}}}, // {number}: {label!a}")
    parameters = ["int group", *(f"double {spelt[name]}" for name in spelt if name not in names)]
    given = (f"constants[group][{names.index(n)}]" if n in names else spelt[n] for n in spelt)
    return "\n".join(
        [
            f"// {', '.join(spelt[name] for name in names)} for each {model.encoding.per!a}.",
            f"static const double constants[{len(rows)}][{len(names)}] = {{",
            *rows,
            "};\n",
            f"double predict_group({', '.join(parameters)})",
            "{",
            f"    if (group < 0 || group >= {len(rows)}) return NAN;",
            f"    return predict({', '.join(given)});",
            "}",
        ]
    )
