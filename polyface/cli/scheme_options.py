"""The options that say how a table was sampled, which all the commands that analyse one share."""

import csv
from typing import Annotated, Any, Literal

import typer

from polyface.cli import inputs

ZerosOption = inputs.ZerosOption
UnobservedOption = Annotated[
    list[str] | None,
    typer.Option("--unobserved", metavar="A=x,B=y", help="A cell or margin cell whose count is ignored."),
]
SamplingOption = Annotated[
    Literal["multinomial", "poisson"], typer.Option("--sampling", help="Whether the total was fixed or random.")
]
FixedOption = Annotated[
    list[str] | None, typer.Option("--fixed", metavar="A,B", help="The variables of a margin that was fixed.")
]


def keywords(
    structural_zeros: list[str] | None, unobserved: list[str] | None, sampling: str, fixed: list[str] | None
) -> dict[str, Any]:
    """The four options as the keyword arguments of `SamplingScheme.of`, and of the functions that analyse a table."""
    return {
        "structural_zeros": inputs.cells("--structural-zero", structural_zeros),
        "unobserved": inputs.cells("--unobserved", unobserved),
        "sampling": sampling,
        "fixed": [name.strip() for names in csv.reader(fixed or (), skipinitialspace=True) for name in names],
    }
