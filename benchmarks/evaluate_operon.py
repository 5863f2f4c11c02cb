"""pyoperon's side of the evaluate suite, which runs in pyoperon's environment."""

import time
import timeit

import numpy as np

prepared = {}


def prepare(texts, X):
    """Set up the formulas for `cpu_seconds`, and return their values."""
    import pyoperon

    dataset, rows = pyoperon.Dataset(X), pyoperon.Range(0, len(X))
    hashes = {variable.Name: variable.Hash for variable in dataset.Variables}
    trees = [pyoperon.InfixParser.Parse(text, hashes) for text in texts]
    buffer = np.zeros(len(trees) * len(X), np.float32)
    # The dataset does not keep X alive.
    prepared.update(X=X, call=lambda: pyoperon.EvaluateTrees(trees, dataset, rows, buffer, 1))
    prepared["call"]()
    return buffer.reshape(len(trees), len(X))


def cpu_seconds(number):
    return timeit.timeit(prepared["call"], number=number, timer=time.process_time)
