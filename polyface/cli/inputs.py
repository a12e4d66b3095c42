"""The arguments that several commands take, and how they become models and tables."""

from __future__ import annotations

import csv
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from polyface.errors import InputError, unknown_name

if TYPE_CHECKING:
    from polyface.models.model import Model
    from polyface.tables.table import Table

ModelArgument = Annotated[
    str, typer.Argument(metavar="MODEL", help="Brackets such as [ab][bc] or [Hair,Eye][Sex], or an R formula.")
]
TableArgument = Annotated[
    str, typer.Argument(metavar="TABLE", help="A CSV, TSV or xlsx file, or the built-in example:titanic.")
]
LevelsOption = Annotated[
    list[str] | None,
    typer.Option("--levels", metavar="A=3,B=x:y", help="Numbers of levels, or labels with the baseline first."),
]
NotationOption = Annotated[
    Literal["auto", "paper", "labels"], typer.Option("--notation", help="paper: m_110 or m_ab. labels: m[a=1,b=1].")
]


@dataclass(frozen=True)
class Reading:
    """How to read a table. A command with a parameter ``reading`` gets these options."""

    count: Annotated[str | None, typer.Option("--count", metavar="NAME", help="The table's count column.")] = None
    cases: Annotated[bool, typer.Option("--cases", help="Each row of the table is one case.")] = False
    drop_missing: Annotated[bool, typer.Option("--drop-missing", help="Drop rows with an empty label.")] = False
    decimal: Annotated[Literal[".", ","] | None, typer.Option("--decimal", help="The counts' decimal mark.")] = None
    encoding: Annotated[str | None, typer.Option("--encoding", metavar="NAME", help="The file's encoding.")] = None
    separator: Annotated[
        str | None, typer.Option("--separator", metavar="CHARACTER", help='The separator, such as " " or tab.')
    ] = None
    sheet: Annotated[str | None, typer.Option("--sheet", metavar="NAME", help="The workbook's sheet.")] = None


_EXAMPLE = "example:"
_LONGEST_ECHO = 300


def assignments(option: str, settings: Iterable[str]) -> dict[str, str]:
    """``a=1,b=2`` as a mapping. Double quotes round a whole assignment protect its commas."""
    assigned: dict[str, str] = {}
    for setting in settings:
        for pair in next(csv.reader([" ".join(setting.splitlines())], skipinitialspace=True), []):
            name, equals, value = (piece.strip() for piece in pair.partition("="))
            if not (name and equals and value):
                raise InputError(f"{option} takes NAME=VALUE pairs separated by commas; got {pair!r}.")
            if name in assigned:
                raise InputError(f"{option} gives {name!r} twice.")
            assigned[name] = value
    return assigned


def declared_levels(settings: list[str] | None) -> dict[str, int | list[str]]:
    """The value of ``--levels``."""
    declared: dict[str, int | list[str]] = {}
    for variable, value in assignments("--levels", settings or ()).items():
        labels = [label.strip() for label in next(csv.reader([value], delimiter=":"))]
        if not value.isdecimal() and (len(labels) < 2 or "" in labels):
            raise InputError(f"--levels needs a number of levels or labels such as no:yes; got {variable}={value}.")
        declared[variable] = int(value) if value.isdecimal() else labels
    return declared


def read_model(source: str, levels: list[str] | None) -> Model:
    """A model without a table: its variables are in natural order, and binary unless declared."""
    from polyface.models.model import Model
    from polyface.tables.levels import natural_order

    declared = declared_levels(levels)
    model = Model(source, {variable: declared[variable] for variable in natural_order(declared)})
    for variable in declared:
        if variable not in model.levels and variable not in model.constants:
            raise unknown_name("variable in --levels:", variable, model.levels)
    return model


def read_table(source: str, models: Sequence[str], levels: list[str] | None, reading: Reading) -> Table:
    """The table of the variables that some models name, from a file or a built-in example.

    Its ``notes`` say how it was read and which columns were summed over; every answer shows them.
    """
    from polyface.models import syntax
    from polyface.tables import examples
    from polyface.tables.reading import read_table

    def named(columns: Sequence[str]) -> set[str]:
        return {name for one in models for term in syntax.parse_terms(one, columns, closed=True) for name in term}

    return read_table(
        examples.example_path(source.removeprefix(_EXAMPLE)) if source.startswith(_EXAMPLE) else source,
        variables=named,
        levels=declared_levels(levels),
        **asdict(reading),
    )


def echo(model: Model) -> str:
    """The lines that tell the user which model and which variables were read."""
    from polyface.notation import text

    def described(variable: str, labels: tuple[str, ...]) -> str:
        shown = ", ".join(map(text.word, labels[:8])) + (f", ... {len(labels)} levels" if len(labels) > 8 else "")
        return f"{text.word(variable)} ({shown})"

    brackets = str(model)
    if len(brackets) > _LONGEST_ECHO:
        brackets = f"{brackets[: brackets.find(']', _LONGEST_ECHO // 3) + 1]} ... {len(model.generators):,} terms"
    lines = [f"Model: {brackets}", "Variables: " + ", ".join(described(*pair) for pair in model.levels.items())]
    if model.constants:
        lines.append(f"Constant, so left out of the model: {text.cell(model.constants)}")
    return "\n".join(lines)
