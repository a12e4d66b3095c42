"""The order in which a double description, cdd's or ours, takes its rows."""

import numpy as np

from polyface.exact import IntMatrix


def insertion_order(rows: IntMatrix) -> IntMatrix:
    """Sorted rows, in a good order for the method.

    Points of a grid stay sorted: each cone on the way is then put together from a few faces, and has few rays. Many
    scattered points are shuffled, so that most of the inner ones come too late to cut anything off.
    """
    count, width = rows.shape
    scattered = count > 10 * width and len(np.unique(rows)) > 4 * width
    return np.random.default_rng(0).permutation(rows) if scattered else rows
