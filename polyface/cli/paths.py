"""The files that one command names."""

from pathlib import Path

import typer

from polyface.errors import InputError


def require_distinct(context: typer.Context, *named: tuple[str, Path | None]) -> None:
    """Refuse one file for two of these options or ``--output``, since one would replace what the other holds."""
    options: dict[Path, str] = {}
    for option, path in [("--output", context.params["output"]), *named]:
        if path and (first := options.setdefault(Path(path).resolve(), option)) != option:
            raise InputError(f"{first} and {option} both name {str(path)!r}; give them different files.")
