"""``polyface model``."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Literal

import typer

from polyface.cli import inputs
from polyface.cli.running import Answer, command

if TYPE_CHECKING:
    from polyface.models.model import Model


@command(latex=True)
def model(
    source: inputs.ModelArgument,
    levels: inputs.LevelsOption = None,
    notation: inputs.NotationOption = "auto",
    matrix: Annotated[
        Literal["design", "moebius"] | None, typer.Option("--matrix", help="Also show X, or its Möbius inverse.")
    ] = None,
) -> Answer:
    """Describe a model: its size, cliques, prime parts and design matrix."""
    from polyface.notation import latex

    read = inputs.read_model(source, levels)
    shown = matrix and (read.design_matrix() if matrix == "design" else read.moebius_inverse())
    return Answer(
        json=lambda: {
            "levels": dict(read.levels),
            "generators": read.generators,
            "dimension": read.dimension,
            "vertex_count": read.cell_count,
            "decomposable": read.is_decomposable,
            "graphical": read.is_graphical,
            "cliques": read.cliques,
            "separators": [{"variables": one, "multiplicity": times} for one, times in read.separators.items()],
            "prime_parts": [part.model.generators for part in read.prime_parts],
            **({"coordinates": read.coordinates.labels(), "matrix": shown.entries.tolist()} if shown else {}),
        },
        text=lambda: _description(read) + (f"\n\n{shown.text(notation)}" if shown else ""),
        latex=lambda: shown.latex(notation) if shown else latex.display([read.latex_pieces()]),
    )


def _description(read: Model) -> str:
    from polyface.notation import text

    def braces(variables: tuple[str, ...]) -> str:
        return "{" + ",".join(map(text.word, variables)) + "}"

    kind = (
        "decomposable"
        if read.is_decomposable
        else "graphical but not decomposable"
        if read.is_graphical
        else "not graphical"
    )
    separators = (braces(one) + (f" {times} times" if times > 1 else "") for one, times in read.separators.items())
    return "\n".join(
        [
            inputs.echo(read),
            f"Dimension {read.dimension:,}, {text.counted(read.cell_count, 'cell')}, {kind}",
            f"Cliques: {', '.join(map(braces, read.cliques))}",
            f"Prime parts: {', '.join(str(part.model) for part in read.prime_parts)}",
            f"Separators: {', '.join(separators) or 'none'}",
        ]
    )
