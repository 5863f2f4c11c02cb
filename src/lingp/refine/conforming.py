"""Final constants with which a formula is proved to meet the requirements."""

import math

import numpy as np

from lingp import deadline
from lingp.kernels.operators import CONSTANT
from lingp.knowledge.probes import Probes
from lingp.refine.draft import Draft, Scorer
from lingp.refine.rounding import rounded
from lingp.scoring.constrained import fit_within
from lingp.scoring.newton import parameters_of

_PROOFS, _STEPS = 4, 12


def conformed(scorer: Scorer, draft: Draft, allowance: float = 0.0) -> np.ndarray | None:
    """The nodes, refitted wherever a proof fails and rounded within `allowance`; or None."""
    requirements, nodes, outputs = scorer.grammar.requirements, draft.nodes.copy(), draft.outputs
    if (probes := requirements.probes) is None:
        return nodes
    for _ in deadline.in_time(range(_PROOFS), 1):
        if not _meet(scorer, probes, nodes, outputs):
            return None
        if (doubt := requirements.doubt(scorer.program(nodes, outputs))) is None:
            break
        probes = Probes.joined([probes, doubt])
    else:
        return None
    for share in (1.0, 1e-4) if allowance else ():
        short = _rounded(scorer, probes, draft._replace(nodes=nodes), share * allowance)
        if requirements.doubt(scorer.program(short, outputs)) is None:
            return short
    return nodes


def _rounded(scorer: Scorer, probes: Probes, draft: Draft, allowance: float) -> np.ndarray:
    """One parameter at a time. The later ones make up for it, or else it keeps more digits."""
    nodes, outputs = draft.nodes.copy(), draft.outputs
    for node in parameters_of(nodes):
        trial, whole = nodes.copy(), draft.nodes.copy()
        whole["value"] = nodes["value"]
        trial["value"][node] = rounded(draft._replace(nodes=whole), allowance)["value"][node]
        trial["op"][node] = nodes["op"][node] = CONSTANT
        if _meet(scorer, probes, trial, outputs):
            nodes = trial
            continue
        value = float(nodes["value"][node])
        for digits in range(4, 18):  # With 17 it is the value itself.
            nodes["value"][node] = float(f"{value:.{digits}g}")
            if probes.are_met(nodes, outputs, scorer.sample.names):
                break
    nodes["op"] = draft.nodes["op"]
    return nodes


def _meet(scorer: Scorer, probes: Probes, nodes: np.ndarray, outputs: list[int]) -> bool:
    """Refit the nodes in place, unless they meet the probes as they are."""
    return probes.are_met(nodes, outputs, scorer.sample.names) or math.isfinite(
        fit_within(probes, nodes, outputs, scorer.sample, scorer.loss, _STEPS).error
    )
