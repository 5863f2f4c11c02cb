"""`lingp reproduce`: the papers' experiments."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

import typer
lazy import pandas as pd

lazy from lingp.experiments.output import Output
lazy from lingp.experiments.pac import reproduce as reproduce_pac
lazy from lingp.experiments.slp import reproduce as reproduce_slp

app = typer.Typer(
    no_args_is_help=True, description="Run a paper's experiments; write CSV files and plots."
)

Folder = Annotated[
    Path, typer.Option(description="Folder for the results; earlier ones are replaced.")
]
Quick = Annotated[bool, typer.Option("--quick", description="Small sizes and few runs.")]
Seed = Annotated[int, typer.Option(ge=0, description="The same seed gives the same results.")]
Jobs = Annotated[int, typer.Option(description="Threads; -1 for all cores.")]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", description="Run on this Dask scheduler's workers.")
]


@app.command()
def pac(
    out: Folder = Path("pac-results"),
    quick: Quick = False,
    seed: Seed = 0,
    jobs: Jobs = -1,
    scheduler: Scheduler = None,
) -> None:
    """Kötzing, Neumann and Spöhel: Theorems 3 to 6, the two phases, sample sizes and variants."""
    _show(reproduce_pac(Output(out), quick, seed, scheduler or jobs), out)


@app.command()
def slp(
    out: Folder = Path("slp-results"),
    quick: Quick = False,
    seed: Seed = 0,
    jobs: Jobs = -1,
    scheduler: Scheduler = None,
) -> None:
    """Montaña, Borges, Alonso and Crespo: four crossovers, and VC against other fitnesses."""
    _show(reproduce_slp(Output(out), quick, seed, scheduler or jobs), out)


def _show(summaries: Iterable[tuple[str, Sequence[Mapping[str, Any]]]], folder: Path) -> None:
    """Print each titled table as soon as its experiment ends."""
    typer.echo(f"Running; the tables and plots go to {folder}", err=True)
    for title, rows in summaries:
        table = pd.DataFrame(rows).fillna(float("nan"))
        text = table.to_string(index=False, na_rep="-", float_format="{:.2f}".format)
        typer.echo(f"{title}\n{text}\n")
