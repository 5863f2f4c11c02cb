"""Recognise a column of error bars by its header, as laboratories write it."""

import re
from collections.abc import Iterable

_WORD = r"(?:errors?|err|sigma|σ|sd|std|stdev|stderr|se|sem|unc|uncertainty|±|\+/?-)"
_SPELLINGS = (
    re.compile(rf"(.+?)[ _.-]+{_WORD}"),
    re.compile(r"(.+?)(?:err|±)"),
    re.compile(rf"{_WORD}[ _.(-]+(.+?)\)?"),
    re.compile(r"(?:±|σ)(.+)"),
)
_UNIT = re.compile(r"\s*[(\[][^()\[\]]*[)\]]$")


def uncertainties(names: Iterable[str]) -> dict[str, str | None]:
    """Names such as y_err, sigma(y) and ± y, each with its column; None for a bare word."""
    bare = {name: _UNIT.sub("", name).casefold() for name in names}
    columns, found = {word: name for name, word in bare.items()}, dict[str, str | None]()
    for name, word in bare.items():
        matches = (s.fullmatch(text) for s in _SPELLINGS for text in (word, name.casefold()))
        if measured := [columns[m[1]] for m in matches if m and columns.get(m[1], name) != name]:
            found[name] = measured[0]
        elif re.fullmatch(_WORD, word):
            found[name] = None
    return found
