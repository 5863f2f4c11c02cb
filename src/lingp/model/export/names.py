"""Users' names in generated code: as identifiers that we make, or as quoted text."""

import re
import unicodedata
from collections.abc import Collection, Iterable

from lingp.model.predictor import Predictor
from lingp.program.printing import step_names

_LONGEST_IDENTIFIER = 40


def offered_step_names(model: Predictor) -> list[str]:
    """u1, u2, ..., unlike any input or output."""
    names = (*model.program.variables, *model.output_names, *model.formula.names.values())
    return step_names(model.program, [name.replace("_", "") for name in names])


def identifiers(names: Iterable[str], reserved: Collection[str], prefix: str = "") -> list[str]:
    """Distinct ASCII identifiers that resemble the names. One that needs no change keeps it."""
    wanted = [(prefix + name, prefix + _plain(name, bool(prefix))) for name in names]
    kept = {name for name, plain in wanted if name == plain and name not in reserved}
    taken, found = {*reserved, *kept}, []
    for name, plain in wanted:
        identifier, count = plain, 1
        while name not in kept and identifier in taken:
            count += 1
            identifier = f"{plain}_{count}"
        taken.add(identifier)
        found.append(identifier)
    return found


def describe_inputs(model: Predictor, spelt: Iterable[str]) -> list[str]:
    """A line of printable ASCII for each input: its column, and the range it was fitted on."""
    lines = []
    for identifier, name in zip(spelt, model.program.variables, strict=True):
        column, level = model.encoding.source(name)
        if level is not None:
            known = model.encoding.levels_of(column) or ()
            others = ", ".join(ascii(other) for other in known if other != level) or "nothing"
            lines.append(
                f"{identifier}: 1 if column {column!a} is {level!a}, 0 for {others}, else NaN"
            )
            continue
        line = f"{identifier}: column {column!a}"
        if name in model.encoding.lookups:
            line = f"{identifier}: a constant for each value of column {column!a}"
        if clock := model.encoding.clocks.get(column):
            line += f" in {clock}"
            line += f", or (Unix time {-clock.start:+.0f})/{clock.size:.0f}" * bool(clock.origin)
        if name in model.ranges:
            line += ", fitted on {:g} to {:g}".format(*model.ranges[name])
        lines.append(line)
    return lines


def can_hide_a_gap(model: Predictor) -> bool:
    """Whether a NaN input may give a number, as in 1**NaN and NaN**0."""
    program = model.program
    harmless = {slot for slot, c in enumerate(program.constants, len(program.variables)) if c}
    return bool(program.variables) and any(
        op == "**" and operands[1] not in harmless for op, operands in program.steps
    )


def _plain(name: str, may_start_with_digit: bool) -> str:
    letters = unicodedata.normalize("NFKD", name[:_LONGEST_IDENTIFIER])
    spelt = "".join(map(_spell, letters))
    plain = "_".join(re.findall("[A-Za-z0-9]+", spelt)) or "x"
    return f"x{plain}" if plain[0].isdigit() and not may_start_with_digit else plain


def _spell(character: str) -> str:
    """Greek letters by name, and no accents."""
    description = unicodedata.name(character, "")
    if description.startswith("GREEK"):
        return description.split()[-1].lower()
    return "" if unicodedata.combining(character) else character
