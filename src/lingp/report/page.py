"""One self-contained HTML page about a fit."""

import base64
import io
import warnings
from collections.abc import Callable, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import jinja2
import matplotlib
import numpy as np
from matplotlib.figure import Figure

import lingp
from lingp.model.atomic import write_atomically
from lingp.model.export import export
from lingp.model.export.excel import fits_a_row
from lingp.model.export.graph import graph
from lingp.model.front import Front
from lingp.model.goodness import errors_text
from lingp.model.model import Model
from lingp.model.observed import target_table
from lingp.model.trends import Trend
from lingp.report import bands, diagram, effects, explanations, mathml, plots, sample
from lingp.tables.table import as_table
lazy from lingp.validation.cross_validation import CrossValidation

_LEAST_PIXELS_PER_INCH = 64  # Smaller text is hard to read, so a wider picture scrolls.
_EXPORTS = {"text": "Text", "latex": "LaTeX", "python": "Python", "c": "C", "excel": "Excel"}


def write_report(
    path: str | PathLike[str],
    front: Front[Model],
    X: Any,
    y: Any,
    validation: CrossValidation | None = None,
    trends: Sequence[Trend] | None = None,
    test_rows: Any = None,
) -> None:
    """Write the page for `front.chosen`. X and y were fitted on, but for the mask `test_rows`.

    Unless `trends` are given, they are looked for with all rows counting equally.
    """
    page = render(front, X, y, validation, trends, test_rows)
    write_atomically(path, page.encode(errors="replace"))


def render(
    front: Front[Model],
    X: Any,
    y: Any,
    validation: CrossValidation | None = None,
    trends: Sequence[Trend] | None = None,
    test_rows: Any = None,
) -> str:
    model, table = front.chosen, as_table(X)
    data = model, table, target_table(y, len(table))
    pictures = {
        "front": picture(plots.plot_front, front),
        "predictions": picture(plots.plot_predictions, *data, test_rows=test_rows),
        "residuals": picture(plots.plot_residuals, *data, test_rows=test_rows),
    }
    if sample.columns_of(model):
        pictures["effects"] = picture(plots.plot_effects, *data, test_rows=test_rows)
    if len(graph(model)) <= diagram.MOST_NODES:
        pictures["program"] = picture(plots.plot_program, model)
    trained = np.ones(len(table), bool) if test_rows is None else ~np.asarray(test_rows)
    if trends is None:
        trends = sample.trends(model, *(part.take(trained) for part in data[1:]))
    as_terms = explanations.reads_better_as_terms(model)
    outputs, steps, shares = (mathml.as_terms if as_terms else mathml.equations)(model)
    return filled(
        "page.html",
        model,
        front=front,
        source=Path(table.source).name,
        rows=len(table),
        has_test_rows=not trained.all(),
        has_bands=bands.has_bands(model),
        shares=shares,
        outputs=outputs,
        steps=steps,
        figures=_key_figures(model),
        choice=explanations.explain_choice(front),
        noise=explanations.noise_text(model),
        rivals=explanations.rivals_text(front),
        constants=() if model.shrinkage else model.constants,
        formula_notes=list(explanations.formula_notes(model)),
        knowledge_notes=list(explanations.knowledge_notes(model)),
        fit_notes=list(explanations.fit_notes(model)),
        levels=dict(zip(model.encoding.columns, model.encoding.levels, strict=True)),
        validation=validation,
        errors_text=errors_text,
        trends=trends,
        pictures=pictures,
        most_rows=sample.MOST_ROWS,
        most_groups=effects.MOST_GROUPS,
        most_panels=effects.MOST_PANELS,
    )


def filled(template: str, model: Model, /, **values: Any) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template(template).render(
        model=model,
        version=lingp.__version__,
        exports={
            title: export(model, name)
            for name, title in _EXPORTS.items()
            if name != "excel" or fits_a_row(model)
        },
        **values,
    )


def _key_figures(model: Model) -> list[tuple[str, str]]:
    figures = []
    if model.r2 is not None:
        figures.append((f"{model.r2:z.4f}", "R², training rows"))
    if model.accuracy is not None:
        figures.append((f"{model.accuracy:.1%}", "accuracy, training rows"))
    if (test := model.certificate) and test.test_r2:
        figures.append((f"{sum(test.test_r2) / len(test.test_r2):z.4f}", "R², test rows"))
    elif test:
        figures.append((f"{1 - test.test_errors[0]:.1%}", "accuracy, test rows"))
    for name, spread in zip(model.targets, model.residual_spread, strict=False):
        which = f" of {name}" if len(model.targets) > 1 else ""
        figures.append((f"{spread:.4g}", f"RMS residual{which}"))
    return [*figures, (str(model.size), "size")]


def picture(plot: Callable[..., Figure], *arguments: Any, **options: Any) -> dict[str, Any]:
    """The plot as an SVG data address. Its text stays text, set in the reader's fonts."""
    file = io.BytesIO()
    with matplotlib.rc_context(), warnings.catch_warnings():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "lingp"})
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = plot(*arguments, figure=Figure(), **options)
        figure.savefig(file, format="svg", dpi=150, metadata={"Date": None, "Creator": None})
    address = "data:image/svg+xml;base64," + base64.b64encode(file.getvalue()).decode()
    return {
        "address": address,
        "least_width": round(_LEAST_PIXELS_PER_INCH * figure.get_figwidth()),
    }
