"""Proving verdicts on a polyhedron from their certificate, in Python's integers.

This shares no mathematics with the code that finds the verdicts, so that a fault there cannot hide here. A point m is
a row (t, t·m) with t > 0, and a direction r is (0, r).

Generators need no witnesses: a form is evaluated on each, and a dimension is a rank less 1. For constraints:

- A form is **violated** if it is negative at the `point`, which may be a direction, and which keeps the constraints.
- Its minimum is v if it has that value at the `point`, and a `multiple` of the form less v is the sum of inequalities
  with positive `weights`, up to equations.
- The dimension of the set, or of a face, comes from an `interior`. Each of its `vanishing` sums of inequalities is a
  combination of the equations so far, so those inequalities are equations too. At its `point` no other is tight.
- The set is empty if its `contradiction` makes a negative constant in the same way. Then every form is **slack**.
"""

import json
import math
import operator
import re
from collections.abc import Iterable, Iterator, Mapping
from fractions import Fraction
from typing import Any

from polyface import limits
from polyface.notation import text
from polyface.verification.certificates.proof_parts import (
    as_integer,
    as_list,
    as_words,
    each_claim,
    require,
    verdict_of,
)

Row = list[int]

_PLAIN = re.compile(r"[^\W\d]\w*(\[[\w=,. -]*\])*")
"""Any other name is quoted, so that it cannot pass for a part of the inequality."""

_COMMON = {"kind", "version", "coordinates", "claims"}
_CONSTRAINTS = ("inequalities", "equations")
_WEIGHED = {"multiple", "weights"}
_WITNESSES = {
    "violated": {"point"},
    "slack": {"point", *_WEIGHED},
    "face": {"interior", *_WEIGHED},
    "facet": {"interior", *_WEIGHED},
}


def prove_polyhedron_claims(certificate: Mapping[str, Any]) -> Iterator[str]:
    """The polyhedron and each statement that is proved; or a `ProofError` that says which is not, and why."""
    keys = certificate.keys() - _COMMON
    is_known = keys in ({"generators", "lines"}, {*_CONSTRAINTS, "interior"}, {*_CONSTRAINTS, "contradiction"})
    require(is_known and certificate.keys() >= _COMMON, "It has the wrong keys.")
    names = [name if _PLAIN.fullmatch(name) else json.dumps(name) for name in as_words(certificate["coordinates"])]
    polyhedron = (_Generated if "lines" in keys else _Constrained)(certificate, len(names) + 1)
    yield f"{polyhedron.description} in {text.counted(len(names), 'coordinate')} has dimension {polyhedron.dimension}."
    yield from each_claim(certificate["claims"], lambda claim: _prove(polyhedron, names, claim))


def _prove(polyhedron: "_Generated | _Constrained", names: list[str], claim: Any) -> str:
    needs_witnesses = isinstance(polyhedron, _Constrained) and polyhedron.dimension >= 0
    verdict = verdict_of(claim, _WITNESSES if needs_witnesses else dict.fromkeys(_WITNESSES, ()))
    form = _row(claim["form"], len(names) + 1)
    inequality = " ".join(text.signed_terms(zip(form, ["", *names], strict=True))) + " >= 0"
    if polyhedron.dimension < 0:
        require(verdict == "slack", "On the empty set, every form is slack.")
        return f"{inequality} is slack: the set is empty."
    point = polyhedron.lowest(form, claim)
    value = Fraction(_dot(form, point), point[0] or 1)
    place = text.vector([Fraction(x, point[0] or 1) for x in point[1:]])
    if verdict == "violated":
        require(value < 0, "The form is not negative where it should be.")
        where = f"it is {text.number(value)} at {place}" if point[0] else f"it falls for ever in the direction {place}"
        return f"{inequality} is violated: {where}."
    require(value >= 0, "The form is not valid.")
    require((verdict == "slack") == (value > 0), f"The form's minimum is {text.number(value)}.")
    if verdict == "slack":
        return f"{inequality} is slack: its minimum is {text.number(value)}."
    dimension = polyhedron.face_dimension(form, claim)
    require((verdict == "facet") == (dimension == polyhedron.dimension - 1), f"A {verdict} has another dimension.")
    return f"{inequality} is valid, and tight on a {verdict} of dimension {dimension}."


class _Generated:
    """The sums of a mean of the points, non-negative multiples of the rays, and any multiples of the lines."""

    def __init__(self, certificate: Mapping[str, Any], width: int) -> None:
        self._rows, self._lines = (_rows(certificate[key], width) for key in ("generators", "lines"))
        self._points, rays = [row for row in self._rows if row[0] > 0], [row for row in self._rows if row[0] <= 0]
        self._directions = [*rays, *self._lines, *([-x for x in line] for line in self._lines)]
        require(bool(self._points or not self._directions), "It has directions but no point.")
        require(not any(row[0] for row in self._directions), "A row is neither a point nor a direction.")
        self.dimension = len(_Span([*self._rows, *self._lines])) - 1
        counts = (len(self._points), "point"), (len(rays), "ray"), (len(self._lines), "line")
        self.description = "The hull of " + (", ".join(text.counted(*n) for n in counts if n[0]) or "no point")

    def lowest(self, form: Row, _: Any) -> Row:
        falling = next((direction for direction in self._directions if _dot(form, direction) < 0), None)
        return falling or min(self._points, key=lambda point: Fraction(_dot(form, point), point[0]))

    def face_dimension(self, form: Row, _: Any) -> int:
        tight = [*self._lines, *(row for row in self._rows if not _dot(form, row))]
        # The face's rank can reach the whole set's only if the form is 0 on all of that.
        return len(_Span(tight, self.dimension + (len(tight) == len(self._rows) + len(self._lines)))) - 1


