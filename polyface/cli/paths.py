"""No file that a command writes may be another of its files."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from polyface.errors import InputError

_WRITTEN = ("output", "certificate", "checkpoint", "journal", "plot", "mosaic", "draws")


def require_distinct(arguments: Mapping[str, Any]) -> None:
    """Refuse a command that would replace its own input, or write two things to one file."""
    for written in filter(arguments.get, _WRITTEN):
        for name, given in arguments.items():
            others = given if isinstance(given, list | tuple) else [given]
            if name != written and any(_is_same_file(arguments[written], other) for other in others):
                rival = f"--{name}" if name in _WRITTEN else "an input"
                raise InputError(f"--{written} and {rival} both name {str(arguments[written])!r}; use different files.")


def _is_same_file(path: Path, other: object) -> bool:
    # Text may be a model and no path at all, too long for Path.is_file to take calmly.
    is_file = isinstance(other, Path) or (isinstance(other, str) and os.path.isfile(other))  # noqa: PTH113
    return is_file and Path(str(other)).resolve() == path.resolve()
