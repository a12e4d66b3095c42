"""Approximate Bayes factors against the saturated model: Spiegelhalter and Smith's, and Raftery's amendment of it.

With x the counts, y = log x, C a matrix of s contrasts whose kernel is the model and V = C diag(1/x) C',

    B_01 = |C C'|^(1/2) |V|^(-1/2) exp(-y'C' V^(-1) C y / 2).

Raftery's Jeffreys prior adds 1/2 to each count, and multiplies by (2/3)^(s/2).

References
----------
Raftery (1986), Journal of the Royal Statistical Society B 48, 249-250. Spiegelhalter and Smith (1982), the same
journal, 44, 377-387.
"""

import math
from typing import Any

import numpy as np

from polyface import limits
from polyface.errors import InputError, LimitError
from polyface.inference.arguments import FLOAT_RANGE, first_empty_cell, table_and_models
from polyface.junction.tree import Floats
from polyface.models.model import Model
from polyface.tables.table import Table, has_labels

_BLOCK = 2048


def raftery_log_bayes_factor(data: Any, model: Any) -> float:
    """log B_01 of a model against the saturated one, under the Jeffreys prior. Empty cells are never listed.

    Parameters
    ----------
    data
        A `Table`, a DataFrame or an array.
    model
        A `Model`, its text, or a matrix of independent contrasts: rows that sum to 0, with a column for each cell.
        The cells of a table then come with the first variable varying fastest, as in `Model.cells`.

    Examples
    --------
    >>> round(raftery_log_bayes_factor([[3, 0], [1, 2]], "[a][b]"), 6)
    -1.014609
    >>> round(raftery_log_bayes_factor([3, 1, 0, 2], [[1, -1, -1, 1]]), 6)
    -1.014609
    """
    return _log_factor(data, model, jeffreys=True)


def spiegelhalter_smith_log_bayes_factor(data: Any, model: Any) -> float:
    """The original of `raftery_log_bayes_factor`, for a table with no empty cell.

    >>> spiegelhalter_smith_log_bayes_factor([[3, 0], [1, 2]], "[a][b]")
    Traceback (most recent call last):
    polyface.errors.InputError: ... is indeterminate, because the cell a=0,b=1 is empty. Raftery's is not.
    """
    return _log_factor(data, model, jeffreys=False)


def _log_factor(data: Any, model: Any, *, jeffreys: bool) -> float:
    if isinstance(model, Model | str):
        table, (model,) = table_and_models(data, [model])
        return _for_model(table, model, jeffreys)
    table = data if isinstance(data, Table) else (Table.from_frame if has_labels(data) else Table.from_array)(data)
    counts = _counts(table, table.to_array().ravel("F"), jeffreys)
    return _for_contrasts(counts + jeffreys / 2, _checked_contrasts(model, len(counts)), jeffreys)


def _counts(table: Table, counts: Any, jeffreys: bool) -> Floats:
    """Some of a table's counts as floats, if the factor is defined."""
    if table.total > FLOAT_RANGE:
        raise InputError("Bayes factors are in floating point, and need counts up to 1e60.")
    if not jeffreys and (empty := first_empty_cell(table)) is not None:
        raise InputError(
            f"Spiegelhalter and Smith's Bayes factor is indeterminate, because the cell {empty} is empty. "
            "Raftery's is not."
        )
    return np.array(counts, dtype=float)


def _checked_contrasts(rows: Any, cells: int) -> Floats:
    try:
        contrasts = np.atleast_2d(np.array(rows, dtype=float))
    except OverflowError:
        raise InputError("An entry of the contrasts is too large for floating point.") from None
    except (TypeError, ValueError):
        raise InputError("Give a Model, its text, or a matrix of contrasts whose entries are numbers.") from None
    if contrasts.ndim != 2 or contrasts.shape[1] != cells:
        raise InputError(f"Each contrast needs a number for each of the {cells} cells; got {contrasts.shape}.")
    if not np.isfinite(contrasts).all():
        raise InputError("The entries of the contrasts must be finite.")
    for row in np.flatnonzero(np.abs(contrasts.sum(axis=1)) > 1e-9 * np.abs(contrasts).sum(axis=1)):
        raise InputError(f"Row {row + 1} is no contrast: it sums to {contrasts[row].sum():g}, and not to 0.")
    # The rank must not depend on the rows' units.
    sizes = np.abs(contrasts).max(axis=1, keepdims=True)
    contrasts /= np.where(sizes, sizes, 1)
    if (rank := np.linalg.matrix_rank(contrasts) if len(contrasts) else 0) < len(contrasts):
        raise InputError(f"The {len(contrasts)} contrasts have rank {rank}; leave out those that the others imply.")
    return contrasts


def _for_contrasts(x: Floats, contrasts: Floats, jeffreys: bool) -> float:
    # B does not depend on the choice of C, and an orthonormal one has |C C'| = 1.
    orthonormal = np.linalg.qr(contrasts.T).Q
    root = np.linalg.qr(orthonormal / np.sqrt(x)[:, None]).R
    standardised = np.linalg.solve(root.T, np.log(x) @ orthonormal)
    constant = jeffreys * len(contrasts) * math.log(2 / 3)
    return float(constant - standardised @ standardised) / 2 - _log_determinant(root)


def _for_model(table: Table, model: Model, jeffreys: bool) -> float:
    """The same without C: 2 log B = Σ log x - log |Q'WQ| - R, for Q an orthonormal design and W = diag x.

    R is the residual sum of squares of y on Q with weights x. For Raftery's factor, x and y are measured against
    those of an empty cell, so that only the occupied cells enter.
    """
    counts = _counts(table, table.counts, jeffreys)
    if model.is_saturated:
        return 0.0
    size = model.dimension + 1
    if model.cell_count > FLOAT_RANGE:
        raise LimitError("This factor is in floating point, and needs a table of at most 1e60 cells.")
    limits.require("entries", 16 * size * (size + _BLOCK), "This factor")
    unit = 0.5 if jeffreys else 1.0
    extra = counts / unit
    x = jeffreys + extra
    y = np.log(x)
    # The triangular factor of the weighted design, with the response as its last column.
    root: Floats = np.diag([jeffreys] * size + [0.0])
    for start in limits.track(range(0, len(x), _BLOCK), "Raftery's factor"):
        rows = slice(start, start + _BLOCK)
        block = np.c_[_orthonormal_design(model, table.cells[rows]), (x * y / extra)[rows]]
        root = np.asarray(np.linalg.qr(np.vstack([root, np.sqrt(extra[rows, None]) * block]), mode="r"))
    residual = unit * (root[-1, -1] ** 2 - jeffreys * (x / extra) @ y**2)
    constant = jeffreys * (model.cell_count - size) * math.log(2 / 3 * unit)
    return float(constant + y.sum() - residual) / 2 - _log_determinant(root[:-1, :-1])


def _orthonormal_design(model: Model, cells: Any) -> Floats:
    """Some rows of a design matrix whose columns are orthonormal over all the cells: products of Helmert contrasts."""
    from scipy.linalg import helmert

    contrasts = [math.sqrt(size) * helmert(size).T[cells[:, axis]] for axis, size in enumerate(model.shape)]
    blocks = []
    for support in model.coordinates.blocks:
        block = np.full((len(cells), 1), model.cell_count**-0.5)
        for axis in support:
            block = (block[:, :, None] * contrasts[axis][:, None, :]).reshape(len(cells), -1)
        blocks.append(block)
    return np.hstack(blocks)


def _log_determinant(triangular: Floats) -> float:
    return float(np.log(np.abs(np.diag(triangular))).sum())
