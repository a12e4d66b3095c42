"""A proof that no ray is missing, without exploring the orbits that still wait.

An unknown ray is slack on some row, the *target*. The search narrows down the rows on which it could be tight, and
gathers the *forbidden* ones, on which it cannot be. docs/engines.md proves the rules:

- **Stop.** The rays of a face that are slack on one row form a connected graph. If none of them waits and one is
  explored, all are known, and so is every other ray of the face.
- **Branch.** An unknown ray is tight on some row on which a waiting ray is slack. Try each such row, and then
  forbid it.
- **Symmetry.** What holds for some tight rows and a target holds for their images.
"""

from __future__ import annotations

from collections.abc import Generator, Iterator
from dataclasses import dataclass, field
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from polyface.errors import ProofError
from polyface.geometry.hull import lookahead
from polyface.geometry.hull.elimination import Integers, largest_safe_entry
from polyface.geometry.hull.known_rays import KnownRays
from polyface.geometry.hull.simplex import some_ray
from polyface.geometry.symmetry.canonical import Canonicaliser
from polyface.geometry.symmetry.groups import Level, orbit_labels
from polyface.geometry.symmetry.images import orbit

Flags = NDArray[np.bool_]

_WITNESS_ORBITS = 16
_WITNESSES_AN_ORBIT = 256
_WITNESSES_SCANNED = 1024


class _NewOrbitError(Exception):
    """The search met a ray that was unknown, so its list of waiting rays is out of date."""


@dataclass(frozen=True)
class _Face:
    """Tight rows, with the slack rows of all the waiting rays and of some explored rays that lie there."""

    tight: list[int]
    waiting: Integers
    explored: Integers

    def narrowed(self, rows: list[int]) -> _Face:
        waiting, explored = self.waiting, self.explored
        for row in rows:
            waiting, explored = (sets[sets[:, row >> 6] >> (row & 63) & 1 == 0] for sets in (waiting, explored))
        return _Face(self.tight + rows, waiting, explored)


@dataclass
class _Target:
    """What is proved about the unknown rays that are slack on one row, and so about the rows of its orbit."""

    level: Level
    canonicaliser: Canonicaliser
    implied: Integers
    """Row r holds the rows that are forbidden wherever r is."""
    settled: set[bytes] = field(default_factory=set)
    """Canonical sets of tight rows that no such ray has."""


