"""The compiled part of the early stop: which rows, if they were tight too, would settle a face at once."""

from polyface.geometry.hull.elimination import Integers
from polyface.geometry.hull.simplex import find_ray
from polyface.runtime.compiled import kernel, popcount, subroutine

OPEN, SETTLED, HAS_RAY = range(3)

_SLICE = 10**7


@subroutine
def _lowest(sets: Integers, inside: int, outside: int) -> int:
    """The least row that is in one set and not in another, or -1."""
    for word in range(sets.shape[1]):
        bits = sets[inside, word] & ~sets[outside, word]
        if bits:
            return 64 * word + popcount(~bits & (bits - 1))
    return -1


@subroutine
def _add_slack_rows(sets: Integers, into: int, rays: Integers, row: int) -> None:
    """Add to a set the slack rows of each ray that is tight on `row`."""
    for word in range(sets.shape[1]):
        union = sets[into, word]
        for ray in range(len(rays)):
            union |= rays[ray, word] & (rays[ray, row >> 6] >> (row & 63) & 1) - 1
        sets[into, word] = union


@kernel
def judge_rows(
    rows: Integers,
    tight: Integers,
    candidates: Integers,
    waiting: Integers,
    explored: Integers,
    implied: Integers,
    sets: Integers,
    verdicts: Integers,
    rays: Integers,
    scratch: Integers,
    vectors: Integers,
    safe: int,
) -> int:
    """Judge the face in which each candidate is tight too, for one slice of work, and return how many were judged.

    `waiting` and `explored` hold the slack rows of rays. The last entry of `tight` is spare. `sets` has three rows,
    of which the first holds the forbidden rows. A face that HAS_RAY is settled unless that ray, in `rays`, is new.
    """
    forbidden, blocked, reached = 0, 1, 2
    kept, basis = scratch[0], scratch[1]
    work = 0
    for index, row in enumerate(candidates):
        if work > _SLICE:
            return index
        tight[-1], verdicts[index] = row, OPEN
        if sets[forbidden, row >> 6] >> (row & 63) & 1:
            continue
        work += waiting.size + explored.size
        for word in range(sets.shape[1]):
            sets[blocked, word] = 0
        _add_slack_rows(sets, blocked, waiting, row)
        unblocked = 0
        for word in range(sets.shape[1]):
            sets[reached, word] = sets[blocked, word]
            unblocked += popcount(~sets[blocked, word])
        if unblocked <= 64 * sets.shape[1] - len(rows) + len(tight):
            continue
        _add_slack_rows(sets, reached, explored, row)
        slack = _lowest(sets, forbidden, blocked)
        if _lowest(sets, reached, blocked) >= 0:
            verdicts[index] = SETTLED
        elif slack >= 0:
            verdicts[index] = SETTLED
            # If the row is tight on all of the face, then the few rows that seem so too are enough to prove it.
            for everything in range(2):
                count = 0
                for other in range(len(rows)):
                    if everything or not sets[blocked, other >> 6] >> (other & 63) & 1:
                        kept[count] = other
                        count += 1
                work += 20 * count * len(vectors) + 10 * vectors.size
                point = find_ray(rows, tight, slack, kept[:count], vectors, basis, safe)
                if point < 0:
                    break
            if point >= 0:
                verdicts[index] = HAS_RAY
                for j in range(len(vectors)):
                    rays[index, j] = vectors[point, j]
        if verdicts[index] != OPEN:
            for word in range(sets.shape[1]):
                sets[forbidden, word] |= implied[row, word]
    return len(candidates)
