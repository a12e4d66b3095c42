"""From data as users bring it to a table on exactly a model's variables and levels."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from polyface.errors import InputError
from polyface.tables.table import Table, has_labels, refuse_possible_counts

if TYPE_CHECKING:
    from polyface.models.model import Model


def aligned(model: Model, data: Any, *, has_dot: bool) -> Table:
    """The work of `Model.aligned`. A formula that `has_dot` may have taken in a count column without naming it."""
    table = _as_table(model, data)
    if has_dot and table.possible_counts:
        from polyface.tables.pitfalls import likely_counts  # loads pandas, as reading such a table did

        refuse_possible_counts(likely_counts(table))
    # A constant column is named by the model too, so it is no doubtful count column.
    table = table.margin([*model.variables, *(name for name in model.constants if name in table.levels)])
    for name, label in model.constants.items():
        if table.levels.get(name, (label,)) != (label,):
            raise InputError(f"The model gives {name!r} one level, but the table has {table.levels[name]}.")
    table = table.margin(model.variables)
    return table if table.levels == model.levels else table.relevelled(model.levels)


def _as_table(model: Model, data: Any) -> Table:
    if isinstance(data, Table):
        return data
    if has_labels(data):
        return Table.from_frame(data, variables=[*model.variables, *(name for name in model.constants if name in data)])
    return Table.from_array(data, model.levels)
