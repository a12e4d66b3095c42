"""The design matrix of Proposition 2.1 and its Möbius inverse, with their rows and columns named."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from polyface import limits
from polyface.exact import IntMatrix
from polyface.junction.structure import subsets
from polyface.models.coordinates import Coordinates
from polyface.models.sample_space import SampleSpace
from polyface.notation import latex, names, text
from polyface.notation.names import Name, Notation
from polyface.tables.levels import Cell

if TYPE_CHECKING:
    import pandas as pd

_ROOM = 88  # characters across a page, in the small type of a table
_ROW_ROOM = 40
_COLUMN_ROOM = 30


@dataclass(frozen=True, eq=False, repr=False)
class DesignMatrix:
    """An integer matrix whose rows are named by cells, and its columns by J ∪ {0}.

    >>> from polyface import Model
    >>> print(Model("[a][b]").design_matrix())
        00  10  01
    00   1   0   0
    10   1   1   0
    01   1   0   1
    11   1   1   1
    """

    model: SampleSpace
    coordinates: Coordinates
    row_cells: tuple[Cell, ...]
    entries: IntMatrix

    def __post_init__(self) -> None:
        self.entries.flags.writeable = False

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> IntMatrix:
        return np.array(self.entries, dtype=dtype, copy=copy)

    def _headings(self, notation: Notation) -> tuple[list[Name], list[Name]]:
        model, coordinates = self.model, self.coordinates
        if not coordinates.uses_labels(notation):
            return _digits(self.row_cells), _digits(_with_zero(model, coordinates))
        columns = [Name(text.cell(labels), _stacked(labels)) for labels in coordinates.labels()]
        labels = (model.labels(cell).values() for cell in self.row_cells)
        rows = [Name(",".join(map(text.word, row)), r",\,\allowbreak".join(map(latex.label, row))) for row in labels]
        return rows, [Name("1", "1"), *columns]

    def to_frame(self, notation: Notation = "auto") -> pd.DataFrame:
        """The matrix with its headings."""
        import pandas as pd

        rows, columns = self._headings(notation)
        return pd.DataFrame(self.entries, [row.text for row in rows], [column.text for column in columns], copy=True)

    def text(self, notation: Notation = "auto") -> str:
        """The matrix in columns."""
        rows, columns = self._headings(notation)
        lines = ([row.text, *map(str, entries)] for row, entries in zip(rows, self.entries.tolist(), strict=True))
        return text.table(["", *(column.text for column in columns)], lines, "l" + "r" * len(columns))

    def latex(self, notation: Notation = "auto") -> str:
        """The matrix as tables, each with as many columns as fit the page."""
        rows, columns = self._headings(notation)
        widest = max(latex.width(row.latex) for row in rows)
        room = _ROOM - min(widest, _ROW_ROOM)
        first = "l" if widest <= _ROW_ROOM else rf">{{\raggedright}}p{{{_ROW_ROOM / _ROOM:.2f}\linewidth}}"
        widths = [max(map(latex.width, column.latex.split(r"\\"))) + 3 for column in columns]
        panels: list[list[int]] = [[]]
        for column in range(len(columns)):
            if panels[-1] and sum(widths[at] for at in [*panels[-1], column]) > room:
                panels.append([])
            panels[-1].append(column)
        tables = (
            latex.table(
                ["", *(_heading(columns[at].latex) for at in panel)],
                (
                    [f"${row.latex}$", *(f"${x}$" for x in line)]
                    for row, line in zip(rows, self.entries[:, panel], strict=True)
                ),
                first + "|" + "r" * len(panel),
            )
            for panel in limits.track(panels, "Writing the matrix")
        )
        return "{\\small\n" + "\n".join(tables) + "\n}"

    def __str__(self) -> str:
        return self.text()

    def __repr__(self) -> str:
        return "<{} × {} matrix of {}>".format(*self.entries.shape, self.model)

    def _repr_html_(self) -> str:
        return self.to_frame().to_html(max_rows=64, max_cols=40)


def _stacked(labels: Mapping[str, str]) -> str:
    """A column's cell, with a line for each variable, and one more for a level that would make it too wide."""
    pairs = ((latex.label(variable), "{=}" + latex.label(level)) for variable, level in labels.items())
    return r"\\".join(("" if latex.width("".join(pair)) <= _COLUMN_ROOM else r"\\").join(pair) for pair in pairs)


def _heading(lines: str) -> str:
    return rf"$\begin{{array}}[b]{{@{{}}r@{{}}}}{lines}\end{{array}}$" if r"\\" in lines else f"${lines}$"


def _digits(cells: Iterable[Cell]) -> list[Name]:
    return [Name(digits, digits) for digits in map(names.digits, cells)]


def _with_zero(model: SampleSpace, coordinates: Coordinates) -> tuple[Cell, ...]:
    return ((0,) * len(model.shape), *coordinates)


def moebius_inverse(model: SampleSpace, coordinates: Coordinates) -> DesignMatrix:
    """The inverse of X's rows for J ∪ {0}: (-1)^(|S(j)| - |S(j')|) in row j and column j' if j' ◁ j."""
    size = coordinates.size + 1
    limits.require("entries", size * size, "The Möbius matrix")
    cells = _with_zero(model, coordinates)
    entries = np.zeros((size, size), dtype=np.int64)
    for row, j in enumerate(limits.track(cells, "Möbius function")):
        support = tuple(variable for variable, level in enumerate(j) if level)
        for below in subsets(support):
            column = coordinates.column({variable: j[variable] for variable in below})
            entries[row, column] = (-1) ** (len(support) - len(below))
    return DesignMatrix(model, coordinates, cells, entries)
