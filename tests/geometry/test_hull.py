"""One suite for every engine, with cdd as the referee."""

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from polyface.geometry import exact, hull
from polyface.geometry.hull import cdd_engine

ENGINES = ["auto", "cdd", "direct", "symmetric"]


def rays(rows, engine):
    with hull.using_engine(engine):
        return hull.extreme_rays(exact.integer_matrix(rows, len(rows[0]))).tolist()


def by_cdd(rows):
    """Without the child process, which would only slow the tests."""
    return sorted(cdd_engine._extreme_rays(exact.integer_matrix(rows, len(rows[0]))).tolist())


@st.composite
def cones(draw, entries):
    """Rows of full rank, which may repeat, vanish, or leave a flat cone or only its apex."""
    width = draw(st.integers(1, 6))
    first = st.integers(1, 2) if draw(st.booleans()) else entries
    rows = draw(st.lists(st.tuples(first, *[entries] * (width - 1)), min_size=width, max_size=14))
    assume(exact.rank(np.array(rows, dtype=object)) == width)
    return rows


@pytest.mark.parametrize("engine", ENGINES)
@given(rows=cones(st.integers(-1, 1)) | cones(st.integers(-9, 9)))
def test_any_cone(engine, rows):
    assert rays(rows, engine) == by_cdd(rows)


@pytest.mark.parametrize("engine", ENGINES)
@given(rows=st.sampled_from([8, 14, 20, 31, 61, 70]).flatmap(lambda bits: cones(st.integers(-(2**bits), 2**bits))))
def test_numbers_near_and_past_64_bits(engine, rows):
    assert rays(rows, engine) == by_cdd(rows)
