"""Contingency tables, held as their occupied cells with exact counts."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from polyface import exact, limits
from polyface.errors import InputError, unknown_name
from polyface.exact import Rational
from polyface.notation import text
from polyface.tables.levels import DeclaredLevels, Levels, SettledLevels, declared_labels, level_position

if TYPE_CHECKING:
    import pandas as pd

    from polyface.tables.columns import DecimalMark
    from polyface.tables.frames import Selection

RESHAPE_ADVICE = (
    "Reshape it to one row per cell, with a column for each variable and one called count: "
    "in pandas, frame.melt(ROW_VARIABLE, var_name=COLUMN_VARIABLE, value_name='count'); in R, as.data.frame(table)."
)


def has_labels(data: object) -> bool:
    """Whether data is a DataFrame or a Series, rather than an array; pandas is too slow to import just to ask."""
    return hasattr(data, "columns") or hasattr(data, "to_frame")


@dataclass(frozen=True, eq=False, repr=False)
class Table:
    """A contingency table. Build one with `from_frame`, `from_array`, `from_counts` or `polyface.read_table`.

    Attributes
    ----------
    levels
        Each variable's labels; the first is the baseline.
    cells
        The occupied cells, distinct and sorted: a row of level positions each.
    counts
        Their positive counts, as `int` or `Fraction`.
    notes
        What the reader did or noticed that the user should be told.
    possible_counts
        Columns of a table read as one row per case that might hold its counts. Summing over one is refused.

    Examples
    --------
    >>> table = Table.from_array([[3, 0], [1, 2]], {"Smokes": ["no", "yes"], "Coughs": ["no", "yes"]})
    >>> table.total, table.count({"Smokes": "yes"})
    (6, 3)
    """

    levels: Levels
    cells: NDArray[np.int64]
    counts: tuple[Rational, ...]
    notes: tuple[str, ...] = ()
    possible_counts: tuple[str, ...] = ()

    @classmethod
    def from_rows(cls, levels: Levels, rows: NDArray[Any], counts: Sequence[Rational] | None = None) -> Table:
        """From rows of level positions with their exact counts (1 each by default); repeated rows are summed."""
        order = np.lexsort(rows.T[::-1]) if rows.size else np.arange(len(rows))
        ordered = rows[order]
        starts = np.flatnonzero(np.r_[True, (ordered[1:] != ordered[:-1]).any(axis=1)][: len(rows)])
        if counts is None or not len(rows):
            sums = np.diff(starts, append=len(rows))
        else:
            sums = np.add.reduceat(np.array(counts, dtype=object)[order], starts)
        cells = ordered[starts[sums != 0]].astype(np.int64)
        cells.flags.writeable = False
        return cls(SettledLevels(levels), cells, tuple(map(exact.rational, sums[sums != 0].tolist())))

    @classmethod
    def from_counts(cls, counts: Mapping[tuple[object, ...], Any], levels: DeclaredLevels) -> Table:
        """From a count for each cell, given as a tuple of labels in the order of `levels`; absent cells are empty."""
        labels = {variable: declared_labels(variable, declared) for variable, declared in levels.items()}
        for cell in counts:
            if not isinstance(cell, tuple) or len(cell) != len(labels):
                raise InputError(f"The cell {cell!r} is not a tuple with a label for each of {', '.join(labels)}.")
        rows = [[level_position(labels, *pair) for pair in zip(labels, cell, strict=True)] for cell in counts]
        matrix = np.array(rows, dtype=np.int64).reshape(len(rows), len(labels))
        return cls.from_rows(labels, matrix, [exact_count(count) for count in counts.values()])

    @classmethod
    def from_array(cls, counts: Any, levels: DeclaredLevels | Sequence[str] | None = None) -> Table:
        """From an array with an axis for each variable.

        `levels` gives each axis's labels, or only the variables' names; by default they are a, b, c and so on.
        """
        if has_labels(counts):
            raise InputError(
                f"Reading a {type(counts).__name__} as an array would ignore its labels. Use Table.from_frame, after "
                "stack() if it is a cross-tabulation; or call its to_numpy() if only the positions matter."
            )
        array = counts if isinstance(counts, np.ndarray) else np.array(counts, dtype=object)
        variables = [chr(ord("a") + axis) for axis in range(array.ndim)] if levels is None else list(levels)
        if not len(set(variables)) == len(variables) == array.ndim:
            raise InputError(f"The array has {array.ndim} axes, which need as many distinct names; got {variables}.")
        declared = levels if isinstance(levels, Mapping) else dict(zip(variables, array.shape, strict=True))
        labels = {variable: declared_labels(variable, declared[variable]) for variable in variables}
        if (shape := tuple(map(len, labels.values()))) != array.shape:
            raise InputError(f"The array has the shape {array.shape}, but the levels make {shape}.")
        occupied = array != 0
        return cls.from_rows(labels, np.argwhere(occupied), [exact_count(count) for count in array[occupied]])

    @staticmethod
    def from_frame(
        frame: pd.DataFrame | pd.Series[Any],
        *,
        variables: Selection | None = None,
        count: str | None = None,
        cases: bool = False,
        levels: DeclaredLevels | None = None,
        drop_missing: bool = False,
        decimal: DecimalMark | None = None,
    ) -> Table:
        """From a DataFrame with a count column or one row per case, or from a Series of counts with a named index.

        Parameters
        ----------
        variables
            The columns to keep. The others are summed over, and may have empty labels.
        count
            The count column, if it is not called count, freq or frequency.
        cases
            Each row is one case, whatever the columns look like.
        levels
            Labels in order, for variables whose levels are not just those seen, in natural order.
            A Categorical column declares its own.
        drop_missing
            Drop the rows with an empty label, and count them in `notes`, instead of refusing the table.
        decimal
            The decimal mark of counts given as text, needed only where they are ambiguous, as 1,234 is.
        """
        from polyface.tables.frames import tabulate  # pandas is slow to import

        return tabulate(
            frame,
            variables=variables,
            count=count,
            cases=cases,
            levels=levels,
            drop_missing=drop_missing,
            decimal=decimal,
        )

    @property
    def variables(self) -> tuple[str, ...]:
        """The variables, in the order of the columns."""
        return tuple(self.levels)

    @property
    def shape(self) -> tuple[int, ...]:
        """Each variable's number of levels."""
        return tuple(map(len, self.levels.values()))

    @cached_property
    def total(self) -> Rational:
        """N, the sum of the counts."""
        return exact.rational(sum(self.counts))

    def margin(self, variables: Iterable[str]) -> Table:
        """The table of these variables, in this order, summed over the others."""
        kept = tuple(variables)
        for variable in kept:
            if variable not in self.levels:
                raise unknown_name("variable", variable, self.levels)
        refuse_possible_counts([column for column in self.possible_counts if column not in kept])
        if kept == self.variables:
            return replace(self, possible_counts=()) if self.possible_counts else self
        columns = [self.variables.index(variable) for variable in kept]
        summed = Table.from_rows({name: self.levels[name] for name in kept}, self.cells[:, columns], self.counts)
        return replace(summed, notes=self.notes)

    def relevelled(self, levels: Levels) -> Table:
        """The same counts with each variable's levels as given, which must include its occupied ones."""
        cells = self.cells.copy()
        for axis, (variable, labels) in enumerate(self.levels.items()):
            occupied, rows = np.unique(cells[:, axis], return_inverse=True)
            position = {label: index for index, label in enumerate(levels[variable])}
            if strays := [labels[level] for level in occupied if labels[level] not in position]:
                raise InputError(
                    f"The table has the level {strays[0]!r} of {variable!r}, where the model has "
                    f"{levels[variable]}. Declare them all with --levels, or use Model(..., table.levels)."
                )
            cells[:, axis] = np.array([position[labels[level]] for level in occupied], dtype=np.int64)[rows]
        table = Table.from_rows({variable: levels[variable] for variable in self.levels}, cells, self.counts)
        return replace(table, notes=self.notes, possible_counts=self.possible_counts)

    def count(self, labels: Mapping[str, object]) -> Rational:
        """The count of a cell, or of a margin cell if some variables are left out."""
        matching = np.ones(len(self.cells), dtype=bool)
        for variable, label in labels.items():
            position = level_position(self.levels, variable, label)
            matching &= self.cells[:, self.variables.index(variable)] == position
        return exact.rational(sum(self.counts[row] for row in np.flatnonzero(matching)))

    def to_array(self) -> NDArray[Any]:
        """All the exact counts, with an axis for each variable."""
        limits.require("cells", math.prod(self.shape), "Listing the table")
        array = np.zeros(self.shape, dtype=object)
        for cell, count in zip(self.cells.tolist(), self.counts, strict=True):
            array[tuple(cell)] = count
        return array

    def to_frame(self) -> pd.DataFrame:
        """The occupied cells, with a Categorical for each variable and the exact counts last."""
        import pandas as pd

        columns = {
            variable: pd.Categorical.from_codes(self.cells[:, axis], pd.Index(labels))
            for axis, (variable, labels) in enumerate(self.levels.items())
        }
        frame = pd.DataFrame(columns)
        frame.insert(len(columns), "count", pd.Series(self.counts), allow_duplicates=True)
        return frame

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Table) and self._value == other._value

    def __hash__(self) -> int:
        return hash(self._value)

    @property
    def _value(self) -> tuple[object, ...]:
        return tuple(self.levels.items()), self.cells.tobytes(), self.counts

    def __repr__(self) -> str:
        variables = " × ".join(f"{text.word(name)} ({len(labels)})" for name, labels in self.levels.items())
        return f"<Table: {variables}, {text.counted(len(self.counts), 'occupied cell')}>"

    def _repr_html_(self) -> str:
        return self.to_frame().to_html(index=False, max_rows=20)


def refuse_possible_counts(columns: Sequence[str]) -> None:
    """Ask the user, if a model does not name some columns that could be the counts."""
    if columns:
        several = f" If several columns hold counts, the table is laid out wide. {RESHAPE_ADVICE}"
        raise InputError(
            f"The column {columns[-1]!r} is not named in the model and could be the counts. If it is, use "
            f"--count {text.word(columns[-1])} (count= in Python); if each row is one case, use --cases (cases=True)."
            + (several if len(columns) > 1 else "")
        )


def exact_count(value: Any) -> Rational:
    """A count as an exact number. A float weight is taken as the decimal that it prints as."""
    count = exact.rational(str(value) if isinstance(value, float | np.floating) else value)
    if count < 0:
        raise InputError(f"The count {value} is negative.")
    return count
