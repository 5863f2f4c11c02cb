"""Reading formulas, steps and custom operators from text, without ever running it."""

import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial, reduce
from typing import NamedTuple, NoReturn

from lingp.errors import LingpError
from lingp.kernels.operators import ALIASES, OPERATORS, SGN, operator_name
from lingp.program.builder import Builder
from lingp.program.printing import MAX_NESTING, PLAIN_NAME
from lingp.program.structure import Structure

MAX_CHARACTERS = 1_000_000
_SYMBOLS = ALIASES | {":=": "=", "\n": ";", "≥": ">=", "≤": "<="}
COMPARISONS = (">", ">=", "<", "<=")
_FUNCTIONS = tuple(filter(str.isalpha, OPERATORS))
_TOKEN = re.compile(
    rf"""(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?)
    | (?P<word>{PLAIN_NAME.pattern})
    | `(?P<quoted>(?:[^`]|``)*+)`
    | (?P<symbol>\*\*|[:<>]=|\S|\n)""",
    re.VERBOSE,
)


class Definition(NamedTuple):
    """A custom operator: `body` uses no variables but `arguments`."""

    arguments: tuple[str, ...]
    body: Structure


class _Token(NamedTuple):
    kind: str
    text: str
    position: int


def parse(text: str, definitions: Mapping[str, Definition]) -> Structure:
    return _Parser(text, definitions).program()


def parse_definitions(texts: Iterable[str]) -> dict[str, Definition]:
    """Read operators such as `gauss(x) = exp(-x**2)`; each may use those before it."""
    definitions: dict[str, Definition] = {}
    for text in [texts] if isinstance(texts, str) else texts:
        name, definition = _Parser(text, definitions).definition()
        definitions[name] = definition
    return definitions


def _tokens(text: str) -> Iterator[_Token]:
    depth = 0
    for match in _TOKEN.finditer(text):
        kind = str(match.lastgroup)
        if kind == "symbol":
            depth += (match[0] == "(") - (match[0] == ")")
            if match[0] != "\n" or depth == 0:
                yield _Token(_SYMBOLS.get(match[0], match[0]), match[0], match.start())
        else:
            yield _Token(kind, match[kind].replace("``", "`"), match.start())
    yield from [_Token("end", "", len(text))] * 2


