"""The rows of a delimited text file or of a workbook, before any meaning is put on them."""

import csv
import io
import os
import re
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from clevercsv.consistency import ConsistencyDetector
from clevercsv.dialect import SimpleDialect

from polyface.errors import InputError, unknown_name
from polyface.runtime import decoding
from polyface.runtime.files import PathLike

# The comma is last because it also turns up in decimals and titles, so it should lose a tie.
_DIALECTS = [SimpleDialect(separator, '"', "") for separator in "\t;|,"]
_SAMPLE_LINES = 60


class Sheet(NamedTuple):
    """Rows, blank ones included, so that their numbers are a spreadsheet's. A workbook has no separator."""

    rows: Iterator[Sequence[Any]]
    separator: str | None = None
    notes: tuple[str, ...] = ()


def open_sheet(path: PathLike, *, encoding: str | None, separator: str | None, sheet: str | None) -> Sheet:
    """A workbook's sheet or a text file, by the file's suffix."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"Give a file's path, not a {type(path).__name__}. A DataFrame goes to Table.from_frame.")
    suffix = Path(path).suffix.lower()
    if suffix in (".xls", ".xlsb", ".ods", ".numbers"):
        raise InputError(f"Cannot read {suffix} files; save the table as xlsx or CSV.")
    if suffix in (".xlsx", ".xlsm"):
        return Sheet(iter(_workbook_rows(path, sheet)))
    if sheet is not None:
        raise InputError("Only an xlsx workbook has sheets.")
    content, used = decoding.decode(path, encoding)
    if "\0" in content:
        row = content.count("\n", 0, content.index("\0")) + 1
        raise InputError(f"Row {row} has a NUL character: the file is damaged, or needs another --encoding.")
    guessed = not (encoding or content.isascii() or used.startswith("utf"))
    notes = (f"Read in the encoding {used}; if labels look wrong, give --encoding.",) if guessed else ()
    separator = _separator(content) if separator is None else {"tab": "\t", "\\t": "\t"}.get(separator, separator)
    if len(separator) != 1 or separator in '"\r\n':
        raise InputError(f"The separator must be one character, or the word tab; got {separator!r}.")
    return Sheet(_text_rows(content, separator), separator, notes)


def _separator(content: str) -> str:
    lines = [line.strip(" ") for line in content[:50_000].splitlines() if line.strip(" \t,;|")]
    scores = ConsistencyDetector(skip=False).compute_consistency_scores("\n".join(lines[:_SAMPLE_LINES]), _DIALECTS)
    return max(_DIALECTS, key=lambda dialect: scores[dialect].Q).delimiter


def _text_rows(content: str, separator: str) -> Iterator[list[str]]:
    # Strict reading finds a quote left open, which would swallow rows, but minds spaces after a closing one.
    tidy = re.sub(rf'" +(?=[{re.escape(separator)}\r\n]|$)', '"', content).removesuffix("\x1a")
    read = 0
    try:
        for row in csv.reader(io.StringIO(tidy, newline=""), delimiter=separator, skipinitialspace=True, strict=True):
            read += 1
            yield row
    except csv.Error as error:
        raise InputError(
            f"Row {read + 1} has a stray or unclosed double quote ({error}), "
            f'or {separator!r} is not the separator: for spaces, give --separator " ".'
        ) from None


def _workbook_rows(path: PathLike, sheet: str | None) -> list[Sequence[Any]]:
    import pandas as pd

    content = io.BytesIO(decoding.read_bytes(path))
    try:
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions, which we do not read
            frames = pd.read_excel(content, None, header=None, dtype=object, na_filter=False, engine="openpyxl")
    except _unreadable_workbook_errors() as error:
        raise InputError(f"Cannot read {Path(path).name!r} as an xlsx workbook: {error}.") from None
    filled = [name for name, frame in frames.items() if frame.size]
    if sheet is None and len(filled) > 1:
        raise InputError(f"The workbook has the sheets {', '.join(map(repr, filled))}; choose one with --sheet.")
    if sheet is not None and sheet not in frames:
        raise unknown_name("sheet", str(sheet), frames)
    rows = frames[sheet or filled[0]].to_numpy().tolist() if sheet or filled else []
    return [list(map(_as_stored, row)) for row in rows]


def _as_stored(value: Any) -> Any:
    """A workbook's numbers are floats. pandas turns whole ones into integers, which invents digits past 2^53."""
    return float(value) if isinstance(value, int) and 2**53 < abs(value) < 2**1023 and float(value) == value else value


def _unreadable_workbook_errors() -> tuple[type[Exception], ...]:
    import zipfile
    import zlib

    # A damaged XML part is a SyntaxError.
    return zipfile.BadZipFile, zlib.error, KeyError, OSError, SyntaxError, TypeError, ValueError
