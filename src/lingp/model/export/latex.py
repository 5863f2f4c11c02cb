"""A model as LaTeX mathematics, for amsmath or a notebook."""

import re
from functools import partial

import sympy
from anyascii import anyascii

from lingp.model.export.operators import function_forms
from lingp.model.export.typeset import GREEK, Letter, Typeset
from lingp.model.predictor import Predictor

_MACROS = {letter: rf"\{name}" for name, letter in GREEK.items()}
_SPECIAL = {
    **{letter: f"{{{macro}}}" for letter, macro in _MACROS.items()},
    **{character: rf"\{character}" for character in "#$%&_{} "},
    **{character: f"{{{character}}}" for character in "+*=<>,;:|[]"},
    "\\": r"{\backslash}",
    "^": r"\hat{\ }",
    "~": r"{\sim}",
    "π": r"{\pi}",
    "µ": r"{\mu}",
}
# What pdfLaTeX cannot set without more packages: all but ASCII, most of Latin-1, and our macros.
_FOREIGN = re.compile(f"[^\\0-\\xff{''.join(_MACROS)}π]|[ÐðÞþ«»]")


class Latex(Typeset):
    functions = function_forms(
        partial(sympy.latex, ln_notation=True, inv_trig_style="full"),
        exp=r"\exp{{\left({0} \right)}}",
        min=r"\min{{\left({0}, {1} \right)}}",
        max=r"\max{{\left({0}, {1} \right)}}",
        sgn=r"\left[{0} \geq 0\right]",
    )
    forms = {
        **Typeset.forms,
        "*": r"{0} \cdot {1}",
        "times": r"{0}\,{1}",
        "/": r"\frac{{{0}}}{{{1}}}",
        "**": "{0}^{{{1}}}",
        "group": r"\left({0}\right)",
        "pi": r"\pi",
        "number": "{0}",
        "clock": r"\text{{{0}}}",
        "scientific": r"{0} \times 10^{{{1}}}",
        "indicator": r"\left[{0} = {1}\right]",
    }

    def letter(self, letter: Letter) -> str:
        symbol = _MACROS.get(letter.letter, letter.letter)
        return f"{symbol}_{{{letter.subscript}}}" if letter.subscript else symbol

    def word(self, name: str) -> str:
        text = re.sub(r"[^A-Za-z0-9()./!?@]", lambda match: _escape(match[0]), name)
        return rf"\mathrm{{{text}}}"


class _PortableLatex(Latex):
    """Names in other scripts are in Latin letters, with a prime where two would look alike."""

    def __init__(self) -> None:
        self._spelt: dict[str, str] = {}

    def word(self, name: str) -> str:
        if name not in self._spelt:
            text = super().word(_FOREIGN.sub(lambda match: anyascii(match[0]) or "?", name))
            while text in self._spelt.values():
                text = f"{{{text}'}}"
            self._spelt[name] = text
        return self._spelt[name]


def write(model: Predictor, any_script: bool = False) -> str:
    """A notebook can show `any_script`, unlike a plain LaTeX document."""
    outputs, steps = (Latex() if any_script else _PortableLatex()).equations(model)
    if len(outputs) == 1 and not steps:
        return outputs[0][1]
    lines = " \\\\\n".join(f"{left} &= {right}" for left, right in (*steps, *outputs))
    return f"\\begin{{aligned}}\n{lines}\n\\end{{aligned}}"


def _escape(character: str) -> str:
    if character in _SPECIAL:
        return _SPECIAL[character]
    return rf"\text{{{character}}}" if character.isprintable() else r"\ "
