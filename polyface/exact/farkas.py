"""Is a vector a non-negative combination of some rows, and which such combination is cheapest?

Every question about a polyhedron that needs no hull is one of these two. Each answer is checked in integers.
"""

from typing import NamedTuple

import numpy as np

from polyface import exact, limits
from polyface.errors import ProofError
from polyface.exact import IntMatrix
from polyface.exact.rationals import long_decimals
from polyface.runtime import isolation

_QUICK_WIDTH = 24
"""Up to this width, cdd solves a programme in less time than HiGHS takes to load."""

_QUICK_BITS = 256
_ENTRIES_FOR_HIGHS = 2**24
_BATCH_FOR_HIGHS = 4000


class Combination(NamedTuple):
    """The weights ``numerators / denominator`` on the rows at `positions`, and an optimal dual vector, likewise."""

    positions: IntMatrix
    numerators: IntMatrix
    denominator: int
    dual: IntMatrix
    dual_denominator: int


def separate(rows: IntMatrix, target: IntMatrix) -> tuple[Combination, IntMatrix | None]:
    """Weights that make the target of the rows, and None; or else a y with rows @ y >= 0 > target @ y (Farkas).

    >>> quadrant = np.array([[1, 0], [0, 1]])
    >>> separate(quadrant, np.array([2, 3]))[0].numerators.tolist(), separate(quadrant, np.array([2, -3]))[1].tolist()
    ([2, 3], [0, 1])
    """
    count, width = rows.shape
    # Unit vectors make up whatever the rows cannot, at a price.
    units = np.eye(width, dtype=np.int64)
    cost = np.repeat([0, 1], [count, 2 * width])
    found = cheapest(np.vstack([rows, units, -units]), cost, target, np.arange(count, count + 2 * width))
    return found, exact.primitive_rows(-found.dual[None])[0] if (found.positions >= count).any() else None


def cheapest(rows: IntMatrix, cost: IntMatrix, target: IntMatrix, start: IntMatrix) -> Combination:
    """The weights x >= 0 with x @ rows = target that cost least. The rows at `start` must suffice to make the target.

    The dual vector y has rows @ y <= cost. Rows join the programme only when a dual vector breaks them, so it stays
    small however many there are.
    """
    width = rows.shape[1]
    priced = np.column_stack([cost, -rows])
    by_highs = width > _QUICK_WIDTH and exact.largest_entry(priced) < _ENTRIES_FOR_HIGHS
    batch = _BATCH_FOR_HIGHS if by_highs else 2 * width + 8
    active = np.arange(len(rows)) if len(rows) <= 3 * batch else start
    while True:
        limits.checkpoint()
        x, y = (_by_highs if by_highs else _by_cdd)(rows[active], cost[active], target)
        slacks = exact.product(priced, y)
        if not len(broken := np.flatnonzero(slacks < 0)):
            break
        if np.isin(broken, active).any():
            raise ProofError("An exact linear programme failed its check.")
        active = np.append(active, broken[np.argsort(slacks[broken], kind="stable")[:batch]])
    used = np.flatnonzero(x[1:])
    positions, weights = active[used], x[1:][used]
    reached = exact.product(weights, rows[positions]) == target.astype(object) * x[0]
    if (x < 0).any() or not (x[0] and y[0] > 0 and reached.all()) or slacks[positions].any():
        raise ProofError("An exact linear programme failed its check.")
    return Combination(positions, weights, int(x[0]), y[1:], int(y[0]))


def _by_highs(rows: IntMatrix, cost: IntMatrix, target: IntMatrix) -> tuple[IntMatrix, IntMatrix]:
    """The optimal x and y, each after its denominator."""
    if not len(rows):
        return _by_cdd(rows, cost, target)
    from scipy import sparse

    from polyface.exact import programme

    never = np.zeros(len(rows), dtype=bool)
    matrix = sparse.csc_array(rows.T.astype(np.int64))
    x, y = programme.solve(programme.Programme(matrix, target.astype(object), cost.astype(np.int64), never, never))
    return np.array([x.denominator, *x.numerators], object), np.array([y.denominator, *y.numerators], object)


def _by_cdd(rows: IntMatrix, cost: IntMatrix, target: IntMatrix) -> tuple[IntMatrix, IntMatrix]:
    # cdd holds the interpreter until it is done, so only a child can be stopped.
    if rows.shape[1] > _QUICK_WIDTH or exact.largest_entry(rows).bit_length() > _QUICK_BITS:
        return isolation.run_in_child(_dual_simplex, rows, cost, target)
    return _dual_simplex(rows, cost, target)


@long_decimals()
def _dual_simplex(rows: IntMatrix, cost: IntMatrix, target: IntMatrix) -> tuple[IntMatrix, IntMatrix]:
    import cdd
    import cdd.gmp

    x: list[exact.Rational] = [0] * len(rows)
    y: list[exact.Rational] = [0] * len(target)
    if len(rows) and len(target):
        constraints = np.column_stack([cost, -rows]).tolist()
        problem = cdd.gmp.linprog_from_array([*constraints, [0, *target.tolist()]], cdd.LPObjType.MAX)
        cdd.gmp.linprog_solve(problem)
        y = list(problem.primal_solution)
        for row, multiplier in problem.dual_solution:
            if multiplier:
                x[row] = abs(multiplier)
    return np.array(exact.primitive([1, *x]), dtype=object), np.array(exact.primitive([1, *y]), dtype=object)
