"""The rows of an xlsx workbook's sheet."""

import io
import re
import warnings
import zipfile
import zlib
from collections.abc import Collection
from pathlib import Path
from typing import Any

import openpyxl

from polyface.errors import InputError, unknown_name
from polyface.runtime.files import PathLike
from polyface.tables.choices import option


def workbook_rows(
    content: bytes, path: PathLike, name: str | None, skipped: Collection[int]
) -> tuple[list[list[Any]], dict[int, int]]:
    """A sheet's values; and for each column that has cells merged downwards, the last row of such a merger.

    A merged cell's value is repeated in each of its rows, since that is how a label is written once for a group.
    """
    sheet = _chosen_sheet(_workbook(content, path, data_only=False), name)
    # The sheet's bounds take in cells that only have a style, and may reach a million rows.
    cells = {place: cell for place, cell in sheet._cells.items() if cell.value is not None and cell.row not in skipped}
    if formulas := [place for place, cell in cells.items() if cell.data_type == "f"]:
        saved = _workbook(content, path, data_only=True)[sheet.title]
        cells |= {place: saved.cell(*place) for place in formulas}
        _require_saved_values([cells[place] for place in formulas], content)
    values = {place: _as_stored(cell.value) for place, cell in cells.items()}
    merged: dict[int, int] = {}
    for area in sheet.merged_cells.ranges:
        if area.max_row > area.min_row and (top := values.get((area.min_row, area.min_col))) is not None:
            values |= {(row, area.min_col): top for row in range(area.min_row, area.max_row + 1)}
            merged[area.min_col - 1] = max(area.max_row, merged.get(area.min_col - 1, 0))
    rows: list[list[Any]] = [[] for _ in range(max((row for row, _ in values), default=0))]
    for (row, column), value in sorted(values.items()):
        rows[row - 1] += [*[""] * (column - 1 - len(rows[row - 1])), value]
    return rows, merged


def _workbook(content: bytes, path: PathLike, *, data_only: bool) -> Any:
    try:
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions, which we do not read
            return openpyxl.load_workbook(io.BytesIO(content), data_only=data_only, keep_links=False)
    except (zipfile.BadZipFile, zlib.error, KeyError, OSError, SyntaxError, TypeError, ValueError) as error:
        raise InputError(f"Cannot read {Path(path).name!r} as an xlsx workbook: {error}.") from None


def _chosen_sheet(book: Any, name: str | None) -> Any:
    sheets = {sheet.title: sheet for sheet in book.worksheets}
    if name is not None:
        if name not in sheets:
            raise unknown_name("sheet", str(name), sheets)
        return sheets[name]
    filled = [title for title, sheet in sheets.items() if any(one.value is not None for one in sheet._cells.values())]
    if len(filled) > 1:
        raise InputError(
            f"The workbook has the sheets {', '.join(map(repr, filled))}; "
            f"save the one that you mean by itself or, for a table, choose it with {option('sheet', filled[0])}."
        )
    if not filled:
        raise InputError("The workbook is empty.")
    return sheets[filled[0]]


def _require_saved_values(formulas: list[Any], content: bytes) -> None:
    """Programs that cannot calculate leave a formula's value out, or write 0 and ask for it to be calculated."""
    unsaved = [cell for cell in formulas if cell.value is None and cell.data_type == "n"]
    if not unsaved and all(cell.value == 0 for cell in formulas):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            parts = (archive.read(part) for part in archive.namelist() if part.endswith("workbook.xml"))
            unsaved = formulas if any(re.search(rb'fullCalcOnLoad="(1|true)"', part) for part in parts) else []
    if unsaved:
        raise InputError(
            f"The cell {unsaved[0].coordinate} holds a formula whose value was never saved. Open the workbook in a "
            f"spreadsheet and save it; or, if the row is no data, give {option('skip_rows', [unsaved[0].row])}."
        )


def _as_stored(value: Any) -> Any:
    """A workbook's numbers are floats, so a whole one past 2^53 has no more digits than a float."""
    if isinstance(value, int) and 2**53 < abs(value) < 2**1023 and float(value) == value:
        return float(value)
    return "" if value is None else value