class _Parser:
    """Recursive descent, with Python's precedence."""

    def __init__(self, text: str, definitions: Mapping[str, Definition]) -> None:
        if not isinstance(text, str):
            raise LingpError(f"a formula must be text, not {text!r:.40}")
        if len(text) > MAX_CHARACTERS:
            raise LingpError(f"a formula has at most {MAX_CHARACTERS:,} characters")
        self._definitions = definitions
        self._tokens = list(_tokens(text))[::-1]
        self._builder = Builder()
        self._named: dict[str, int] = {}
        self._nesting = 0

    def program(self) -> Structure:
        """Bare formulas are the outputs; without one, the last named step is."""
        outputs, last_step = [], []
        while self._tokens[-1].kind != "end":
            if self._take(";"):
                continue
            if self._tokens[-1].kind in ("word", "quoted") and self._tokens[-2].kind == "=":
                name, _ = self._tokens.pop().text, self._tokens.pop()
                self._named[name] = self._compared(self._sum())
                last_step = [self._named[name]]
            else:
                outputs.append(self._compared(self._sum()))
            if self._tokens[-1].kind not in (";", "end"):
                self._fail("an operator such as * or +")
        if not outputs and not last_step:
            raise LingpError("the formula is empty")
        return Structure.from_nodes(
            self._builder.nodes(), outputs or last_step, self._builder.names
        )

    def definition(self) -> tuple[str, Definition]:
        example = "a definition such as gauss(x) = exp(-x**2)"
        name = self._expect("word", example).text
        self._expect("(", example)
        arguments = [self._expect("word", "an argument's name").text]
        while self._take(","):
            arguments.append(self._expect("word", "an argument's name").text)
        self._expect(")", "')'")
        self._expect("=", example)
        body = self.program()
        # The later operators are those that users used to define for themselves.
        if operator_name(name) in _FUNCTIONS and OPERATORS[operator_name(name)].code <= SGN:
            raise LingpError(f"the operator {name} is built in and cannot be defined again")
        if sorted(body.variables) != sorted(arguments) or len(body.outputs) > 1:
            raise LingpError(f"{name} must be one formula that uses its arguments and no others")
        return name, Definition(tuple(arguments), body)

    def _compared(self, left: int) -> int:
        """a >= b is sgn(a - b), and a < b is 1 less that. A chain is the product of its links."""
        step, links = self._builder.step, []
        while token := self._take(*COMPARISONS):
            right = self._sum()
            a, b = (left, right) if token.kind in (">=", "<") else (right, left)
            holds = step("sgn", step("-", a, b))
            links.append(
                holds if "=" in token.kind else step("-", self._builder.constant(1), holds)
            )
            left = right
        return reduce(partial(step, "*"), links) if links else left

    def _sum(self) -> int:
        return self._chain(("+", "-"), self._product)

    def _product(self) -> int:
        return self._chain(("*", "/"), self._signed)

    def _chain(self, symbols: tuple[str, ...], operand: Callable[[], int]) -> int:
        node = operand()
        while token := self._take(*symbols):
            node = self._builder.step(token.kind, node, operand())
        return node

    def _signed(self) -> int:
        self._nesting += 1
        if self._nesting > MAX_NESTING:
            raise LingpError(f"a formula nests at most {MAX_NESTING} deep; write it as steps")
        sign = self._take("-", "+")
        node = self._signed() if sign else self._power()
        self._nesting -= 1
        if not sign or sign.kind == "+":
            return node
        value = self._builder.value_of(node)
        return self._builder.step("neg", node) if value is None else self._builder.constant(-value)

    def _power(self) -> int:
        base = self._atom()
        if not self._take("**"):
            return base
        exponent = self._signed()
        if self._builder.value_of(exponent) == 2:
            return self._builder.step("square", base)
        return self._builder.step("**", base, exponent)

    def _atom(self) -> int:
        if self._take("("):
            node = self._compared(self._sum())
            self._expect(")", "')'")
            return node
        token = self._take("number", "word", "quoted") or self._fail("a number, a name or '('")
        if token.kind == "number":
            return self._builder.constant(float(token.text))
        if token.kind == "word" and self._take("("):
            return self._call(token)
        if token.text in self._named:
            return self._named[token.text]
        if token.kind == "word" and token.text == "pi":
            return self._builder.constant(math.pi)
        return self._builder.variable(token.text)

    def _call(self, token: _Token) -> int:
        arguments = [self._compared(self._sum())]
        while self._take(","):
            arguments.append(self._compared(self._sum()))
        self._expect(")", "')'")
        place = f"formula, character {token.position + 1}"
        custom = self._definitions.get(token.text)
        name = operator_name(token.text)
        if custom is None and name not in OPERATORS:
            known = ", ".join([*_FUNCTIONS, *self._definitions])
            raise LingpError(f"{place}: unknown function {token.text[:40]!r}; use one of {known}")
        arity = len(custom.arguments) if custom else OPERATORS[name].arity
        if len(arguments) != arity:
            raise LingpError(f"{place}: {token.text} takes {arity} argument(s)")
        if custom is None:
            return self._builder.step(name, *arguments)
        given = dict(zip(custom.arguments, arguments, strict=True))
        return self._builder.include(custom.body, [given[v] for v in custom.body.variables])[0]

    def _take(self, *kinds: str) -> _Token | None:
        return self._tokens.pop() if self._tokens[-1].kind in kinds else None

    def _expect(self, kind: str, wanted: str) -> _Token:
        return self._take(kind) or self._fail(wanted)

    def _fail(self, wanted: str) -> NoReturn:
        token = self._tokens[-1]
        found = "the end" if token.kind == "end" else repr(token.text[:40])
        raise LingpError(
            f"formula, character {token.position + 1}: expected {wanted}, found {found}"
        )
