"""Contrast matrices, from a file with a row of numbers for each contrast."""

import os
from collections.abc import Sequence
from typing import Any

from polyface import exact, limits
from polyface.errors import InputError
from polyface.runtime.files import PathLike
from polyface.tables.choices import DecimalMark, option
from polyface.tables.sheets import open_sheet
from polyface.tables.vocabulary import label


def read_contrasts(
    path: PathLike, cells: int, *, decimal: DecimalMark | None = None, encoding: str | None = None
) -> list[list[exact.Rational]]:
    """The rows of a text file or a workbook, each with a number such as -1, 0.5 or 1/3 for each of the cells.

    Blank rows are skipped, and so are comments, which start with ``#`` and a space: ``#N/A`` is a bad number.
    """
    contrasts = []
    for number, fields in enumerate(open_sheet(path, encoding=encoding, separator=None, sheet=None).rows, 1):
        limits.checkpoint()
        entries = _entries(fields)
        if not entries or entries[0].split()[:1] == ["#"]:
            continue
        try:
            contrasts.append([_number(entry, decimal) for entry in entries])
            if len(entries) != cells:
                raise InputError(f"It has {len(entries):,} numbers, but the table has {cells:,} cells.")
        except InputError as error:
            raise InputError(f"Row {number} of {os.fspath(path)!r} is no contrast. {error}") from None
    if not contrasts:
        raise InputError(f"{os.fspath(path)!r} has no contrasts.")
    return contrasts


def _entries(fields: Sequence[Any]) -> list[str]:
    """A row's entries, without the blank ones at its ends. A row that no separator divides is split at its spaces."""
    entries = [label(field) for field in fields]
    filled = [position for position, entry in enumerate(entries) if entry]
    return " ".join(entries).split() if len(filled) < 2 else entries[filled[0] : filled[-1] + 1]


def _number(entry: str, decimal: DecimalMark | None) -> exact.Rational:
    if not entry:
        raise InputError("An entry is blank; write 0.")
    if "," in entry and decimal != ",":
        raise InputError(f"{entry[:60]!r} has a comma. If that is the decimal mark, give {option('decimal', ',')}")
    return exact.rational(entry.replace(",", ".").replace("−", "-"))
