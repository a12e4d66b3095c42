"""The JSON Lines file in which a sweep keeps its results, so that it can go on after being killed."""

import fcntl
import hashlib
import json
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, get_args

from frozendict import frozendict

from polyface import limits
from polyface.errors import InputError
from polyface.models.model import Model
from polyface.runtime.files import PathLike
from polyface.verification.checks import Check, Status

FORMAT = "polyface-sweep"
VERSION = 1


class Journal:
    """An open journal: a header line, and then a line for each model that is done, in any order."""

    def __init__(self, file: IO[bytes], path: PathLike, name: str, models: Sequence[Model]) -> None:
        self._file = file
        self._called = f"The journal {os.fspath(path)!r}"
        self._name = name
        self._models = models

    def recover(self) -> dict[int, Check]:
        """The results so far, by the model's position. A last line that a kill tore is cut off."""
        header = self._header()
        self._file.seek(0)
        first = self._file.readline()
        if first != _line(header) and _line(header).startswith(first):
            self._file.truncate(0)
            self._write(_line(header))
            return {}
        self._require_header(first, header)
        results: dict[int, Check] = {}
        for number, line in enumerate(limits.track(self._file, "Reading the journal"), 2):
            if not line.endswith(b"\n"):
                self._file.truncate(self._file.tell() - len(line))
                break
            try:
                position, check = self._result(json.loads(line))
            except (ValueError, LookupError, TypeError):
                raise InputError(f"{self._called} is damaged on line {number}. Delete that line to redo it.") from None
            if results.setdefault(position, check) is not check:
                raise InputError(f"{self._called} repeats a model on line {number}. Delete that line.")
        return results

    def append(self, results: Mapping[int, Check]) -> None:
        """Add results, and return once they are on the disk."""
        self._write(b"".join(_line(self._record(position, check)) for position, check in results.items()))

    def _write(self, lines: bytes) -> None:
        try:
            self._file.write(lines)
            self._file.flush()
            os.fsync(self._file.fileno())
        except OSError as error:
            raise InputError(f"{self._called} cannot be written: {error.strerror}.") from None

    def _header(self) -> dict[str, Any]:
        digest = hashlib.sha256()
        for model in limits.track(self._models, "Identifying the models"):
            digest.update(_line([list(model.levels.items()), model.generator_bits]))
        return {
            "format": FORMAT,
            "version": VERSION,
            "conjecture": self._name,
            "model_count": len(self._models),
            "models_sha256": digest.hexdigest(),
        }

    def _require_header(self, line: bytes, ours: dict[str, Any]) -> None:
        try:
            theirs = json.loads(line)
        except ValueError:
            theirs = None
        if not isinstance(theirs, dict) or theirs.get("format") != FORMAT or not line.endswith(b"\n"):
            raise InputError(f"{self._called} is some other kind of file, and was left as it is. Choose another name.")
        if theirs.get("version") != VERSION:
            raise InputError(f"{self._called} has version {theirs.get('version')!r}; this polyface reads {VERSION}.")
        if theirs != ours:
            raise InputError(
                f"{self._called} belongs to another sweep: {theirs.get('conjecture')!r} on {theirs.get('model_count')} "
                f"models, where this is {self._name!r} on {len(self._models)}. The conjecture, the models and their "
                "levels must be the same to resume; otherwise choose another file."
            )

    def _record(self, position: int, check: Check) -> dict[str, Any]:
        model = self._models[position]
        return {"index": position, "model": str(model), "levels": model.shape, **check.to_json()}

    def _result(self, record: dict[str, Any]) -> tuple[int, Check]:
        position, status = record["index"], record["status"]
        if type(position) is not int or not 0 <= position < len(self._models) or status not in get_args(Status):
            raise ValueError("no result of this sweep")
        return position, Check(record["name"], status, record["summary"], frozendict(record["witness"]))


@contextmanager
def open_journal(path: PathLike, name: str, models: Sequence[Model]) -> Iterator[Journal]:
    """Open or create the journal of one conjecture on these models, which no other process may have open."""
    if Path(path).exists() and not Path(path).is_file():
        raise InputError(f"The journal {os.fspath(path)!r} must be an ordinary file.")
    try:
        file = Path(path).open("a+b")  # noqa: SIM115 (only errors in opening it are caught here)
    except OSError as error:
        raise InputError(f"Cannot open the journal {os.fspath(path)!r}: {error.strerror}.") from None
    with file:
        try:
            # The system drops the lock with its holder, so a kill leaves nothing to clean up.
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f"Another sweep is writing to the journal {os.fspath(path)!r}.") from None
        yield Journal(file, path, name, models)


def _line(value: object) -> bytes:
    return json.dumps(value, separators=(",", ":")).encode() + b"\n"
