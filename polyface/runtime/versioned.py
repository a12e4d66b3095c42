"""Reading the JSON that polyface stores. Each file says what format it has, and in which version."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from polyface.errors import InputError
from polyface.runtime.files import PathLike


def read(path: PathLike, noun: str, versions: Mapping[str, int]) -> dict[str, Any]:
    """The JSON object in a file, which must have one of these formats, in at most the version that goes with it."""
    try:
        content = Path(path).read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read the {noun} {os.fspath(path)!r}: {error.strerror}.") from None
    return parsed(content, f"The {noun} {os.fspath(path)!r}", versions)


def parsed(content: bytes, called: str, versions: Mapping[str, int]) -> dict[str, Any]:
    """As `read`, for bytes. Messages start with `called`."""
    try:
        stored = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{called} is damaged or some other kind of file, for it is not JSON: {error}.") from None
    require_known(stored, called, versions)
    return stored


def require_known(stored: object, called: str, versions: Mapping[str, int]) -> None:
    """Refuse what has another format, or was written by a later release.

    >>> require_known({"format": "notes", "version": 3}, "The notebook", {"notes": 2})
    Traceback (most recent call last):
    polyface.errors.InputError: The notebook has version 3, and this polyface reads up to version 2.
    """
    if not isinstance(stored, Mapping) or str(stored.get("format")) not in versions:
        raise InputError(f"{called} is some other kind of file, and was left as it is.")
    version, newest = stored.get("version"), versions[stored["format"]]
    if type(version) is not int or not 1 <= version <= newest:
        raise InputError(f"{called} has version {version!r:.40}, and this polyface reads up to version {newest}.")
