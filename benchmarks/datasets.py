"""The suites' tables and how they are split."""

import csv
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.model_selection import train_test_split

from lingp import Program

MOST_TRAINING_ROWS = 10_000


def read_tables(folder):
    """Return {name: (X, y)} for the tables with over 40 rows, in name order."""
    frames = {path.stem: pd.read_csv(path) for path in sorted(folder.glob("*.csv"))}
    return {
        name: (frame.drop(columns="target").to_numpy(float), frame["target"].to_numpy())
        for name, frame in frames.items()
        if len(frame) > 40
    }


def held_out(names):
    """Every third table or law takes no part in tuning."""
    return set(list(names)[2::3])


def split(X, y, seed, stratify=False):
    X_train, X_test, y_train, y_test = train_test_split(
        X, y, test_size=0.25, random_state=seed, stratify=y if stratify else None
    )
    return X_train[:MOST_TRAINING_ROWS], X_test, y_train[:MOST_TRAINING_ROWS], y_test


def r2(y, predicted):
    """R², with an undefined prediction counted as a total failure."""
    with np.errstate(all="ignore"):
        score = 1 - np.mean((y - predicted) ** 2) / np.var(y)
    return float(score) if np.isfinite(score) else -1e9


def named_columns(X):
    return {f"x{k}": x for k, x in enumerate(X.T)}


class Law(NamedTuple):
    suite: str
    formula: str  # Over x0, x1, ...
    low: np.ndarray
    high: np.ndarray
    spacing: tuple[str, ...] = ()  # Of each input: "uniform", "integer", "log" or "log_signed".

    def values(self, X):
        return Program.parse(self.formula).evaluate(named_columns(X))

    def sample(self, noise, seed, rows=1000):
        """Random rows where the law is defined, with Gaussian noise of noise × RMS(y)."""
        rng = np.random.default_rng(seed)
        X = rng.uniform(self.low, self.high, (8 * rows, len(self.low)))
        for x, low, high, spacing in zip(X.T, self.low, self.high, self.spacing, strict=False):
            if spacing == "integer":
                x[:] = rng.integers(low, high, len(x), endpoint=True)
            elif spacing != "uniform":
                signs = rng.choice([-1, 1], len(x)) if spacing == "log_signed" else 1
                x[:] = signs * np.exp(rng.uniform(np.log(low), np.log(high), len(x)))
        X = X[np.isfinite(self.values(X))][:rows]
        y = self.values(X)
        return X, y + (noise and noise * np.sqrt(np.mean(y**2)) * rng.standard_normal(len(y)))


def read_laws(path):
    """Return {name: Law}, in the file's order."""
    laws = {}
    with path.open() as file:
        for row in csv.DictReader(file):
            names, low, high, *spacing = zip(
                *(v.split(":") for v in row["variables"].split(";")), strict=True
            )
            program = Program.parse(row["formula"])
            columns = tuple(f"x{names.index(name)}" for name in program.variables)
            formula = str(replace(program, variables=columns))
            laws[row["name"]] = Law(
                row["suite"], formula, np.array(low, float), np.array(high, float), *spacing
            )
    return laws
