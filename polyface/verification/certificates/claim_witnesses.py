"""The witnesses for verdicts on claims, as JSON. `claim_proofs` says what they prove."""

from collections.abc import Sequence
from typing import Any

from polyface import limits
from polyface.facets.claims import ClaimReport, ClaimVerdict
from polyface.facets.claims.exposed_face import ExposedFace
from polyface.models.model import Model
from polyface.models.monomials import Monomial, Polynomial, polynomial_of
from polyface.notation.report import json_integer

VERSION = 1


def claims_certificate(report: ClaimReport) -> dict[str, Any]:
    """The model, and the witnesses for each verdict in a report."""
    model = report.model
    return {
        "kind": "claims",
        "version": VERSION,
        "model": [list(generator) for generator in model.generators],
        "levels": [[variable, list(labels)] for variable, labels in model.levels.items()],
        "claims": [_witnesses(model, verdict) for verdict in limits.track(report.verdicts, "Writing certificates")],
    }


def _witnesses(model: Model, verdict: ClaimVerdict) -> dict[str, Any]:
    polynomial = polynomial_of(model, verdict.claim.form)
    face = ExposedFace(model, polynomial)
    stored: dict[str, Any] = {"form": _form(model, polynomial), "verdict": verdict.verdict}
    if verdict.verdict != "violated":
        stored["order"] = [model.variables[variable] for variable in face.order]
    if verdict.face_dimension is None:
        return stored | {"cell": _cell(model, face.cell()), "value": json_integer(face.minimum)}
    limits.require("entries", (verdict.face_dimension + 1) * len(model.shape), "The certificate")
    return stored | {
        "face_dimension": verdict.face_dimension,
        "cells": [_cell(model, cell) for cell in face.independent_cells()],
        "equations": [] if verdict.verdict == "facet" else [_form(model, h) for h in face.equations()],
    }


def _form(model: Model, polynomial: Polynomial) -> list[list[Any]]:
    return [[json_integer(coefficient), _labels(model, monomial)] for monomial, coefficient in polynomial.items()]


def _cell(model: Model, cell: Sequence[int]) -> dict[str, str]:
    return _labels(model, tuple((variable, level) for variable, level in enumerate(cell) if level))


def _labels(model: Model, monomial: Monomial) -> dict[str, str]:
    return {model.variables[v]: model.levels[model.variables[v]][level] for v, level in monomial}
