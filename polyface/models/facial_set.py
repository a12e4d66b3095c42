"""The cells of a face, which may be far too many to list."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from frozendict import frozendict

from polyface import limits
from polyface.errors import InputError, unknown_name
from polyface.junction.cliques import Array
from polyface.junction.cover import Cover, Pattern, Tables
from polyface.notation import text
from polyface.tables.levels import Cell, level_position

if TYPE_CHECKING:
    import pandas as pd

    from polyface.models.model import Model

_BATCH = 2**12


@dataclass(frozen=True, eq=False, repr=False)
class FacialSet:
    """The cells whose vertices lie on a face. It has a `size` and no `len`, which would overflow.

    A cell is a tuple of level positions, as in `Model.cells`; ``in`` takes a mapping to labels too.

    Examples
    --------
    >>> from polyface import Model
    >>> cells = Model("[a][b]").face_of([[2, 1], [0, 0]]).facial_set
    >>> cells.size, sorted(cells), {"a": 1, "b": 0} in cells
    (2, [(0, 0), (0, 1)], False)
    """

    cover: Cover
    tables: Tables

    def __post_init__(self) -> None:
        for table in self.tables.values():
            table.flags.writeable = False

    @property
    def model(self) -> Model:
        """The model whose cells these are."""
        return self.cover.model

    @cached_property
    def size(self) -> int:
        """The number of cells."""
        return self.cover.count(self.tables)

    def __repr__(self) -> str:
        return f"<Facial set: {text.counted(self.size, 'cell')}>"

    def __contains__(self, cell: Any) -> bool:
        model = self.model
        if isinstance(cell, Mapping):
            if missing := [variable for variable in model.variables if variable not in cell]:
                raise InputError(f"The cell needs a level of {missing[0]!r}.")
            cell = model.cell({name: label for name, label in cell.items() if name not in model.constants})
        return bool(self.holds([cell])[0])

    def holds(self, cells: Any) -> Array:
        """For each row of level positions, whether that cell is in the set."""
        rows, shape = np.asarray(cells), self.model.shape
        whole = rows.dtype.kind in "iu" or not rows.size
        if not (whole and rows.shape[1:] == (len(shape),) and ((rows >= 0) & (rows < shape)).all()):
            raise InputError(f"A cell is a level position for each variable of a table of shape {shape}, or a mapping.")
        rows, inside = rows.astype(np.int64), np.ones(len(rows), dtype=bool)
        for number, clique in enumerate(self.cover.cliques):
            inside &= self.tables[number][clique.numbers(rows)]
        return inside

    def __iter__(self) -> Iterator[Cell]:
        """The cells one by one, in no stated order, without ever holding many."""
        return (tuple(row) for batch in self._batches() for row in batch.tolist())

    def _batches(self) -> Iterator[Array]:
        # Depth first through the cliques. The tables are consistent, so no branch is a dead end.
        stack = [iter([np.zeros((1, len(self.model.shape)), dtype=np.int64)])]
        while stack:
            limits.checkpoint()
            if (batch := next(stack[-1], None)) is None:
                stack.pop()
            elif len(stack) > len(self.tables):
                yield batch
            else:
                stack.append(self._extended(batch, len(stack) - 1))

    def _extended(self, cells: Array, number: int) -> Iterator[Array]:
        """All the ways to go on through one more clique, in batches."""
        clique, choices = self.cover.cliques[number], self._by_separator[number]
        groups, given = clique.up[choices], clique.up[clique.numbers(cells)]
        stops = np.searchsorted(groups, given, side="right")
        ends = np.cumsum(stops - np.searchsorted(groups, given))
        step = _BATCH // len(self.tables) + 1
        for start in range(0, ends[-1], step):
            positions = np.arange(start, min(start + step, ends[-1]))
            rows = np.searchsorted(ends, positions, side="right")
            batch = cells[rows]
            batch[:, list(clique.variables)] = clique.levels(choices[stops[rows] - ends[rows] + positions])
            yield batch

    @cached_property
    def _by_separator(self) -> list[Array]:
        listed = [(np.flatnonzero(self.tables[n]), clique.up) for n, clique in enumerate(self.cover.cliques)]
        return [cells[np.argsort(up[cells], kind="stable")] for cells, up in listed]

    def cell_array(self) -> Array:
        """The cells as the rows of a matrix, in the order of `Model.cells`."""
        limits.require("cells", self.size, "Listing the facial set", "Iterate over it, or test cells with `in`.")
        limits.require("entries", self.size * len(self.model.shape), "Listing the facial set")
        rows = np.vstack(list(self._batches()))
        return rows[np.lexsort(rows.T)] if rows.size else rows

    def to_array(self) -> Array:
        """Whether each cell is in the set, with an axis for each variable."""
        return self.holds(self.model.cell_array()).reshape(self.model.shape, order="F")

    def to_frame(self) -> pd.DataFrame:
        """The cells by their labels."""
        return labelled_frame(self.model, self.cell_array())

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, FacialSet):
            return NotImplemented
        if (self.model, self.size) != (other.model, other.size):
            return False
        if [c.variables for c in self.cover.cliques] == [c.variables for c in other.cover.cliques]:
            return all(map(np.array_equal, self.tables.values(), other.tables.values()))
        return bool(other.holds(self.cell_array()).all())

    def __hash__(self) -> int:
        return hash((self.model, self.size))


def labelled_frame(model: Model, cells: Array) -> pd.DataFrame:
    """Cells as a DataFrame, with a Categorical for each variable."""
    import pandas as pd

    columns = {
        variable: pd.Categorical.from_codes(cells[:, axis], pd.Index(labels))
        for axis, (variable, labels) in enumerate(model.levels.items())
    }
    return pd.DataFrame(columns, index=range(len(cells)))


def labels_of(model: Model, pattern: Pattern) -> dict[str, str]:
    """A pattern by its labels."""
    return {model.variables[axis]: model.levels[model.variables[axis]][level] for axis, level in pattern.items()}


def patterns_of(model: Model, zeros: Iterable[Mapping[str, object]]) -> tuple[Pattern, ...]:
    """Structural zeros, given by their labels, as distinct patterns of positions."""
    position = {variable: axis for axis, variable in enumerate(model.variables)}
    levels = {**model.levels, **{name: (label,) for name, label in model.constants.items()}}
    patterns = []
    for zero in [zeros] if isinstance(zeros, Mapping) else zeros:
        if not isinstance(zero, Mapping) or not zero:
            raise InputError(f"A structural zero maps variables to labels, such as {{'a': 0, 'b': 0}}; got {zero!r}.")
        if strays := [variable for variable in zero if variable not in levels]:
            unknown = unknown_name("variable", str(strays[0]), levels)
            raise InputError(f"A structural zero may name only variables of the model. {unknown}")
        given = {variable: level_position(levels, variable, label) for variable, label in zero.items()}
        patterns.append(frozendict(sorted((position[v], level) for v, level in given.items() if v in position)))
    return tuple(dict.fromkeys(patterns))
