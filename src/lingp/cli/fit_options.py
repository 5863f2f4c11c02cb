"""The options of `lingp fit`, and what they mean to the library."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated

from lingp.cli.options import column_names, panel, words
from lingp.errors import LingpError
lazy from lingp.fitting.settings import Settings
lazy from lingp.forms.form import Form
lazy from lingp.problem.grammar import DEFAULT_OPERATORS, Grammar
lazy from lingp.program.parsing import parse_definitions
lazy from lingp.tables.roles import Roles, assign_roles
lazy from lingp.tables.table import Table

Texts = list[str] | None
_columns, _formulas, _search = map(panel, ["Columns", "Formulas", "Search"])
Operators = Annotated[str | None, _formulas("Such as '+,-,*,/,sqrt'.", "NAME,...")]
MaxSize = Annotated[int | None, _formulas("The largest formula.", "N")]
Guesses = Annotated[
    Texts, _formulas("Where a form's constant starts, such as k=0.1.", "NAME=VALUE")
]
Bounds = Annotated[
    Texts, _formulas("Its bounds, such as k=0: or k=0:1; k=2 fixes it.", "NAME=LOW:HIGH")
]
Units = Annotated[
    Texts, _formulas("Such as speed=km/h; 'headers' takes those in the names.", "COLUMN=UNIT")
]


@dataclass(frozen=True)
class Columns:
    target: Annotated[
        Texts, _columns("What to predict; by default y, target or the last column.", "COLUMN,...")
    ] = None
    columns: Annotated[Texts, _columns("Use only these inputs.", "COLUMN,...")] = None
    drop: Annotated[Texts, _columns("Leave these columns out.", "COLUMN,...")] = None
    categorical: Annotated[Texts, _columns("Take these as categories.", "COLUMN,...")] = None
    weights: Annotated[str | None, _columns("The rows' weights.", "COLUMN")] = None
    sigma: Annotated[str | None, _columns("The target's standard deviations.", "COLUMN")] = None
    exposure: Annotated[
        str | None, _columns("The time or amount behind each count; fits a rate.", "COLUMN")
    ] = None
    per: Annotated[
        str | None, _columns("Fit one formula, with constants for each of its values.", "COLUMN")
    ] = None
    classify: Annotated[
        bool | None,
        _columns(
            "By default a target of text or of two values is classes.", None, "--classify/--regress"
        ),
    ] = None
    balance: Annotated[
        bool, _columns("Give every class the same total weight.", None, "--balance")
    ] = False

    def roles(self, table: Table, group: str | None) -> Roles:
        jobs = {self.weights: "the row weights", group: "the groups"}
        jobs |= {self.sigma: "the error bars", self.exposure: "the exposure"}
        per, chosen = [self.per] if self.per else [], column_names(self.columns, table.columns)
        if self.per and self.per in (group, *column_names(self.drop, table.columns)):
            raise LingpError(
                f"Column {self.per!r} is named twice in the options. Give it one role."
            )
        if not (self.target or chosen) and per == [table.columns[-1]]:  # It is never the target.
            table = table.select([*per, *table.columns[:-1]])
        roles = assign_roles(
            table,
            targets=column_names(self.target, table.columns),
            columns=[*dict.fromkeys([*chosen, *per])] if chosen else [],
            drop=column_names(self.drop, table.columns),
            categorical=[*column_names(self.categorical, table.columns), *per],
            reserved={name: job for name, job in jobs.items() if name is not None},
        )
        return replace(roles, per=self.per)


@dataclass(frozen=True)
class Budget:
    effort: Annotated[float, _search("Work to spend; 1 is a few seconds.", "X")] = 1.0
    max_time: Annotated[
        float | None, _search("Seconds to search, in place of --effort.", "SECONDS")
    ] = None
    seed: Annotated[int, _search("The same seed and effort give the same model.", "N")] = 0
    jobs: Annotated[int, _search("Threads; -1 for all cores.", "N")] = -1


@dataclass(frozen=True)
class Search:
    operators: Operators = None
    define: Annotated[
        Texts, _formulas("A further operator, such as 'gauss(x) = exp(-x**2)'.", "TEXT")
    ] = None
    max_size: MaxSize = None
    forbid: Annotated[
        Texts, _formulas("A nesting to avoid, such as exp:exp,log.", "OUTER:INNER,...")
    ] = None
    start: Annotated[Texts, _formulas("A formula to search from.", "FORMULA")] = None
    form: Annotated[
        Texts, _formulas("Your own formula; names that are not columns are fitted.", "FORMULA")
    ] = None
    guess: Guesses = None
    bound: Bounds = None
    shared: Annotated[
        Texts,
        _formulas("Under --per, a form's constants that all groups have in common.", "NAME,..."),
    ] = None
    unit: Units = None
    require: Annotated[
        Texts, _formulas("What must hold, such as 'increasing in dose' or 'y >= 0'.", "TEXT")
    ] = None
    loss: Annotated[
        str | None,
        _search(
            "auto (default), squared, relative, robust, poisson, minimax, or a formula in target "
            "and prediction.",
            "NAME",
        ),
    ] = None
    selection: Annotated[str, _search("mdl, srm, erm, aic, bic or holdout.", "NAME")] = "mdl"
    search: Annotated[str, _search("anneal, genetic, or none to fit the forms alone.", "NAME")] = (
        "anneal"
    )
    scheduler: Annotated[str | None, _search("Search on a Dask cluster.", "ADDRESS")] = None
    checkpoint: Annotated[
        Path | None, _search("Keep the search's state here, and resume from it.", "FILE")
    ] = None
    warm_start: Annotated[Path | None, _search("Go on from a saved model.", "MODEL")] = None

    def settings(self, budget: Budget) -> Settings:
        operators = DEFAULT_OPERATORS if self.operators is None else words(self.operators)
        defined = parse_definitions(self.define or ())
        operators = [name for name in operators if name not in defined]
        forbid: dict[str, list[str]] = {}
        for rule in self.forbid or ():
            outer, _, inner = rule.partition(":")
            if not words(inner):
                raise LingpError(f"--forbid takes OUTER:INNER, such as exp:exp, not {rule!r}.")
            forbid.setdefault(outer, []).extend(words(inner))
        return Settings(
            Grammar.from_options([*operators, *(self.define or ())], self.max_size, forbid),
            selection=self.selection,
            search=None if self.search.lower() == "none" else self.search,
            effort=budget.effort,
            max_time=budget.max_time,
            n_jobs=budget.jobs,
            seed=budget.seed,
            start=tuple(self.start or ()),
            forms=self._forms(),
            require=tuple(self.require or ()),
            checkpoint=self.checkpoint,
            client=self.scheduler,
        )

    def units(self, in_headers: Mapping[str, str]) -> tuple[tuple[str, str], ...]:
        units = dict(in_headers) if "headers" in (self.unit or ()) else {}
        for text in (text for text in self.unit or () if text != "headers"):
            column, _, unit = text.rpartition("=")
            if not column:
                raise LingpError(f"--unit takes COLUMN=UNIT, such as speed=km/h, not {text!r}.")
            units[column.strip()] = unit.strip()
        return (*units.items(),)

    def _forms(self) -> tuple[Form, ...]:
        """What is said of a constant holds in every form that has it."""
        guesses = {name: ends[0] for name, ends in _settings(self.guess, "--guess", "k=0.1", 1)}
        bounds = {
            name: (ends[0], ends[-1]) for name, ends in _settings(self.bound, "--bound", "k=0:", 2)
        }
        names = {
            text: Form(text).names(parse_definitions(self.define or ())) for text in self.form or ()
        }
        for name in (*guesses, *bounds, *(shared := words(",".join(self.shared or ())))):
            if not any(name in own for own in names.values()):
                raise LingpError(f"No --form has a constant {name!r}.")
        return tuple(
            Form(
                text,
                {name: guesses[name] for name in own if name in guesses},
                {name: bounds[name] for name in own if name in bounds},
                [name for name in own if name in shared],
            )
            for text, own in names.items()
        )


def _settings(texts: Texts, option: str, example: str, most: int) -> Iterator[tuple[str, list]]:
    """Names, each with up to `most` numbers between colons. Of two, one may be left out."""
    for text in words(",".join(texts or ())):
        name, _, given = text.partition("=")
        ends = given.split(":")
        try:
            numbers = [float(end) if end.strip() or len(ends) == 1 else None for end in ends]
        except ValueError:
            numbers = []
        if not 0 < len(numbers) <= most:
            raise LingpError(f"{option} takes a setting such as {example}, not {text!r}.")
        yield name.strip(), numbers
