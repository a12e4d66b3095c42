"""Sets of cells that are given by the levels of a few variables, as structural zeros are."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from polyface import limits
from polyface.exact.bitsets import bitset, members

Pattern = tuple[tuple[int, int], ...]
"""The cells in which some variables have given levels: the position and the level of each, in order of position."""


def support_bits(pattern: Pattern) -> int:
    """The variables that a pattern names, as a bitset."""
    return bitset(variable for variable, _ in pattern)


def matches(cells: NDArray[Any], patterns: Iterable[Pattern]) -> NDArray[np.bool_]:
    """For each row of levels, whether that cell lies in one of the patterns."""
    found = np.zeros(len(cells), dtype=bool)
    for pattern in patterns:
        found |= (cells[:, [variable for variable, _ in pattern]] == [level for _, level in pattern]).all(axis=1)
    return found


def simplified(shape: Sequence[int], patterns: Iterable[Pattern]) -> tuple[Pattern, ...]:
    """The same cells in fewer patterns: those that run through all the levels of a variable are merged.

    >>> simplified((2, 2), [((0, 1), (1, 0)), ((0, 1), (1, 1))])
    (((0, 1),),)
    """
    found = set(patterns)
    waiting = list(found)
    while waiting:
        limits.checkpoint()
        pattern = waiting.pop()
        for at, (variable, _) in enumerate(pattern):
            before, after = pattern[:at], pattern[at + 1 :]
            siblings = ((*before, (variable, level), *after) for level in range(shape[variable]))
            if before + after not in found and all(map(found.__contains__, siblings)):
                found.add(before + after)
                waiting.append(before + after)
    return tuple(sorted(_widest(found)))


def projected(shape: Sequence[int], zeros: Collection[Pattern], kept: int) -> tuple[Pattern, ...]:
    """The zeros of the margin on a bitset of variables: its cells over which every cell is a structural zero.

    The other variables are eliminated one by one, by resolution (Davis and Putnam, 1960).

    >>> projected((2, 2, 2), [((0, 0), (1, 0)), ((1, 1), (2, 0))], 0b101)
    (((0, 0), (2, 0)),)
    """
    left = {pattern: support_bits(pattern) for pattern in zeros}
    for variable in members(bitset(v for pattern in zeros for v, _ in pattern) & ~kept):
        by_level: list[list[dict[int, int]]] = [[] for _ in range(shape[variable])]
        for pattern in [pattern for pattern, bits in left.items() if bits >> variable & 1]:
            del left[pattern]
            levels = dict(pattern)
            by_level[levels.pop(variable)].append(levels)
        resolvents: set[Pattern] = {()}
        for choices in sorted(by_level, key=len):
            limits.require("cells", len(resolvents) * len(choices), "Taking a margin of the structural zeros")
            pairs = ((pattern, levels) for pattern in resolvents for levels in choices)
            agreeing = (dict(p) | levels for p, levels in pairs if all(levels.get(v, at) == at for v, at in p))
            resolvents = _widest({tuple(sorted(levels.items())) for levels in agreeing})
        left |= {pattern: support_bits(pattern) for pattern in resolvents}
    return simplified(shape, left)


def _widest(patterns: set[Pattern]) -> set[Pattern]:
    """Those that lie inside no other."""
    supports = set(map(support_bits, patterns))

    def is_implied(pattern: Pattern) -> bool:
        limits.checkpoint()
        own = support_bits(pattern)
        fewer = (bits for bits in supports if bits & own == bits != own)
        return any(tuple(pair for pair in pattern if bits >> pair[0] & 1) in patterns for bits in fewer)

    return {pattern for pattern in patterns if not is_implied(pattern)}
