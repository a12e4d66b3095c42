"""The options that say how a table was sampled, which all the commands that analyse one share."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

import typer

from polyface.cli import inputs


@dataclass(frozen=True)
class Scheme:
    """A command with a parameter of this type gets these options."""

    structural_zeros: inputs.ZerosOption = None
    unobserved: Annotated[
        list[str] | None,
        typer.Option("--unobserved", metavar="A=x,B=y", help="A cell or margin cell whose count is ignored."),
    ] = None
    sampling: Annotated[
        Literal["multinomial", "poisson"], typer.Option("--sampling", help="Whether the total was fixed or random.")
    ] = "multinomial"
    fixed: Annotated[
        list[str] | None, typer.Option("--fixed", metavar="A,B", help="The variables of a margin that was fixed.")
    ] = None

    def keywords(self) -> dict[str, Any]:
        """The options as the functions that analyse a table take them."""
        return {
            "structural_zeros": inputs.cells("--structural-zero", self.structural_zeros),
            "unobserved": inputs.cells("--unobserved", self.unobserved),
            "sampling": self.sampling,
            "fixed": inputs.fields(self.fixed or ()),
        }

    def left_out(self) -> list[dict[str, str]]:
        """The cells for which a table needs no count."""
        keywords = self.keywords()
        return [*keywords["structural_zeros"], *keywords["unobserved"]]
