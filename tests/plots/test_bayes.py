"""The plot of log B against log α."""

import pytest

from polyface import Table
from polyface.inference.bayes.comparison import bayes_factor
from polyface.plots.factor_curves import plot_bayes_factors


def test_the_curve_meets_its_asymptote_and_labels_stay_text(tmp_path):
    table = Table.from_array([[3, 0], [0, 2]], [r"$\x", "y$"])
    factor = bayes_factor(table, ".^2", ".")
    (axes,) = plot_bayes_factors(factor, tmp_path / "b.svg").axes
    curve, asymptote = axes.containers[0].lines[0], axes.lines[-1]
    assert curve.get_ydata()[0] == pytest.approx(asymptote.get_ydata()[0], abs=1e-4)
    assert dict(curve.get_xydata().tolist())[0] == pytest.approx(factor.log.value)
