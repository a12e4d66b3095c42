"""From a point of the polytope to clique tables that have it as their margins."""

from __future__ import annotations

import math
from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from polyface import limits
from polyface.errors import InputError, ProofError
from polyface.geometry.forms import AffineForm
from polyface.models.faces import pools, witnesses
from polyface.models.faces.cover import Cover, Tables, Weights
from polyface.notation import text

_LONGEST_INEQUALITY = 400


class OutsideError(InputError):
    """A point is not in the polytope.

    Attributes
    ----------
    witness
        An affine form that is negative at the point and at no vertex.
    """

    witness: AffineForm


def table_at(cover: Cover, allowed: Tables, point: Sequence[int]) -> Weights:
    """Non-negative integer clique tables whose margins are a multiple of a homogenised point."""
    random = np.random.default_rng(0)
    pieces = [
        _on_block(cover, {number: allowed[number] for number in block}, point, random)
        for block in limits.track(cover.blocks, "Placing the point")
    ]
    totals = [sum(next(iter(piece.values())).values()) for piece in pieces]
    common = math.lcm(*totals)
    return witnesses.added(*map(witnesses.scaled, pieces, (common // total for total in totals)))


def _on_block(cover: Cover, allowed: Tables, point: Sequence[int], random: np.random.Generator) -> Weights:
    if cover.cliques[min(allowed)].is_saturated:
        return _on_simplex(cover, allowed, point)
    draws = 2 * sum(map(len, cover.parameters_in(allowed).values()))
    pool = pools.first_pool(cover, {n: np.zeros_like(table) for n, table in allowed.items()}, allowed, draws, random)
    while True:
        table, form = witnesses.table_or_form(cover, pool, point)
        if table:
            return table
        lowest, slacks = cover.minimised(form, allowed)
        if witnesses.row_of_form(cover, form)(_coordinates(point)) < lowest:
            raise _outside(cover, witnesses.added(form, {min(allowed): {0: -lowest}}), allowed, point)
        pool = pools.widened(cover, pool, slacks, -lowest, draws, random)


def _on_simplex(cover: Cover, allowed: Tables, point: Sequence[int]) -> Weights:
    """The margins of a saturated clique determine its table."""
    ((number, inside),) = allowed.items()
    clique = cover.cliques[number]
    counts = clique.counts(np.array([point[j] for j in cover.columns(number, clique.parameters)], dtype=object))
    for cell in np.flatnonzero((counts < 0) | ((counts > 0) & ~inside))[:1]:
        indicator = clique.coefficients((np.arange(clique.size) == cell) * (1 if counts[cell] < 0 else -1))
        raise _outside(cover, {number: _sparse(indicator)}, allowed, point)
    return {number: _sparse(counts)}


def _sparse(table: np.typing.NDArray[np.generic]) -> dict[int, int]:
    return {cell: weight for cell, weight in enumerate(table.tolist()) if weight}


def _coordinates(point: Sequence[int]) -> list[Fraction]:
    return [Fraction(entry, point[0]) for entry in point[1:]]


def _outside(cover: Cover, form: Weights, allowed: Tables, point: Sequence[int]) -> OutsideError:
    witness = AffineForm.primitive(witnesses.row_of_form(cover, form))
    value = witness(_coordinates(point))
    if value >= 0 or cover.minimised(form, allowed)[0] < 0:
        raise ProofError("The form that should part the point from the polytope does not.")
    written = text.form(witness, [name.text for name in cover.model.coordinates.names()])
    broken = f"{written} >= 0, and at the point this form is {text.number(value)}"
    if len(broken) > _LONGEST_INEQUALITY:
        broken = "a long inequality (in Python, this error's witness), which the point breaks"
    error = OutsideError(f"The point is outside the polytope: every vertex satisfies {broken}.")
    error.witness = witness
    return error
