"""Writing a file whole or not at all."""

import errno
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from polyface.errors import InputError

PathLike = str | os.PathLike[str]


@contextmanager
def written_whole(path: PathLike) -> Iterator[Path]:
    """Yield a draft path with the same suffix, which replaces `path` only if the block succeeds."""
    try:
        if Path(path).is_char_device() or Path(path).is_fifo():
            yield Path(path)  # /dev/stdout and the like must be written to, never replaced
        else:
            with _draft_of(Path(path).resolve()) as draft:
                yield draft
    except OSError as error:
        raise InputError(f"Cannot write {os.fspath(path)!r}: {error.strerror or error}.") from error


@contextmanager
def _draft_of(target: Path) -> Iterator[Path]:
    # Renaming would find a folder only after the work, and would not mind a file that is read-only.
    if target.is_dir() or (target.exists() and not os.access(target, os.W_OK)):
        raise OSError(os.strerror(errno.EISDIR if target.is_dir() else errno.EACCES))
    draft = target.with_name(f".{secrets.token_hex(6)}{target.suffix}")
    try:
        draft.touch()
        yield draft
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    finally:
        if draft.exists():
            draft.unlink()


def write_text(path: PathLike, text: str) -> None:
    """Write UTF-8 text, whole or not at all."""
    with written_whole(path) as draft:
        draft.write_text(text, encoding="utf-8")
