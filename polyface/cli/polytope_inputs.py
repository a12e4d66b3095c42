"""The arguments and options of the commands that read or write polytope files."""

from __future__ import annotations

import os
import re
from typing import TYPE_CHECKING, Annotated, Literal, NamedTuple

import typer

from polyface.cli import inputs
from polyface.errors import InputError

if TYPE_CHECKING:
    from polyface.geometry.polytope import Polytope
    from polyface.io.exports import FileType
    from polyface.io.polytope_files import PolytopeFile
    from polyface.models.model import Model

SourceArgument = Annotated[
    str, typer.Argument(metavar="MODEL|FILE", help="A model such as [ab][bc], or an .ine or .ext file.")
]
EncodingOption = Annotated[str | None, typer.Option("--encoding", metavar="NAME", help="The polytope file's encoding.")]
ToOption = Annotated[
    Literal["ine", "ext", "in"] | None,
    typer.Option("--to", help="Write a file for cdd and lrs (ine, ext) or Normaliz (in). Default: --output's suffix."),
]

# A lone word with a dot or a slash would be a model of one variable, which nobody means.
_FILE_NAME = re.compile(r'.*\.(?:ine|ext)|(?=.*[./\\])(?=.*\w)[^][*+:^~`"]*', re.IGNORECASE)


class Source(NamedTuple):
    """A polytope, its model if it has one, and the lines that tell the user what was read."""

    polytope: Polytope
    model: Model | None
    echo: str


def read_source(source: str, levels: list[str] | None = None, encoding: str | None = None) -> Source:
    """A model or a polytope file, whichever the argument is. A file name that is misspelt is still no model."""
    from polyface.io.polytope_files import read_polytope_file

    if _FILE_NAME.fullmatch(source) or os.path.isfile(source):  # noqa: PTH113 (pathlib fails on a long model)
        if levels:
            raise InputError(f"--levels goes with a model, and {source!r} is a file.")
        read = read_polytope_file(source, encoding=encoding)
        return Source(read.polytope, None, echo(source, read))
    model = inputs.read_model(source, levels)
    return Source(model.polytope, model, inputs.echo(model))


def echo(path: str, read: PolytopeFile) -> str:
    """The lines that tell the user how a file was read."""
    from polyface.notation.text import counted

    coordinates = counted(read.polytope.ambient_dimension, "coordinate")
    return "\n".join([f"File: {path} ({read.representation}-representation, {coordinates})", *read.notes])


def file_type(to: FileType | None, context: typer.Context) -> FileType | None:
    """The type of file asked for by ``--to``, or else by the suffix of ``--output``."""
    from polyface.io.exports import file_type_of

    named = file_type_of(context.params["output"] or "")
    if to and named and to != named:
        raise InputError(f"--to {to} does not go with an --output that ends in .{named}.")
    if (to or named) and (context.params["format"] == "latex" or context.params.get("standalone")):
        raise InputError(f"An .{to or named} file is not LaTeX; ask for one or the other.")
    return to or named
