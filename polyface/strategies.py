"""Hypothesis strategies for models, tables, points and polytopes.

Every value is built, never filtered, and shrinks towards few binary variables, few terms and small numbers.
A model's variables are called a, b, c and so on.

>>> from hypothesis import given
>>> @given(paired(decomposable_models(max_cells=16), boundary_tables))
... def test_the_boundary_is_an_empty_margin(pair):
...     model, table = pair
...     assert any(0 in table.margin(clique).to_array() for clique in model.cliques)
>>> test_the_boundary_is_an_empty_margin()
"""

from __future__ import annotations

import itertools
import string
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from polyface import exact
from polyface.errors import InputError, import_extra
from polyface.exact import IntMatrix, Point
from polyface.exact.forms import AffineForm
from polyface.geometry.polytope import Polytope
from polyface.models.graphs import cliques_of
from polyface.models.model import Model
from polyface.tables.table import Table
from polyface.verification.witness import margin_witness

if TYPE_CHECKING:
    from hypothesis import strategies as st
else:
    st = import_extra("hypothesis.strategies", "hypothesis")

__all__ = [
    "boundary_tables",
    "decomposable_models",
    "graphical_models",
    "interior_points",
    "models",
    "nondecomposable_models",
    "paired",
    "rational_polytopes",
    "sparse_tables",
    "tables",
    "tables_on_face",
]

First = TypeVar("First")
Second = TypeVar("Second")
_Terms = list[list[str]]


def models(
    *, min_variables: int = 1, max_variables: int = 5, max_levels: int = 3, max_cells: int = 48
) -> st.SearchStrategy[Model]:
    """Any hierarchical model, connected or not, whose variables have 2 to `max_levels` levels.

    Few random models fail to be decomposable, so those are drawn on purpose about half of the time.
    """
    bounds = max_variables, max_levels, max_cells
    anything = _models(_any_terms, min_variables, *bounds)
    if max_variables < 3 or max_cells < 8:
        return anything
    return anything | _models(_nondecomposable_terms, max(min_variables, 3), *bounds)


def graphical_models(
    *, min_variables: int = 1, max_variables: int = 5, max_levels: int = 3, max_cells: int = 48
) -> st.SearchStrategy[Model]:
    """Models whose generators are the cliques of a graph."""
    return _models(_graphical_terms, min_variables, max_variables, max_levels, max_cells)


def decomposable_models(
    *, min_variables: int = 1, max_variables: int = 5, max_levels: int = 3, max_cells: int = 48
) -> st.SearchStrategy[Model]:
    """Models whose generators are the cliques of a chordal graph."""
    return _models(_decomposable_terms, min_variables, max_variables, max_levels, max_cells)


def nondecomposable_models(
    *, min_variables: int = 3, max_variables: int = 5, max_levels: int = 3, max_cells: int = 48
) -> st.SearchStrategy[Model]:
    """Models that are not decomposable, graphical or not. They shrink to ``[ab][ac][bc]``."""
    return _models(_nondecomposable_terms, max(min_variables, 3), max_variables, max_levels, max_cells)


def tables(model: Model, *, min_count: int = 0, max_count: int = 9) -> st.SearchStrategy[Table]:
    """Tables on a model's variables, never empty. With ``min_count=1`` the MLE exists."""
    return _tables_on(model, model.cell_array(), min_count, max_count)


def sparse_tables(model: Model, *, max_occupied: int | None = None, max_count: int = 5) -> st.SearchStrategy[Table]:
    """Tables with 1 to `max_occupied` occupied cells, by default one more than the model's dimension.

    The cells are never listed, so the model may have any number of them.
    """
    most = model.dimension + 1 if max_occupied is None else max_occupied
    _require_range("The number of occupied cells", 1, most)
    _require_range("A count", 1, max_count)
    cells = st.tuples(*map(st.sampled_from, model.levels.values()))
    counts = st.dictionaries(cells, st.integers(1, max_count), min_size=1, max_size=min(most, model.cell_count))
    return counts.map(lambda drawn: Table.from_counts(drawn, model.levels))


def boundary_tables(model: Model, *, max_count: int = 5) -> st.SearchStrategy[Table]:
    """Tables for which the MLE does not exist, with or without an empty margin. No facet list is needed."""
    if not model.dimension:
        raise InputError("A model with one cell has no boundary.")
    _require_range("A count", 1, max_count)
    cells = model.cell_array()
    faces = _proper_faces(model.polytope.vertex_rows).map(lambda face: cells[face])
    if not model.is_decomposable:
        faces |= _faces_without_an_empty_margin(model)
    return st.tuples(faces, st.sampled_from([1, 0])).flatmap(lambda drawn: _tables_on(model, *drawn, max_count))


