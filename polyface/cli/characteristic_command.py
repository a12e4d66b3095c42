"""``polyface characteristic``."""

from __future__ import annotations

import os
from fractions import Fraction
from typing import TYPE_CHECKING, Annotated, Any, Literal, NamedTuple

import typer

from polyface.cli import inputs, polytope_inputs
from polyface.cli.running import Answer, command
from polyface.errors import InputError

if TYPE_CHECKING:
    from polyface.exact import Point
    from polyface.geometry.polytope import Polytope
    from polyface.notation.names import Notation
    from polyface.symbolic import BoundaryLimit, CharacteristicFunction
    from polyface.symbolic.quotient import Expansion, Quotient
    from polyface.symbolic.simplicial import SimplicialCones


@command(latex=True, hull=True)
def characteristic(
    source: polytope_inputs.SourceArgument,
    reading: inputs.Reading,
    levels: inputs.LevelsOption = None,
    at: Annotated[str | None, typer.Option("--at", metavar="TABLE", help="Take m = t/N of this table.")] = None,
    point: Annotated[
        str | None, typer.Option("--point", metavar="1/2,1/3", help="The point m. Default: the mean of the vertices.")
    ] = None,
    form: Annotated[
        Literal["factored", "expanded", "cones"] | None,
        typer.Option(
            "--form", help="Write J_C as N/D, with N by prime parts or multiplied out, or as the sum of cones."
        ),
    ] = None,
    expand: Annotated[bool, typer.Option("--expand", help="Multiply N out, and give its degree and size.")] = False,
    towards: Annotated[
        str | None, typer.Option("--towards", metavar="TABLE", help="Give the limit from m to this table's t/N.")
    ] = None,
    towards_point: Annotated[
        str | None, typer.Option("--towards-point", metavar="0,1/3", help="Give the limit from m to this point.")
    ] = None,
    notation: inputs.NotationOption = "auto",
) -> Answer:
    """Evaluate the characteristic function J_C exactly, write it as a formula, or follow it to the boundary."""
    from polyface.symbolic import characteristic_function

    for names, first, second in (
        ("--at or --point", at, point),
        ("--towards or --towards-point", towards, towards_point),
    ):
        if first is not None and second is not None:
            raise InputError(f"Give {names}, not both.")
    tables = [table for table in (at, towards) if table is not None]
    polytope, echo, notes, means = _read(source, tables, levels, reading)
    function = characteristic_function(polytope)
    # The formulas come first, so that one which is out of reach is refused at once.
    expansion = function.expand() if expand or form == "expanded" else None
    formula = function.in_form(form) if form else None
    m = means[at] if at is not None else function.centre() if point is None else _point(point, polytope)
    y = means[towards] if towards is not None else None if towards_point is None else _point(towards_point, polytope)
    value, limit = function(m), None if y is None else function.boundary_limit(y, m)
    report = _Report(function, m, value, limit, expansion, formula, notation)
    return Answer(
        json=lambda: report.to_json() | {"notes": notes},
        text=lambda: "\n".join([echo, *notes, report.text()]),
        latex=report.latex,
    )


def _read(
    source: str, tables: list[str], levels: list[str] | None, reading: inputs.Reading
) -> tuple[Polytope, str, list[str], dict[str, Point]]:
    """The polytope, what was read, the notes on the tables, and each table's t/N."""
    from polyface.models.model import Model

    if not tables:
        polytope, _, echo = polytope_inputs.read_source(source, levels, reading.encoding)
        return polytope, echo, [], {}
    if os.path.isfile(source):  # noqa: PTH113 (pathlib fails on a long model)
        raise InputError("A table goes with a model. For a polytope file, use --point or --towards-point.")
    read = {name: inputs.read_table(name, [source], levels, reading) for name in tables}
    model = Model(source, read[tables[0]].levels)
    notes = [note for table in read.values() for note in table.notes]
    return model.polytope, inputs.echo(model), notes, {name: model.mean(table) for name, table in read.items()}


def _point(written: str, polytope: Polytope) -> Point:
    from polyface import exact

    return exact.point(written.split(",") if written.strip() else [], polytope.ambient_dimension)


class _Report(NamedTuple):
    function: CharacteristicFunction
    m: Point
    value: Fraction
    limit: BoundaryLimit | None
    expansion: Expansion | None
    formula: Quotient | SimplicialCones | None
    notation: Notation

    def to_json(self) -> dict[str, Any]:
        answer = {"dimension": len(self.m), "point": list(map(Fraction, self.m)), "value": self.value}
        if self.limit:
            answer["limit"] = vars(self.limit)
        if self.expansion:
            sizes = "numerator_degree", "numerator_terms", "denominator_degree"
            answer |= {size: getattr(self.expansion, size) for size in sizes}
        return answer if self.formula is None else answer | self.formula.to_json(self.notation)

    def _shown(self, *, or_cones: bool) -> Quotient | SimplicialCones | None:
        if self.formula is not None:
            return self.formula
        return self.expansion or self.function.short_form(or_cones=or_cones)

    def text(self) -> str:
        import flint

        from polyface.notation import text
        from polyface.notation.text import vector

        exactly = text.number(self.value)
        rounded = (flint.arb(self.value.numerator) / self.value.denominator).str(6, radius=False)
        about = f" (about {rounded})" if len(exactly) > 12 else ""
        lines = [f"m = {vector(self.m)}", f"J_C(m) = {exactly}{about}"]
        lines += [str(self.limit)] if self.limit else []
        lines += [self.expansion.summary + "."] if self.expansion else []
        shown = self._shown(or_cones=False)
        return "\n".join(lines if shown is None else [*lines, "", shown.text(self.notation)])

    def latex(self) -> str:
        from polyface.notation import latex

        shown = self._shown(or_cones=True)
        value = [
            [r"\text{At } m =", *latex.vector(self.m), r"\text{:}"],
            [r"\mathbb{J}_C(m) =", *latex.number(self.value)],
        ]
        parts = [] if shown is None else [shown.latex(self.notation)]
        return "\n".join([*parts, latex.display(value), *([self.limit.latex()] if self.limit else [])])
