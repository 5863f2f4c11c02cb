"""The records that an annealing chain works on."""

import numpy as np

from lingp.kernels.jit import helper, inlined
from lingp.kernels.nodes import NODE, compact
from lingp.kernels.operators import ADD, OPCODES, PARAMETER
from lingp.kernels.tape import TAPE, Record
from lingp.scoring.cost import PRICES, cost_of

MAX_NODES = 384
MAX_TERMS = 48
MAX_PARAMETERS = 48
MAX_OUTPUTS = 64
MAX_BASIS = 1 + MAX_TERMS + MAX_PARAMETERS
MAX_MACRO_NODES = 256
MENU = 256  # Entries in each table of weighted choices.

_GENOME_FIELDS = [
    ("count", np.int64),
    ("term_count", np.int64),
    ("error", np.float64),  # Leave-one-out, as a share of the target's variance.
    ("cost", np.float64),
    ("terms", np.int64, MAX_TERMS),
    ("nodes", NODE, MAX_NODES),
]

# A program and the steps (terms) that the linear read-out uses.
GENOME = np.dtype(_GENOME_FIELDS, align=True)

# A genome fitted to the sample. Index 0 of the read-out is the intercept; term k has index k + 1.
FIT = np.dtype(
    [
        ("tape", TAPE),
        *_GENOME_FIELDS,
        ("basis", np.int64),  # Address of Q, where the weighted terms are QR.
        ("residuals", np.int64),
        ("squared_error", np.float64),
        ("surcharge", np.float64),  # The part of the cost that depends on the data.
        ("spoiled", np.bool_),  # An edit ran out of room or used an operator that is not allowed.
        ("triangle", np.float64, (MAX_BASIS, MAX_BASIS)),  # R transposed.
        ("loners", np.float64, (1 + MAX_TERMS, 1 + MAX_TERMS)),  # Unit rows of R's inverse.
        ("shares", np.float64, (1 + MAX_TERMS, MAX_OUTPUTS)),  # The targets along those rows.
        ("weights", np.float64, (1 + MAX_TERMS, MAX_OUTPUTS)),
        ("savings", np.float64, MAX_TERMS),  # The cost that dropping each term would save.
    ],
    align=True,
)

RULES = np.dtype(
    [
        ("prices", PRICES),
        ("allowed", np.uint8, OPCODES),
        ("forbidden_inside", np.int64, OPCODES),  # Bit masks of opcodes.
        ("max_size", np.int64),
        ("unary", np.int64, MENU),
        ("binary", np.int64, MENU),
        ("bends", np.int64, MENU),
        ("quick_edits", np.int64, MENU),
        ("fitted_edits", np.int64, MENU),
        ("macro_count", np.int64),
        ("macro_starts", np.int64, MAX_MACRO_NODES + 1),
        ("macros", NODE, MAX_MACRO_NODES),
    ],
    align=True,
)

CHAIN = np.dtype(
    [
        ("rules", RULES),
        ("random", np.uint64, 4),
        ("columns", np.int64),
        ("outputs", np.int64),
        ("real_rows", np.int64),  # The rest are padding of weight 0.
        ("targets", np.int64),  # Address of the targets times the root weights.
        ("scratch", np.int64),  # Address of three spare rows.
        ("penalty", np.float64),  # λ in log(error) + λ·cost.
        ("most_cost", np.float64),
        ("temperature", np.float64),
        ("fitted_share", np.float64),
        ("budget", np.int64),  # In passes over the sample.
        ("passes", np.int64),
        ("candidates", np.int64),
        ("path", np.int64, MAX_NODES),
        ("parameters", np.int64, MAX_PARAMETERS),
        ("coordinates", np.float64, MAX_BASIS),
        ("pulls", np.float64, MAX_OUTPUTS),
        ("curvature", np.float64, (MAX_PARAMETERS, MAX_PARAMETERS)),
        ("factor", np.float64, (MAX_PARAMETERS, MAX_PARAMETERS)),
        ("gradient", np.float64, MAX_PARAMETERS),
        ("step", np.float64, MAX_PARAMETERS),
        ("origin", np.float64, MAX_PARAMETERS),
    ],
    align=True,
)


@inlined
def copy_genome(source: Record, target: Record) -> None:
    """Copy without dead steps, and with equal steps merged."""
    target.term_count = source.term_count
    for k in range(source.term_count):
        target.terms[k] = source.terms[k]
    target.count = compact(
        source.nodes, source.count, target.terms, source.term_count, target.nodes
    )


@helper
def total_cost(chain: Record, fit: Record) -> float:
    """The terms' cost and their read-out weights'."""
    prices = chain.rules.prices
    read_out = fit.term_count * (chain.outputs * prices.leaves[PARAMETER] + prices.steps[0, ADD])
    return (
        fit.surcharge + read_out + cost_of(fit.nodes, fit.count, fit.terms, fit.term_count, prices)
    )
