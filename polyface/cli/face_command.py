"""``polyface face``."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from polyface import limits
from polyface.cli import inputs
from polyface.cli.running import Answer, command
from polyface.errors import InputError, LimitError

if TYPE_CHECKING:
    import pandas as pd

    from polyface.exact import Rational
    from polyface.inference.fit import Fit
    from polyface.models.data_face import DataFace
    from polyface.notation.names import Notation
    from polyface.tables.table import Table


@command(latex=True, hull=True)
def face(
    sources: Annotated[
        list[str],
        typer.Argument(
            metavar="TABLE MODEL",
            help="A table's file, or example:titanic; then brackets such as [ab][bc], or an R formula.",
        ),
    ],
    reading: inputs.Reading,
    levels: inputs.LevelsOption = None,
    point: Annotated[
        str | None, typer.Option("--point", metavar="1/2,1/3", help="Locate this point m, and give no TABLE.")
    ] = None,
    method: Annotated[
        Literal["auto", "facets", "lp", "cells", "cover"],
        typer.Option("--method", help="lp needs no facets; cells glues nothing; cover splits all it can."),
    ] = "auto",
    structural_zeros: Annotated[
        list[str] | None,
        typer.Option("--structural-zero", metavar="A=x,B=y", help="A cell or margin cell that cannot occur."),
    ] = None,
    fitted: Annotated[bool, typer.Option("--fitted", help="Show the fitted counts.")] = False,
    parameters: Annotated[bool, typer.Option("--parameters", help="Show the estimated parameters.")] = False,
    facets: Annotated[bool, typer.Option("--facets", help="Show the facets through the face.")] = False,
    notation: inputs.NotationOption = "auto",
    certificate: Annotated[
        Path | None, typer.Option("--certificate", metavar="FILE", help="Save the proof, for polyface recheck.")
    ] = None,
) -> Answer:
    """Find the face that holds a table, say whether the MLE exists and why, and fit the model."""
    from polyface.models import locating

    if len(sources) != (2 if point is None else 1):
        raise InputError("Give a TABLE and a MODEL, or a MODEL and --point. Put a MODEL with spaces in quotes.")
    zeros = [inputs.assignments("--structural-zero", [zero]) for zero in structural_zeros or ()]
    if point is None:
        table, (model,) = inputs.read_table_and_models(sources[0], sources[1:], levels, reading)
        found = locating.locate_face(model, table, method=method, structural_zeros=zeros)
        parts = [_about(found, table), *_about_the_fit(found, fitted, parameters)]
    elif fitted or parameters:
        raise InputError("A point has no counts to fit; --fitted and --parameters need a TABLE.")
    else:
        model = inputs.read_model(sources[0], levels)
        found = locating.locate_point(model, point.split(",") if point else (), method=method, structural_zeros=zeros)
        parts = [_about(found, None)]
    if facets:
        parts.append(_facets(found, notation))
    if certificate:
        from polyface.verification.certificates import save_certificate

        save_certificate(found, certificate)
    return Answer(
        json=lambda: {key: value for part in parts for key, value in part.json().items()},
        text=lambda: "\n\n".join(part.text() for part in parts),
        latex=lambda: "\n\n".join(part.latex() for part in parts if part.latex),
    )


def _about(found: DataFace, table: Table | None) -> Answer:
    from polyface.notation import latex

    notes = table.summary() if table else []
    return Answer(
        json=lambda: found.to_json() | (table.summary_json() if table else {"notes": []}),
        text=lambda: "\n".join([inputs.echo(found.model), *notes, "", str(found)]),
        latex=lambda: "\n\n".join(
            [latex.display([found.model.latex_pieces()]), *map(latex.prose, notes), found.latex()]
        ),
    )


def _about_the_fit(found: DataFace, fitted: bool, parameters: bool) -> list[Answer]:
    from polyface.inference.fit import fit_on
    from polyface.notation import latex

    try:
        fit = fit_on(found)
    except LimitError as error:
        if fitted or parameters:
            raise
        why = f"G² is missing. {error}"  # the face stands without it
        missing = {"deviance": None, "deviance_error": None, "converged": False, "deviance_note": why}
        return [Answer(lambda: missing, lambda: why, lambda: latex.prose(why))]
    figures = {"deviance": fit.deviance, "deviance_error": fit.deviance_error, "converged": fit.converged}
    wanted = (fitted, _counts), (parameters, _parameters)
    return [Answer(lambda: figures, fit.__str__, fit.latex), *(show(fit) for asked, show in wanted if asked)]


def _counts(fit: Fit) -> Answer:
    from polyface.notation import text

    model = fit.face.model
    listed = model.cell_count <= limits.current().cells
    frame = fit.counts(occupied_only=not listed)
    cells = frame.index.tolist() if model.variables else [()]
    rows = list(zip(cells, *_columns(frame), strict=True))

    def record(cell: tuple[str, ...], observed: Rational, fitted: float, inside: bool) -> dict[str, Any]:
        labels = dict(zip(model.variables, cell, strict=True))
        return {"cell": labels, "observed": Fraction(observed), "fitted": fitted, "in_facial_set": inside}

    return _table(
        "Fitted counts:" if listed else "Fitted counts of the occupied cells; the others are too many to list:",
        [*model.variables, "observed", "fitted"],
        ([*cell, text.number(observed), f"{fitted:.3f}" if inside else "0"] for cell, observed, fitted, inside in rows),
        "l" * len(model.variables) + "rr",
        lambda: {"fitted": [record(*row) for row in rows]},
    )


def _parameters(fit: Fit) -> Answer:
    frame = fit.parameters()
    rows = list(zip(frame.index, [{}, *fit.face.model.coordinates.labels()], *_columns(frame), strict=True))
    return _table(
        "Parameters:",
        ["parameter", "estimate"],
        ([name, f"{value:z.4f}" if known else "not estimable"] for name, _, value, known in rows),
        "lr",
        lambda: {"parameters": [{"parameter": j, "estimate": value if known else None} for _, j, value, known in rows]},
    )


def _columns(frame: pd.DataFrame) -> list[list[Any]]:
    return [frame[column].tolist() for column in frame]


def _table(
    title: str, header: list[str], rows: Iterable[list[str]], align: str, json: Callable[[], dict[str, Any]]
) -> Answer:
    from polyface.notation import latex, text

    def typeset() -> str:
        head, *body = ([latex.prose(entry) for entry in row] for row in [header, *rows])
        return f"{title}\n{latex.table(head, body, align)}"

    return Answer(json, lambda: f"{title}\n{text.table(header, rows, align)}", typeset)


def _facets(found: DataFace, notation: Notation) -> Answer:
    from polyface.notation.text import counted

    through = found.facets()
    title = f"The face lies on {counted(len(through), 'facet')}{':' if through else '.'}"
    return Answer(
        json=lambda: {"coordinates": found.model.coordinates.labels(), "facets": through.rows.tolist()},
        text=lambda: f"{title}\n{through.text(notation)}".strip(),
        latex=lambda: f"{title}\n{through.latex(notation)}",
    )
