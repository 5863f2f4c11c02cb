"""Infix arithmetic with the fewest brackets, for our own text and for every export."""

import math
from collections.abc import Mapping
from typing import NamedTuple

SUM, PRODUCT, FRACTION, POWER, ATOM = range(5)


class Piece(NamedTuple):
    """A written expression."""

    text: str
    precedence: int = ATOM
    value: float | None = None  # Of a number, and of simple arithmetic on numbers.
    signed: bool = False  # Whether it begins with a minus,
    numeral: bool = False  # or with a digit or a fraction.
    constant: bool = False  # Whether it has no variable.
    nesting: int = 1  # How deep our parser would recurse.


class Notation:
    """Infix arithmetic. A language overrides the forms, which are `str.format` templates."""

    functions: Mapping[str, str] = {}
    forms: Mapping[str, str] = {
        "+": "{0} + {1}",
        "-": "{0} - {1}",
        "*": "{0}*{1}",
        "/": "{0}/{1}",
        "**": "{0}**{1}",
        "neg": "-{0}",
        "group": "({0})",
        "pi": repr(math.pi),
    }

    def number(self, value: float) -> Piece:
        if math.copysign(1, value) < 0:
            return self.step("neg", self.number(-value))
        if value == math.pi:
            return Piece(self.forms["pi"], value=value)
        return self.digits(value)._replace(value=value, numeral=True)

    def digits(self, value: float) -> Piece:
        """A number from 0 up."""
        return Piece(repr(float(value)))

    def step(self, op: str, *operands: Piece) -> Piece:
        first, last = operands[0], operands[-1]
        if op in self.functions:
            text = self.functions[op].format(*(operand.text for operand in operands))
            return Piece(text, nesting=max(first.nesting, last.nesting) + 1)
        if op == "neg":
            operand, value = self.negated(first), first.value and -first.value
            text = self.forms[op].format(operand.text)
            return Piece(text, PRODUCT, value, signed=True, nesting=operand.nesting + 1)
        if op == "square":
            return self.step("**", first, self.number(2.0))
        if op == "**":
            return self.power(first, last)
        if op == "/" and first.value is not None and last.value:
            return self.infix(op, first, last)._replace(value=first.value / last.value)
        return self.infix(op, first, last)

    def negated(self, operand: Piece) -> Piece:
        """The operand as it follows a minus sign."""
        return self.following(operand, PRODUCT)

    def power(self, base: Piece, exponent: Piece) -> Piece:
        base, exponent = self.within(base, ATOM), self.within(exponent, ATOM)
        text = self.forms["**"].format(base.text, exponent.text)
        return Piece(text, POWER, nesting=max(base.nesting, exponent.nesting + 1))

    def infix(self, op: str, left: Piece, right: Piece) -> Piece:
        precedence = SUM if op in ("+", "-") else PRODUCT
        left, right = self.within(left, precedence), self.following(right, precedence + 1)
        text = self.forms[op].format(left.text, right.text)
        nesting = max(left.nesting, right.nesting)
        return left._replace(text=text, precedence=precedence, value=None, nesting=nesting)

    def within(self, piece: Piece, precedence: int) -> Piece:
        """The piece, in brackets if it binds less tightly."""
        if piece.precedence >= precedence:
            return piece
        text = self.forms["group"].format(piece.text)
        return Piece(text, value=piece.value, nesting=piece.nesting + 1)

    def following(self, piece: Piece, precedence: int) -> Piece:
        """Like `within`, and no sign may follow an operator."""
        return self.within(piece, ATOM if piece.signed else precedence)