def tables_on_face(
    model: Model, face: Iterable[Any], *, min_count: int = 1, max_count: int = 5
) -> st.SearchStrategy[Table]:
    """Tables in the relative interior of a face; with ``min_count=0``, anywhere on it.

    The face is where a valid row ``[b, a_1, ...]``, such as a facet, is tight; or it is its cells, as level positions.
    """
    face = list(face)
    if face and not isinstance(face[0], Iterable):
        form = AffineForm(exact.primitive(exact.point(face, model.dimension + 1)))
        slacks = [form(vertex) for vertex in model.polytope.vertices()]
        if min(slacks) < 0:
            raise InputError(f"The inequality {form} does not hold on the polytope of {model}, so it names no face.")
        face = itertools.compress(model.cells(), (not slack for slack in slacks))
    cells = sorted(set(map(tuple, face)))
    if not cells:
        raise InputError("No table lies on the empty face.")
    for cell in cells:
        model.vertex(cell)  # refuses what is no cell
    return _tables_on(model, np.array(cells, dtype=np.int64), min_count, max_count)


def interior_points(source: Model | Polytope, *, max_weight: int = 9) -> st.SearchStrategy[Point]:
    """Rational points in the relative interior: means of all the vertices, weighted from 1 to `max_weight`."""
    _require_range("A weight", 1, max_weight)
    vertices = (source.polytope if isinstance(source, Model) else source).vertices()
    if not vertices:
        raise InputError("The empty polytope has no interior point.")

    def mean(weights: list[int]) -> Point:
        sums = (sum(w * x for w, x in zip(weights, axis, strict=True)) for axis in zip(*vertices, strict=True))
        return exact.point(Fraction(total, sum(weights)) for total in sums)

    return _lists(st.integers(1, max_weight), len(vertices)).map(mean)


def rational_polytopes(
    *,
    min_dimension: int = 1,
    max_dimension: int = 3,
    max_points: int = 8,
    max_numerator: int = 5,
    max_denominator: int = 3,
    full_dimensional: bool = True,
) -> st.SearchStrategy[Polytope]:
    """Hulls of a few points, which may repeat or lie inside, in a space of `min_dimension` to `max_dimension`.

    With ``full_dimensional=False`` they may have any dimension from 0 up, and lie askew in that space.
    """
    _require_range("The dimension", 0, min_dimension)
    most = min(max_dimension, max_points - 1) if full_dimensional else max_dimension
    _require_range("The dimension, within max_dimension and below max_points,", min_dimension, most)
    _require_range(
        "Each of max_points, max_numerator, max_denominator", 1, min(max_points, max_numerator, max_denominator)
    )
    numbers = st.builds(Fraction, st.integers(-max_numerator, max_numerator), st.integers(1, max_denominator))

    @st.composite
    def polytopes(draw: st.DrawFn) -> Polytope:
        ambient = draw(st.integers(min_dimension, most))
        dimension = ambient if full_dimensional else draw(st.integers(0, min(ambient, max_points - 1)))
        # Each corner of a simplex leaves the first one along a new axis, so they are affinely independent.
        points = [first := draw(_lists(numbers, dimension))]
        for axis in range(dimension):
            moved = draw(numbers)
            moved = moved if moved != first[axis] else -moved or Fraction(1)
            points.append([*draw(_lists(numbers, axis)), moved, *first[axis + 1 :]])
        points += draw(st.lists(_lists(numbers, dimension), max_size=max_points - len(points)))
        for _ in range(ambient - dimension):
            form, axis = AffineForm(draw(_lists(st.integers(-2, 2), len(first) + 1))), draw(st.integers(0, len(first)))
            for point in points:
                point.insert(axis, Fraction(form(point)))
        return Polytope.from_points(points, ambient)

    return polytopes()


def paired(
    firsts: st.SearchStrategy[First], seconds: Callable[[First], st.SearchStrategy[Second]]
) -> st.SearchStrategy[tuple[First, Second]]:
    """A value with another that depends on it, as in ``paired(models(), sparse_tables)``."""
    return firsts.flatmap(lambda first: st.tuples(st.just(first), seconds(first)))


def _require_range(subject: str, least: int, most: int) -> None:
    if least > most:
        raise InputError(f"{subject} would have to be at least {least} and at most {most}.")


def _lists(elements: st.SearchStrategy[First], size: int) -> st.SearchStrategy[list[First]]:
    return st.lists(elements, min_size=size, max_size=size)


def _subset(draw: st.DrawFn, items: Sequence[First]) -> list[First]:
    return [item for item in items if draw(st.booleans())]


