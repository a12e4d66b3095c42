"""The cones met so far, solved or not, up to isomorphism; and the checkpoint file that holds them."""

import hashlib
import json
import os
import time
from pathlib import Path
from typing import Any

import numpy as np

from polyface import exact
from polyface.errors import InputError
from polyface.exact import IntMatrix, bitsets
from polyface.geometry.hull.known_rays import KnownRays, Proved
from polyface.geometry.symmetry import Configuration
from polyface.geometry.symmetry.groups import Permutation
from polyface.runtime import files, versioned
from polyface.runtime.files import PathLike

_FORMAT = "polyface hull checkpoint"
_VERSION = 1
_SECONDS_BETWEEN_SAVES = 10


class Bank:
    """What is known of a cone, `top`, and of the cones inside it. With a `file`, it starts from what that holds."""

    def __init__(self, cone: Configuration, file: PathLike | None = None) -> None:
        self._file = file
        self._next_save = 0.0
        self.top = KnownRays(cone)
        self._entries = [self.top]
        self._by_fingerprint: dict[bytes, list[KnownRays]] = {}
        if file is not None and Path(file).exists():
            self._restore(_read(file))

    def entry(self, cone: Configuration) -> tuple[KnownRays, Permutation]:
        """The entry of an isomorphic cone, new if need be, and for each of its rows the matching row of this one."""
        for known in self._by_fingerprint.get(cone.fingerprint, ()):
            if (matching := known.cone.isomorphism(cone)) is not None:
                return known, matching
        return self._added(cone), np.arange(len(cone.rows), dtype=np.int32)

    @property
    def numbers_held(self) -> int:
        """The memory of all the orbits, in words."""
        return sum(len(known.sizes) * known.words_an_orbit for known in self._entries)

    def save_if_due(self) -> None:
        if time.monotonic() >= self._next_save:
            self.save()

    def save(self) -> None:
        """Write the file, if there is one. Once the top cone is solved, the others are of no more use."""
        if self._file is None:
            return
        start = time.monotonic()
        cones = [_stored(known) for known in ([self.top] if self.top.complete else self._entries)]
        content = {"format": _FORMAT, "version": _VERSION, "sha256": _digest(cones), "cones": cones}
        files.write_text(self._file, json.dumps(content, separators=(",", ":")))
        self._next_save = time.monotonic() + max(_SECONDS_BETWEEN_SAVES, 20 * (time.monotonic() - start))

    def _added(self, cone: Configuration) -> KnownRays:
        self._entries.append(known := KnownRays(cone))
        self._by_fingerprint.setdefault(cone.fingerprint, []).append(known)
        return known

    def _restore(self, cones: list[dict[str, Any]]) -> None:
        if cones[0]["rows"] != self.top.cone.rows.tolist():
            raise InputError(f"The checkpoint {str(self._file)!r} belongs to another polytope. Name a new file.")
        for position, stored in enumerate(cones):
            known = self._added(Configuration(_matrix(stored["rows"], stored))) if position else self.top
            known.add_rays(_matrix(stored["explored"], stored))
            for key in known.sizes:
                known.mark_explored(key)
            known.add_rays(_matrix(stored["waiting"], stored))
            known.complete = stored["complete"]
            if proved := stored.get("proved"):
                size = known.sets([]).shape[1] * 8
                settled = {
                    bitsets.bitset(proved["tight"] + rows).to_bytes(size, "little") for rows in proved["settled"]
                }
                known.proved = Proved(proved["tight"], proved["target"], settled)


def _stored(known: KnownRays) -> dict[str, Any]:
    stored: dict[str, Any] = {"rows": known.cone.rows.tolist(), "complete": known.complete}
    stored["explored"], stored["waiting"] = [], []
    for key, ray in zip(known.sizes, known.rays(known.sizes).tolist(), strict=True):
        stored["waiting" if known.is_waiting(key) else "explored"].append(ray)
    if not known.complete and (proved := known.proved) != Proved():
        others = ~bitsets.bitset(proved.tight)
        settled = [list(bitsets.members(int.from_bytes(key, "little") & others)) for key in list(proved.settled)]
        stored["proved"] = {"tight": proved.tight, "target": proved.target, "settled": settled}
    return stored


def _matrix(rows: list[list[int]], stored: dict[str, Any]) -> IntMatrix:
    return exact.integer_matrix(rows, len(stored["rows"][0]))


def _digest(cones: object) -> str:
    return hashlib.sha256(json.dumps(cones, sort_keys=True).encode()).hexdigest()


def _read(file: PathLike) -> list[dict[str, Any]]:
    name, content = repr(os.fspath(file)), versioned.read(file, "checkpoint")
    versioned.require_known(content, f"The checkpoint {name}", {_FORMAT: _VERSION})
    if content.get("sha256") != _digest(content.get("cones")):
        raise InputError(f"The checkpoint {name} was changed after it was written. Name a new file.")
    return content["cones"]
