"""The options of `lingp fit`, and what they mean to the library."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from lingp.cli.options import column_names, panel, words
from lingp.errors import LingpError
lazy from lingp.fitting.settings import Settings
lazy from lingp.problem.grammar import DEFAULT_OPERATORS, Grammar
lazy from lingp.program.parsing import parse_definitions
lazy from lingp.tables.roles import Roles, assign_roles
lazy from lingp.tables.table import Table

Texts = list[str] | None
_columns, _formulas, _search = map(panel, ["Columns", "Formulas", "Search"])


@dataclass(frozen=True)
class Columns:
    target: Annotated[
        Texts, _columns("What to predict; by default y, target or the last column.", "COLUMN,...")
    ] = None
    columns: Annotated[Texts, _columns("Use only these inputs.", "COLUMN,...")] = None
    drop: Annotated[Texts, _columns("Leave these columns out.", "COLUMN,...")] = None
    categorical: Annotated[Texts, _columns("Take these as categories.", "COLUMN,...")] = None
    weights: Annotated[str | None, _columns("The rows' weights.", "COLUMN")] = None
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
        return assign_roles(
            table,
            targets=column_names(self.target, table.columns),
            columns=column_names(self.columns, table.columns),
            drop=column_names(self.drop, table.columns),
            categorical=column_names(self.categorical, table.columns),
            reserved={name: job for name, job in jobs.items() if name is not None},
        )


@dataclass(frozen=True)
class Search:
    operators: Annotated[str | None, _formulas("Such as '+,-,*,/,sqrt'.", "NAME,...")] = None
    define: Annotated[
        Texts, _formulas("A further operator, such as 'gauss(x) = exp(-x**2)'.", "TEXT")
    ] = None
    max_size: Annotated[int | None, _formulas("The largest formula.", "N")] = None
    forbid: Annotated[
        Texts, _formulas("A nesting to avoid, such as exp:exp,log.", "OUTER:INNER,...")
    ] = None
    start: Annotated[Texts, _formulas("A formula to search from.", "FORMULA")] = None
    form: Annotated[
        Texts, _formulas("Your own formula; names that are not columns are fitted.", "FORMULA")
    ] = None
    loss: Annotated[str | None, _search("auto (default), squared, relative or robust.", "NAME")] = (
        None
    )
    selection: Annotated[str, _search("mdl, srm, erm, aic, bic or holdout.", "NAME")] = "mdl"
    search: Annotated[str, _search("anneal or genetic.", "NAME")] = "anneal"
    effort: Annotated[float, _search("Work to spend; 1 is a few seconds.", "X")] = 1.0
    max_time: Annotated[
        float | None, _search("Seconds to search, in place of --effort.", "SECONDS")
    ] = None
    seed: Annotated[int, _search("The same seed and effort give the same model.", "N")] = 0
    jobs: Annotated[int, _search("Threads; -1 for all cores.", "N")] = -1
    scheduler: Annotated[str | None, _search("Search on a Dask cluster.", "ADDRESS")] = None
    checkpoint: Annotated[
        Path | None, _search("Keep the search's state here, and resume from it.", "FILE")
    ] = None
    warm_start: Annotated[Path | None, _search("Go on from a saved model.", "MODEL")] = None

    def settings(self) -> Settings:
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
            search=self.search,
            effort=self.effort,
            max_time=self.max_time,
            n_jobs=self.jobs,
            seed=self.seed,
            start=tuple(self.start or ()),
            forms=tuple(self.form or ()),
            checkpoint=self.checkpoint,
            client=self.scheduler,
        )
