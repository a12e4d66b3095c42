"""From a file to its text."""

import os
from pathlib import Path
from typing import NamedTuple

import chardet

from polyface.errors import InputError
from polyface.runtime.files import PathLike

_USUAL_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-16-le", "utf-32", "utf-32-be", "utf-32-le"),
    *(f"cp{page}" for page in (850, 874, 932, 949, *range(1250, 1259))),
    *("big5hkscs", "euc_jis_2004", "gb18030", "iso8859-2", "koi8-r", "koi8-u", "mac-roman"),
)
"""Given all that it knows, chardet takes some short Windows files for EBCDIC, in which even the commas differ."""


class Decoded(NamedTuple):
    """A file's text, and the encoding that it was read in."""

    text: str
    encoding: str


def read_bytes(path: PathLike) -> bytes:
    """The contents of a file, or an error that says why not."""
    try:
        return Path(path).read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {os.fspath(path)!r}: {error.strerror}.") from None


def decode(path: PathLike, encoding: str | None = None) -> Decoded:
    """Read a file in the given encoding, or in the one that chardet finds.

    Not charset-normalizer, which takes some short UTF-8 tables for other encodings.
    """
    content = read_bytes(path)
    if not encoding:
        found = chardet.detect(content, max_bytes=len(content) + 1, include_encodings=_USUAL_ENCODINGS)
        encoding = found["encoding"]
    if encoding is None:
        raise InputError(f"{os.fspath(path)!r} does not look like text. If it is, give its --encoding.")
    try:
        return Decoded(content.decode(encoding).removeprefix("\ufeff"), encoding.lower())
    except (LookupError, UnicodeError) as error:
        raise InputError(f"Cannot read {os.fspath(path)!r} as {encoding}: {error}.") from None


def read_text(path: PathLike, encoding: str | None = None) -> str:
    """The text of a file; see `decode`."""
    return decode(path, encoding).text
