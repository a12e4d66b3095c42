"""``polyface facets``."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Literal

import typer

from polyface.cli import inputs, searches
from polyface.cli.running import Answer, command
from polyface.cli.workers import SchedulerOption, WorkersOption
from polyface.errors import InputError

if TYPE_CHECKING:
    from polyface.models.model import Model
    from polyface.notation.report import Paragraph

LayoutOption = Annotated[
    Literal["inequality", "margins", "slack", "correlators"],
    typer.Option("--layout", help="A facet as a sum in m, as coefficients by margin, as slacks, or in ±1 correlators."),
]


@command(latex=True, hull=True)
def facets(
    source: inputs.ModelArgument,
    levels: inputs.LevelsOption = None,
    structural_zeros: inputs.ZerosOption = None,
    orbits: Annotated[bool, typer.Option("--orbits", help="One facet from each orbit, with its size.")] = False,
    vary: Annotated[
        str | None, typer.Option("--vary", metavar="VARIABLE", help="Find the orbits through this variable's family.")
    ] = None,
    notation: inputs.NotationOption = "auto",
    layout: LayoutOption = "inequality",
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
    if vary is not None and not orbits:
        raise InputError("--vary chooses how the orbits are found; add --orbits.")
    model = inputs.with_zeros(inputs.read_model(source, levels), structural_zeros)
    with searches.executor_for("--orbits", orbits, checkpoint, workers, scheduler) as executor:
        if orbits:
            by_orbit = facet_orbits(model, vary=vary, checkpoint=checkpoint, executor=executor)
            under = f"{counted(len(by_orbit), 'orbit')} under {by_orbit.group}"
            return Answer.of(by_orbit, _heading(model, by_orbit.facet_count, under), notation=notation, layout=layout)
    found = model.polytope.facets()
    return Answer.of(found, _heading(model, len(found)), notation=notation, layout=layout, grouped=grouped)


def _heading(model: Model, facet_count: int, *more: str) -> Paragraph:
    """Comments, so that the whole output is a file of claims."""
    from polyface.notation.report import Paragraph
    from polyface.notation.text import counted

    summary = (
        f"Dimension {model.dimension}, {counted(model.cell_count, 'vertex', 'vertices')}, "
        f"{counted(facet_count, 'facet')} ({model.polytope.margin_facet_count:,} of them margin cells)"
    )
    return Paragraph(*inputs.echo(model).split("\n"), summary, *more, comment=True)
