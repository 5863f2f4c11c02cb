"""Labels that look like slips for other labels of their column."""

import re
import unicodedata
from collections.abc import Iterator
from difflib import SequenceMatcher

import numpy as np

from lingp.tables.cells import factorize
from lingp.tables.coded import Column

_MOST_LABELS = 100
_LEAST_LIKENESS = 0.75  # That of two swapped letters in a word of four.


def folded(label: str) -> str:
    """Without the letter case and a final full stop."""
    return unicodedata.normalize("NFKC", label).casefold().rstrip(".")


def likely_slips(values: Column) -> Iterator[tuple[str, str]]:
    """Each label of a single row that is about a letter from a more common one, with that one."""
    labels, codes = factorize(values)
    if len(labels) > _MOST_LABELS:
        return
    counts = dict(zip(labels, np.bincount(codes[codes >= 0]).tolist(), strict=True))
    common = sorted((label for label in labels if counts[label] > 1), key=lambda x: -counts[x])
    for label in (label for label in labels if counts[label] == 1):
        if meant := next((other for other in common if _is_slip(label, other)), None):
            yield label, meant


def _is_slip(label: str, other: str) -> bool:
    """A series such as site 1, site 2 or group A, group B differs on purpose."""
    label, other = folded(label), folded(other)
    marks = [re.findall(r"\d+|\b\w\b|[^\w\s]$", text) for text in (label, other)]
    if marks[0] != marks[1] or abs(len(label) - len(other)) > 1:
        return False
    return SequenceMatcher(None, label, other).ratio() >= _LEAST_LIKENESS
