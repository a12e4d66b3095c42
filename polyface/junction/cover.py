"""Chordal covers of a model, and the passes along their junction trees.

A set of cells is held as one boolean table for each clique: a cell belongs to it when all its clique cells do.
The list of all cells is the cover with a single clique.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from polyface import exact, limits
from polyface.errors import InputError
from polyface.exact import bitsets
from polyface.junction.cliques import Array, Clique
from polyface.junction.weights import Weights, dense
from polyface.models.coordinates import Support

if TYPE_CHECKING:
    from polyface.models.model import Model

Tables = dict[int, Array]
"""A table for each clique of a connected piece of the tree, by the clique's number, in increasing order."""

Pattern = Mapping[int, int]
"""The cells in which some variables, known by their positions, have the given levels."""

_TABLES_HELD = 8


class Cover:
    """Cliques that hold every set of a model, ordered so that each meets the earlier ones inside its parent.

    >>> from polyface import Model
    >>> cover = Cover(Model("[ab][bc][cd][ad]"), [(0, 1, 2), (0, 2, 3)])
    >>> cover.parents, cover.cliques[1].separator, cover.blocks
    ([-1, 0], (0, 2), [[0, 1]])
    """

    def __init__(self, model: Model, cliques: Sequence[Support]) -> None:
        self.model = model
        sizes = [math.prod(model.shape[variable] for variable in clique) for clique in cliques]
        _require_room(model, sizes)
        self._bits = [bitsets.bitset(clique) for clique in cliques]
        self._holding: dict[int, list[int]] = {}
        self.cliques: list[Clique] = []
        self.parents: list[int] = []
        self.children: list[list[int]] = [[] for _ in cliques]
        self.known_ranks: dict[tuple[int, bytes], int] = {}
        generators: dict[int, list[int]] = {}
        for generator in model.generator_bits:
            for variable in bitsets.members(generator):
                generators.setdefault(variable, []).append(generator)
        for variables in cliques:
            self._add(variables, (generator for variable in variables for generator in generators[variable]))
        for generator in model.generator_bits:
            self.holder(tuple(bitsets.members(generator)))

    def _add(self, variables: Support, generators: Iterable[int]) -> None:
        limits.checkpoint()
        number = len(self.cliques)
        separator = tuple(variable for variable in variables if variable in self._holding)
        self.parents.append(self.holder(separator) if number else -1)
        if number:
            self.children[self.parents[-1]].append(number)
        terms = bitsets.maximal([0, *(generator & self._bits[number] for generator in generators)])
        shape = tuple(self.model.shape[variable] for variable in variables)
        self.cliques.append(Clique(variables, shape, tuple(tuple(bitsets.members(term)) for term in terms), separator))
        for variable in variables:
            self._holding.setdefault(variable, []).append(number)

    def holder(self, variables: Iterable[int]) -> int:
        """The first clique that holds these variables."""
        bits = bitsets.bitset(variables)
        for number in self._holding.get(bits.bit_length() - 1, []) if bits else [0]:
            if self._bits[number] & bits == bits:
                return number
        raise InputError(f"The cliques are no chordal cover: none holds {', '.join(self.model.variables_in(bits))}.")

    @cached_property
    def down(self) -> dict[int, Array]:
        """For each clique but the first, the projection of its parent's cells on its separator."""
        return {
            number: self.cliques[parent].projection(self.cliques[number].separator)
            for number, parent in enumerate(self.parents)
            if number
        }

    @cached_property
    def blocks(self) -> list[list[int]]:
        """The pieces left by cutting the tree at every separator that belongs to the model."""
        blocks: list[list[int]] = []
        block_of: list[list[int]] = []
        for number, clique in enumerate(self.cliques):
            if clique.is_glued:
                blocks.append([])
            block_of.append(blocks[-1] if clique.is_glued else block_of[self.parents[number]])
            block_of[-1].append(number)
        return blocks

    def columns(self, number: int, parameters: Array) -> list[int]:
        """Where some parameters of a clique stand in the model's forms."""
        clique = self.cliques[number]
        return [
            self.model.coordinates.column({v: level for v, level in zip(clique.variables, row, strict=True) if level})
            for row in clique.levels(parameters).tolist()
        ]

    def parameters_in(self, piece: Iterable[int]) -> Tables:
        """Each parameter that lies in a piece of the tree, at the first of its cliques that holds it."""
        first, *rest = piece
        return {first: self.cliques[first].parameters} | {n: self.cliques[n].own_parameters for n in rest}

    def columns_in(self, piece: Iterable[int]) -> list[int]:
        """The `columns` of all the `parameters_in` a piece, in their order."""
        return [column for n, inside in self.parameters_in(piece).items() for column in self.columns(n, inside)]

    # Sets of cells

    def allowed(self, zeros: Iterable[Pattern]) -> Tables:
        """The cells that match none of the patterns."""
        cells = {number: np.ones(clique.size, dtype=bool) for number, clique in enumerate(self.cliques)}
        for pattern in zeros:
            limits.checkpoint()
            number = self.holder(pattern)
            cells[number][self.cliques[number].matching(pattern)] = False
        return self.consistent(cells)

    def marked(self, cells: Array) -> Tables:
        """The clique cells of some cells of the whole table."""
        return {n: np.bincount(c.numbers(cells), minlength=c.size) > 0 for n, c in enumerate(self.cliques)}

    def gathered(self, number: int, projection: Array, table: Array) -> Array:
        """A table of a clique or of its parent, summed onto the clique's separator; for booleans a sum is "any"."""
        limits.checkpoint()
        clique = self.cliques[number]
        sums = np.zeros(clique.size_of(clique.separator), dtype=table.dtype)
        if table.dtype == bool:
            sums[projection[table]] = True
        else:
            np.add.at(sums, projection, table)
        return sums

    def consistent(self, cells: Tables) -> Tables:
        """The same set, with just those clique cells that some cell of it uses."""
        kept = dict(cells)
        links = [(number, self.parents[number], self.cliques[number].up) for number in list(cells)[1:]]
        for number, parent, up in reversed(links):
            kept[parent] = kept[parent] & self.gathered(number, up, kept[number])[self.down[number]]
        for number, parent, up in links:
            kept[number] = kept[number] & self.gathered(number, self.down[number], kept[parent])[up]
        return kept

    def count(self, cells: Tables) -> int:
        """The number of cells in a set."""
        kind = np.int64 if self.model.cell_count < exact.INT64_BOUND else object
        sums: Tables = {}
        for number in reversed(cells):
            ways = cells[number].astype(np.int64).astype(kind)
            for child in self.children[number]:
                ways *= sums.pop(child)[self.down[child]]
            sums[number] = self.gathered(number, self.cliques[number].up, ways)
        return int(sums[0][0])

    def minimised(self, form: Weights, cells: Tables) -> tuple[int, Tables]:
        """The least value of a form on a set that is not empty, and tables of slack.

        The slacks are not negative. On the set they add up to the form's excess over its least value; and some cell
        of the set goes on from any of its separator cells with no more slack.
        """
        bound = 2 * sum(abs(weight) for table in form.values() for weight in table.values()) + 1
        kind = np.int64 if bound * (len(cells) + 1) < exact.INT64_BOUND else object
        slacks = {}
        for number, inside in cells.items():
            clique = self.cliques[number]
            slacks[number] = dense(form.get(number, {}), clique.size, kind)
            slacks[number] = clique.values(slacks[number]) if number in form else slacks[number]
            slacks[number][~inside] += bound
        first, *rest = cells
        for number in reversed(rest):
            clique = self.cliques[number]
            least = np.full(clique.size_of(clique.separator), slacks[number].max(), dtype=kind)
            np.minimum.at(least, clique.up, slacks[number])
            slacks[number] -= least[clique.up]
            slacks[self.parents[number]] += least[self.down[number]]
            limits.checkpoint()
        lowest = int(slacks[first].min())
        slacks[first] -= lowest
        return lowest, slacks

    def tight(self, slacks: Tables) -> Tables:
        """The cells at which a `minimised` form has its least value."""
        return self.consistent({number: slack == 0 for number, slack in slacks.items()})


def _require_room(model: Model, sizes: Sequence[int]) -> None:
    """Refuse clique tables of these sizes if they are too wide, unless the whole table can be listed anyway."""
    if model.cell_count > limits.current().cells:
        advice = (
            "Its largest table has up to 2^width cells. Fewer interactions make it narrower, and so do structural "
            "zeros that name fewer variables."
        )
        limits.require("width", (max(sizes) - 1).bit_length(), "The model's chordal cover", advice)
    limits.require("entries", _TABLES_HELD * sum(sizes), "The model's chordal cover")
