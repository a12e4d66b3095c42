"""``polyface facets``."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Any

import typer

from polyface.cli import inputs, searches
from polyface.cli.running import Answer, command
from polyface.cli.workers import SchedulerOption, WorkersOption
from polyface.errors import InputError

if TYPE_CHECKING:
    from polyface.models.model import Model


@command(latex=True, hull=True)
def facets(
    source: inputs.ModelArgument,
    levels: inputs.LevelsOption = None,
    orbits: Annotated[bool, typer.Option("--orbits", help="One facet from each orbit, with its size.")] = False,
    notation: inputs.NotationOption = "auto",
    grouped: Annotated[bool, typer.Option("--grouped", help="In LaTeX, group the facets by margin.")] = False,
    checkpoint: searches.CheckpointOption = None,
    workers: WorkersOption = None,
    scheduler: SchedulerOption = None,
) -> Answer:
    """List the facets of a model's polytope, or their orbits under the model's symmetries."""
    from polyface.facets.orbits import facet_orbits
    from polyface.notation.text import counted

    if grouped and orbits:
        raise InputError("--grouped arranges the full list of facets, so it does not go with --orbits.")
    model = inputs.read_model(source, levels)
    with searches.executor_for("--orbits", orbits, checkpoint, workers, scheduler) as executor:
        if not orbits:
            found = model.polytope.facets()
            return Answer(
                json=lambda: _keys(model, len(found)) | {"facets": found.rows.tolist()},
                text=lambda: f"{_heading(model, len(found))}\n\n{found.text(notation)}",
                latex=lambda: found.latex(notation, grouped=grouped),
            )
        by_orbit = facet_orbits(model, checkpoint=checkpoint, executor=executor)
    count, group = by_orbit.facet_count, by_orbit.group
    return Answer(
        json=lambda: _keys(model, count) | {"group_order": group.order, "orbits": [o.to_json() for o in by_orbit]},
        text=lambda: (
            f"{_heading(model, count)}\n# {counted(len(by_orbit), 'orbit')} under {group}\n\n{by_orbit.text(notation)}"
        ),
        latex=lambda: by_orbit.latex(notation),
    )


def _keys(model: Model, facet_count: int) -> dict[str, Any]:
    return {
        "dimension": model.dimension,
        "vertex_count": model.cell_count,
        "facet_count": facet_count,
        "coordinates": model.coordinates.labels(),
    }


def _heading(model: Model, facet_count: int) -> str:
    """Comments, so that the whole output is a file of claims."""
    from polyface.notation.text import counted

    summary = (
        f"Dimension {model.dimension}, {counted(model.cell_count, 'vertex', 'vertices')}, "
        f"{counted(facet_count, 'facet')} ({model.polytope.margin_facet_count:,} of them margin cells)"
    )
    return "\n".join(f"# {line}" for line in [*inputs.echo(model).split("\n"), summary])
