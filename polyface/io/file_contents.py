"""What a polytope file says, whatever its format; and the numbers and linear relations that the formats share."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np

from polyface import exact, limits
from polyface.errors import InputError
from polyface.exact import IntMatrix, Point, Rational
from polyface.geometry.polyhedron import Polyhedron
from polyface.geometry.rows import written_points

_RELATION = re.compile(r"(<=|=<|>=|=>|==?|[<>~≤≥])")
_TERM = re.compile(r"\s*([-+])?\s*([0-9.]+(?:\s*/\s*[0-9]+)?)?\s*(?:x([0-9]{1,9})|x\[\s*([0-9]{1,9})\s*\])?\s*")
_BLOCK_ENTRIES = 2**18


@dataclass
class Contents:
    """The hull of some points plus the span of some rays and lines, cut by some constraints, and then projected.

    Without generators, `points` is None. A constraint is a row (b, a) for b + a·m >= 0, or = 0. `kept` lists the
    coordinates of a projection. The `notes` tell how the file was read, and never excuse a doubt about the set.
    """

    dimension: int
    points: list[Point] | None = None
    rays: list[Point] = field(default_factory=list)
    lines: list[Point] = field(default_factory=list)
    inequalities: list[Point] = field(default_factory=list)
    equations: list[Point] = field(default_factory=list)
    kept: list[int] | None = None
    notes: list[str] = field(default_factory=list)

    def polyhedron(self) -> Polyhedron:
        """The set before any projection."""
        solutions = Polyhedron.from_inequalities(self.inequalities, self.equations, self.dimension)
        if self.points is None:
            return solutions
        # In every format, directions without a point start at the origin.
        points = self.points or [(0,) * self.dimension] * bool(self.rays or self.lines)
        generated = Polyhedron.from_points(points, self.dimension, rays=self.rays, lines=self.lines)
        return generated & solutions if self.inequalities or self.equations else generated

    def add_relation(self, row: Point, relation: str) -> None:
        """Add the constraint that the form `row` is at most, at least or equal to zero."""
        if relation in ("=", "=="):
            self.equations.append(row)
        elif relation in (">=", "=>", "≥"):
            self.inequalities.append(row)
        elif relation in ("<=", "=<", "≤"):
            self.inequalities.append(tuple(-entry for entry in row))
        else:
            raise InputError(f"The relation {relation[:20]!r} is not supported; use <=, >= or =.")


def checked_dimension(dimension: int) -> int:
    """The number of coordinates that a file declares, unless it is past the limit."""
    limits.require("entries", (dimension + 1) ** 2, "A space of so many coordinates")
    return dimension


def unit(axis: int, width: int) -> Point:
    """The row with a 1 at this position and 0 elsewhere."""
    return tuple(int(column == axis) for column in range(width))


class Numbers(dict[str, Rational]):
    """The exact value of each word. Most files repeat a few words many times."""

    def __missing__(self, word: str) -> Rational:
        is_plain = len(word) < 19 and word.isascii() and word.removeprefix("-").isdigit()
        self[word] = value = int(word) if is_plain else exact.rational(word)
        return value

    def row(self, words: Iterable[str]) -> Point:
        return tuple(map(self.__getitem__, words))

    @property
    def notes(self) -> list[str]:
        if any(type(value) is not int and "/" not in word for word, value in self.items()):
            return ["Decimals were read exactly as written, so rounded ones may split a vertex or a facet."]
        return []

    def relation(self, text: str, dimension: int) -> tuple[Point, str]:
        """The left side less the right as a form, and the relation, of text in the variables x1, x2... or x[1], x[2]...

        >>> Numbers().relation("2x1 - 1 <= 3 + 1/2 x[2]", 2)
        ((-4, 2, Fraction(-1, 2)), '<=')
        """
        if len(parts := _RELATION.split(text)) != 3:
            raise InputError(f"{text.strip()[:60]!r} does not have just one of <=, >= and =.")
        row: list[Rational] = [0] * (dimension + 1)
        for side, sign in ((parts[0], 1), (parts[2], -1)):
            position = 0
            while position < max(len(side), 1):
                term = _TERM.match(side, position)
                assert term
                variable = term[3] or term[4]
                if not (term[2] or variable) or (position and not term[1]):
                    raise InputError(f"Expected a term such as +2x1 or -1/2, but got {side[position:].strip()[:40]!r}.")
                if variable and not 1 <= int(variable) <= dimension:
                    raise InputError(f"There is no variable x{variable} in {dimension} dimensions.")
                size = self["".join(term[2].split())] if term[2] else 1
                row[int(variable or 0)] += -sign * size if term[1] == "-" else sign * size
                position = term.end()
        return tuple(row), parts[1]


def point_words(points: IntMatrix) -> Iterator[list[str]]:
    """The coordinates of homogenised points as text, a block at a time, which spares holding them all."""
    step = max(_BLOCK_ENTRIES // points.shape[1], 1)
    for start in limits.track(range(0, len(points), step), "Writing rows"):
        yield from written_points(points[start : start + step])


def row_words(rows: IntMatrix) -> Iterator[list[str]]:
    """The entries of integer rows as text."""
    return point_words(np.column_stack([np.ones(len(rows), dtype=rows.dtype), rows]))
