"""A model in other languages. Each format's module, and SymPy, load on use."""

from importlib import import_module

from lingp.errors import LingpError
lazy from lingp.model.predictor import Predictor

FORMATS = ("text", "sympy", "latex", "python", "c", "excel", "dot")


def export(model: Predictor, format: str) -> str:
    """The model as text in one of `FORMATS`."""
    if format not in FORMATS:
        raise LingpError(f"there is no export format {format!r}; use one of {', '.join(FORMATS)}")
    if format == "text":
        return str(model)
    return str(import_module(f"{__name__}.{format}").write(model))
