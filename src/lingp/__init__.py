"""Find short formulas in tables by linear genetic programming."""

# Lazy, so that the command line never pays for scikit-learn.
lazy import lingp.capacity as capacity
lazy import lingp.pac as pac
lazy from lingp.errors import DoubtfulFit, LingpError
lazy from lingp.estimators.classifier import SymbolicClassifier
lazy from lingp.estimators.dynamics import SymbolicDynamics
lazy from lingp.estimators.regressor import SymbolicRegressor
lazy from lingp.estimators.transformer import SymbolicTransformer
lazy from lingp.forms.form import Form
lazy from lingp.model.model import Model, load
lazy from lingp.program.program import Program
lazy from lingp.search.annealing.search import AnnealSettings
lazy from lingp.search.genetic.search import GeneticSettings

__version__ = "0.2.0"
__all__ = [
    "AnnealSettings",
    "DoubtfulFit",
    "Form",
    "GeneticSettings",
    "LingpError",
    "Model",
    "Program",
    "SymbolicClassifier",
    "SymbolicDynamics",
    "SymbolicRegressor",
    "SymbolicTransformer",
    "capacity",
    "load",
    "pac",
]
