"""A fit's units and requirements, read against its rows, and what those rows say against these."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from lingp import deadline
from lingp.errors import LingpError
from lingp.fitting.encoded import EncodedRows
from lingp.fitting.pipeline import find_formulas
from lingp.fitting.settings import Settings
from lingp.forms.finishing import refit
from lingp.knowledge.dimensions import Dimensions
from lingp.knowledge.probes import Probes
from lingp.knowledge.requirements import Requirements
from lingp.knowledge.statements import Reader, Statement
from lingp.knowledge.units import Unit, read_unit, units_in_headers, with_clock_units
from lingp.model.verdict import CLEAR
from lingp.problem.rows import Problem
from lingp.program.program import Program
from lingp.refine.dependent import finisher_of
from lingp.refine.finished import Finished
from lingp.refine.finishing import sample_of
from lingp.tables.table import listed

FREE_SHARE = 0.15  # Of the budget, for a search that is free of the requirements.
_BEFORE_COMPARING = 0.8  # Of that time.


def header_units(rows: EncodedRows) -> dict[str, str]:
    """The units in the names of the columns that hold numbers."""
    inputs = [name for name in rows.data.names if name in rows.encoding.columns]
    return units_in_headers([*inputs, *(rows.targets if rows.classes is None else ())])


def named_units(rows: EncodedRows, given: Iterable[tuple[str, str]]) -> dict[str, str]:
    """By the names of columns and targets. A unit for a column that was left out is ignored."""
    names = [*rows.encoding.columns, *rows.targets]
    known, units = {*names, *(name for layout in rows.encoding.layouts for name in layout)}, {}
    for name, text in given:
        name = (
            rows.targets[0]
            if name == "y" and name not in known and len(rows.targets) == 1
            else name
        )
        if name not in known:
            raise LingpError(
                f"the unit {text!r:.60} is for {name!r}, but the columns are {listed(names)}"
            )
        if name in names:
            units[name] = text
    return units


def dimensions_for(rows: EncodedRows, texts: Mapping[str, str]) -> Dimensions:
    if not texts:
        return Dimensions()
    timed = with_clock_units(texts, rows.encoding.clocks)
    units = {name: read_unit(text, name) for name, text in timed.items()}
    numeric = {*rows.data.names, *(rows.targets if rows.classes is None else ())}
    for name in (name for name in units if name not in numeric):
        raise LingpError(f"{name!r} holds categories, so it cannot have the unit {texts[name]!r}")
    # Indicators and log-odds are pure numbers.
    targets = rows.targets if rows.classes is None else ("",) * len(rows.data.Y)
    pure = [name for name in rows.data.names if rows.encoding.source(name).level is not None]
    return Dimensions(dict.fromkeys([*pure, ""], Unit({}, {})) | units, targets)


def requirements_for(rows: EncodedRows, texts: Sequence[str]) -> Requirements:
    if not texts:
        return Requirements()
    if rows.encoding.per:
        raise LingpError("per takes no requirements; bound the constants of a form instead")
    data, columns = rows.data, dict[str, list[str]]()
    known = np.ma.masked_invalid(data.X)
    ends = zip(
        *(end.filled(0).tolist() for end in (known.min(axis=1), known.max(axis=1))), strict=True
    )
    box = dict(zip(data.names, ends, strict=True))
    for name in data.names:
        columns.setdefault(rows.encoding.source(name).column, []).append(name)
    outputs = {name: output for output, name in enumerate(rows.targets)}
    if rows.classes is not None:
        outputs = {"score": 0} if len(rows.classes) == 2 else {}
    elif len(outputs) == 1 and "y" not in box:
        outputs["y"] = 0
    scales = data.Y.std(axis=1) + 1e-3 * np.abs(data.Y).max(axis=1)
    reader = Reader(box, columns, outputs, rows.encoding.clocks)
    return Requirements.read(texts, reader, np.where(scales > 0, scales, 1.0).tolist())


def objections(problem: Problem, settings: Settings, chosen: Finished) -> Iterator[str]:
    """A sentence for each requirement that a clearly better formula breaks at the rows."""
    requirements, sample = settings.grammar.requirements, sample_of(problem)
    free = Settings(
        replace(settings.grammar, requirements=Requirements()),
        search=settings.search,
        effort=settings.effort * FREE_SHARE,
        max_time=settings.max_time,
        n_jobs=settings.n_jobs,
        seed=settings.seed,
        forms=settings.forms,
    )
    with deadline.share(_BEFORE_COMPARING):
        outcome = find_formulas(sample, free, earlier=[chosen], searches=1)
    # Lengths compare only under one weighting of the rows.
    ours = refit(finisher_of(sample, settings.grammar), chosen)
    rival = refit(finisher_of(sample, free.grammar), outcome.front[outcome.chosen])
    if not CLEAR < (lead := ours.length - rival.length) < math.inf:
        return
    gain = (
        f"has error {rival.error:.3g} in place of {ours.error:.3g}, and is {lead:.0f} nats shorter"
    )
    for use in requirements.unused(rival.program.variables):
        yield f"The data gives no ground for {use.text!r}: a formula without it {gain}."
    # A rival that is only simpler shows no more than that the requirement has a price.
    statements = requirements.statements if rival.error < ours.error else ()
    breaches = ((s.text, _breach(rival.program, requirements, s, sample)) for s in statements)
    for text, where in {text: where for text, where in breaches if where}.items():
        yield f"The data speaks against {text!r}: a formula that breaks it {where} {gain}."


def _breach(
    program: Program, requirements: Requirements, statement: Statement, sample: Problem
) -> str | None:
    """Rows count as their nearest points in the statement's box."""
    low, high = np.array([*statement.box.values()]).T[:, :, None]
    points = np.tile((low + high) / 2, sample.rows)
    points[[*map([*statement.box].index, sample.names)]] = sample.X
    scale = requirements.scales[statement.output]
    probes = Probes.at(statement, scale, points.clip(low, high))
    gaps = probes.shortfalls(probes.values(program.nodes, program.outputs, program.variables))
    if not (gaps > 0).any():
        return None
    size = f"by up to {scale * np.nanmax(gaps):.3g}"
    if not statement.sign:
        return size
    share = f"on {(gaps > 0).sum():,} of {len(gaps):,} rows"
    return share if statement.order else f"{share}, {size},"
