"""A model as a graph, in which a shared step is one node with several arrows out."""

from typing import Literal, NamedTuple

from lingp.model.export.sharing import use_counts
from lingp.model.predictor import Predictor
from lingp.program.printing import format_number
from lingp.program.program import Program

FILLS = {
    "input": "#dbe9f6",
    "constant": "#ffffff",
    "step": "#eceef1",
    "shared": "#fbdfb8",
    "output": "#d5ecd9",
}
_LABELS = {"+": "sum", "-": "sum", "*": "×", "/": "÷", "**": "power", "neg": "negate", "sgn": "≥ 0"}
_SECOND_ROLES = {"-": "minus", "/": "divisor", "**": "exponent"}


class Arrow(NamedTuple):
    source: int  # An earlier node.
    role: str = ""  # Where operands differ in what they do.


class Node(NamedTuple):
    label: str
    kind: Literal["input", "constant", "step", "shared", "output"]
    arrows: tuple[Arrow, ...] = ()


def graph(model: Predictor) -> list[Node]:
    """Each use of an input or constant is a leaf, and a whole sum or product is a single node."""
    program = model.program
    uses = use_counts(program)
    clocks = model.encoding.clocks
    leaves = [
        Node(f"{v}, in {clocks[v]}" if v in clocks else v, "input") for v in program.variables
    ]
    names = {place: f"{name} = " for place, name in model.formula.names.items()}
    for place, value in enumerate(program.constants):
        leaves.append(Node(names.get(place, "") + format_number(value), "constant"))
    merged = {slot for slot in _continued_steps(program) if uses[slot] == 1}
    nodes: list[Node] = []
    stands_for: dict[int, list[Arrow]] = {}

    def add(node: Node) -> list[Arrow]:
        nodes.append(node)
        return [Arrow(len(nodes) - 1)]

    def use(slot: int) -> list[Arrow]:
        if slot < len(leaves):
            return add(leaves[slot])
        return stands_for.pop(slot) if slot in merged else stands_for[slot]

    for slot, (op, operands) in enumerate(program.steps, len(leaves)):
        arrows = [arrow for operand in operands for arrow in use(operand)]
        if op in _SECOND_ROLES:
            arrows[-1] = Arrow(arrows[-1].source, _SECOND_ROLES[op])
        if slot not in merged:
            label = _LABELS.get(op, op)
            arrows = add(Node(label, "shared" if uses[slot] > 1 else "step", tuple(arrows)))
        stands_for[slot] = arrows
    for name, slot in zip(model.output_names, program.outputs, strict=True):
        add(Node(name, "output", tuple(use(slot))))
    return nodes


def _continued_steps(program: Program) -> set[int]:
    """The sums that are part of a longer sum, and likewise the products."""
    families = [None] * program.first_step + [_LABELS.get(step.op) for step in program.steps]
    return {
        slot
        for op, operands in program.steps
        for slot in {"+": operands, "*": operands, "-": operands[:1]}.get(op, ())
        if families[slot] == _LABELS[op]
    }
