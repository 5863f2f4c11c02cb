"""The checkpoint file, from which a killed search goes on. docs/formats.md describes it."""

import json
import logging
import time
from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Annotated, Any

import msgspec

from lingp.errors import LingpError
from lingp.fitting.digests import code_digest, data_digest, digest_of
from lingp.fitting.settings import Settings
from lingp.model.atomic import check_writable, write_atomically
from lingp.model.file import to_json
from lingp.problem.rows import Problem
from lingp.program.printing import format_steps
from lingp.program.program import Program
from lingp.search.protocol import Search

FORMAT = "lingp-checkpoint"
VERSION = 1
MAX_BYTES = 100_000_000
_SECONDS_BETWEEN_SAVES = 2.0
_MOST_TIME_SHARE = 0.02  # Slow saves come less often.
_log = logging.getLogger("lingp")


class _File(msgspec.Struct):
    """Every release reads `front`. Only the code that wrote `state` reads that."""

    data: str
    code: str
    options: str
    starts: str
    seconds: Annotated[float, msgspec.Meta(ge=0, le=1e12)]
    front: Annotated[list[Program], msgspec.Meta(max_length=10_000)]
    state: Any


class Checkpoint:
    """One search's file. Making this reads it, and refuses one that belongs to another search."""

    def __init__(
        self,
        path: str | PathLike[str],
        problem: Problem,
        settings: Settings,
        starts: Sequence[Program],
        searches: int,
    ) -> None:
        check_writable(path)
        self._path, self._due = path, 0.0
        self._identity = {
            "data": data_digest(_by_old_default(problem)),
            "code": code_digest(),
            "options": _options_digest(settings, problem.loss),
            "starts": digest_of(searches, *(program.as_steps() for program in starts)),
        }
        self._exact: _File | None = None
        self.programs: list[Program] = []  # To start from, where the state is of no use.
        if (file := _read(Path(path))) is None:
            return
        changed = {name for name, own in self._identity.items() if getattr(file, name) != own}
        remedy = "Delete it or choose another path."
        if "options" in changed and "code" not in changed:
            options = "seed, operators, loss, selection, search, unit or requirement"
            raise LingpError(f"{path} is a checkpoint for another {options}. {remedy}")
        if "data" in changed:
            raise LingpError(f"{path} is a checkpoint for other data. {remedy}")
        for program in file.front:
            if len(program.outputs) != len(problem.Y) or {*program.variables} - {*problem.names}:
                raise LingpError(f"{path} is damaged: a formula does not match the data")
        if not changed:
            self._exact = file
            return
        self.programs = file.front
        if "code" in changed:
            _log.warning(f"{path} is from another lingp; a new search starts from its formulas.")

    def resume(self, search: Search) -> float:
        """Put the search where the file left it, and return the seconds that it had run."""
        file, self._exact = self._exact, None
        if file is None:
            return 0.0
        try:
            search.restore(file.state)
        except (msgspec.ValidationError, ValueError, OverflowError, KeyError, TypeError) as error:
            raise LingpError(f"{self._path} is damaged: {str(error)[:300]}") from None
        _log.warning(f"Resuming from {self._path}, at effort {search.effort:.3g}.")
        return file.seconds

    def save_if_due(self, search: Search, seconds: float) -> None:
        if time.monotonic() >= self._due:
            self.save(search, seconds)

    def save(self, search: Search, seconds: float) -> None:
        """A failure is reported and no more, as the search itself is still whole."""
        began = time.monotonic()
        front = [program for program, _ in search.front()]
        document = {"format": FORMAT, "version": VERSION, **self._identity, "seconds": seconds}
        text = to_json(document | {"front": front, "state": search.snapshot()}, non_finite=str)
        try:
            write_atomically(self._path, (text + "\n").encode(errors="backslashreplace"))
        except LingpError as error:
            _log.warning(f"{error} The search goes on.")
        now = time.monotonic()
        self._due = now + max(_SECONDS_BETWEEN_SAVES, (now - began) / _MOST_TIME_SHARE)


def carried_over(settings: Settings, problem: Problem) -> Settings | None:
    """The settings that go on from another release's checkpoint for rows that are not these.

    Releases differ in the rows and columns that they take from one table, so the file may be for
    this table or for another. It stays as it is, and the search keeps its state beside it.
    """
    if settings.checkpoint is None or settings.search is None:
        return None
    file = _read(path := Path(settings.checkpoint))
    if file is None or file.code == code_digest():
        return None
    usable = [
        program
        for program in file.front
        if len(program.outputs) == len(problem.Y) and {*program.variables} <= {*problem.names}
    ]
    if file.data == data_digest(_by_old_default(problem)) or not any(p.variables for p in usable):
        return None
    beside = path.with_name(f"{path.name}.continued")
    _log.warning(
        f"{path} is from another lingp, for other training rows or columns. A search starts from "
        f"its formulas and is saved in {beside}. Test the model only on rows that neither has seen."
    )
    start = (*settings.start, *(program.as_steps() for program in usable))
    settings = replace(settings, checkpoint=beside, start=start)
    return carried_over(settings, problem) or settings


def _by_old_default(problem: Problem) -> Problem:
    """Learned noise goes by the name of squared error, the default that older files have."""
    return replace(problem, loss="squared") if problem.loss == "auto" else problem


def _options_digest(settings: Settings, loss: str) -> str:
    """Of what steers the search. The budget and the workers may change between runs."""
    grammar = settings.grammar
    custom = ["\n".join(format_steps(body)) for _, body in grammar.custom.values()]
    rules = (grammar.operators, custom, int(grammar.max_size or 0), sorted(grammar.forbidden))
    known = [*settings.require, *sorted(settings.units)]
    return digest_of(rules, loss, settings.selection, settings.method, settings.seed, *known)


def _read(path: Path) -> _File | None:
    """None if there is nothing yet. Any other file is refused, so that it is not overwritten."""
    if not path.is_file() or not path.stat().st_size:
        return None
    if path.stat().st_size > MAX_BYTES:
        raise LingpError(f"{path} is not a checkpoint: those have at most {MAX_BYTES // 10**6} MB.")
    try:
        document = json.loads(path.read_bytes())
    except ValueError, RecursionError:
        document = None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise LingpError(f"{path} is damaged, or not a checkpoint. Choose another path.")
    if document.get("version") != VERSION:
        version = f"{document.get('version')!r:.20}"
        raise LingpError(f"{path} has checkpoint version {version}. Upgrade lingp.")
    try:
        return msgspec.convert(document, _File)
    except (msgspec.ValidationError, ValueError, OverflowError) as error:
        raise LingpError(f"{path} is damaged: {str(error)[:300]}") from None
