"""Tables from CSV, TSV and xlsx files, as people save them."""

import itertools
import statistics
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from polyface import limits
from polyface.errors import InputError
from polyface.files import PathLike
from polyface.io.sheets import Sheet, open_sheet
from polyface.models import frames
from polyface.models.columns import DecimalMark, is_count_name, label, looks_like_count
from polyface.models.levels import DeclaredLevels
from polyface.models.table import Table
from polyface.notation import text

Row = tuple[int, Sequence[Any]]
"""A row's number in the file, and its fields."""

_HEAD_ROWS = 60
_CHUNK_ROWS = 2_000


def read_table(
    path: PathLike,
    *,
    variables: frames.Selection | None = None,
    count: str | None = None,
    cases: bool = False,
    levels: DeclaredLevels | None = None,
    drop_missing: bool = False,
    decimal: DecimalMark | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
) -> Table:
    """Read a table with a count column, or with one row per case. Absent rows are zero counts.

    Parameters
    ----------
    variables, count, cases, levels, drop_missing, decimal
        As for `Table.from_frame`.
    encoding
        A text file's encoding, if the one detected is wrong.
    sheet
        The sheet to read, if a workbook has several.

    Examples
    --------
    >>> from pathlib import Path
    >>> _ = Path("colds.csv").write_text("Treatment;Cold;Freq\\nplacebo;yes;31\\nvitamin;yes;17\\nvitamin;no;122")
    >>> read_table("colds.csv").levels
    {'Treatment': ('placebo', 'vitamin'), 'Cold': ('no', 'yes')}
    """
    source = open_sheet(path, encoding=encoding, sheet=sheet)
    rows = _filled_rows(source)
    head = list(itertools.islice(rows, _HEAD_ROWS))
    if len(head) < 2:
        raise InputError("The file has no table: it needs a header row and at least one row under it.")
    position = _header_position(head, count)
    header = [label(name) for name in head[position][1]]
    if source.separator != "," and _has_unnamed_row_numbers(header, head[position + 1 :]):
        header.insert(0, "")
    frame = _frame(header, itertools.chain(head[position + 1 :], rows), source.separator)
    table = frames.tabulate(
        frame,
        variables=variables,
        count=count,
        cases=cases,
        levels=levels,
        drop_missing=drop_missing,
        decimal=decimal,
        point_is_usual=source.separator in (",", None),
    )
    titles = [f"Skipped {text.counted(position, 'row')} above the header in row {head[position][0]}."]
    return replace(table, notes=(*source.notes, *(titles if position else ()), *table.notes))


def _filled_rows(source: Sheet) -> Iterator[Row]:
    """The rows that are not blank, without their trailing empty fields."""
    for number, fields in enumerate(source.rows, 1):
        width = len(fields)
        while width and not str(fields[width - 1]).strip():
            width -= 1
        if width:
            yield number, fields if width == len(fields) else fields[:width]


def _header_position(head: list[Row], count: str | None) -> int:
    """The row that names a count column above a number; else the first that is as wide as most."""
    labels = [[label(field) for field in fields] for _, fields in head]
    filled = [sum(map(bool, row)) for row in labels]
    usual_width = statistics.median_low(map(len, labels[len(labels) // 2 :]))
    least_filled = min(2, max(filled))
    for position, (row, below) in enumerate(itertools.pairwise(labels)):
        names_counts = any(
            (name == count if count else is_count_name(name)) and any(map(looks_like_count, below[axis : axis + 2]))
            for axis, name in enumerate(row)
        )
        if names_counts and filled[position] >= least_filled:
            return position
    for position, row in enumerate(labels):
        wide_enough = len(row) >= usual_width or _has_unnamed_row_numbers(row, head[position + 1 :])
        if wide_enough and (filled[position] >= least_filled or usual_width == 1):
            return position
    return 0


def _has_unnamed_row_numbers(header: Sequence[str], body: list[Row]) -> bool:
    """R's write.table numbers the rows, and leaves that column out of the header."""
    return (
        len(header) > 1
        and len(body) > 1
        and all(
            len(fields) == len(header) + 1 and label(fields[0]) == str(number)
            for number, (_, fields) in enumerate(body, 1)
        )
    )


def _frame(header: list[str], body: Iterator[Row], separator: str | None) -> pd.DataFrame:
    """The rows under the header, indexed by their numbers in the file."""
    numbers: list[int] = []
    chunks = [np.empty((0, len(header)), dtype=object)]
    with limits.stage("Reading rows") as advance:
        while chunk := list(itertools.islice(body, _CHUNK_ROWS)):
            for number, fields in chunk:
                if len(fields) > len(header):
                    hint = " Put quotes round a value that has a comma." if separator == "," else ""
                    raise InputError(f"Row {number} has {len(fields)} fields, but the header has {len(header)}.{hint}")
            numbers += [number for number, _ in chunk]
            block = _padded([fields for _, fields in chunk], len(header))
            chunks.append(_with_shared_texts(block) if separator else block)
            advance(len(chunk))
    return pd.DataFrame(np.vstack(chunks), index=numbers, columns=header, dtype=object)


def _padded(rows: list[Sequence[Any]], width: int) -> np.ndarray:
    return np.array([row if len(row) == width else [*row, *[""] * (width - len(row))] for row in rows], dtype=object)


def _with_shared_texts(block: np.ndarray) -> np.ndarray:
    """The same fields with one object for each distinct text, so that memory follows the file's size."""
    codes, texts = pd.factorize(block.ravel())
    return texts[codes].reshape(block.shape)