class _Constrained:
    """The solutions of inequalities and equations."""

    def __init__(self, certificate: Mapping[str, Any], width: int) -> None:
        self._width = width
        self._rows, self._equations = (_rows(certificate[key], width) for key in _CONSTRAINTS)
        if "interior" in certificate:
            self.dimension = self._dimension(self._equations, certificate["interior"])
        else:
            stored, self.dimension = certificate["contradiction"], -1
            require(isinstance(stored, dict) and stored.keys() == _WEIGHED, "The contradiction has the wrong keys.")
            require(self._adds_up(stored, [-1] + [0] * (width - 1)), "Its weights make no contradiction.")
        counts = text.counted(sum(any(row[1:]) for row in self._rows), "inequality", "inequalities")
        self.description = f"The set of solutions of {counts} and {text.counted(len(self._equations), 'equation')}"

    def lowest(self, form: Row, claim: Any) -> Row:
        point = self._member(claim["point"] if "point" in claim else _interior(claim["interior"])["point"])
        if "weights" in claim:
            require(point[0] > 0, "A direction stands where a point should.")
            least = Fraction(_dot(form, point), point[0])
            lowered = [least.denominator * form[0] - least.numerator, *(least.denominator * a for a in form[1:])]
            require(self._adds_up(claim, lowered), "Its weights do not add up to the form less its minimum.")
        return point

    def _adds_up(self, stored: Any, form: Row) -> bool:
        """Whether the weighted inequalities make a positive multiple of the form, up to equations."""
        multiple, total = as_integer(stored["multiple"]), self._sum(stored["weights"])[1]
        return multiple > 0 and [multiple * a - b for a, b in zip(form, total, strict=True)] in _Span(self._equations)

    def face_dimension(self, form: Row, claim: Any) -> int:
        return self._dimension([*self._equations, form], claim["interior"])

    def _dimension(self, equations: list[Row], stored: Any) -> int:
        point, vanishing = self._member(_interior(stored)["point"]), _Span(equations)
        require(point[0] > 0 and not any(_dot(row, point) for row in equations), "An interior point is not on its set.")
        for weights in as_list(stored["vanishing"]):
            terms, total = self._sum(weights)
            require(total in vanishing, "A sum of inequalities does not vanish.")
            vanishing.extend(terms)
        is_inside = all(_dot(row, point) or row in vanishing for row in self._rows)
        require(is_inside, "An interior point lies on the boundary.")
        return self._width - 1 - len(vanishing)

    def _member(self, stored: Any) -> Row:
        point = _row(stored, self._width)
        is_kept = all(_dot(row, point) >= 0 for row in self._rows) and not any(_dot(e, point) for e in self._equations)
        require(is_kept and point[0] >= 0, "A point or a direction breaks a constraint.")
        return point

    def _sum(self, stored: Any) -> tuple[list[Row], Row]:
        """Some inequalities, and their sum with positive weights."""
        terms, total = [], [0] * self._width
        for position, weight in _rows(stored, 2):
            require(0 <= position < len(self._rows) and weight > 0, "A weight is not positive, or has no inequality.")
            terms.append(self._rows[position])
            total = [a + weight * b for a, b in zip(total, terms[-1], strict=True)]
        return terms, total


class _Span:
    """Gaussian elimination without fractions. A row that is kept is 0 at the earlier rows' pivots."""

    def __init__(self, rows: Iterable[Row], most: int | None = None) -> None:
        self._kept: dict[int, Row] = {}
        self._most = most
        self.extend(rows)

    def __len__(self) -> int:
        return len(self._kept)

    def __contains__(self, row: Row) -> bool:
        return not any(self._reduced(row))

    def extend(self, rows: Iterable[Row]) -> None:
        for row in rows:
            if len(self._kept) in (self._most, len(row)):
                return
            if any(rest := self._reduced(row)):
                self._kept[next(column for column, entry in enumerate(rest) if entry)] = rest

    def _reduced(self, row: Row) -> Row:
        limits.checkpoint()
        for pivot, earlier in self._kept.items():
            if factor := row[pivot]:
                lead = earlier[pivot]
                row = [lead * a - factor * b for a, b in zip(row, earlier, strict=True)]
                row = row if (divisor := math.gcd(*row)) < 2 else [entry // divisor for entry in row]
        return row


def _dot(form: Row, point: Row) -> int:
    return sum(map(operator.mul, form, point))


def _interior(stored: Any) -> Any:
    require(isinstance(stored, dict) and stored.keys() == {"point", "vanishing"}, "An interior has the wrong keys.")
    return stored


def _row(stored: Any, width: int) -> Row:
    require(len(as_list(stored)) == width, f"A row does not have {width} numbers.")
    return list(map(as_integer, stored))


def _rows(stored: Any, width: int) -> list[Row]:
    return [_row(row, width) for row in as_list(stored)]
