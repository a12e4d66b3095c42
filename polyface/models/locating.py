"""The routes from a table or a point to its face."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, Literal, get_args

from polyface import exact
from polyface.errors import InputError, ProofError, unknown_name
from polyface.exact.forms import AffineForm
from polyface.faces import proof
from polyface.geometry.polytope import homogenised
from polyface.junction import triangulation
from polyface.junction.cover import Cover, Pattern, Tables
from polyface.junction.weights import Weights, form_of_row, row_of_form
from polyface.models.data_face import DataFace, facets_through
from polyface.models.face_certificate import FaceCertificate
from polyface.models.facial_set import FacialSet, labels_of, patterns_of
from polyface.notation import text
from polyface.tables.table import Table

if TYPE_CHECKING:
    from polyface.models.model import Model

Method = Literal["auto", "facets", "lp", "cells", "cover"]
Zeros = Iterable[Mapping[str, object]]

_LONGEST_INEQUALITY = 400


class OutsideError(InputError):
    """A point is not in the polytope.

    Attributes
    ----------
    witness
        An affine form that is negative at the point and at no vertex.
    """

    witness: AffineForm


def locate_face(model: Model, data: Any, *, method: Method = "auto", structural_zeros: Zeros = ()) -> DataFace:
    """The face of a model's polytope that holds a table's t/N in its relative interior, with its proof.

    Parameters
    ----------
    data
        A `Table`, a DataFrame or an array. Only which cells are occupied matters.
    method
        ``lp``, which ``auto`` takes, needs no facets: it glues the prime parts, and takes a large part along a chordal
        cover. ``cells`` keeps all the cells in one table, with no gluing, and ``cover`` splits even small parts.
        ``facets`` reads the face from the H-representation.
    structural_zeros
        Cells that cannot occur, each a mapping from variables to labels; one that leaves out variables stands for a
        whole margin cell. The polytope is then the hull of the remaining cells.

    Examples
    --------
    >>> from polyface import Model
    >>> face = locate_face(Model("[ab][bc][ac]"), [[[0, 1], [1, 1]], [[1, 1], [1, 0]]])
    >>> face.dimension, face.facial_set.size, face.mle_exists
    (5, 6, False)

    References
    ----------
    Letac and Massam (2012), Annals of Statistics 40, 861-890, section 4.
    """
    table = model.aligned(data)
    if not table.total:
        raise InputError("The table is empty: all its counts are 0.")
    zeros = patterns_of(model, structural_zeros)
    _require_empty(model, table, zeros)
    cover = _cover(model, zeros, method)
    return _located(cover, zeros, cover.allowed(zeros), cover.marked(table.cells), method, table=table)


def locate_point(
    model: Model, point: Iterable[Any], *, method: Method = "auto", structural_zeros: Zeros = ()
) -> DataFace:
    """The face that holds a rational point m in its relative interior; the options are those of `locate_face`.

    Raises
    ------
    OutsideError
        If the point is not in the polytope. Its `witness` is an inequality that proves so.

    Examples
    --------
    >>> from polyface import Model
    >>> locate_point(Model("[a][b]"), ["1/3", 1]).dimension
    1
    >>> locate_point(Model("[a][b]"), ["1/3", 2])
    Traceback (most recent call last):
    polyface.models.faces.locating.OutsideError: The point is outside the polytope: ...1 - m_b >= 0...
    """
    from polyface.faces import points  # loads the solver

    coordinates = exact.point(point, model.dimension)
    row = homogenised(coordinates, model.dimension)
    zeros = patterns_of(model, structural_zeros)
    cover = _cover(model, zeros, method)
    allowed = cover.allowed(zeros)
    if not allowed[0].any():
        raise InputError("The structural zeros leave no cell.")
    weights, form = points.table_or_form(cover, allowed, row)
    if form:
        raise _outside(model, row_of_form(cover, form), proof.value_outside(cover, allowed, coordinates, form))
    start = proof.support_of_point(cover, row, weights)
    return _located(cover, zeros, allowed, start, method, point=coordinates, weights=weights)


def _outside(model: Model, witness: AffineForm, value: exact.Rational) -> OutsideError:
    written = text.form(witness, [name.text for name in model.coordinates.names()])
    broken = f"{written} >= 0, and at the point this form is {text.number(value)}"
    if len(broken) > _LONGEST_INEQUALITY:
        broken = "a long inequality (in Python, this error's witness), which the point breaks"
    error = OutsideError(f"The point is outside the polytope: every vertex satisfies {broken}.")
    error.witness = witness
    return error


def _require_empty(model: Model, table: Table, zeros: Iterable[Pattern]) -> None:
    for pattern in zeros:
        labels = labels_of(model, pattern)
        if count := table.count(labels):
            cell = text.cell(labels or model.constants)
            raise InputError(f"The structural zero {cell} has the count {text.number(count)}; it must be empty.")


def _cover(model: Model, zeros: Iterable[Pattern], method: Method) -> Cover:
    if method not in get_args(Method):
        raise unknown_name("method", method, get_args(Method))
    if method == "cells":
        return triangulation.whole_table(model)
    return triangulation.narrow_cover(model, zeros, finest=method == "cover")


def _located(
    cover: Cover,
    zeros: tuple[Pattern, ...],
    allowed: Tables,
    start: Tables,
    method: Method,
    *,
    table: Table | None = None,
    point: exact.Point | None = None,
    weights: Weights | None = None,
) -> DataFace:
    if method == "facets":
        moves, form = _from_facets(cover, zeros, allowed, start, cover.model.mean(table) if point is None else point)
    else:
        moves, form = _searched(cover, start, proof.outside_empty_margins(cover, allowed, start))
    tables, dimension = proof.prove(cover, allowed, start, moves, form)
    cells = FacialSet(cover, tables)
    exists = cells.size == cover.count(allowed)
    occupied = None if table is None else table.cells
    evidence = occupied, point, weights or {}, tuple(moves), form
    return DataFace(table, cells, FaceCertificate(cover, zeros, *evidence, dimension, cells.size, exists))


def _searched(cover: Cover, start: Tables, possible: Tables) -> tuple[list[Weights], Weights]:
    from polyface.faces.face_search import Search  # imported here, so that `recheck_face` loads no solver

    return Search(cover, start, possible).run()


def _from_facets(
    cover: Cover, zeros: tuple[Pattern, ...], allowed: Tables, start: Tables, point: exact.Point
) -> tuple[list[Weights], Weights]:
    """The sum of the facets through the point exposes its face. The search only adds the moves that confirm it."""
    facets = facets_through(cover, zeros, point)
    form = form_of_row(cover, facets.rows.astype(object).sum(axis=0).tolist())
    face = cover.tight(cover.minimised(form, allowed)[1])
    moves, further = _searched(cover, start, face)
    if cover.count(cover.tight(cover.minimised(further, face)[1])) < cover.count(face):
        raise ProofError("The facets through the point leave a face that is too large.")
    return moves, form
