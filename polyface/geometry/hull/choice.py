"""The choice between the two compiled engines, from the rows alone."""

import math
from concurrent.futures import Executor
from contextlib import suppress

from polyface import exact, limits
from polyface.errors import LimitError
from polyface.geometry.hull.direct_engine import DoubleDescription
from polyface.geometry.hull.elimination import Integers, small
from polyface.geometry.hull.known_rays import KnownRays
from polyface.geometry.hull.row_order import insertion_order
from polyface.geometry.hull.symmetric_engine import decompose, direct_budget
from polyface.geometry.symmetry import Configuration
from polyface.runtime.compiled import thread_count
from polyface.runtime.files import PathLike

_FACE_ROWS = 256


def solve(
    cone: Configuration, engine: str, listing: bool, checkpoint: PathLike | None, executor: Executor | None
) -> Integers | KnownRays:
    """The extreme rays, or their orbits under all the linear symmetries. Raises `OverflowError` if `direct` does."""
    if listing and engine != "direct" and len(cone.rows) > 2 * _FACE_ROWS and (face := _small_face(cone.rows)):
        # A polytope has at least as many facets as any face of it, and a small face shows too many far sooner.
        with suppress(OverflowError):
            solve(face, "auto", listing, None, None)
    direct = DoubleDescription(insertion_order(cone.rows), threads=thread_count())
    if engine == "symmetric" or (engine == "auto" and _symmetry_pays(cone, direct)):
        with suppress(OverflowError):
            return decompose(cone, listing=listing, checkpoint=checkpoint, executor=executor)
    direct.finishes_within(math.inf)
    return direct.rays


def _symmetry_pays(cone: Configuration, direct: DoubleDescription) -> bool:
    """Run the double description for about as long as a search for symmetries would take, and then look for them.

    The larger the group turns out to be, the sooner it is given up. Orbits may fit a limit that its rays pass.
    """
    size, width = cone.rows.shape
    # Two cuts of a simplicial cone cost little, while its group is huge and slow to find.
    if size - width <= 2 or 4 * size**2 > limits.current().entries:
        return False
    with suppress(LimitError):
        if direct.finishes_within(direct_budget(size, math.inf)):
            return False
    budget = direct_budget(size, cone.group.order)
    with suppress(LimitError):
        return budget < math.inf and not direct.finishes_within(budget)
    return True


def _small_face(rows: Integers) -> Configuration | None:
    """The rows on which the first few non-negative columns vanish, if they come to be few."""
    for column in range(rows.shape[1]):
        if rows[:, column].min() == 0:
            rows = rows[rows[:, column] == 0]
        if len(rows) <= _FACE_ROWS:
            return Configuration(small(rows[:, exact.pivot_columns(rows)])) if rows.any() else None
    return None
