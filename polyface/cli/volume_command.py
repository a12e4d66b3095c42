"""``polyface volume``."""

from __future__ import annotations

from typing import Annotated

import typer

from polyface.cli import inputs, polytope_inputs
from polyface.cli.running import Answer, command


@command(latex=True, hull=True)
def volume(
    source: polytope_inputs.SourceArgument,
    levels: inputs.LevelsOption = None,
    centroid: Annotated[bool, typer.Option("--centroid", help="Find the centre of mass too.")] = False,
    encoding: polytope_inputs.EncodingOption = None,
) -> Answer:
    """Find the exact volume of a polytope, both Euclidean and in the unit of its affine hull's lattice."""
    from polyface.geometry.answers import Measures

    polytope, _, echo = polytope_inputs.read_source(source, levels, encoding)
    return Answer.of(Measures(polytope, with_centroid=centroid), polytope_inputs.heading(echo))
