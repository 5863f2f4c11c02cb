"""What LaTeX and MathML have in common: fractions, raised exponents and symbols for names."""

import re
import unicodedata
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from lingp.model.export.language import Language
from lingp.model.export.names import offered_step_names
from lingp.model.export.sharing import Limits
from lingp.model.predictor import Predictor
from lingp.program.notation import ATOM, FRACTION, POWER, PRODUCT, Piece
from lingp.program.printing import format_number

# Without pi, which is the constant, and the letters that look like Latin ones.
_SMALL = "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi rho sigma tau"
_SMALL += " upsilon phi chi psi omega"
_CAPITAL = "Gamma Delta Theta Lambda Xi Sigma Phi Psi Omega"
GREEK = {
    name: unicodedata.lookup(f"GREEK {case} LETTER {name.replace('ambda', 'amda')}")
    for case, names in (("SMALL", _SMALL), ("CAPITAL", _CAPITAL))
    for name in names.split()
}
_LETTER = re.compile(
    rf"({'|'.join(GREEK)}|[A-Za-z{''.join(GREEK.values())}])(?:_?([0-9]+)|_([A-Za-z]))?"
)
_LOOKS_LIKE_ARITHMETIC = re.compile(r"[^(\[]*[+*/]|[-\d.]+$")  # a/b, but not speed (m/s).


class Letter(NamedTuple):
    letter: str
    subscript: str


def _letters(names: Sequence[str]) -> list[Letter | None]:
    """Names such as x0, k_B and theta as letters; None for other names and for look-alikes."""
    found = [
        match and Letter(GREEK.get(match[1], match[1]), match[2] or match[3] or "")
        for match in map(_LETTER.fullmatch, names)
    ]
    counts = Counter(found)
    return [letter if counts[letter] == 1 else None for letter in found]


class Typeset(Language, ABC):
    """Adds the forms "number", "scientific", "indicator", "clock" and "times" (number, factor)."""

    limits = Limits(repeated=10)

    def digits(self, value: float) -> Piece:
        mantissa, _, exponent = format_number(value).partition("e")
        if exponent:
            return Piece(self.forms["scientific"].format(mantissa, int(exponent)), PRODUCT)
        return Piece(self.forms["number"].format(mantissa))

    def power(self, base: Piece, exponent: Piece) -> Piece:
        base = self.within(base, ATOM)
        return Piece(self.forms["**"].format(base.text, exponent.text), POWER, numeral=base.numeral)

    def infix(self, op: str, left: Piece, right: Piece) -> Piece:
        if op == "/":
            return Piece(self.forms[op].format(left.text, right.text), FRACTION, numeral=True)
        if op != "*":
            return super().infix(op, left, right)
        left, right = self.within(left, PRODUCT), self.following(right, PRODUCT)
        form = "times" if left.value is not None and not right.numeral else "*"
        text = self.forms[form].format(left.text, right.text)
        value = left.value and right.value and left.value * right.value
        return left._replace(text=text, precedence=PRODUCT, value=value)

    def symbols(self, names: Sequence[str]) -> list[str]:
        """The names of a formula's inputs, outputs and steps, no two alike."""
        return [
            self.word(name) if letter is None else self.letter(letter)
            for name, letter in zip(names, _letters(names), strict=True)
        ]

    def equations(self, model: Predictor) -> tuple[list[tuple[str, str]], list[tuple[str, str]]]:
        """The left and right sides of the outputs, and those of the named steps."""
        variables, count = model.program.variables, len(model.output_names)
        own = model.formula.names
        spelt = self.symbols(
            [*model.output_names, *variables, *own.values(), *offered_step_names(model)]
        )
        inputs = spelt[count : count + len(variables)]
        for index, (column, level) in enumerate(map(model.encoding.source, variables)):
            if level is not None:
                inputs[index] = self.forms["indicator"].format(self.word(column), self.word(level))
            elif _LOOKS_LIKE_ARITHMETIC.match(variables[index]):
                inputs[index] = self.forms["group"].format(inputs[index])
        rest = spelt[count + len(variables) :]
        steps, outputs = self.write(
            model.program, inputs, rest[len(own) :], zip(own, rest, strict=False)
        )
        clocks = [model.encoding.clocks.get(name) for name in variables]
        steps += [
            (left, self.forms["clock"].format(c))
            for left, c in zip(inputs, clocks, strict=True)
            if c
        ]
        return list(zip(spelt, outputs, strict=False)), steps

    @abstractmethod
    def letter(self, letter: Letter) -> str:
        """An italic letter, perhaps with a subscript."""

    @abstractmethod
    def word(self, name: str) -> str:
        """Any text, upright."""
