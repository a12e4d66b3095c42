"""``polyface hull``."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Any

import typer

from polyface.cli import polytope_inputs
from polyface.cli.running import Answer, command

if TYPE_CHECKING:
    from polyface.geometry.polytope import Polytope
    from polyface.io.polytope_files import PolytopeFile


@command(latex=True, hull=True)
def hull(
    context: typer.Context,
    file: Annotated[str, typer.Argument(metavar="FILE", help="An .ine or .ext file, as cdd and lrs use.")],
    to: polytope_inputs.ToOption = None,
    encoding: polytope_inputs.EncodingOption = None,
) -> Answer:
    """Find the vertices, facets and equations of the polytope in a file."""
    from polyface.io.exports import polytope_text
    from polyface.io.polytope_files import read_polytope_file

    chosen = polytope_inputs.file_type(to, context)
    read = read_polytope_file(file, encoding=encoding)
    polytope, echo = read.polytope, polytope_inputs.echo(file, read)
    if chosen:
        contents = polytope_text(polytope, chosen)
        return Answer(json=lambda: {**_json(read), "contents": contents}, text=lambda: contents)
    return Answer(json=lambda: _json(read), text=lambda: f"{echo}\n{_text(polytope)}", latex=lambda: _latex(polytope))


def _json(read: PolytopeFile) -> dict[str, Any]:
    from polyface.notation.text import number

    polytope = read.polytope
    return {
        "dimension": polytope.dimension,
        "ambient_dimension": polytope.ambient_dimension,
        "vertex_count": polytope.vertex_count,
        "facet_count": len(polytope.facets()),
        "equation_count": len(polytope.equations()),
        "vertices": [list(map(number, vertex)) for vertex in polytope.vertices()],
        "facets": polytope.facets().rows.tolist(),
        "equations": polytope.equations(),
        "notes": read.notes,
    }


def _text(polytope: Polytope) -> str:
    from polyface.notation import text

    if polytope.dimension < 0:
        return "The set is empty: dimension -1, no vertices, no facets."
    names = [name.text for name in polytope.coordinate_names()]
    summary = (
        f"Dimension {polytope.dimension}, {text.counted(polytope.vertex_count, 'vertex', 'vertices')}, "
        f"{text.counted(len(polytope.facets()), 'facet')}, {text.counted(len(polytope.equations()), 'equation')}"
    )
    sections = {
        "Vertices": "\n".join(map(text.vector, polytope.vertices())),
        "Facets": polytope.facets().text(),
        "Equations": "\n".join(f"{text.form(equation, names)} = 0" for equation in polytope.equations()),
    }
    return "\n\n".join([summary, *(f"{title}:\n{lines}" for title, lines in sections.items() if lines)])


def _latex(polytope: Polytope) -> str:
    from polyface.notation import latex

    names = [name.latex for name in polytope.coordinate_names()]
    vertices = [
        [polytope.vertex_name(index).latex + " =", *latex.vector(vertex)]
        for index, vertex in enumerate(polytope.vertices())
    ]
    equations = [[*latex.form(equation, names), "= 0"] for equation in polytope.equations()]
    return "\n".join(filter(None, [latex.display(vertices), polytope.facets().latex(), latex.display(equations)]))
