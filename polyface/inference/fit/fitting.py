"""The fitted model: counts, parameters and deviance."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from polyface import limits
from polyface.errors import InputError, LimitError
from polyface.junction import spans
from polyface.junction.cliques import Array
from polyface.junction.cover import Cover, Tables
from polyface.junction.likelihood import EPSILON, Likelihood, maximise
from polyface.models.data_face import DataFace
from polyface.models.facial_set import labelled_frame
from polyface.models.locating import Method
from polyface.models.model import Model, require_model
from polyface.notation import latex, text
from polyface.notation.text import amount
from polyface.tables.table import Table

if TYPE_CHECKING:
    import pandas as pd

TOLERANCE = 1e-6
"""A fit has converged when its G² is this close to the true one."""

_FLOAT_RANGE = 10**150


@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    """The extended MLE: the ordinary one where that exists, and otherwise its limit, which is 0 off the facial set.

    The face, the degrees of freedom and which parameters can be estimated are exact. The rest is in floating point.

    Attributes
    ----------
    log_likelihood
        Σ n(i) log p(i), with no multinomial coefficient.
    deviance, deviance_error
        G² against the saturated model, and an estimate of its numerical error.
    """

    face: DataFace
    table: Table
    log_likelihood: float
    deviance: float
    deviance_error: float
    _potentials: Tables

    @property
    def converged(self) -> bool:
        """Whether `deviance_error` is at most 1e-6. Rounding alone passes that when N is above about 10^7."""
        return self.deviance_error <= TOLERANCE

    @property
    def df(self) -> int:
        """The degrees of freedom of G², corrected for the face."""
        return self.face.df

    @property
    def nominal_df(self) -> int:
        """The degrees of freedom that there would be if the MLE existed."""
        return self.face.nominal_df

    def counts_at(self, cells: Any) -> Array:
        """The fitted count of each row of level positions; the table may be of any size."""
        inside = self.face.facial_set.holds(cells)
        logs = _log_probabilities(self.face.facial_set.cover, self._potentials, np.asarray(cells, dtype=np.int64))
        return float(self.table.total) * np.exp(np.where(inside, logs, -np.inf))

    def to_array(self) -> Array:
        """All the fitted counts, with an axis for each variable."""
        model = self.face.model.without_zeros()
        return self.counts_at(model.cell_array()).reshape(model.shape, order="F")

    def counts(self, *, occupied_only: bool = False) -> pd.DataFrame:
        """For each cell, by its labels: the `observed` and `fitted` counts, and whether it is `in_facial_set`."""
        import pandas as pd

        model = self.face.model.without_zeros()
        cells = self.table.cells if occupied_only else model.cell_array()
        observed = self.table.counts if occupied_only else self.table.to_array().ravel(order="F").tolist()
        inside = self.face.facial_set.holds(cells)
        frame = pd.DataFrame({"observed": observed, "fitted": self.counts_at(cells), "in_facial_set": inside})
        return frame.set_axis(pd.MultiIndex.from_frame(labelled_frame(model, cells))) if model.variables else frame

    def parameters(self) -> pd.DataFrame:
        """θ_j of (2.15) for each j in J, after θ_0 = log p(0): its `estimate`, and whether it is `estimable`.

        A parameter is estimable when the fitted counts on the facial set determine it. The others have NaN: as the
        likelihood nears its supremum they go to infinity, or are free to be anything.
        """
        import pandas as pd

        names = ["(baseline)", *map(text.cell, self.face.model.without_zeros().coordinates.labels())]
        estimates, estimable = self._parameters
        return pd.DataFrame({"estimate": estimates, "estimable": estimable}, index=pd.Index(names, name="parameter"))

    @cached_property
    def _parameters(self) -> tuple[Array, Array]:
        cover, size = self.face.facial_set.cover, self.face.model.key.column_count
        theta, estimable = np.zeros(size), np.ones(size, dtype=bool)
        for number, clique in enumerate(cover.cliques):
            coefficients = clique.coefficients(self._potentials[number])
            theta[cover.columns(number, clique.parameters)] += coefficients[clique.parameters]
        # Blocks meet in sets of the model, so a parameter is estimable if it is so in each block that holds it.
        for block in limits.track(cover.blocks, "Finding the estimable parameters"):
            estimable[cover.columns_in(block)] &= _estimable(cover, {n: self.face.facial_set.tables[n] for n in block})
        return np.where(estimable, theta, np.nan), estimable

    def __repr__(self) -> str:
        return f"<Fit of {self.face.model}: G² = {self.deviance:.6g}, df = {text.number(self.df)}>"

    def __str__(self) -> str:
        freedom = amount(self.df, "degree") + " of freedom"
        nominal = "" if self.df == self.nominal_df else f" (nominally {amount(self.nominal_df)})"
        line = f"{'MLE' if self.face.mle_exists else 'Extended MLE'}: G² = {self.deviance:.3f} on {freedom}{nominal}."
        warning = f"\nG² did not converge to within {TOLERANCE:g}: its error may be {self.deviance_error:.1g}."
        return line if self.converged else line + warning

    def latex(self) -> str:
        """G² and its degrees of freedom."""
        error = "" if self.converged else rf" \pm \text{{{self.deviance_error:.1g}}}"
        return latex.display(
            [
                [rf"G^2 \approx {self.deviance:.3f}{error}"],
                [r"\text{degrees of freedom} =", *latex.number(self.df)],
                [r"\text{nominal degrees of freedom} =", *latex.number(self.nominal_df)],
            ]
        )

    def _repr_latex_(self) -> str:
        return self.latex()


def fit(
    model: Model, data: Any, *, method: Method = "auto", structural_zeros: Iterable[Mapping[str, object]] = ()
) -> Fit:
    """The extended MLE of a model; the arguments are those of `Model.face_of`.

    Examples
    --------
    >>> found = fit(Model("[a][b]", {"a": 3}), [[3, 1], [1, 3], [0, 0]])
    >>> print(found)
    Extended MLE: G² = 2.093 on 1 degree of freedom (nominally 2).
    >>> found.to_array().round(9).tolist()
    [[2.0, 2.0], [2.0, 2.0], [0.0, 0.0]]
    >>> found.parameters()["estimable"].to_dict()
    {'(baseline)': True, 'a=1': True, 'a=2': False, 'b=1': True}

    References
    ----------
    Fienberg and Rinaldo (2012), Annals of Statistics 40, 996-1023.
    """
    require_model(model)
    return fit_on(model.face_of(data, method=method, structural_zeros=structural_zeros))


def fit_on(face: DataFace) -> Fit:
    """The extended MLE for a table whose face has been located."""
    table, cover = face.table, face.facial_set.cover
    if table is None:
        raise InputError("A point has no counts to fit; locate the face of a table.")
    if not min(table.counts) * _FLOAT_RANGE > 1 or table.total > _FLOAT_RANGE:
        raise LimitError("A fit is in floating point, and needs counts from 1e-150 to 1e150; scale the table.")
    total = float(table.total)
    shares = np.array(table.counts, dtype=float) / total
    potentials, shortfall = _potentials(cover, face.facial_set.tables, table.cells, shares)
    observed = np.log(shares)
    if not face.df:  # the model is saturated on the face, so it fits exactly
        return Fit(face, table, total * math.fsum(shares * observed), 0.0, 0.0, potentials)
    logs = _log_probabilities(cover, potentials, table.cells)
    sizes = _log_probabilities(cover, {number: np.abs(part) + 1 for number, part in potentials.items()}, table.cells)
    deviance = max(2 * total * math.fsum(shares * (observed - logs)), 0.0)
    error = 2 * total * (shortfall + 4 * EPSILON * float(shares @ sizes))
    return Fit(face, table, total * math.fsum(shares * logs), deviance, error, potentials)


def fitted_table(model: Model, weights: Any) -> Array:
    """The model's fitted counts for a small table of positive floats, with an axis for each variable.

    The MLE of a positive table exists, so no face is located.

    >>> fitted_table(Model("[a][b]"), [[3.0, 1.0], [1.0, 3.0]]).round(9).tolist()
    [[2.0, 2.0], [2.0, 2.0]]
    """
    array = np.asarray(weights, dtype=float)
    if array.shape != model.shape or not (np.isfinite(array) & (array > 0)).all():
        raise InputError(f"The weights must be positive numbers in an array of shape {model.shape}.")
    cover, cells = Cover.narrow(model.key), model.cell_array()
    potentials, _ = _potentials(cover, cover.allowed, cells, array.ravel(order="F") / array.sum())
    return array.sum() * np.exp(_log_probabilities(cover, potentials, cells)).reshape(model.shape, order="F")


def _potentials(cover: Cover, face: Tables, cells: Array, shares: Array) -> tuple[Tables, float]:
    """Tables that add up to log p on the facial set, and how far the mean log-likelihood may fall short.

    The fit is the product of those of the blocks, over the observed margins on the separators between them.
    """
    potentials: Tables = {}
    shortfall = 0.0
    for block in limits.track(cover.blocks, "Fitting the parts"):
        observed = {n: np.bincount(cover.cliques[n].numbers(cells), shares, cover.cliques[n].size) for n in block}
        first, clique = block[0], cover.cliques[block[0]]
        if clique.is_saturated:
            potentials[first] = _log(observed[first])
        else:
            likelihood = Likelihood(cover, {number: face[number] for number in block})
            estimate, missing = maximise(likelihood, likelihood.means(observed))
            potentials |= estimate.potentials
            shortfall += missing
        potentials[first] -= _log(cover.gathered(first, clique.up, observed[first]))[clique.up]
    return potentials, shortfall


def _estimable(cover: Cover, face: Tables) -> Array:
    """For each parameter of a block, whether no form that is 0 on the facial set involves it."""
    clique, parameters = cover.cliques[min(face)], sum(map(len, cover.parameters_in(face).values()))
    if clique.is_saturated:  # by (2.15), θ_j needs just the cells i ◁ j
        return clique.values((~face[min(face)]).astype(np.int64)) == 0
    if spans.rank(cover, face) == parameters:
        return np.ones(parameters, dtype=bool)
    return np.logical_not(spans.vanishing_forms(cover, face).any(axis=0))


def _log(shares: Array) -> Array:
    """Empty cells are off the facial set, where any value will do."""
    return np.log(np.where(shares > 0, shares, 1))


def _log_probabilities(cover: Cover, potentials: Tables, cells: Array) -> Array:
    logs = np.zeros(len(cells))
    for number, table in potentials.items():
        limits.checkpoint()
        logs += table[cover.cliques[number].numbers(cells)]
    return logs
