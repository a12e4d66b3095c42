"""Effective degrees of freedom, which need only the empty cells of some margins."""

from typing import Any

from polyface.errors import InputError
from polyface.inference.arguments import table_and_models
from polyface.models.model import Model
from polyface.tables.table import Table


def effective_degrees_of_freedom(data: Any, first: Model | str, second: Model | str) -> int:
    """Give Steck and Jaakkola's d_EDF of two decomposable models, from the occupied cells of their margins.

    It equals k_1 - k_2, by Propositions 4.1 and 4.2. For ``[abc]`` and ``[ab][bc]`` it is (4.4).

    Parameters
    ----------
    data : Table, DataFrame, array or path
        The counts.
    first, second : Model or str
        Decomposable models on the same variables.

    Returns
    -------
    int
        As α → 0, the first model wins if this is negative, and the second if it is positive.

    Examples
    --------
    >>> effective_degrees_of_freedom([[3, 0], [0, 2]], "[ab]", "[a][b]")
    -1

    References
    ----------
    Letac and Massam (2012), Annals of Statistics 40, 861-890, section 4.3.
    """
    table, models = table_and_models(data, [first, second])
    return _occupied_cells(table, models[0]) - _occupied_cells(table, models[1])


def _occupied_cells(table: Table, model: Model) -> int:
    """Those of the cliques, less those of each separator as often as it occurs. The empty separator has one cell."""
    if not model.is_decomposable:
        raise InputError(f"d_EDF is defined for decomposable models, and {model} is not one; use the face dimensions.")
    return sum(times * len(table.margin(piece.variables).counts) for piece, times in model.pieces.items())
