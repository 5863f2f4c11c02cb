"""Results as one JSON object, with null for figures that are not finite."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from lingp.model.certificate import Certificate
from lingp.model.file import to_json
from lingp.model.model import Model
from lingp.model.trends import Trend
lazy from lingp.fitting.fit import Fit
lazy from lingp.validation.cross_validation import CrossValidation
lazy from lingp.validation.dataset import Dataset


def fit_json(
    model: Model,
    dataset: Dataset,
    fit: Fit,
    trends: Sequence[Trend],
    validation: CrossValidation | None,
) -> str:
    return _text(
        _model_facts(model)
        | {
            "left_out": dict(dataset.roles.left_out),
            "rows_read": len(dataset.table),
            "rows_searched": fit.searched.rows,
            "rows_held_out": int(dataset.test_rows.sum()),
            "trends": [trend._asdict() for trend in trends],
            "cross_validation": validation,
            "stopped": fit.stopped,
            "candidates": fit.candidates,
        }
    )


def model_json(model: Model) -> str:
    return _text(_model_facts(model))


def certificate_json(certificate: Certificate) -> str:
    return _text(_certificate_facts(certificate))


def _model_facts(model: Model) -> dict[str, Any]:
    front = model.front
    names = model.constants.names_by_place
    constants = enumerate(zip(model.program.constants, model.formula.constants, strict=True))
    return _member_facts(model) | {
        "targets": model.targets,
        "classes": model.classes,
        "inputs": model.encoding.columns,
        "loss": model.loss,
        "constants": [
            {"name": names.get(place), "value": value, "standard_error": c.error, "unit": c.unit}
            for place, (value, c) in constants
        ],
        "units": model.units,
        "requirements": model.requirements,
        "objections": model.objections,
        "constants_by_group": {
            label: [
                {"name": c.name, "value": c.value, "standard_error": c.standard_error}
                for c in own.values()
            ]
            for label, own in model.constants_by_group or ()
        },
        "covariance": model.constants.covariance.tolist(),
        "terms": [
            {"name": term.name, "output": term.output, "formula": str(term), "share": term.share}
            for term in model.terms
        ],
        "noises": [asdict(noise) | {"text": str(noise)} for noise in model.noises],
        "residual_spread": model.residual_spread,
        "motion": model.motion,
        "ranges": model.ranges,
        "times": {name: str(clock) for name, clock in model.encoding.clocks.items()},
        "certificate": model.certificate and _certificate_facts(model.certificate),
        "chosen": front.chosen_index,
        "rivals": front.rivals,
        "verdict": model.verdict,
        "front": [
            _member_facts(member) | {"verdict": verdict}
            for member, verdict in zip(front, front.verdicts, strict=True)
        ],
    }


def _member_facts(model: Model) -> dict[str, Any]:
    names = ("size", "error", "length", "score", "r2", "accuracy", "form", "fitted_names")
    facts = {name: getattr(model, name) for name in (*names, "added_term", "chi_squared", "doubts")}
    return {"formula": str(model), **facts, "rows_used": model.rows}


def _certificate_facts(certificate: Certificate) -> dict[str, Any]:
    return {"tolerance": certificate.tolerance, **asdict(certificate), "text": str(certificate)}


def _text(facts: dict[str, Any]) -> str:
    return to_json(facts, non_finite=lambda _: None)
