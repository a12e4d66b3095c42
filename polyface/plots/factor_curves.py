"""log B against log α, with the asymptote as α → 0."""

from __future__ import annotations

import textwrap
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from polyface import limits
from polyface.errors import InputError, import_extra
from polyface.inference import arguments
from polyface.inference.bayes import gammas
from polyface.inference.bayes.bayes_factors import BayesFactor
from polyface.inference.bayes.comparison import Comparison
from polyface.notation import text
from polyface.plots import saving
from polyface.runtime import files

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_ALPHAS = [f"{digit}e{power}" for power in range(-6, 3) for digit in (1, 3)] + ["1e3"]
_LEGEND_WIDTH = 80


def plot_bayes_factors(
    source: Comparison | BayesFactor,
    path: files.PathLike | None = None,
    *,
    alphas: Iterable[Any] | None = None,
    tolerance: float = 0.05,
) -> Figure:
    """Draw a Bayes factor, or a comparison's best model against its nearest rivals; save it to `path`.

    Parameters
    ----------
    alphas
        Where B is worked out; by default from 1e-6 to 1e3, and at the source's own α, which is marked.
    tolerance
        The error to aim for at each point. It is drawn as a bar.

    Examples
    --------
    >>> from polyface.inference.bayes.comparison import bayes_factor
    >>> figure = plot_bayes_factors(bayes_factor([[3, 0], [0, 2]], "[ab]", "[a][b]"), "factor.png")
    >>> figure.axes[0].get_title()
    'Bayes factor of [ab]'
    """
    if path is not None:
        saving.require_drawable(path)
    figure = import_extra("matplotlib.figure", "plot").Figure(figsize=(7, 5), layout="constrained")
    factors = [source] if isinstance(source, BayesFactor) else source.bayes_factors
    if not factors:
        raise InputError("A plot of Bayes factors needs two models or more.")
    grid = sorted({source.alpha, *map(arguments.checked_alpha, _ALPHAS if alphas is None else alphas)})
    logs = np.array([gammas.log(alpha) for alpha in grid])
    axes = figure.subplots()
    axes.axhline(0, color="black", linewidth=0.8)
    axes.axvline(gammas.log(source.alpha), color="grey", linewidth=0.8, linestyle=":")
    curves, labels = [], []
    for factor in factors:
        points = [factor.log_at(alpha, tolerance) for alpha in limits.track(grid, "Bayes factors for the plot")]
        curve = axes.errorbar(logs, [one.value for one in points], [one.error for one in points], marker=".")
        curves.append(curve)
        labels.append(_wrapped(f"against {factor.second.model}: {_slope(factor)}"))
    # The curves set the view; the asymptotes leave it where α is large.
    axes.autoscale_view()
    axes.set_autoscale_on(False)
    for factor, curve in zip(factors, curves, strict=True):
        if (constant := factor.limit.log_constant) is not None:
            line = constant.value + factor.limit.exponent * logs
            axes.plot(logs, line, color=curve.lines[0].get_color(), linestyle="--", linewidth=1)
    axes.set(xlabel="log α (natural logarithms)", ylabel="log B")
    axes.set_title(_wrapped(f"Bayes factor of {factors[0].first.model}"), parse_math=False, fontsize="medium")
    for entry in figure.legend(curves, labels, loc="outside lower center", frameon=False).get_texts():
        entry.set_parse_math(False)
    if path is not None:
        saving.save(figure, path)
    return figure


def _slope(factor: BayesFactor) -> str:
    drawn = "not drawn, as D is missing" if factor.limit.log_constant is None else "dashed"
    return f"asymptote of slope {factor.limit.exponent} ({drawn})"


def _wrapped(label: str) -> str:
    return textwrap.fill(text.printable(label), _LEGEND_WIDTH)
