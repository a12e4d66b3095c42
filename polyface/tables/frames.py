"""From a DataFrame to a table: which column is what, and each variable's levels."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from polyface import limits
from polyface.errors import InputError, unknown_name
from polyface.notation import text
from polyface.tables import pitfalls
from polyface.tables.columns import Column, DecimalMark, is_count_name, label
from polyface.tables.levels import DeclaredLevels, SettledLevels, declared_labels, natural_order
from polyface.tables.table import Table, refuse_possible_counts

Selection = Iterable[str] | Callable[[Sequence[str]], Iterable[str]]
"""The variables to keep, or a function that picks them from the columns' names."""


def tabulate(
    frame: "pd.DataFrame | pd.Series[Any]",
    *,
    variables: Selection | None,
    count: str | None,
    cases: bool,
    levels: DeclaredLevels | None,
    drop_missing: bool,
    decimal: DecimalMark | None,
    point_is_usual: bool = True,
) -> Table:
    """The work of `Table.from_frame`. Messages name a row by the frame's index."""
    if not isinstance(levels, Mapping | None):
        raise InputError(f"The levels must map each variable to its labels; got {levels!r}.")
    frame = _with_index_as_columns(frame)
    columns = [Column.of(name, series) for name, series in limits.track(frame.items(), "Reading columns")]
    columns = [column for column in columns if column.name or any(column.labels)]
    counted = _count_column(columns, count, cases)
    guessing = counted is None and not cases
    if all(isinstance(name, str) for name in frame.columns):  # pandas numbers the columns of an array
        pitfalls.refuse_repeated_header(columns)
    candidates, notes = _named([column for column in columns if column is not counted])
    declared = {label(variable): declared for variable, declared in (levels or {}).items()}
    for variable in declared.keys() - candidates.keys():
        raise unknown_name("variable", variable, candidates)

    wanted = wanted_names(list(candidates), variables)
    if guessing:
        pitfalls.refuse_wide_layout(columns, () if variables is None else wanted)
    kept = {name: column for name, column in candidates.items() if name in wanted}
    possible = [name for name, one in candidates.items() if guessing and name not in declared and one.could_be_counts]
    for variable in natural_order(wanted - candidates.keys()):
        advice = pitfalls.wide_advice([candidates[name] for name in possible if name not in kept])
        raise InputError(f"{unknown_name('variable', variable, candidates)}{advice}")
    refuse_possible_counts([name for name in possible if name not in kept])
    if summed := [name for name in candidates if name not in kept]:
        notes.append(f"Summed over: {', '.join(map(text.word, summed))}.")

    complete = _complete_rows(kept.values(), len(frame), drop_missing)
    counts = counted.counts(decimal, point_is_usual=point_is_usual) if counted else None
    if dropped := int((~complete).sum()):
        weight = "" if counts is None else f", with a total count of {text.number(counts[~complete].sum())}"
        notes.append(f"Dropped {text.counted(dropped, 'row')} with an empty label{weight}.")

    labels = {name: _levels(column, complete, declared.get(name)) for name, column in kept.items()}
    cells = np.empty((len(frame) - dropped, len(kept)), dtype=np.int32, order="F")
    for axis, (name, column) in enumerate(limits.track(kept.items(), "Tabulating")):
        cells[:, axis] = pd.Index(labels[name]).get_indexer(pd.Index(column.labels))[column.codes[complete]]
        notes += pitfalls.doubtful_labels(name, labels[name])
    table = Table.from_rows(labels, cells, None if counts is None else counts[complete].tolist())
    if counted is None or counts is None:
        notes += pitfalls.doubtful_cases(list(candidates.values()), complete)
    else:
        undeclared = [column for name, column in candidates.items() if name not in declared]
        pitfalls.refuse_totals(undeclared, np.where(complete, counts, 0))
        notes += pitfalls.rounded_counts(counted)
    table = replace(table, possible_counts=tuple(name for name in possible if name in kept))
    for name in pitfalls.likely_counts(table) if variables is None else ():
        notes.append(f"Each row is read as one case, and {name!r} as a variable. If it holds the counts, give count=.")
    return replace(table, levels=SettledLevels(labels, summed), notes=tuple(notes))


