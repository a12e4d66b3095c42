"""Tables from CSV, TSV and xlsx files, as people save them."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from polyface import limits
from polyface.errors import InputError
from polyface.notation import text
from polyface.runtime.files import PathLike
from polyface.tables import frames, headers
from polyface.tables.columns import DecimalMark, label
from polyface.tables.levels import DeclaredLevels
from polyface.tables.sheets import Sheet, open_sheet
from polyface.tables.table import Table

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
    separator: str | None = None,
    sheet: str | None = None,
) -> Table:
    """Read a table with a count column, or with one row per case. Absent rows are zero counts.

    Parameters
    ----------
    variables, count, cases, levels, drop_missing, decimal
        As for `Table.from_frame`.
    encoding, separator
        A text file's, if the one detected is wrong. A space is never detected as the separator.
    sheet
        The sheet to read, if a workbook has several.

    Examples
    --------
    >>> from pathlib import Path
    >>> _ = Path("colds.csv").write_text("Treatment;Cold;Freq\\nplacebo;yes;31\\nvitamin;yes;17\\nvitamin;no;122")
    >>> read_table("colds.csv").levels
    {'Treatment': ('placebo', 'vitamin'), 'Cold': ('no', 'yes')}
    """
    source = open_sheet(path, encoding=encoding, separator=separator, sheet=sheet)
    if isinstance(variables, Iterator):
        variables = list(variables)  # they are looked for in several rows
    notes = list(source.notes)
    try:
        header, body = _header_and_body(source, variables, count, notes)
        frame = _frame(header, body, source.separator)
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
    except InputError as error:
        # The cause may be how the file was read, as when a name has an accent and the encoding is another.
        raise InputError("\n".join([str(error), *notes])) from None
    if blank := frame.index[-1] - frame.index[0] + 1 - len(frame):  # each may be a case with no label at all
        notes.append(f"Skipped {text.counted(int(blank), 'blank row')} among the data.")
    return replace(table, notes=(*notes, *table.notes))


def _header_and_body(
    source: Sheet, variables: frames.Selection | None, count: str | None, notes: list[str]
) -> tuple[list[str], Iterator[Row]]:
    """The columns' names and the rows under them. What the user should know of that is added to `notes`."""

    def names_variables(names: Sequence[str]) -> bool:
        try:
            return frames.wanted_names(list(filter(None, names)), variables) <= set(names)
        except InputError:
            return False

    rows = _filled_rows(source)
    first_rows = list(itertools.islice(rows, _HEAD_ROWS))
    if len(first_rows) < 2:
        raise InputError("The file has no table: it needs a header row and at least one row under it.")
    head = [[label(field) for field in fields] for _, fields in first_rows]
    numbers = [number for number, _ in first_rows]
    count = count and label(count)
    position = headers.header_position(head, numbers, count, names_variables)
    header = head[position]
    if position:
        notes.append(f"Skipped {text.counted(position, 'row')} above the header in row {numbers[position]}.")
    if source.separator and len(header) == 1 and " " in header[0]:
        notes.append('Read as one column; if spaces separate the columns, give --separator " ".')
    # After commas, one field too many is as likely to be a decimal comma.
    if source.separator != "," and headers.has_unnamed_row_names(header, head[position + 1 :], count):
        header = ["", *header]
    return header, itertools.chain(first_rows[position + 1 :], rows)


def _filled_rows(source: Sheet) -> Iterator[Row]:
    """The rows that are not blank, without their trailing empty fields."""
    for number, fields in enumerate(source.rows, 1):
        width = len(fields)
        while width and not str(fields[width - 1]).strip():
            width -= 1
        if width:
            yield number, fields if width == len(fields) else fields[:width]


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
