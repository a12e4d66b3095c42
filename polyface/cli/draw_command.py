"""``polyface draw``."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Any

import typer

from polyface.cli import inputs, polytope_inputs
from polyface.cli.running import Answer, command
from polyface.errors import InputError


@command(latex=True, hull=True)
def draw(
    source: polytope_inputs.SourceArgument,
    reading: polytope_inputs.SourceOptions,
    point: Annotated[str | None, typer.Option("--point", metavar="1/2,0", help="Mark a point and its face.")] = None,
    view: Annotated[
        str | None, typer.Option("--view", metavar="25,20", help="The azimuth and the elevation, in degrees.")
    ] = None,
    plot: Annotated[Path | None, typer.Option("--plot", metavar="FILE", help="Draw with matplotlib too.")] = None,
    notation: inputs.NotationOption = "auto",
) -> Answer:
    """Write a polygon or a 3-polytope as a TikZ picture."""
    from polyface.exact import point as exact_point
    from polyface.notation import figures

    figures.require_drawable(plot)
    polytope = reading.read(source).polytope.as_polytope()
    options: dict[str, Any] = {"point": None if point is None else point.split(","), "notation": notation}
    if view is not None:
        options["view"] = exact_point(view.split(","))
    picture = polytope.tikz(**options)
    if plot is not None:
        figures.saved(polytope.plot(**options), plot)

    def latex(fragment: bool = False, **paper: str) -> str:
        if paper:
            raise InputError("A caption or a label belongs to a table, and this answer has none.")
        return picture

    return Answer(json=lambda: {"tikz": picture}, text=lambda: picture, latex=latex)