class EarlyStop:
    """Attempts to prove one list of orbits complete. What an attempt has proved is kept for the next."""

    def __init__(self, known: KnownRays) -> None:
        self._known = known
        self._degree = len(known.cone.rows)
        self._safe = largest_safe_entry(known.cone.rows)
        self._orbits: dict[bytes, Integers] = {}
        self._orbit_count = 0
        self._finished_rows: list[int] = []
        self._target: _Target | None = None

    def attempt(self) -> Generator[None, None, None]:
        """Work in short steps, until the list is marked complete or has gained an orbit."""
        known = self._known
        self._orbit_count = len(known.sizes)
        keys = [key for alike in known.waiting.values() for key in alike]
        self._orbits = {key: self._orbits[key] if key in self._orbits else self._listed(key) for key in keys}
        everything = _Face([], np.vstack(list(self._orbits.values())), self._witnesses())
        try:
            # An unknown ray is tight on each orbit of rows that is done.
            while len(self._finished_rows) < self._degree:
                face = everything.narrowed(self._finished_rows)
                if not len(face.waiting) and len(face.explored):
                    break
                target = self._target = self._target or self._next_target(face)
                yield from self._settle(face, self._implied_by([target.level.point], target), target)
                self._finished_rows += target.level.transversal[:, target.level.point].tolist()
                self._target = None
        except _NewOrbitError:
            return
        if len(known.sizes) > self._orbit_count:
            raise ProofError("A list of orbits was proved complete, and yet another orbit was found meanwhile.")
        known.complete = True

    def _listed(self, key: bytes) -> Integers:
        slack = self._known.slacks([key])[0] != 0
        return _packed(orbit(self._known.cone.group, slack, self._known.sizes[key]))

    def _witnesses(self) -> Integers:
        """Random rays of explored orbits. Small orbits tend to have many tight rows, and so to serve many faces."""
        known = self._known
        explored = (key for key in sorted(known.sizes, key=known.sizes.__getitem__) if not known.is_waiting(key))
        slack = known.slacks(islice(explored, _WITNESS_ORBITS)) != 0
        elements = known.cone.group.random_elements(_WITNESSES_AN_ORBIT, np.random.default_rng(0))
        return _packed(slack[:, elements].reshape(-1, self._degree))

    def _next_target(self, face: _Face) -> _Target:
        """A row with few waiting rays in the way and a large orbit."""
        cone = self._known.cone
        labels = orbit_labels(cone.group.generators, self._degree)
        cost = (self._unpacked(face.waiting).sum(axis=0) + 1) / np.bincount(labels)[labels]
        cost[self._finished_rows] = np.inf
        row = int(cost.argmin())
        level = Level.of(row, cone.group.generators, self._degree)
        group = cone.group if len(level.transversal) == 1 else cone.stabiliser(np.arange(self._degree) == row)
        return _Target(level, Canonicaliser(group, cone.pair_colours), _packed(np.eye(self._degree, dtype=bool)))

    def _settle(self, face: _Face, forbidden: Flags, target: _Target) -> Iterator[None]:
        """Show that no unknown ray is tight on the face's rows and slack on the forbidden ones."""
        yield
        slack = self._unpacked(face.waiting)
        load = slack.sum(axis=0, dtype=np.int32)
        forbidden = forbidden.copy()
        images: dict[int, bytes] = {}
        while not (unblocked := forbidden & (load == 0)).any():
            options = np.bitwise_count((face.waiting & ~_packed(forbidden[None, :])).view(np.uint64)).sum(axis=1)
            if not options.min():
                return
            free = np.flatnonzero(~forbidden & (load > 0))
            done = yield from self._settled_at_once(face, forbidden, free, target)
            if not done:
                images = images or self._images(face, free, target)
                done = [row for row in free.tolist() if images[row] in target.settled]
            if not done:
                row = _branch(slack, load, options, forbidden)
                yield from self._settle(face.narrowed([row]), forbidden, target)
                target.settled.add(images[row])
                done = [other for other in free.tolist() if images[other] == images[row]]
            self._forbid(done, forbidden, target, everywhere=len(face.tight) == len(self._finished_rows))
        # No waiting ray is slack on this row, so all such rays are known if any one is.
        if (ray := some_ray(self._known.cone.rows, face.tight, int(unblocked.argmax()))) is not None:
            self._expect_known(ray[None, :])

    def _settled_at_once(
        self, face: _Face, forbidden: Flags, candidates: Integers, target: _Target
    ) -> Generator[None, None, list[int]]:
        """The candidates that can be forbidden without any branching."""
        rows = self._known.cone.rows
        width = rows.shape[1]
        tight, sets = np.array([*face.tight, 0]), np.repeat(_packed(forbidden[None, :]), 3, axis=0)
        verdicts, rays = np.empty_like(candidates), np.empty((len(candidates), width), dtype=np.int64)
        scratch, vectors = np.empty((2, self._degree), dtype=np.int64), np.empty((width, width), dtype=np.int64)
        explored, done = face.explored[:_WITNESSES_SCANNED], 0
        while done < len(candidates):
            done += lookahead.judge_rows(
                rows,
                tight,
                candidates[done:],
                face.waiting,
                explored,
                target.implied,
                sets,
                verdicts[done:],
                rays[done:],
                scratch,
                vectors,
                self._safe,
            )
            yield
        if (verdicts == lookahead.HAS_RAY).any():
            self._expect_known(rays[verdicts == lookahead.HAS_RAY])
        return candidates[verdicts != lookahead.OPEN].tolist()

    def _expect_known(self, rays: Integers) -> None:
        """Give up unless the rays were known when this attempt began; exploring may have added orbits since."""
        self._known.add_rays(rays)
        if len(self._known.sizes) > self._orbit_count:
            raise _NewOrbitError

    def _images(self, face: _Face, rows: Integers, target: _Target) -> dict[int, bytes]:
        """For each row, the canonical image of the tight rows together with it."""
        sets = np.zeros((len(rows), self._degree), dtype=np.int64)
        sets[:, face.tight] = sets[np.arange(len(rows)), rows] = 1
        return {row: image[::8] for row, image in zip(rows.tolist(), target.canonicaliser.images(sets), strict=True)}

    def _forbid(self, rows: list[int], forbidden: Flags, target: _Target, everywhere: bool) -> None:
        """Forbid rows and all that they imply. If that needs no tight rows, it holds for each image of the target."""
        level = target.level
        forbidden[rows] = True
        while True:
            if everywhere:
                target.implied[level.transversal[:, level.point]] |= _packed(forbidden[level.inverses])
            closure = self._implied_by(forbidden, target)
            if not (closure & ~forbidden).any():
                return
            forbidden |= closure

    def _implied_by(self, rows: list[int] | Flags, target: _Target) -> Flags:
        return self._unpacked(np.bitwise_or.reduce(target.implied[rows], keepdims=True))[0].view(bool)

    def _unpacked(self, sets: Integers) -> NDArray[np.uint8]:
        return np.unpackbits(sets.view(np.uint8), axis=1, count=self._degree, bitorder="little")


def _branch(slack: NDArray[np.uint8], load: Integers, options: Integers, forbidden: Flags) -> int:
    """Head for a forbidden row that no waiting ray is slack on: hit the tightest ray in the way, and many others."""
    rows = np.flatnonzero(forbidden)
    in_the_way = np.flatnonzero(slack[:, rows[load[rows].argmin()]])
    choices = np.flatnonzero(slack[in_the_way[options[in_the_way].argmin()]] & ~forbidden)
    return int(choices[slack[in_the_way].sum(axis=0, dtype=np.int32)[choices].argmax()])


def _packed(flags: Flags) -> Integers:
    words = np.zeros((len(flags), (flags.shape[1] + 63) // 64), dtype=np.int64)
    words.view(np.uint8)[:, : (flags.shape[1] + 7) // 8] = np.packbits(flags, axis=1, bitorder="little")
    return words
