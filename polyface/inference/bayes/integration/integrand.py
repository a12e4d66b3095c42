"""What is integrated: Π p_i(θ)^w_i over the parameters θ of a log-linear model."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from polyface import exact, limits
from polyface.exact import IntMatrix
from polyface.junction.tree import Floats, JunctionTree, Node, Rows, Step
from polyface.junction.triangulation import narrow_cover
from polyface.models.model import Model, Variables

Weights = Callable[[Variables], IntMatrix]
"""The exact margin of a table on some variables, with an axis for each."""


class Chart(NamedTuple):
    """Coordinates for θ: the potentials of some rows, once the gauge has made those of some others 0.

    For a single table they are log p of the cells of a basis, less that of the first.

    Attributes
    ----------
    design
        The rows' potentials are ``design @ point``.
    statistic
        t in these coordinates.
    basis, readout
        The coordinates of any potentials are ``readout @ potentials[basis]``.
    log_jacobian
        The logarithm of the volume in the model's parameters of a unit volume here.
    """

    design: Floats
    statistic: Floats
    basis: Rows
    readout: Floats
    log_jacobian: float


@dataclass(frozen=True, eq=False)
class Integrand:
    """exp(<θ, t>) / L(θ)^N, for t/N inside the polytope.

    Attributes
    ----------
    design
        The potentials of the tree's rows are ``design @ θ``.
    weights
        The rows' exact counts in any table that has the total N and the margins t. They may be negative.
    """

    tree: JunctionTree
    design: IntMatrix
    weights: IntMatrix

    @classmethod
    def of_model(cls, model: Model, weights: Weights) -> Integrand:
        """The integrand of I(t/N, N), on a chordal cover if that is much smaller than the list of cells."""
        cover = narrow_cover(model, finest=True)
        cliques = [tuple(model.variables[position] for position in clique.variables) for clique in cover.cliques]
        parts, parents = [model.restricted_to(clique) for clique in cliques], cover.parents
        if model.cell_count <= 3 * sum(part.cell_count for part in parts):
            parts, parents = [model], [-1]
        sizes = [part.cell_count for part in parts]
        work = f"Integrating over {model.dimension:,} parameters and {sum(sizes):,} cells"
        # The least that sampling takes. It also keeps the exact algebra, which cannot be interrupted, short.
        limits.require("steps", 8 * sum(sizes) * model.dimension**3, work)
        limits.require("entries", sum(sizes) * model.dimension, work)
        design = np.zeros((sum(sizes), model.dimension + 1), dtype=np.int64)
        start = 0
        for part in parts:
            columns = np.array(model.coordinates.columns_of(part.coordinates))
            new = ~design[:start, columns].any(axis=0)
            design[start : (start := start + part.cell_count), columns[new]] = part.polytope.vertex_rows[:, new]
        tree = _tree(model, [_Cells(part.variables, part.cell_array()) for part in parts], parents)
        return cls(tree, design[:, 1:], np.concatenate([weights(part.variables).ravel("F") for part in parts]))

    @classmethod
    def of_face(cls, model: Model, weights: Weights, vertices: Rows, axes: Sequence[int]) -> Integrand:
        """The integrand of I_F(t/N, N), for the face with these vertices and some of the model's coordinates."""
        if len(vertices) == model.cell_count:
            return cls.of_model(model, weights)
        tree = _tree(model, [_Cells(model.variables, model.cell_array()[vertices])], [-1])
        design = model.polytope.vertex_rows[vertices, 1:][:, list(axes)]
        return cls(tree, design, weights(model.variables).ravel("F")[vertices])

    @property
    def dimension(self) -> int:
        """The number of parameters, without the intercept."""
        return self.design.shape[1]

    @cached_property
    def total(self) -> float:
        """N."""
        return float(self.weights[self.tree.nodes[0].rows].sum())

    def margin_totals(self) -> Floats:
        """The count of each of the tree's margin cells."""
        whole, scale = self._whole_weights
        return np.array([sum(whole[rows].tolist()) / scale for rows in self.tree.margin_cells])

    @cached_property
    def _whole_weights(self) -> tuple[IntMatrix, int]:
        scale = math.lcm(*{weight.denominator for weight in self.weights})
        return exact.integer_matrix([[int(weight * scale)] for weight in self.weights], 1)[:, 0], scale

    def chart(self, order: Rows) -> Chart:
        """The chart whose basis is the first that can be taken from the rows in this order.

        With the likeliest rows first, their potentials are exactly 0 in the coordinates of the unlikely ones. So the
        directions of width 1/α leak no rounding errors into those of width 1/√N.
        """
        gauge = self.tree.gauge
        spanning = np.c_[gauge, self.design]
        basis, numerators, denominator = _in_first_basis(spanning, order)
        fixed, gauge_numerators, gauge_denominator = _in_first_basis(gauge, order)
        free = ~np.isin(basis, fixed)
        readout = np.eye(len(basis))[free]
        readout[:, ~free] = -gauge_numerators[basis[free]] / gauge_denominator
        whole, scale = self._whole_weights
        statistic = exact.product(numerators[:, free].T, whole).astype(object) / (scale * denominator)
        design = np.ascontiguousarray(numerators[:, free] / denominator, dtype=float)
        log_jacobian = log_determinant(gauge[fixed]) - log_determinant(spanning[basis])
        return Chart(design, statistic.astype(float), basis, readout, log_jacobian)


def log_determinant(matrix: IntMatrix) -> float:
    """log |det|, from the exact determinant."""
    return math.log(abs(int(exact.to_flint(matrix).det())))


def _in_first_basis(matrix: IntMatrix, order: Rows) -> tuple[Rows, IntMatrix, int]:
    """The first rows in this order that span the others, and every row's coefficients over a common denominator."""
    reduced, denominator, _ = exact.to_flint(matrix[order].T).rref()
    echelon = exact.from_flint(reduced)
    return order[(echelon != 0).argmax(axis=1)], echelon.T[np.argsort(order)], int(denominator)


class _Cells(NamedTuple):
    variables: Variables
    levels: IntMatrix

    def groups(self, variables: Iterable[str], rows: Rows) -> list[Rows]:
        """The rows that fall in each cell of a margin, in an order that depends on the margin alone."""
        columns = [self.variables.index(variable) for variable in variables]
        _, labels, sizes = np.unique(self.levels[:, columns], axis=0, return_inverse=True, return_counts=True)
        return np.split(rows[np.argsort(labels, kind="stable")], np.cumsum(sizes)[:-1])


def _tree(model: Model, tables: Sequence[_Cells], parents: Sequence[int]) -> JunctionTree:
    nodes: list[Node] = []
    waiting, start = list(model.generators), 0
    for table, parent in zip(tables, parents, strict=True):
        rows = np.arange(start, start := start + len(table.levels))
        messages = []
        if nodes:
            separator = [variable for variable in table.variables if variable in tables[parent].variables]
            messages = list(
                map(Step, table.groups(separator, rows), tables[parent].groups(separator, nodes[parent].rows))
            )
        held = [generator for generator in waiting if set(generator) <= set(table.variables)]
        waiting = [generator for generator in waiting if generator not in held]
        margin_cells = [Step(group) for generator in held for group in table.groups(generator, rows)]
        nodes.append(Node(rows, parent, messages, margin_cells))
    return JunctionTree(nodes)
