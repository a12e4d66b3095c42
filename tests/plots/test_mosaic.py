"""The mosaic's tiles."""

import itertools

import numpy as np
from hypothesis import given
from hypothesis.extra import numpy as arrays
from hypothesis.strategies import integers

from polyface import Model, fit, plot_coefficients, plot_mosaic
from polyface.plots.mosaic import _tiles


@given(
    arrays.arrays(int, arrays.array_shapes(max_dims=4, min_side=2, max_side=3), elements=integers(0, 9)).filter(np.any)
)
def test_the_tiles_are_apart_and_have_the_areas_of_the_counts(counts):
    starts, stops = _tiles(counts.astype(float)).reshape(2, 2, -1).transpose(1, 2, 0)
    areas = (stops - starts).prod(axis=1)
    assert np.allclose(areas / areas.sum(), counts.ravel() / counts.sum())
    assert starts.min() >= 0
    assert stops.max() <= 1 + 1e-9
    for one, other in itertools.combinations(range(counts.size), 2):
        assert (stops[one] < starts[other]).any() or (stops[other] < starts[one]).any()


def test_labels_are_never_read_as_formulas(tmp_path):
    found = fit(Model([["$a", "b$"]], {"$a": ["$_$", r"$\x$"], "b$": 2}), [[1, 0], [2, 3]])
    plot_mosaic(found, tmp_path / "mosaic.png")
    plot_coefficients(found, tmp_path / "coefficients.png")
    assert len(list(tmp_path.iterdir())) == 2