def _with_index_as_columns(frame: "pd.DataFrame | pd.Series[Any]") -> pd.DataFrame:
    """A named index holds variables, as after groupby; one of distinct words holds row names, as in a file."""
    if isinstance(frame, pd.Series):
        if None in frame.index.names:
            raise InputError(
                "A Series is read as counts, and its index must name the variables: call its rename_axis(). "
                "If each entry is one case, call its to_frame()."
            )
        frame = frame.to_frame("count")
    if not isinstance(frame, pd.DataFrame):
        raise InputError(f"A table needs a DataFrame, not a {type(frame).__name__}.")
    if not len(frame):
        raise InputError("A table needs at least one row of data.")
    if named := [level for level, name in enumerate(frame.index.names) if name is not None]:
        return frame.reset_index(named, allow_duplicates=True)
    if frame.index.inferred_type == "string" and frame.index.is_unique and "Unnamed: 0" not in frame:
        return frame.reset_index(names="", allow_duplicates=True).set_axis(frame.index)
    return frame


def _count_column(columns: list[Column], count: str | None, cases: bool) -> Column | None:
    if cases:
        if count is not None:
            raise InputError("Give a count column or say that each row is one case, not both.")
        return None
    found = [one for one in columns if (is_count_name(one.name) if count is None else one.name == label(count))]
    if count is not None and not found:
        raise unknown_name("count column", count, (column.name for column in columns))
    if len(found) > 1:
        raise InputError(f"Both {found[0].name!r} and {found[1].name!r} look like the counts; choose with --count.")
    return found[0] if found else None


def _named(columns: list[Column]) -> tuple[dict[str, Column], list[str]]:
    """The columns by name, without the row names that R and pandas write first; and a note if there were any."""
    notes = []
    if columns and pitfalls.is_row_names(columns[0]):
        columns, notes = columns[1:], ["Ignored the first column, which has no name and only tells the rows apart."]
    if not columns:
        raise InputError("The table has no column for a variable. Each needs a name in the header.")
    for name, times in Counter(column.name for column in columns).items():
        if not name:
            example = next(entry for column in columns if not column.name for entry in column.labels if entry)
            raise InputError(f"The column that holds {example!r} has no name in the header.")
        if times > 1:
            raise InputError(f"The header has {name!r} twice. Each column needs a name of its own, in the first row.")
    return {column.name: column for column in columns}, notes


def wanted_names(names: Sequence[str], variables: Selection | None) -> set[str]:
    """The variables that a selection asks for, given the columns' names."""
    chosen = names if variables is None else variables(names) if callable(variables) else variables
    return set(map(label, [chosen] if isinstance(chosen, str) else chosen))


def _complete_rows(columns: Iterable[Column], size: int, drop_missing: bool) -> NDArray[np.bool_]:
    complete = np.ones(size, dtype=bool)
    for column in columns:
        empty = column.where([not entry for entry in column.labels])
        if empty.any() and not drop_missing:
            raise InputError(
                f"Row {column.rows[int(empty.argmax())]} has an empty label for {column.name!r} "
                f"({text.counted(int(empty.sum()), 'row')} in all). Fill it in, remove the row if it is a note or a "
                "total, or drop all such rows with --drop-missing (drop_missing=True in Python)."
            )
        complete &= ~empty
    if not complete.any():
        raise InputError("Every row has an empty label, so none is left.")
    return complete


def _levels(column: Column, rows: NDArray[np.bool_], declared: Any) -> tuple[str, ...]:
    seen = np.unique(column.codes[rows]).tolist()
    if declared is None:
        return column.categories or tuple(natural_order({column.labels[value] for value in seen}))
    listed = isinstance(declared, Iterable) and not isinstance(declared, str)
    labels = declared_labels(column.name, map(label, declared) if listed else declared)
    known = set(labels)
    for value in seen:
        if column.labels[value] not in known:
            fault = unknown_name("level", column.labels[value], labels)
            raise InputError(f"Row {column.first_row(value)}, column {column.name!r}: {fault}")
    return labels
