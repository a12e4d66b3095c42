"""What the readers of models, claims and formulas share."""

import itertools
from typing import Any

import lark

from polyface import limits


def require_shallow(source: str, work: str, opening: str = "(", closing: str = ")") -> None:
    """Refuse a text whose brackets are nested past the limit."""
    if sum(map(source.count, opening)) > limits.current().nesting:
        depths = itertools.accumulate((letter in opening) - (letter in closing) for letter in source)
        limits.require("nesting", max(depths), work)


def fault_in(source: str, error: lark.UnexpectedInput, if_short: str = "") -> str:
    """Where a text stopped making sense. `if_short` is added if it ends too early."""
    if isinstance(error, lark.UnexpectedToken) and error.token.type == "$END":
        return f"it ends too early{if_short}"
    at = error.pos_in_stream or 0
    return f"unexpected {source[at : at + 12]!r} at {at + 1}"


class Reader(lark.visitors.Transformer_NonRecursive[lark.Token, Any]):
    """Works out a tree from its leaves. An error in one of its rules is raised as it is."""

    def transform(self, tree: lark.Tree[lark.Token]) -> Any:
        try:
            return super().transform(tree)
        except lark.exceptions.VisitError as error:
            raise error.orig_exc from None
