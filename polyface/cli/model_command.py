"""``polyface model``."""

from typing import Annotated, Literal

import typer

from polyface.cli import inputs
from polyface.cli.running import Answer, command


@command(latex=True)
def model(
    source: inputs.ModelArgument,
    levels: inputs.LevelsOption = None,
    structural_zeros: inputs.ZerosOption = None,
    notation: inputs.NotationOption = "auto",
    matrix: Annotated[
        Literal["design", "moebius"] | None, typer.Option("--matrix", help="Also show X, or its Möbius inverse.")
    ] = None,
) -> Answer:
    """Describe a model: its size, cliques, prime parts and design matrix."""
    read = inputs.with_zeros(inputs.read_model(source, levels), structural_zeros)
    if matrix is None:
        return Answer.of(read, inputs.echo(read))
    shown = read.design_matrix() if matrix == "design" else read.moebius_inverse()
    return Answer.of(shown, inputs.echo(read), read.report(), keys=read.to_json(), notation=notation)
