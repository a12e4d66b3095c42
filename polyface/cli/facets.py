"""``polyface facets``."""

from typing import Annotated

import typer

from polyface.cli import inputs
from polyface.cli.running import Answer, command


@command(latex=True, hull=True)
def facets(
    source: inputs.ModelArgument,
    levels: inputs.LevelsOption = None,
    notation: inputs.NotationOption = "auto",
    grouped: Annotated[bool, typer.Option("--grouped", help="In LaTeX, group the facets by margin.")] = False,
) -> Answer:
    """List the facets of a model's polytope."""
    from polyface.notation.text import counted

    model = inputs.read_model(source, levels)
    found = model.polytope.facets()
    summary = (
        f"Dimension {model.dimension}, {counted(model.cell_count, 'vertex', 'vertices')}, "
        f"{counted(len(found), 'facet')} ({model.polytope.margin_facet_count:,} of them margin cells)"
    )
    return Answer(
        json=lambda: {
            "dimension": model.dimension,
            "vertex_count": model.cell_count,
            "facet_count": len(found),
            "coordinates": model.coordinates.labels(),
            "facets": found.rows.tolist(),
        },
        text=lambda: f"{inputs.echo(model)}\n{summary}\n\n{found.text(notation)}",
        latex=lambda: found.latex(notation, grouped=grouped),
    )
