"""Layouts and slips that would give a wrong table without any error, unless they are looked for."""

import math
import re
from collections.abc import Collection, Iterable, Iterator, Sequence

import numpy as np

from polyface.errors import InputError
from polyface.models.columns import Column, looks_like_count
from polyface.models.table import RESHAPE_ADVICE, Table

_NO_NAME = re.compile(r"|Unnamed: 0|\.\.\.1")
_TOTAL = re.compile(r"(grand |sub-?)?totale?s?:?|sum(me|ma)?|all|gesamt|insgesamt|totaal", re.IGNORECASE)
_MOST_ROWS_LAID_OUT_WIDE = 200


def is_row_names(column: Column) -> bool:
    """Whether a first column is the row names that R or pandas wrote."""
    return bool(_NO_NAME.fullmatch(column.name)) and len(column.values) == len(column.codes)


def refuse_wide_layout(columns: Sequence[Column], variables: Collection[str]) -> None:
    """Refuse a cross-tabulation: rows told apart by their labels, then columns of counts that are no `variables`."""
    numeric = [column.could_be_counts for column in columns]
    stub = max([1, *(axis + 1 for axis, flag in enumerate(numeric) if not flag)])
    body = [column for column in columns[stub:] if column.name not in variables]
    if len(body) < 2 or len(columns[0].codes) > _MOST_ROWS_LAID_OUT_WIDE:
        return
    stubs = list(zip(*(column.codes for column in columns[:stub]), strict=True))
    labelled = not numeric[stub - 1] or all(looks_like_count(column.name) for column in body)
    only_flags = all(set(column.labels) <= {"0", "1", ""} for column in body)
    if labelled and len(set(stubs)) == len(stubs) > 1 and not only_flags:
        raise InputError(
            f"The table seems to be laid out wide, with counts under {body[0].name!r} and {body[1].name!r}. "
            f"{RESHAPE_ADVICE} If each row really is one case, use --cases (cases=True in Python)."
        )


def refuse_repeated_header(columns: Sequence[Column]) -> None:
    """Refuse a header that comes again, as it does when files are joined end to end."""
    if len(columns) > 1 and all(column.name in column.labels for column in columns):
        repeats = np.all([one.where([entry == one.name for entry in one.labels]) for one in columns], axis=0)
        if repeats.any():
            raise InputError(f"Row {columns[0].rows[int(repeats.argmax())]} repeats the header; remove it.")


def refuse_totals(table: Table, columns: Iterable[Column]) -> None:
    """Refuse a level called Total, or the like, that holds as much as all the others together."""
    for column in columns:
        for value, entry in enumerate(column.labels):
            named_total = _TOTAL.fullmatch(entry) and entry in table.levels[column.name]
            if named_total and 2 * table.count({column.name: entry}) == table.total > 0:
                raise InputError(
                    f"Row {column.first_row(value)}: {entry!r} in {column.name!r} is the sum of the other rows, so "
                    "every case would count twice. Remove the totals, or declare the level with --levels."
                )


def doubtful_labels(variable: str, labels: Sequence[str]) -> Iterator[str]:
    """Notes on labels that differ only in letter case or in how a number is written, and on a word among numbers."""
    alike: dict[float | str, list[str]] = {}
    for entry in labels:
        short_decimal = len(entry) < 16 and entry.replace(".", "", 1).isdecimal()
        alike.setdefault(float(entry) if short_decimal else entry.casefold(), []).append(entry)
    for key, group in alike.items():
        if len(group) > 1:
            how = "are the same number" if isinstance(key, float) else "differ only in letter case"
            yield f"The labels {' and '.join(map(repr, group))} of {variable!r} {how}; they count as distinct levels."
    words = [group[0] for key, group in alike.items() if isinstance(key, str)]
    if len(words) == 1 and len(alike) > 2 and not any(map(str.isdecimal, words[0])):
        yield f"Among the numbers of {variable!r} is the label {words[0]!r}; it counts as a level."


def likely_counts(table: Table) -> list[str]:
    """Those of the `possible_counts` that are doubtful even as variables, for a formula whose dot takes in all.

    A column passes for a variable if it holds the codes 0, 1, ... or 1, 2, ..., unless the other columns list most
    of their own table's cells once each, as they do beside counts.
    """
    doubtful = []
    for name in table.possible_counts:
        axis, labels = table.variables.index(name), table.levels[name]
        coded = any(labels == tuple(map(str, range(first, first + len(labels)))) for first in (0, 1))
        cells_of_others = math.prod(table.shape) // len(labels)
        listed_once = cells_of_others <= 2 * table.total <= 2 * cells_of_others and (
            len(np.unique(np.delete(table.cells, axis, axis=1), axis=0)) == table.total
        )
        if not coded or listed_once:
            doubtful.append(name)
    return doubtful
