"""Hashes by which a fit recognises the data, the options and the code of an earlier one."""

import hashlib
from functools import cache
from pathlib import Path

import numpy as np

from lingp.problem.rows import Problem


def digest_of(*parts: object) -> str:
    """Of values whose `repr` is the same in every process."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()


def data_digest(problem: Problem) -> str:
    """Checkpoints hold this one, so it must never change."""
    heading = "\0".join([problem.loss, str(problem.rows), *problem.names])
    digest = hashlib.sha256(heading.encode(errors="backslashreplace"))
    for row in (*problem.X, *problem.Y, *(() if problem.weights is None else (problem.weights,))):
        digest.update(np.ascontiguousarray(row, "<f8").data)
    return digest.hexdigest()


@cache
def code_digest() -> str:
    """Of the package's source: states and scores mean nothing to other code."""
    package, digest = Path(__file__).parents[1], hashlib.sha256()
    for source in sorted(package.rglob("*.py")):
        digest.update(source.read_bytes())
    return digest.hexdigest()
