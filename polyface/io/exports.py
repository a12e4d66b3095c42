"""Polytopes and models as input for cdd, lrs and Normaliz."""

import itertools
import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Literal, cast, get_args

from polyface import limits
from polyface.errors import InputError, unknown_name
from polyface.exact import Point, Rational
from polyface.geometry.polytope import Polytope, dehomogenised
from polyface.models.marginal_polytope import ModelPolytope
from polyface.models.model import Model
from polyface.notation import text
from polyface.runtime import files

FileType = Literal["ine", "ext", "in"]
"""cdd's and lrs's inequalities, their vertices, or Normaliz's vertices."""

_LONGEST_NAME = 200
"""cdd and lrs read words into buffers of a fixed size."""


def write_polytope(source: Polytope | Model, path: files.PathLike, *, to: FileType | None = None) -> None:
    """Write a polytope, or a model's, whole or not at all. The path's suffix gives the type, unless `to` does.

    Examples
    --------
    >>> from polyface.io.polytope_files import read_polytope
    >>> write_polytope(Model("[ab][bc][ac]"), "triangle.ine")
    >>> read_polytope("triangle.ine").vertex_count
    8
    """
    chosen = to or file_type_of(path)
    if chosen is None:
        raise InputError(f"{os.fspath(path)!r} does not end in .ine, .ext or .in; say which is meant with to=.")
    files.write_text(path, polytope_text(source, chosen) + "\n")


def file_type_of(path: files.PathLike) -> FileType | None:
    """The type that a path's suffix names, if any."""
    suffix = Path(path).suffix.lower().removeprefix(".")
    return cast(FileType, suffix) if suffix in get_args(FileType) else None


def polytope_text(source: Polytope | Model, to: FileType) -> str:
    """The text of an .ine, .ext or .in file. A model's has comments that name the coordinates.

    >>> print(polytope_text(Polytope.from_points([(0, 1), ("1/2", 1)]), "ine"))
    H-representation
    linearity 1 1
    begin
    3 3 integer
    -1 0 1
    0 1 0
    1 -2 0
    end
    """
    if to not in get_args(FileType):
        raise unknown_name("file type", to, get_args(FileType))
    polytope = source.polytope if isinstance(source, Model) else source
    body = list({"ine": _inequalities, "ext": _vertices, "in": _normaliz}[to](polytope))
    comments = [f"/* {comment} */" if to == "in" else f"* {comment}" for comment in _comments(polytope)]
    return "\n".join([*comments, *body])


def _comments(polytope: Polytope) -> Iterator[str]:
    if isinstance(polytope, ModelPolytope):
        yield f"model {_inert(str(polytope.model))}"
        for axis, name in enumerate(polytope.coordinate_names(), 1):
            yield f"coordinate {axis}: {_inert(name.text)}"


def _inert(name: str) -> str:
    """A name as one word that ends no comment: cdd obeys a word such as ``begin`` even inside one."""
    escaped = name.replace(" ", r"\u0020").replace("/", r"\u002f")
    return escaped if len(escaped) <= _LONGEST_NAME else escaped[:_LONGEST_NAME] + "..."


def _inequalities(polytope: Polytope) -> Iterator[str]:
    yield "H-representation"
    equations = polytope.equations() if polytope.dimension >= 0 else ()
    if equations:
        yield " ".join(["linearity", *map(str, [len(equations), *range(1, len(equations) + 1)])])
    # Without an inequality, lrs refuses the file: the empty set gets -1 >= 0, and a point 1 >= 0.
    trivial = [-1 if polytope.dimension < 0 else 1] + [0] * polytope.ambient_dimension
    yield from _matrix(itertools.chain(equations, polytope.facets() or [trivial]), polytope)


def _vertices(polytope: Polytope) -> Iterator[str]:
    yield "V-representation"
    yield from _matrix(((1, *vertex) for vertex in _points(polytope)), polytope)


def _matrix(rows: Iterable[Sequence[Rational]], polytope: Polytope) -> Iterator[str]:
    lines = list(_lines(rows))
    number_type = "rational" if any("/" in line for line in lines) else "integer"
    yield from ["begin", f"{len(lines)} {polytope.ambient_dimension + 1} {number_type}", *lines, "end"]


def _normaliz(polytope: Polytope) -> Iterator[str]:
    yield f"amb_space {polytope.ambient_dimension + 1}"
    yield f"polytope {polytope.vertex_count}"
    yield from _lines(_points(polytope))
    yield "SupportHyperplanes"  # without a goal, Normaliz also computes a Hilbert basis, which takes far longer


def _points(polytope: Polytope) -> Iterator[Point]:
    """The vertices one by one, which spares holding millions of tuples."""
    return (dehomogenised(row.tolist()) for row in polytope.vertex_rows)


def _lines(rows: Iterable[Sequence[Rational]]) -> Iterator[str]:
    written: dict[Rational, str] = {}
    for row in limits.track(rows, "Writing rows"):
        written.update((entry, text.number(entry)) for entry in set(row) - written.keys())
        yield " ".join(map(written.__getitem__, row))
