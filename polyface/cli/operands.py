"""Several models and polytope files as the arguments of one command."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from polyface.cli import inputs, polytope_inputs
from polyface.errors import InputError

if TYPE_CHECKING:
    from polyface.geometry.polyhedron import Polyhedron
    from polyface.notation.report import Paragraph


class Operand(NamedTuple):
    """A polyhedron, the lines that tell the user what was read, and the reader's notes, which are among them."""

    polyhedron: Polyhedron
    echo: str
    notes: tuple[str, ...]


def read_operands(
    sources: list[str], levels: list[str] | None, encoding: str | None, coordinates: str | None = None
) -> list[Operand]:
    """Each model or file. The levels are those of the models."""
    files = [polytope_inputs.read_if_file(source, None, encoding, coordinates) for source in sources]
    if levels and all(files):
        raise InputError("--levels goes with a model, and none is given.")
    operands = []
    for source, read in zip(sources, files, strict=True):
        if read:
            operands.append(Operand(read.polytope, polytope_inputs.echo(source, read), read.notes))
        else:
            model = inputs.read_model(source, levels)
            operands.append(Operand(model.polytope, inputs.echo(model), ()))
    return operands


def heading(operands: list[Operand]) -> Paragraph:
    """What was read, to stand above an answer."""
    from polyface.notation.report import Paragraph

    return Paragraph(*(line for operand in operands for line in operand.echo.splitlines()))


def notes(operands: list[Operand]) -> list[str]:
    """The notes of all the files."""
    return [note for operand in operands for note in operand.notes]
