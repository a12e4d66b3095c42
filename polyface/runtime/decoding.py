"""From a file to its text."""

import codecs
import os
from pathlib import Path

from polyface.errors import InputError, argument
from polyface.runtime.files import PathLike


def read_bytes(path: PathLike) -> bytes:
    """The contents of a file, or an error that says why not."""
    try:
        return Path(path).read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {os.fspath(path)!r}: {error.strerror}.") from None


def decoded(content: bytes, path: PathLike, encoding: str | None = None) -> str:
    """A file's contents as text: UTF-8, or UTF-16 with its byte-order mark, unless an encoding is given.

    Nothing is guessed, because the bytes cannot tell one code page from another.
    """
    encoding = encoding or ("utf-16" if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8")
    try:
        return content.decode(encoding).removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        line = len(content[: error.start + 1].splitlines())
        raise InputError(
            f"Line {line} of {os.fspath(path)!r} is not {encoding} text. Save the file as UTF-8, or name its encoding: "
            f"""Windows in western countries needs {argument("encoding='cp1252'", "--encoding cp1252")}."""
        ) from None
    except (LookupError, ValueError) as error:
        raise InputError(f"Cannot read {os.fspath(path)!r} as {encoding}: {error}.") from None


def read_text(path: PathLike, encoding: str | None = None) -> str:
    """The text of a file; see `decoded`."""
    return decoded(read_bytes(path), path, encoding)
