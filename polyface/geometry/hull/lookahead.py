"""The compiled part of the early stop: all that follows in one face without branching, and where to branch then.

Rays are given here by their sets of slack rows. A *witness* is an explored ray.
"""

import numpy as np

from polyface.exact.words import Words
from polyface.geometry.hull.elimination import PAUSED, SLICE, TOO_NARROW
from polyface.geometry.hull.simplex import EQUATIONS, HOPELESS, KEPT, NO_RAY, TIGHT, find_ray
from polyface.runtime.compiled import in_place, inlined, kernel, popcount

SETTLED, BRANCH, UNLOADED = 1, 2, 3
"""How `judge` may end, unless it is PAUSED, or the simplex method is HOPELESS or its vectors TOO_NARROW. UNLOADED
means that no waiting ray of the face is slack on some forbidden row."""

FACE, FORBIDDEN, LOADED, JUDGED, ALL, SETS = range(TIGHT + 1, TIGHT + 7)
"""After the simplex method's sets: the face's tight rows; the forbidden rows; those on which a waiting ray is slack;
those whose `clear` rows are worked out; and all the rows. SETS is the number of sets."""


@inlined
def _has(sets: Words, k: int, row: int) -> int:
    return sets[k, row >> 6] >> (row & 63) & 1


@inlined
def _first_common(left: Words, i: int, right: Words, k: int) -> int:
    """The least row that two sets share, or -1."""
    for word in range(left.shape[1]):
        bits = left[i, word] & right[k, word]
        if bits:
            return 64 * word + popcount(~bits & (bits - 1))
    return -1


@kernel
def keep_tight(rays: Words, row: int, kept: Words) -> int:
    """Copy the rays that are tight on a row, and return their number."""
    count = 0
    for ray in range(len(rays)):
        if not _has(rays, ray, row):
            for word in range(rays.shape[1]):
                kept[count, word] = rays[ray, word]
            count += 1
    return count


@inlined
def _close(sets: Words, implied: Words) -> None:
    """Forbid all that the forbidden rows imply."""
    before, size = -1, 0
    while size > before:
        before, size = size, 0
        for row in range(len(implied)):
            if _has(sets, FORBIDDEN, row):
                size += 1
                for word in range(sets.shape[1]):
                    sets[FORBIDDEN, word] |= implied[row, word]


@in_place
def _is_witnessed(sets: Words, clear: Words, row: int, waiting: Words, witnesses: Words) -> tuple[bool, int]:
    """Work out which rows are *clear* if this one is tight too: not tight, and yet no waiting ray is slack on them.

    Returns whether a witness there is slack on a clear row, and the work.
    """
    for word in range(sets.shape[1]):
        clear[row, word] = sets[ALL, word] & ~sets[FACE, word]
    clear[row, row >> 6] &= ~(1 << (row & 63))
    for ray in range(len(waiting)):
        if not _has(waiting, ray, row):
            left = 0
            for word in range(sets.shape[1]):
                clear[row, word] &= ~waiting[ray, word]
                left |= clear[row, word]
            if not left:
                return False, 3 * ray
    for ray in range(len(witnesses)):
        if not _has(witnesses, ray, row) and _first_common(witnesses, ray, clear, row) >= 0:
            return True, 3 * (len(waiting) + ray)
    return False, 3 * (len(waiting) + len(witnesses))


@in_place
def _ask(rows: Words, vectors: Words, registers: Words, basis: Words, sets: Words, clear: Words, row: int) -> int:
    """Look for a ray that is tight on the face and on the row, and slack on a row that is forbidden and clear."""
    slack = _first_common(sets, FORBIDDEN, clear, row)
    for word in range(sets.shape[1]):
        sets[EQUATIONS, word], sets[KEPT, word] = sets[FACE, word], clear[row, word]
    sets[EQUATIONS, row >> 6] |= 1 << (row & 63)
    # If that row is tight on all of the face, then the few rows that seem so too are enough to prove it.
    for _ in range(2):
        place = find_ray(rows, vectors, registers, basis, sets, slack)
        if place < 0:
            break
        for word in range(sets.shape[1]):
            sets[KEPT, word] = sets[ALL, word]
    return place


@in_place
def _score(sets: Words, waiting: Words, scores: Words) -> bool:
    """Give a positive score to each row that is worth a branch, or return False if no branch is left.

    The aim is a forbidden row that no waiting ray is slack on. Take the one with the fewest in the way, and of those
    the one with the fewest slack rows that are allowed. Each of these rows scores by how many of the rest it removes.
    """
    degree = len(scores)
    for row in range(degree):
        scores[row] = 0
    for ray in range(len(waiting)):
        _tally(waiting, ray, scores)
    aim = narrowest = -1
    for row in range(degree):
        aim = row if _has(sets, FORBIDDEN, row) and (aim < 0 or scores[row] < scores[aim]) else aim
    for row in range(degree):
        scores[row] = 0
    fewest = degree + 1
    for ray in range(len(waiting)):
        options = 0
        for word in range(sets.shape[1]):
            options += popcount(waiting[ray, word] & ~sets[FORBIDDEN, word])
        if not options:
            return False
        if _has(waiting, ray, aim):
            _tally(waiting, ray, scores)
            narrowest, fewest = (ray, options) if options < fewest else (narrowest, fewest)
    for row in range(degree):
        scores[row] *= _has(waiting, narrowest, row) & ~_has(sets, FORBIDDEN, row)
    return True


@inlined
def _tally(rays: Words, ray: int, counts: Words) -> None:
    for word in range(rays.shape[1]):
        bits, first = rays[ray, word], np.uint64(64 * word)
        for bit in range(np.uint64(min(64, len(counts) - 64 * word))):
            counts[first + bit] += bits >> np.int64(bit) & 1


@kernel
def judge(
    rows: Words,
    vectors: Words,
    registers: Words,
    basis: Words,
    sets: Words,
    clear: Words,
    waiting: Words,
    witnesses: Words,
    implied: Words,
    found: Words,
    scores: Words,
) -> tuple[int, int]:
    """Forbid each row that would settle the face at once if it were tight too, for one slice of work.

    Returns how that ended, and how many rays the simplex method has `found`. All of it holds only if those are known.
    """
    count = work = 0
    has_grown = True
    while has_grown:
        has_grown = False
        _close(sets, implied)
        for word in range(sets.shape[1]):
            if sets[FORBIDDEN, word] & ~sets[LOADED, word]:
                return UNLOADED, count
        for row in range(len(rows)):
            if _has(sets, FORBIDDEN, row) or not _has(sets, LOADED, row):
                continue
            if work > SLICE or count == len(found):
                return PAUSED, count
            is_settled = False
            if not _has(sets, JUDGED, row):
                is_settled, effort = _is_witnessed(sets, clear, row, waiting, witnesses)
                sets[JUDGED, row >> 6] |= 1 << (row & 63)
                work += effort
            if not is_settled:
                if _first_common(sets, FORBIDDEN, clear, row) < 0:
                    continue
                place = _ask(rows, vectors, registers, basis, sets, clear, row)
                if place in (TOO_NARROW, HOPELESS):
                    return place, count
                work += 20 * vectors.size + (0 if place == NO_RAY else 100 * rows.size)
                for word in range(0 if place == NO_RAY else sets.shape[1]):
                    found[count, word] = sets[TIGHT, word]
                count += place != NO_RAY
            has_grown = True
            for word in range(sets.shape[1]):
                sets[FORBIDDEN, word] |= implied[row, word]
    return BRANCH if _score(sets, waiting, scores) else SETTLED, count
