"""Reading a program's (rows, outputs) values: undefined rows, classes and probabilities."""

import numpy as np


def defined_rows(outputs: np.ndarray) -> np.ndarray:
    """A mask of the rows whose outputs are all finite."""
    return np.asarray(np.isfinite(outputs).all(axis=1))


def class_indices(scores: np.ndarray) -> np.ndarray:
    """The index of each row's likeliest class, or -1 where a score is undefined."""
    best = scores[:, 0] > 0 if scores.shape[1] == 1 else scores.argmax(axis=1)
    return np.where(defined_rows(scores), best, -1)


def probabilities(scores: np.ndarray) -> np.ndarray:
    """Softmax of (rows, outputs) scores; a single score stands against 0 for the first class."""
    scores = np.where(defined_rows(scores)[:, None], scores, np.nan)
    if scores.shape[1] == 1:
        scores = np.column_stack([np.zeros(len(scores)), scores])
    odds = np.exp(scores - scores.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)
