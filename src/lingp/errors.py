"""The one exception that lingp raises for bad input, and its warning."""

from numbers import Integral


class LingpError(ValueError):
    """Bad input. The message is one line that names the place and, where it can, the fix."""


class DoubtfulFit(UserWarning):
    """A user's form or requirement was fitted, but see the model's `doubts` or `objections`."""


def whole_number(name: str, value: object, least: int, most: int) -> int:
    """The value as an int, or an error that names it and its range."""
    if not isinstance(value, Integral) or not least <= int(value) <= most:
        raise LingpError(f"{name} must be a whole number from {least:,} to {most:,}, not {value!r}")
    return int(value)
