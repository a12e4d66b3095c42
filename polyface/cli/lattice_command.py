"""``polyface lattice``."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import asdict
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from polyface import limits
from polyface.cli import inputs, polytope_inputs
from polyface.cli.running import Answer, command
from polyface.errors import InputError

if TYPE_CHECKING:
    from polyface.geometry.face import Face
    from polyface.geometry.lattice import FaceLattice
    from polyface.notation.names import Notation


@command(latex=True, hull=True)
def lattice(
    source: polytope_inputs.SourceArgument,
    levels: inputs.LevelsOption = None,
    dimension: Annotated[
        int | None, typer.Option("--dimension", metavar="K", help="List the faces of this dimension instead.")
    ] = None,
    point: Annotated[
        str | None,
        typer.Option(
            "--point", metavar="1/2,0", help="Show the smallest face that holds a point, and its cones, instead."
        ),
    ] = None,
    above: Annotated[
        str | None, typer.Option("--above", metavar="0,3", help="Keep to the faces that hold these vertices.")
    ] = None,
    below: Annotated[
        str | None,
        typer.Option("--below", metavar="0,1,3", help="Keep to the smallest face that holds these vertices."),
    ] = None,
    plot: Annotated[Path | None, typer.Option("--plot", metavar="FILE", help="Draw the Hasse diagram.")] = None,
    notation: inputs.NotationOption = "auto",
    encoding: polytope_inputs.EncodingOption = None,
) -> Answer:
    """Count, list or draw the faces of a polytope. Vertices are numbered from 0; --dimension 0 lists them."""
    if point is not None and (dimension, above, below, plot) != (None,) * 4:
        raise InputError("--point shows one face, so it does not go with --dimension, --above, --below or --plot.")
    polytope, _, echo = polytope_inputs.read_source(source, levels, encoding)
    faces = polytope.lattice
    if above is not None or below is not None:
        faces = faces.interval(_face(faces, "--above", above), _face(faces, "--below", below))
    if plot is not None:
        from polyface.plots.hasse import hasse_diagram

        hasse_diagram(faces, plot, notation=notation)
    if point is not None:
        found = _located(polytope.face_of(point.split(",") if point.strip() else []), notation)
    else:
        found = _counted(faces) if dimension is None else _listed(faces, dimension, notation)
    return Answer(
        json=lambda: {"dimension": polytope.dimension, **found.json()},
        text=lambda: f"{echo}\n{found.text()}",
        latex=found.latex,
    )


def _face(faces: FaceLattice, option: str, vertices: str | None) -> Face | None:
    if vertices is None:
        return None
    if not all(position.strip().isdecimal() for position in vertices.split(",")):
        raise InputError(f"{option} takes the numbers of vertices, such as 0,3; got {vertices!r}.")
    return faces.face(map(int, vertices.split(",")))


def _counted(faces: FaceLattice) -> Answer:
    from polyface.notation.text import counted

    low, high = faces.dimensions[0], faces.dimensions[-1]
    summary = f"{counted(faces.size, 'face')}, from dimension {low} to dimension {high}, both ends included"
    return Answer(
        json=lambda: {"f_vector": faces.f_vector(), "f_vector_dimensions": list(faces.dimensions[1:-1])},
        text=lambda: f"{summary}\n\n{faces}" if faces.f_vector() else summary,
        latex=faces.latex,
    )


def _listed(faces: FaceLattice, dimension: int, notation: Notation) -> Answer:
    from polyface.notation import latex, text
    from polyface.notation.text import vector

    if dimension not in faces.dimensions:
        raise InputError(f"--dimension must be from {faces.dimensions[0]} to {faces.dimensions[-1]}; got {dimension}.")
    found = []
    for face in faces.faces(dimension):
        found.append(face)
        limits.require("facets", len(found), "Listing the faces, so far,", "In Python, lattice.faces stores none.")
    found.sort(key=lambda face: face.vertex_indices)
    polytope = faces.polytope

    def line(face: Face) -> str:
        positions = " ".join(map(str, face.vertex_indices))
        if dimension:
            return positions
        return f"{positions}: {polytope.vertex_name(int(positions), notation).text} = {vector(face.vertices()[0])}"

    def each(write: Callable[[Face], Any]) -> list[Any]:
        return list(map(write, limits.track(found, "Writing faces")))

    return Answer(
        json=lambda: {
            "vertices": [list(map(Fraction, vertex)) for vertex in polytope.vertices()],
            "faces": each(lambda face: face.vertex_indices),
        },
        text=lambda: "\n".join([f"{text.counted(len(found), 'face')} of dimension {dimension}", "", *each(line)]),
        latex=lambda: latex.display(each(lambda face: face.latex_pieces(notation))),
    )


def _located(face: Face, notation: Notation) -> Answer:
    from polyface.notation import latex

    tangent, normal = face.tangent_cone(), face.normal_cone()
    cones = [["T_F =", *tangent.latex_pieces()], ["N_F =", *normal.latex_pieces()]]
    return Answer(
        json=lambda: {
            "face_dimension": face.dimension,
            "face_vertices": face.vertex_indices,
            "facets": face.facets().rows.tolist(),
            "tangent_cone": asdict(tangent),
            "normal_cone": asdict(normal),
        },
        text=lambda: f"{face.text(notation)}\n\nTangent cone: {tangent}\nNormal cone: {normal}",
        latex=lambda: f"{face.latex(notation)}\n{latex.display(cones)}",
    )
