"""The Hasse diagram."""

import pytest

from polyface import InputError, LimitError, Model
from polyface.plots.hasse import hasse_diagram


def test_a_point_for_each_face_and_a_line_for_each_cover(tmp_path):
    lines, points = hasse_diagram(Model("[a][b][c]"), tmp_path / "cube.png").axes[0].collections
    assert len({tuple(place) for place in points.get_offsets().tolist()}) == 1 + 8 + 12 + 6 + 1
    assert [high[1] - low[1] for low, high in lines.get_segments()] == [1] * (8 + 2 * 12 + 4 * 6 + 6)
    assert (tmp_path / "cube.png").read_bytes().startswith(b"\x89PNG")


def test_labels_stay_text(tmp_path):
    figure = hasse_diagram(Model("[x]", {"x": [r"$\no$", "50%"]}), tmp_path / "segment.svg")
    assert any("50%" in label.get_text() for label in figure.axes[0].texts)


def test_a_large_lattice_is_refused_and_its_interval_is_drawn():
    lattice = Model("[ab][bc][cd][de][ae]").polytope.lattice
    with pytest.raises(LimitError, match="interval"):
        hasse_diagram(lattice)
    interval = lattice.interval(top=lattice.face([0, 3]))
    assert len(hasse_diagram(interval).axes[0].texts) == interval.size


def test_an_unknown_format_leaves_no_file(tmp_path):
    with pytest.raises(InputError, match="picture format"):
        hasse_diagram(Model("[a]"), tmp_path / "segment.txt")
    assert not list(tmp_path.iterdir())
