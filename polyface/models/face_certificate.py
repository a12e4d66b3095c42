"""The certificate of a face, its JSON form, and the function that re-proves it from that form alone."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from polyface import exact
from polyface.errors import InputError, ProofError
from polyface.faces import definition, proof
from polyface.geometry.polytope import homogenised
from polyface.junction.cliques import Array
from polyface.junction.cover import Cover, Pattern
from polyface.junction.weights import Weights
from polyface.models.facial_set import FacialSet, labels_of, patterns_of
from polyface.models.model import Model
from polyface.notation import text
from polyface.tables.levels import strides

VERSION = 1
_KEYS = {"kind", "version", "model", "levels", "structural_zeros", "cliques", "moves", "form"}
_KEYS |= {"face_dimension", "facial_set_size", "mle_exists"}
_JSON_INTEGERS = 2**53
"""Larger integers are written as strings, because many readers of JSON would round them."""


@dataclass(frozen=True, eq=False, repr=False)
class FaceCertificate:
    """What proves a face: see `polyface.faces.proof` for the argument, and `recheck_face` for the check.

    Attributes
    ----------
    occupied
        A table's occupied cells; None for a point.
    point, table
        For a point, its coordinates, and clique tables with those margins.
    moves
        Changes to the clique tables that keep the margins and fill more cells.
    form
        An affine form that is 0 on the facial set, and positive on the other cells outside the empty margins.
    dimension, size, mle_exists
        What is proved: the dimension of the face, its number of cells, and whether it is the whole polytope.
    """

    cover: Cover
    zeros: tuple[Pattern, ...]
    occupied: Array | None
    point: exact.Point | None
    table: Weights
    moves: tuple[Weights, ...]
    form: Weights
    dimension: int
    size: int
    mle_exists: bool

    def __repr__(self) -> str:
        witnesses = f"{text.counted(len(self.moves), 'move')} and {'a' if self.form else 'no'} form"
        return f"<Certificate of a face of dimension {self.dimension}: {witnesses}>"

    def to_json(self) -> dict[str, Any]:
        """The self-contained form that `recheck_face` reads."""
        model = self.cover.model
        data: dict[str, Any]
        if self.occupied is not None:
            steps = exact.integer_matrix([strides(model.shape)], len(model.shape))[0]
            data = {"occupied": list(map(_number, sorted(exact.product(self.occupied, steps).tolist())))}
        else:
            data = {"point": [text.number(entry) for entry in self.point or ()], "table": _written(self.table)}
        return {
            "kind": "face",
            "version": VERSION,
            "model": [list(generator) for generator in model.generators],
            "levels": [[variable, list(labels)] for variable, labels in model.levels.items()],
            "structural_zeros": [labels_of(model, pattern) for pattern in self.zeros],
            **data,
            "cliques": [list(clique.variables) for clique in self.cover.cliques],
            "moves": list(map(_written, self.moves)),
            "form": _written(self.form),
            "face_dimension": self.dimension,
            "facial_set_size": _number(self.size),
            "mle_exists": self.mle_exists,
        }


def _number(value: int) -> int | str:
    return value if abs(value) < _JSON_INTEGERS else text.number(value)


def _written(weights: Weights) -> list[Any]:
    return [[number, list(table), list(map(_number, table.values()))] for number, table in weights.items()]


def recheck_face(certificate: Mapping[str, Any]) -> FacialSet:
    """Re-prove a face, its dimension and its size from a certificate's JSON form, with integer arithmetic alone.

    A small table is proved twice: along the junction tree, and by a separate function that lists its cells.

    Raises
    ------
    ProofError
        With the reason, if the certificate does not prove what it claims.
    InputError
        If it is not a face certificate of a known version.

    Examples
    --------
    >>> from polyface import Model
    >>> certificate = Model("[ab][bc][ac]").face_of([[[0, 1], [1, 1]], [[1, 1], [1, 0]]]).certificate.to_json()
    >>> recheck_face(certificate).size
    6
    >>> recheck_face(certificate | {"form": []})
    Traceback (most recent call last):
    polyface.errors.ProofError: The data and the moves do not span the face that the form leaves.
    """
    given = _read(certificate)
    cover = given.cover
    if given.occupied is not None:
        start = cover.marked(given.occupied)
    else:
        start = proof.support_of_point(cover, homogenised(given.point or (), cover.model.dimension), given.table)
    allowed = cover.allowed(given.zeros)
    cells, dimension = proof.prove(cover, allowed, start, given.moves, given.form)
    found = FacialSet(cover, cells)
    if dimension != given.dimension:
        raise ProofError(f"The face has dimension {dimension}, not {text.number(given.dimension)}.")
    if found.size != given.size:
        raise ProofError(f"The facial set has {text.counted(found.size, 'cell')}, not {text.number(given.size)}.")
    if (exists := found.size == cover.count(allowed)) is not given.mle_exists:
        raise ProofError(f"The MLE {'exists' if exists else 'does not exist'}, which is not what is claimed.")
    if cover.model.cell_count <= definition.MOST_CELLS:
        definition.recheck_by_listing(given.to_json())
    return found


def _read(stored: Mapping[str, Any]) -> FaceCertificate:
    if not isinstance(stored, Mapping) or stored.get("kind") != "face":
        raise InputError("This is not the certificate of a face.")
    if stored.get("version") != VERSION:
        raise InputError(f"The certificate has version {stored.get('version')!r}; this polyface reads {VERSION}.")
    try:
        return _fields(stored)
    except InputError:
        raise
    except (TypeError, ValueError, LookupError, AttributeError) as error:
        raise InputError(f"The certificate is malformed: {error}.") from None


def _fields(stored: Mapping[str, Any]) -> FaceCertificate:
    if stored.keys() - _KEYS not in ({"occupied"}, {"point", "table"}) or not stored.keys() >= _KEYS:
        raise ValueError(f"its keys must be {', '.join(sorted(_KEYS))}, and either occupied or point and table")
    levels = dict(stored["levels"])
    model = Model(stored["model"], levels) if levels else Model([["a"]]).restricted_to(())
    if list(model.variables) != [variable for variable, _ in stored["levels"]]:
        raise ValueError("its levels are not those of its model's variables")
    cliques = [tuple(_indices(clique, len(levels))) for clique in stored["cliques"]]
    if not cliques or any(list(clique) != sorted(clique) for clique in cliques):
        raise ValueError("it needs cliques, each with its variables in increasing order")
    cover = Cover(model, cliques)
    return FaceCertificate(
        cover,
        patterns_of(model, stored["structural_zeros"]),
        _cells(model, stored["occupied"]) if "occupied" in stored else None,
        exact.point(stored["point"]) if "point" in stored else None,
        _weights(cover, stored["table"]) if "point" in stored else {},
        tuple(_weights(cover, move) for move in stored["moves"]),
        _weights(cover, stored["form"]),
        _integer(stored["face_dimension"]),
        _integer(stored["facial_set_size"]),
        stored["mle_exists"],
    )


def _cells(model: Model, stored: Iterable[Any]) -> Array:
    numbers = exact.integer_matrix([[index] for index in _indices(map(_integer, stored), model.cell_count)], 1)
    if not len(numbers):
        raise ValueError("no cell is occupied")
    steps, sizes = exact.integer_matrix([strides(model.shape), model.shape], len(model.shape))
    return (numbers // steps % sizes).astype(np.int64)


def _weights(cover: Cover, stored: Iterable[Any]) -> Weights:
    weights: Weights = {}
    for number, cells, entries in stored:
        size = cover.cliques[_indices([number], len(cover.cliques))[0]].size
        if number in weights:
            raise ValueError("a clique is listed twice")
        weights[number] = dict(zip(_indices(cells, size), map(_integer, entries), strict=True))
    return weights


def _indices(stored: Iterable[Any], bound: int) -> list[int]:
    indices = list(stored)
    for index in indices:
        if type(index) is not int or not 0 <= index < bound:
            raise ValueError("a variable, a clique or a cell has a number that is out of range")
    if len(set(indices)) < len(indices):
        raise ValueError("a variable or a cell is listed twice")
    return indices


def _integer(stored: Any) -> int:
    value = exact.rational(stored) if isinstance(stored, str) else stored
    if type(value) is not int:
        raise ValueError(f"{stored!r} is not an integer")
    return value
