"""A model as a product of its prime parts over its separators.

I(m, α), the marginal likelihood, its limit and the greatest likelihood all multiply so, and dimensions add.
"""

from collections.abc import Mapping

from polyface.models.model import Model, Variables

Piece = Variables | Model
"""The saturated model on some variables, which has closed forms, or a prime part that is not saturated."""

Pieces = Mapping[Piece, int]
"""Each piece with its exponent."""


def pieces_of(model: Model) -> Pieces:
    """The prime parts with the exponent 1, and the separators with minus their multiplicities.

    >>> pieces_of(Model("[ab][bc][ac][cd]"))
    {Model('[ab][ac][bc]'): 1, ('c', 'd'): 1, ('c',): -1}
    """
    pieces: dict[Piece, int]
    if model.is_decomposable:
        pieces = dict.fromkeys(model.cliques, 1)
    else:
        pieces = {part.variables if part.is_saturated else part: 1 for part, _ in model.prime_parts}
    for separator, multiplicity in model.separators.items():
        pieces[separator] = -multiplicity
    return pieces


def quotient(top: Pieces, bottom: Pieces) -> Pieces:
    """The pieces of a ratio, without those that cancel."""
    exponents = {piece: top.get(piece, 0) - bottom.get(piece, 0) for piece in [*top, *bottom]}
    return {piece: exponent for piece, exponent in exponents.items() if exponent}
