"""The fictive table of the Diaconis-Ylvisaker prior, scaled to the total 1."""

from __future__ import annotations

import math
from fractions import Fraction
from typing import Any

import numpy as np

from polyface import limits
from polyface.errors import InputError
from polyface.exact import IntMatrix, Rational
from polyface.inference.arguments import FLOAT_RANGE, first_empty_cell
from polyface.models.model import Model, Variables
from polyface.tables.levels import Levels
from polyface.tables.table import Table


class FictiveTable:
    """The exact share of each margin cell in a table. The uniform one, the default, is never listed."""

    def __init__(self, levels: Levels, table: Table | None = None) -> None:
        self.levels, self.table = levels, table

    @classmethod
    def positive(cls, model: Model, prior: Any) -> FictiveTable:
        """A user's prior on a model's variables."""
        if prior is None:
            return cls(model.levels)
        try:
            table = model.aligned(prior)
        except InputError as error:
            raise InputError(f"The prior does not fit the table. {error}") from None
        if (empty := first_empty_cell(table)) is not None:
            raise InputError(f"The prior must be positive in every cell, but it is 0 at {empty}.")
        if min(table.counts) * FLOAT_RANGE < table.total:
            raise InputError(f"Each cell of the prior must hold at least {1 / FLOAT_RANGE:.0e} of its total.")
        return cls(model.levels, table)

    def shares(self, variables: Variables) -> IntMatrix:
        """A margin, with an axis for each variable."""
        if self.table is not None:
            return np.asarray(self.table.margin(variables).to_array() * Fraction(1, self.table.total))
        shape = [len(self.levels[variable]) for variable in variables]
        limits.require("cells", math.prod(shape), "Listing the prior")
        return np.full(shape, Fraction(1, math.prod(shape)))

    def shares_at(self, margin: Table) -> list[Rational]:
        """The shares of the cells that are occupied in a margin of the data."""
        if self.table is None:
            return [Fraction(1, math.prod(margin.shape))] * len(margin.counts)
        shares = self.shares(margin.variables)
        return [shares[tuple(cell)] for cell in margin.cells.tolist()]
