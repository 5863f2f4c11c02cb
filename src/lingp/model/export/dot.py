"""A model in Graphviz's DOT language."""

from lingp.model.export.graph import FILLS, graph
from lingp.model.predictor import Predictor

_ESCAPES = str.maketrans(
    {"\\": "\\\\", '"': '\\"', "&": "&amp;", **dict.fromkeys(map(chr, range(32)), " ")}
)


def write(model: Predictor) -> str:
    lines = [
        "rankdir=LR;",
        'node [shape=box, style="rounded,filled", fontname="Helvetica"];',
        'edge [fontname="Helvetica", fontsize=9];',
    ]
    for index, node in enumerate(graph(model)):
        label = node.label.translate(_ESCAPES)
        lines.append(f'n{index} [label="{label}", fillcolor="{FILLS[node.kind]}"];')
        for source, role in node.arrows:
            lines.append(f"n{source} -> n{index}" + (f' [label="{role}"];' if role else ";"))
    return "digraph model {\n" + "".join(f"    {line}\n" for line in lines) + "}"
