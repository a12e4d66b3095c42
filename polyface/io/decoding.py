"""From a file to its text."""

import os
from pathlib import Path
from typing import NamedTuple

import charset_normalizer

from polyface.errors import InputError
from polyface.files import PathLike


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
    """Read a file in the given encoding, or in the one that charset-normalizer finds."""
    content = read_bytes(path)
    if encoding:
        try:
            return Decoded(content.decode(encoding).removeprefix("\ufeff"), encoding)
        except (LookupError, UnicodeError) as error:
            raise InputError(f"Cannot read {os.fspath(path)!r} as {encoding}: {error}.") from None
    match = charset_normalizer.from_bytes(content).best()
    if match is None:
        raise InputError(f"{os.fspath(path)!r} does not look like text. If it is, give its --encoding.")
    return Decoded(str(match), match.encoding)


def read_text(path: PathLike, encoding: str | None = None) -> str:
    """The text of a file; see `decode`."""
    return decode(path, encoding).text
