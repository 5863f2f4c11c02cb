"""A model as MathML, which browsers typeset without scripts."""

from html import escape
from typing import NamedTuple
from xml.etree import ElementTree

from lingp.model.export.sharing import Limits
from lingp.model.export.typeset import Letter, Typeset
from lingp.model.model import Model
from lingp.model.predictor import Predictor
from lingp.model.terms import share_text
from lingp.program.builder import Builder
from lingp.program.formula import Formula
from lingp.program.notation import Piece
from lingp.program.program import Program
from lingp.tables.encoding import Encoding

_FENCE = '<mo lspace="0" rspace="0">{}</mo>'
_BRACKETS = f"<mrow>{_FENCE}<mrow>{{}}</mrow>{_FENCE}</mrow>"
_THIN_SPACE = '<mspace width="0.28em"></mspace>'


def _call(name: str, arguments: str = "{0}") -> str:
    return f"<mi>{name}</mi>{_BRACKETS.format('(', arguments, ')')}"


class MathML(Typeset):
    limits = Limits(repeated=4, operand=12)  # Only a sum can break across lines.
    functions = {
        **{name: _call(name) for name in ("exp", "sin", "cos", "tan", "tanh")},
        **{name: _call(name) for name in ("sinh", "cosh", "erf")},
        "gamma": _call("Γ"),
        **{f"a{name}": _call(f"arc{name}") for name in ("sin", "cos", "tan")},
        **{name: _call(name, "{0}<mo>,</mo>{1}") for name in ("min", "max")},
        "log": _call("ln"),
        "sqrt": "<msqrt>{0}</msqrt>",
        "abs": _BRACKETS.format("|", "{0}", "|"),
        "sgn": _BRACKETS.format("[", "{0}<mo>≥</mo><mn>0</mn>", "]"),
    }
    forms = {
        "+": '{0}<mo form="infix">+</mo>{1}',
        "-": '{0}<mo form="infix">−</mo>{1}',
        "*": '{0}<mo lspace="0.12em" rspace="0.12em">·</mo>{1}',
        "times": "{0}" + _THIN_SPACE + "{1}",
        "/": "<mfrac><mrow>{0}</mrow><mrow>{1}</mrow></mfrac>",
        "**": "<msup><mrow>{0}</mrow><mrow>{1}</mrow></msup>",
        "neg": '<mo form="prefix">−</mo>{0}',
        "group": _BRACKETS.format("(", "{0}", ")"),
        "pi": "<mi>π</mi>",
        "clock": "<mtext>{0}</mtext>",
        "number": "<mn>{0}</mn>",
        "scientific": "<mn>{0}</mn><mo>×</mo><msup><mn>10</mn><mn>{1}</mn></msup>",
        "indicator": "<mtext>[</mtext>{0}<mtext>&#8201;=&#8201;</mtext>{1}<mtext>]</mtext>",
    }

    def digits(self, value: float) -> Piece:
        piece = super().digits(value)
        return piece._replace(text=piece.text.replace("-", "−"))

    def letter(self, letter: Letter) -> str:
        symbol = f"<mi>{letter.letter}</mi>"
        return f"<msub>{symbol}<mn>{letter.subscript}</mn></msub>" if letter.subscript else symbol

    def word(self, name: str) -> str:
        printable = "".join(c if c.isprintable() else " " for c in name)
        return f'<mi mathvariant="normal">{escape(printable)}</mi>'


class Equations(NamedTuple):
    """The two sides, as markup, of each output and of each named step."""

    outputs: list[tuple[str, str]]
    steps: list[tuple[str, str]]
    shares: list[str]  # Beside the first steps, if those are terms.


def equations(model: Predictor) -> Equations:
    outputs, steps = (
        [(_math(f'{left}<mo form="infix">=</mo>'), _terms(right)) for left, right in sides]
        for sides in MathML().equations(model)
    )
    return Equations(outputs, steps, [])


def as_terms(model: Model) -> Equations:
    """The one output as the sum of its named terms, and then those, largest first."""
    terms, builder = model.terms, Builder()
    names = tuple(term.name for term in terms)
    printed = [Program.parse(str(term)) for term in terms]  # With each sign in its first factor.
    parts = Program.built(builder, [builder.include(program)[0] for program in printed])
    total = Program.parse(" + ".join(names))
    below = equations(Predictor(Formula.fixed(parts), model.encoding, names))
    above = equations(Predictor(Formula.fixed(total), Encoding.numeric(names), model.output_names))
    return Equations(above.outputs, below.outputs + below.steps, [*map(share_text, terms)])


def _terms(markup: str) -> str:
    """One <math> per term of a sum, since browsers break no line inside one."""
    terms = [""]
    for part in ElementTree.fromstring(f"<math>{markup}</math>"):
        if part.get("form") == "infix":
            terms.append("")
        terms[-1] += ElementTree.tostring(part, "unicode", short_empty_elements=False)
    return "<wbr>".join(map(_math, terms))


def _math(markup: str) -> str:
    return f'<math displaystyle="true">{markup}</math>'
