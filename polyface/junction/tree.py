"""A junction tree of tables, so that the cost of the integrand follows a part's treewidth and not its cells.

The tables' cells are stacked as *rows*, the root's first. Each row has a *potential*, and log p of a cell of the
part is, up to a constant, the sum of the potentials of its rows. A small part is a tree of one table.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from polyface.exact import IntMatrix

Floats = NDArray[np.float64]
Rows = NDArray[np.intp]


class Step(NamedTuple):
    """Rows that are scaled together. A *message* gives their sum to its receivers; a margin cell has none."""

    rows: Rows
    receivers: Rows = np.empty(0, dtype=np.intp)


class Node(NamedTuple):
    """One table: its rows, its parent, a message to the parent for each separator cell, and its margin cells."""

    rows: Rows
    parent: int
    messages: Sequence[Step]
    margin_cells: Sequence[Step]


class Program(NamedTuple):
    """Steps for the kernels: the rows of step k start at ``starts[2 * k]``, and its receivers at the next start."""

    members: Rows
    starts: Rows

    @classmethod
    def of(cls, steps: Sequence[Step]) -> Program:
        """The steps, packed."""
        pieces = [piece for step in steps for piece in step]
        return cls(np.concatenate(pieces), np.cumsum([0, *map(len, pieces)]))


class JunctionTree:
    """Tables that come after their parents."""

    def __init__(self, nodes: Sequence[Node]) -> None:
        self.nodes = nodes
        self.size = sum(len(node.rows) for node in nodes)
        self._inward = [message for node in reversed(nodes) for message in node.messages]

    @cached_property
    def collection(self) -> Program:
        """The messages towards the root, and then the root as one step, whose sum is L(θ)."""
        return Program.of([*self._inward, Step(self.nodes[0].rows)])

    @cached_property
    def sweep(self) -> Program:
        """Every margin cell, each reached when its table holds a marginal distribution and the others conditionals."""
        return Program.of(self._sweep_steps)

    @cached_property
    def margin_cells(self) -> list[Rows]:
        """The rows of the margin cells, in the order of the `sweep`."""
        return [step.rows for step in self._sweep_steps if not len(step.receivers)]

    @cached_property
    def _sweep_steps(self) -> list[Step]:
        steps = [*self._inward, *self._tour(0)]
        while len(steps[-1].receivers):
            steps.pop()
        return steps

    def _tour(self, number: int) -> Iterator[Step]:
        yield from self.nodes[number].margin_cells
        for child, node in enumerate(self.nodes):
            if node.parent == number:
                yield from (Step(receivers, rows) for rows, receivers in node.messages)
                yield from self._tour(child)
                yield from node.messages

    @cached_property
    def gauge(self) -> IntMatrix:
        """Columns that span the changes of the potentials which leave the distribution as it is."""
        columns = np.zeros((self.size, len(self._inward) + 1), dtype=np.int64)
        for column, (rows, receivers) in enumerate([*self._inward, Step(self.nodes[0].rows)]):
            columns[rows, column], columns[receivers, column] = 1, -1
        return columns

    @cached_property
    def uniform(self) -> Floats:
        """The rows' counts in the uniform table that has 1 in each row of the largest table."""
        sizes = np.array([len(node.rows) for node in self.nodes])
        return np.repeat(sizes.max() / sizes, sizes)

    def moments(self, design: Floats, point: Floats) -> tuple[float, Floats, Floats]:
        """For the potentials ``design @ point``: log L, each row's log probability, and the statistic's covariance."""
        logs, centred = design @ point, design.copy()
        for rows, receivers in [*self._inward, Step(self.nodes[0].rows)]:
            level = np.logaddexp.reduce(logs[rows])
            logs[rows] -= level
            logs[receivers] += level
            mean = np.exp(logs[rows]) @ centred[rows]
            centred[rows] -= mean
            centred[receivers] += mean
        for rows, receivers in reversed(self._inward):
            logs[rows] += np.logaddexp.reduce(logs[receivers])
        return level, logs, centred.T * np.exp(logs) @ centred
