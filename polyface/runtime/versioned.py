"""Reading the JSON that polyface stores. Each file says what format it has, and in which version."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from polyface.errors import InputError
from polyface.runtime.files import PathLike


def read(path: PathLike, noun: str) -> Any:
    """The JSON in a file, which messages call by this noun."""
    try:
        content = Path(path).read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read the {noun} {os.fspath(path)!r}: {error.strerror}.") from None
    return parsed(content, f"The {noun} {os.fspath(path)!r}")


def parsed(content: bytes, called: str) -> Any:
    """The JSON in some bytes. Messages start with `called`."""
    try:
        return json.loads(content)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{called} is damaged or some other kind of file, for it is not JSON: {error}.") from None


def require_known(stored: object, called: str, versions: Mapping[str, int], key: str = "format") -> None:
    """Refuse what has none of these formats, or has a version past the one that goes with its format.

    >>> require_known({"format": "notes", "version": 3}, "The notebook", {"notes": 2})
    Traceback (most recent call last):
    polyface.errors.InputError: The notebook has version 3, and this polyface reads up to version 2.
    """
    if not isinstance(stored, Mapping) or str(stored.get(key)) not in versions:
        raise InputError(f"{called} is some other kind of file, and was left as it is.")
    version, newest = stored.get("version"), versions[stored[key]]
    if type(version) is not int or not 1 <= version <= newest:
        raise InputError(f"{called} has version {version!r:.40}, and this polyface reads up to version {newest}.")
