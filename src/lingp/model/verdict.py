"""Whether the data prefers one of the user's forms, or the search's find, in a sentence."""

import math
from collections.abc import Sequence
from typing import Protocol

CLEAR = 3.0  # In nats: odds of 20 to 1.
_MOST_ODDS = 1000
_LONGEST_FORMULA = 60


class Contender(Protocol):
    @property
    def length(self) -> float: ...
    @property
    def form(self) -> str | None: ...
    @property
    def added_term(self) -> str | None: ...


def verdict_on(front: Sequence[Contender]) -> str | None:
    """None unless a form of the user's has something to be compared with."""
    ranked = sorted((m for m in front if math.isfinite(m.length)), key=lambda m: m.length)
    forms = [m for m in ranked if m.form and not m.added_term]
    found = [m for m in ranked if not m.form or m.added_term]
    if not forms or len(ranked) < 2:
        return None
    best, sentences = forms[0], []
    if len(forms) > 1:
        lead = forms[1].length - best.length
        sentences.append(
            f"Of your forms the data prefers {best.form}, {_odds(lead)} over {forms[1].form}."
            if lead >= CLEAR
            else f"The data cannot tell your form {best.form} from {forms[1].form}."
        )
    if found and (lead := best.length - found[0].length) >= CLEAR:
        # A mended form says more than a new formula does, so it is named unless clearly behind.
        near = (m for m in found if m.added_term and m.length < found[0].length + CLEAR)
        if (mended := next(near, None)) and (gain := best.length - mended.length) >= CLEAR:
            sentences.append(
                f"Your form lacks a term: the data prefers {mended.form}, {_odds(gain)}."
            )
        else:
            text = str(found[0])
            name = text if len(text) <= _LONGEST_FORMULA and "\n" not in text else "find"
            sentences.append(f"The data prefers the search's {name} to {best.form}, {_odds(lead)}.")
    elif found:
        sentences.append(f"The search found nothing that the data clearly prefers to {best.form}.")
    return " ".join(sentences)


def _odds(nats: float) -> str:
    if nats > math.log(_MOST_ODDS):
        return f"by more than {_MOST_ODDS:,} to 1"
    return f"by about {float(f'{math.exp(nats):.1g}'):,.0f} to 1"
