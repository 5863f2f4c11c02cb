"""The genetic operators of Montaña, Borges, Alonso and Crespo, on `Program`.

They run the same compiled code as the genetic search. A parent's one output must be its last
step. Children keep their dead steps, which `simplified()` removes. Steps are counted from 1.
"""

from collections.abc import Iterable, Sequence

import numpy as np

from lingp.errors import LingpError, whole_number
from lingp.kernels.operators import OPERATORS
from lingp.kernels.rng import new_state
from lingp.program import variation_kernels as compiled
from lingp.program.program import Program
from lingp.program.structure import MAX_STEPS
from lingp.program.terminals import Terminals

Seed = int | np.random.Generator | None
Children = tuple[Program, Program]
ARITHMETIC = ("+", "-", "*", "/")


def from_steps(steps: Sequence[str]) -> Program:
    """A program of exactly these steps, such as ["x + y", "u1 * u1"]; u1 is the first step.

    Unlike `Program.parse`, it keeps dead and repeated steps where they stand.
    """
    if isinstance(steps, str) or not steps:
        raise LingpError('give the steps as a list, such as ["x + y", "u1 * u1"]')
    lines = [Program.parse(text) for text in steps]
    number_of = {f"u{number}": number for number in range(1, len(lines) + 1)}
    for number, line in enumerate(lines, 1):
        if len(line.steps) != 1 or line.outputs != (line.first_step,):
            raise LingpError(f"step {number} must be one operator on names and numbers")
    named = Terminals().including(lines)
    terminals = Terminals(tuple(v for v in named.variables if v not in number_of), named.constants)
    slot_of = {name: terminals.first_step + number - 1 for name, number in number_of.items()}
    slot_of |= {name: slot for slot, name in enumerate(terminals.variables)}
    constant_slots = range(len(terminals.variables), terminals.first_step)
    slots = np.array([*(slot_of[name] for name in named.variables), *constant_slots])
    rows = np.concatenate([named.encode(line) for line in lines])
    rows[:, 1:] = slots[rows[:, 1:]]
    return terminals.decode(rows)


def random_program(
    variables: Iterable[str],
    length: int,
    *,
    constants: Iterable[float] = (),
    operators: Iterable[str] = ARITHMETIC,
    seed: Seed = None,
) -> Program:
    """Steps with uniformly drawn operators, on uniformly drawn terminals and earlier steps."""
    terminals = Terminals(tuple(variables), tuple(map(float, constants)))
    if terminals.first_step == 0:
        raise LingpError("a program needs at least one variable or constant")
    whole_number("length", length, 1, MAX_STEPS)
    pool = compiled.new_pool(1, length)
    pool.lengths[0] = length
    compiled.randomise(pool, _alphabet(terminals, operators), _state(seed))
    return terminals.decode(pool.steps[0])


def slp_crossover(
    first: Program,
    second: Program,
    *,
    roots: tuple[int, int] | None = None,
    ends: tuple[int, int] | None = None,
    seed: Seed = None,
) -> Children:
    """Algorithm 1.2. The first child is `second` with a block of `first`; the other, the reverse.

    A block is what step k of the donor needs, and it replaces the receiver's steps up to l.
    `roots` holds each child's k and `ends` its l; they are random unless given. A block that is
    longer than the receiver replaces all of it.
    """
    terminals, random = _terminals(first, second), np.random.default_rng(seed)
    if ends is not None and roots is None:
        raise LingpError("ends needs roots too, since a block's size limits where it can end")
    (k1, k2), (l1, l2) = roots or (None, None), ends or (None, None)
    return (
        _transplant(terminals, first, second, k1, l1, random),
        _transplant(terminals, second, first, k2, l2, random),
    )


def one_point_crossover(first: Program, second: Program, *, seed: Seed = None) -> Children:
    """Swap the steps before a random cut."""
    return _exchange(compiled.ONE_POINT, first, second, seed)


def two_point_crossover(first: Program, second: Program, *, seed: Seed = None) -> Children:
    """Swap the steps between two random cuts."""
    return _exchange(compiled.TWO_POINT, first, second, seed)


def uniform_crossover(first: Program, second: Program, *, seed: Seed = None) -> Children:
    """Swap the steps at each position with probability ½."""
    return _exchange(compiled.UNIFORM, first, second, seed)


def slp_mutation(program: Program, *, seed: Seed = None) -> Program:
    """Algorithm 1.3: one operand becomes one of the program's terminals or an earlier step."""
    terminals = _terminals(program)
    steps = terminals.encode(program)
    compiled.mutate(steps, len(steps), _alphabet(terminals, ARITHMETIC), _state(seed))
    return terminals.decode(steps)


def length_mutation(
    program: Program, *, operators: Iterable[str] = ARITHMETIC, seed: Seed = None
) -> Program:
    """Insert a random step or delete one, as the search does when lengths evolve."""
    terminals, length = _terminals(program), len(program.steps)
    steps = terminals.encode(program, length + 1)
    length = compiled.resize(steps, length, _alphabet(terminals, operators), _state(seed))
    return terminals.decode(steps[:length])


def _transplant(
    terminals: Terminals,
    donor: Program,
    receiver: Program,
    k: int | None,
    end: int | None,
    random: np.random.Generator,
) -> Program:
    k = int(random.integers(len(donor.steps))) + 1 if k is None else k
    whole_number("a root", k, 1, len(donor.steps))
    block, nodes, roots = terminals.encode(donor), terminals.nodes(k), np.zeros(1, np.int64)
    size = compiled.find_block(block, k, nodes, roots, terminals.first_step)
    steps = terminals.encode(receiver, size)
    end = int(random.integers(size, len(steps) + 1)) if end is None else end
    whole_number(f"the end of a block of {size} step(s)", end, size, len(steps))
    compiled.place_block(nodes, terminals.first_step, k, steps, end - size)
    return terminals.decode(steps)


def _exchange(kind: int, first: Program, second: Program, seed: Seed) -> Children:
    terminals = _terminals(first, second)
    left, right = terminals.encode(first), terminals.encode(second)
    compiled.exchange(kind, left, right, min(len(left), len(right)), _state(seed))
    return terminals.decode(left), terminals.decode(right)


def _terminals(*parents: Program) -> Terminals:
    for parent in parents:
        if not parent.steps or parent.outputs != (parent.first_step + len(parent.steps) - 1,):
            raise LingpError("a parent must have steps, and its last step as its only output")
    return Terminals().including(parents)


def _alphabet(terminals: Terminals, operators: Iterable[str]) -> compiled.Alphabet:
    names = list(operators)
    if not names or not set(names) <= OPERATORS.keys():
        raise LingpError(f"operators must be some of {', '.join(OPERATORS)}, not {names}")
    opcodes = np.array([OPERATORS[name].code for name in names], np.int64)
    count = terminals.first_step
    return compiled.Alphabet(opcodes, first_step=count, offered=count, terminal_odds=count)


def _state(seed: Seed) -> np.ndarray:
    return new_state(int(np.random.default_rng(seed).integers(2**63)))
