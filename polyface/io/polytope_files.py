"""Polytopes from cdd's and lrs's .ine and .ext files."""

import os
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

from polyface.errors import InputError
from polyface.exact import Point
from polyface.geometry.polytope import Polytope
from polyface.io.cdd_syntax import Matrix, Representation, parse_matrix
from polyface.runtime.decoding import read_text
from polyface.runtime.files import PathLike

_ONLY_POLYTOPES = "Only polytopes are supported: every row of a V-representation must be a point, which starts with 1."


class PolytopeFile(NamedTuple):
    """A file's polytope, which representation it held, and what the user should know about how it was read."""

    polytope: Polytope
    representation: Representation
    notes: tuple[str, ...]


def read_polytope(path: PathLike, *, encoding: str | None = None) -> Polytope:
    r"""The polytope in an .ine or .ext file. Decimals are read exactly.

    Examples
    --------
    >>> _ = Path("segment.ine").write_text("H-representation\nbegin\n2 2 real\n0 1\n0.1 -1\nend\n")
    >>> read_polytope("segment.ine").vertices()
    ((0,), (Fraction(1, 10),))

    References
    ----------
    Fukuda, cddlib Reference Manual, "Polyhedra H- and V-Formats".
    """
    return read_polytope_file(path, encoding=encoding).polytope


def read_polytope_file(path: PathLike, *, encoding: str | None = None) -> PolytopeFile:
    """As `read_polytope`, with the reader's notes."""
    source = read_text(path, encoding)
    try:
        matrix = parse_matrix(source)
        if matrix.representation == "V":
            return _from_generators(matrix)
        if matrix.representation is None and Path(path).suffix.lower() == ".ext":
            raise InputError(
                "The name ends in .ext, but cdd and lrs would read these rows as inequalities. "
                "Put the line V-representation or H-representation before 'begin'."
            )
        return _from_constraints(matrix)
    except InputError as error:
        raise InputError(f"Cannot read {os.fspath(path)!r}. {error}") from None


def _from_constraints(matrix: Matrix) -> PolytopeFile:
    inequalities = [row for position, row in enumerate(matrix.rows) if position not in matrix.linearity]
    equations = [matrix.rows[position] for position in sorted(matrix.linearity)]
    notes = matrix.notes
    if matrix.nonnegative:
        columns = range(matrix.width)
        inequalities += [tuple(int(column == axis) for column in columns) for axis in columns[1:]]
        notes += ("The option nonnegative adds the inequality >= 0 for every coordinate.",)
    return PolytopeFile(Polytope.from_inequalities(inequalities, equations, matrix.width - 1), "H", notes)


def _from_generators(matrix: Matrix) -> PolytopeFile:
    points: dict[int, Point] = {}
    for position, (line, (scale, *rest)) in enumerate(zip(matrix.lines, matrix.rows, strict=True)):
        if scale < 0:
            raise InputError(f"Line {line} starts with a negative number. {_ONLY_POLYTOPES}")
        if scale:
            points[position] = tuple(rest) if scale == 1 else tuple(Fraction(entry) / scale for entry in rest)
        elif any(rest):
            kind = "line" if position in matrix.linearity else "ray"
            raise InputError(f"The set is unbounded: line {line} starts with 0, so it is a {kind}. {_ONLY_POLYTOPES}")
    if (free := matrix.linearity & points.keys()) and len(set(points.values())) > 1:
        raise InputError(
            f"The set is unbounded: linearity lets the point on line {matrix.lines[min(free)]} have a negative weight. "
            "Only polytopes are supported."
        )
    notes = matrix.notes
    if any(row[0] not in (0, 1) for row in matrix.rows):
        notes += ("Rows that do not start with 1 were divided by their first entry, as cdd and lrs do.",)
    # To cdd, rays without a point start at the origin; here they are all zero.
    listed = list(points.values()) or [(0,) * (matrix.width - 1)] * bool(matrix.rows)
    return PolytopeFile(Polytope.from_points(listed, matrix.width - 1), "V", notes)
