"""Reading units with Pint, and finding them in columns' names."""

import math
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cache
from tokenize import TokenError
from typing import Any, NamedTuple

lazy import pint
lazy from pint.util import string_preprocessor, to_units_container

from lingp.errors import LingpError
from lingp.tables.dates import Clock

_MOST_CHARACTERS, _LARGEST_POWER = 100, 12
_HEADER = re.compile(r"\S\s*(?:\((.+)\)|\[(.+)\])\s*$")
_BARE_POWER = re.compile(r"(?<=[^\W\d_])(-?\d)\b")  # As in kg/m3 or m s-1.
# Pint runs no text as code, but it would compute 9**9**9. So a number is one short exponent, or 1.
_POWER = re.compile(r"\*\* ?(?:-?\d\d?(?:\.\d+)?|\(-?\d\d?(?:\.\d+)?(?:/\d\d?)?\))(?![\d.]| *\*\*)")
_PRODUCT = re.compile(r"(?:[^\W\d]\w*+|1(?![\w.])|\*(?!\*)|[ /()%‰])*+")


class Unit(NamedTuple):
    """A reading x is (x + offset)·scale in SI."""

    symbols: Mapping[str, float]  # The user's own, with their exponents.
    dimensions: Mapping[str, float]
    scale: float = 1.0
    offset: float = 0.0


def read_unit(text: str, column: str) -> Unit:
    fault = "is not a unit"
    if isinstance(text, str) and len(text) <= _MOST_CHARACTERS:
        plain = string_preprocessor(_BARE_POWER.sub(r"**\1", text.strip().replace("−", "-")))
        try:
            if _PRODUCT.fullmatch(_POWER.sub(" ", plain)):
                return _parsed(plain)
        except pint.UndefinedUnitError as error:
            fault = f"has the unknown unit {error.unit_names[0]!r}"
        except LingpError as error:
            fault = str(error)
        # Pint's parser has no one exception for malformed text.
        except pint.PintError, ValueError, TypeError, ArithmeticError, AssertionError, TokenError:
            pass
    raise LingpError(
        f"{text!r:.60}, given for {column!r}, {fault}. Right ones are 'km/h', 'kg*m/s**2', '°C', "
        "'%' and '1'. A column may go without one."
    )


def with_clock_units(texts: Mapping[str, str], clocks: Mapping[str, Clock]) -> dict[str, str]:
    """Dates count in their clock's unit, so once any unit is given they have that one."""
    for name in texts.keys() & clocks.keys():
        given, own = (read_unit(text, name) for text in (texts[name], clocks[name].unit))
        if given.dimensions != own.dimensions or given.scale != own.scale:
            raise LingpError(
                f"{name!r} is counted in {clocks[name]}, so its unit cannot be {texts[name]!r}. "
                "Leave the unit out, or turn the column into numbers."
            )
    return {name: clock.unit for name, clock in clocks.items() if texts} | dict(texts)


def units_in_headers(columns: Iterable[str]) -> dict[str, str]:
    """For those columns whose names end in a unit, as `length (mm)` or `T [K]` do."""
    found = {}
    for column in columns:
        if match := _HEADER.search(column[-2 * _MOST_CHARACTERS :]):
            with suppress(LingpError):
                text = (match[1] or match[2]).strip()
                if read_unit(text, column).symbols:
                    found[column] = text
    return found


def unit_text(symbols: Mapping[str, float]) -> str:
    def product(sign: int) -> list[str]:
        sizes = ((symbol, f"{sign * e:.4g}") for symbol, e in symbols.items() if sign * e > 0)
        return [symbol if size == "1" else f"{symbol}**{size}" for symbol, size in sizes]

    above, below = "*".join(product(1)) or "1", "*".join(under := product(-1))
    return f"{above}/({below})" if len(under) > 1 else f"{above}/{below}" if under else above


def _parsed(text: str) -> Unit:
    registry = _registry()
    unit = registry.parse_units(text)
    parts: Any = to_units_container(unit)
    kinds: Any = unit.dimensionality
    if any(abs(exponent) > _LARGEST_POWER for exponent in parts.values()):
        raise LingpError(f"has a power beyond {_LARGEST_POWER}")
    zero, one, two = (float(registry.Quantity(x, unit).to_base_units().m) for x in (0.0, 1.0, 2.0))
    if not math.isclose(two - one, one - zero):
        raise LingpError("is logarithmic")
    scale = float(f"{one - zero:.12g}") if zero else one
    if not 1e-100 < scale < 1e100:
        raise LingpError("is too large or too small")
    symbols = {registry.get_symbol(name): float(e) for name, e in parts.items()}
    dimensions = {name: float(e) for name, e in kinds.items()}
    return Unit(symbols, dimensions, scale, round(zero / scale, 6))


@cache
def _registry() -> pint.UnitRegistry:
    return pint.UnitRegistry()
