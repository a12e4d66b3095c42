"""Margin cells, whose probabilities are the forms (5.2) and (5.3), and the facets of Theorem 5.1."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, NamedTuple

from polyface.errors import InputError
from polyface.exact.forms import AffineForm
from polyface.tables.levels import level_position

if TYPE_CHECKING:
    from polyface.models.model import Model


class MarginCell(NamedTuple):
    """A cell of a marginal table, and the form g with g(t/N) = its count / N."""

    labels: dict[str, str]
    form: AffineForm


def margin_form(model: Model, labels: Mapping[str, object]) -> AffineForm:
    """The probability of a margin cell, baseline levels included, as a form in m.

    >>> from polyface import Model
    >>> margin_form(Model("[ab]"), {"a": 1, "b": 0})
    (0, 1, 0, -1)
    """
    given = {variable: level_position(model.levels, variable, label) for variable, label in labels.items()}
    levels = {position: given[variable] for position, variable in enumerate(model.variables) if variable in given}
    if tuple(levels) not in model.coordinates.blocks:
        raise InputError(f"The model has no term {':'.join(labels)}, so that margin is not a function of m.")
    return model.coordinates.margin_form(levels)


def margin_cells(model: Model, variables: Iterable[str]) -> Iterator[MarginCell]:
    """Every cell of the margin on a set of the model, with the first variable varying fastest."""
    kept = tuple(variables)
    for chosen in itertools.product(*(model.levels[variable] for variable in reversed(kept))):
        labels = dict(zip(kept, reversed(chosen), strict=True))
        yield MarginCell(labels, margin_form(model, labels))


def margin_facets(model: Model) -> Iterator[MarginCell]:
    """The facets of Theorem 5.1: one for each cell of each maximal margin.

    >>> from polyface import Model
    >>> next(margin_facets(Model("[ab][bc]")))
    MarginCell(labels={'a': '0', 'b': '0'}, form=(1, -1, -1, 0, 1, 0))
    """
    for generator in filter(None, model.generators):
        yield from margin_cells(model, generator)
