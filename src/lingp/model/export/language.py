"""Writing a program in another language, with its operations in the same order."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from lingp.model.export.sharing import Limits, named_steps
from lingp.program.notation import Notation, Piece
from lingp.program.program import Program


class Listing(NamedTuple):
    steps: list[tuple[str, str]]  # Name and expression.
    outputs: list[str]


class Language(Notation):
    """A notation in which shared and large steps get a line of their own."""

    limits = Limits()

    def write(
        self,
        program: Program,
        variables: Sequence[str],
        names: Sequence[str],
        constants: Iterable[tuple[int, str]] = (),
    ) -> Listing:
        """`variables` are already spelt in this language, as are the `names` offered for steps.

        So are the names of `constants`, with their places. These are the first steps.
        """
        named = dict(zip(named_steps(program, self.limits), names, strict=False))
        pieces = [
            *map(Piece, variables),
            *(self.number(c)._replace(constant=True) for c in program.constants),
        ]
        steps = []
        for place, name in constants:
            steps.append((name, pieces[len(variables) + place].text))
            pieces[len(variables) + place] = Piece(name, constant=True)
        for slot, (op, operands) in enumerate(program.steps, program.first_step):
            piece = self.step(op, *(pieces[operand] for operand in operands))
            if slot in named:
                steps.append((named[slot], piece.text))
                piece = Piece(named[slot], value=piece.value)
            pieces.append(piece._replace(constant=all(pieces[slot].constant for slot in operands)))
        return Listing(steps, [pieces[slot].text for slot in program.outputs])
