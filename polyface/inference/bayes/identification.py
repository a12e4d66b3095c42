"""Which parameters a posterior can have, when structural zeros leave some of a model's dependent."""

from __future__ import annotations

from collections.abc import Collection

import numpy as np
from scipy import sparse

from polyface import exact
from polyface.exact import IntMatrix
from polyface.inference.bayes.constants import basis_cells
from polyface.junction.cliques import Array
from polyface.models.model import Model


class Identification:
    """A basis of the parameters, with the rest set to 0.

    Those of a fixed margin are taken first, so that the others in the basis belong to the conditional model.

    Attributes
    ----------
    labels, dropped
        The parameters in the basis, with the intercept first, and the rest.
    cells, matrix
        Some cells, and the matrix that takes their log probabilities to the parameters in the basis.
    """

    def __init__(self, model: Model, fixed: Collection[str]) -> None:
        self._coordinates = model.without_zeros().coordinates
        labels = [{}, *self._coordinates.labels()]
        self._is_kept = np.ones(len(labels), dtype=bool)
        if model.zero_patterns:
            design = self._coordinates.design_rows(cells := model.cell_array())
            order = np.argsort([not set(fixed).issuperset(names) for names in labels], kind="stable")
            self._is_kept[np.delete(order, list(exact.pivot_columns(design[:, order])))] = False
            basis, numerators, self._denominator = exact.row_basis(design[:, self._is_kept])
            self.cells = cells[basis].astype(np.int64)
            self._aliases = exact.product(numerators, design[basis][:, ~self._is_kept])
        else:
            self.cells, numerators, self._denominator = basis_cells(model)
            self._aliases = np.zeros((len(labels), 0), dtype=np.int64)
        self.labels = [labels[at] for at in np.flatnonzero(self._is_kept)]
        self.dropped = [labels[at] for at in np.flatnonzero(~self._is_kept)]
        self.matrix = sparse.csr_array(numerators.astype(float) / self._denominator)

    def aliased(self) -> list[dict[str, str]]:
        """The parameters in the basis that take up the effects of the `dropped` ones."""
        return [self.labels[at] for at in np.flatnonzero(self._aliases.any(axis=1))]

    def log_means(self, cells: IntMatrix) -> tuple[Array, sparse.csr_array]:
        """Which of some cells that are left out have a mean that the model determines, and the `matrix` for those."""
        rows = self._coordinates.design_rows(cells)
        kept, dropped = rows[:, self._is_kept], rows[:, ~self._is_kept].astype(object)
        is_known = (exact.product(kept, self._aliases) == self._denominator * dropped).all(axis=1)
        return is_known, sparse.csr_array(kept[is_known].astype(float)) @ self.matrix
