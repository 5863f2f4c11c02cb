"""Thirty equations from several fields, with constants and inputs at their natural scales."""

import csv
from pathlib import Path

import numpy as np

from lingp import Program

with Path(__file__).with_suffix(".csv").open() as file:
    FORMS = {row["name"]: row for row in csv.DictReader(file)}
ROWS = (40, 150, 600)
NOISE = 0.02  # Of the curve's range.


def sample(name, seed):
    """The form, its inputs by name, the true curve and the noisy one."""
    row, inputs = FORMS[name], {}
    rng, rows = np.random.default_rng([seed, *name.encode()]), ROWS[seed % len(ROWS)]
    for column, low, high, *is_log in (text.split(":") for text in row["inputs"].split()):
        steps = (np.geomspace if is_log else np.linspace)(float(low), float(high), rows)
        inputs[column] = rng.permutation(steps) if inputs else steps
    constants = {k: float(x) for k, x in (text.split("=") for text in row["constants"].split())}
    truth = Program.parse(row["form"]).evaluate(inputs | constants)
    return row["form"], inputs, truth, truth + NOISE * np.ptp(truth) * rng.standard_normal(rows)