def _models(
    terms: Callable[[st.DrawFn, str], _Terms], least: int, max_variables: int, max_levels: int, max_cells: int
) -> st.SearchStrategy[Model]:
    least, most = max(least, 1), min(max_variables, max(max_cells, 1).bit_length() - 1, len(string.ascii_lowercase))
    _require_range("The number of variables, within max_variables and max_cells,", least, most)
    _require_range("The number of levels", 2, max_levels)

    @st.composite
    def built(draw: st.DrawFn) -> Model:
        drawn = string.ascii_lowercase[: draw(st.integers(least, most))]
        model = _thinned(draw, Model([*terms(draw, drawn), *drawn]), least)
        variables = drawn[: len(model.variables)]
        renamed = dict(zip(model.variables, draw(st.permutations(variables)), strict=True))
        levels, room = {}, max_cells
        for position, variable in enumerate(variables, 1):
            # Each later variable needs room for two levels.
            levels[variable] = draw(st.integers(2, min(max_levels, room >> (len(variables) - position))))
            room //= levels[variable]
        return Model([[renamed[variable] for variable in term] for term in model.generators], levels)

    return built()


def _thinned(draw: st.DrawFn, model: Model, least: int) -> Model:
    """Now and then drop a variable, which gives shrinking a way to drop any one and keep the rest as it is."""
    for variable in model.variables:
        if len(model.variables) > max(least, 3) and not draw(st.integers(0, 15)):
            smaller = model.restricted_to(set(model.variables) - {variable})
            model = smaller if smaller.is_decomposable == model.is_decomposable else model
    return model


def _any_terms(draw: st.DrawFn, variables: str) -> _Terms:
    return draw(st.lists(st.lists(st.sampled_from(variables), min_size=min(2, len(variables)), unique=True)))


def _graphical_terms(draw: st.DrawFn, variables: str) -> _Terms:
    return cliques_of(_subset(draw, list(itertools.combinations(variables, 2))))


def _decomposable_terms(draw: st.DrawFn, variables: str) -> _Terms:
    """Each variable joins part of an earlier clique, which is how every chordal graph grows."""
    cliques = [[variables[0]]]
    for variable in variables[1:]:
        cliques.append([*_subset(draw, draw(st.sampled_from(cliques[::-1]))), variable])
    return cliques


def _nondecomposable_terms(draw: st.DrawFn, variables: str) -> _Terms:
    """A cycle, or all proper subsets of a set, and terms that add nothing to it. Every such model has this form."""
    size = draw(st.integers(3, len(variables)))
    core, others = variables[:size], variables[size:]
    if draw(st.booleans()):
        ring = [list(subset) for subset in itertools.combinations(core, size - 1)]
    else:
        ring = [[core[position - 1], core[position]] for position in range(size)]
    extras = draw(st.lists(st.sampled_from(ring), max_size=len(others) * len(variables)))
    return ring + [[*_subset(draw, term), *_subset(draw, others)] for term in extras]


def _tables_on(model: Model, cells: IntMatrix, min_count: int, max_count: int) -> st.SearchStrategy[Table]:
    _require_range("A count", 0, min_count)
    _require_range("A count", max(min_count, 1), max_count)

    def table(counts: list[int]) -> Table:
        return Table.from_rows(model.levels, cells, counts if any(counts) else [1, *counts[1:]])

    return _lists(st.integers(min_count, max_count), len(cells)).map(table)


@st.composite
def _proper_faces(draw: st.DrawFn, vertices: IntMatrix) -> list[int]:
    """The vertices of a face: tilt the inequality 1 >= 0 about those that it touches, until it touches more."""
    slacks = np.ones(len(vertices), dtype=object)
    for _ in range(1 if draw(st.booleans()) else vertices.shape[1]):
        forms = exact.product(exact.kernel(vertices[slacks == 0]), vertices.T).astype(object)
        # A multiple of the inequality itself would tilt it to 0; at a facet, there is nothing else.
        tilts = [tilt for tilt in forms if (tilt * slacks.sum() != slacks * tilt.sum()).any()]
        if not tilts:
            break
        tilt = tilts[draw(st.integers(0, len(tilts) - 1))] * draw(st.sampled_from([1, -1]))
        tilt = tilt if tilt.max() > 0 else -tilt
        step = min(Fraction(slack, rate) for slack, rate in zip(slacks, tilt, strict=True) if rate > 0)
        slacks = slacks * step.denominator - tilt * step.numerator
    return np.flatnonzero(slacks == 0).tolist()


@st.composite
def _faces_without_an_empty_margin(draw: st.DrawFn, model: Model) -> IntMatrix:
    """The cells where a witness's inequality is tight, with levels shuffled. Tilting seldom finds such a face."""
    slacks = exact.product(model.polytope.vertex_rows, np.array(margin_witness(model).inequality))
    shuffles = [np.array(draw(st.permutations(range(size)))) for size in model.shape]
    columns = model.cell_array()[slacks == 0].T
    return np.column_stack([shuffle[column] for shuffle, column in zip(shuffles, columns, strict=True)])
