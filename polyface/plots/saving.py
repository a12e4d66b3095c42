"""Writing a figure to a file."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from polyface.errors import import_extra, unknown_name
from polyface.runtime import files

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_FORMATS = ("png", "pdf", "svg", "eps", "jpg", "jpeg")


def require_drawable(path: files.PathLike) -> None:
    """Refuse, before any work is done, if matplotlib is missing or the file's name ends in no picture format."""
    import_extra("matplotlib", "plot")
    if (suffix := Path(path).suffix.lower().removeprefix(".")) not in _FORMATS:
        raise unknown_name("picture format", suffix, _FORMATS)


def save(figure: Figure, path: files.PathLike) -> None:
    """Write a figure, whole or not at all, in the format that the file's name ends in."""
    require_drawable(path)
    with files.written_whole(path) as draft:
        figure.savefig(draft, format=Path(path).suffix.lower()[1:], dpi=150)
