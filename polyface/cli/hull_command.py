"""``polyface hull``."""

from __future__ import annotations

from typing import Annotated

import typer

from polyface.cli import polytope_inputs, searches
from polyface.cli.facets_command import orbits_heading
from polyface.cli.running import Answer, command
from polyface.errors import InputError
from polyface.runtime import stopping


@command(latex=True, hull=True, lower_bound=True)
def hull(
    context: typer.Context,
    file: polytope_inputs.FileArgument,
    search: searches.OrbitSearch,
    to: polytope_inputs.ToOption = None,
    orbits: Annotated[
        bool, typer.Option("--orbits", help="Give the side that the file lacks by orbit, each with its size.")
    ] = False,
    coordinates: polytope_inputs.CoordinatesOption = None,
    encoding: polytope_inputs.EncodingOption = None,
) -> Answer:
    """Find the vertices, rays, lines, facets and equations of the polyhedron in a file."""
    from polyface.io.polytope_files import read_polytope_file

    chosen = polytope_inputs.file_type(to, context)
    symmetries = search.keywords("--orbits", orbits)
    if orbits and chosen:
        raise InputError(f"An .{chosen} file holds the whole list, so it does not go with --orbits.")
    read = read_polytope_file(file, encoding=encoding, names=coordinates)
    polytope, source = read.polytope, polytope_inputs.file_source(file, read)
    keys: dict[str, object] = {"notes": list(read.notes)}
    with search.executor() as executor:
        if orbits:
            from polyface.facets.orbits import facet_orbits, vertex_orbits

            find = facet_orbits if read.representation == "V" else vertex_orbits
            keys["coordinate_names"] = [name.text for name in polytope.coordinate_names()]
            return stopping.then(
                lambda: find(polytope, executor=executor, **symmetries),
                lambda found: Answer.of(found, orbits_heading(source, found), keys=keys),
            )
    if chosen:
        return polytope_inputs.file_answer(polytope, read.notes, chosen, lambda: polytope.to_json() | keys)
    return Answer(
        json=lambda: polytope.to_json() | keys, text=lambda: f"{source.echo}\n{polytope.text()}", latex=polytope.latex
    )
