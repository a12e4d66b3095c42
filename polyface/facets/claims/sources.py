"""Claims from whatever Python users have: text, sympy expressions and relations, and rows of numbers."""

import numbers
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from polyface import exact
from polyface.errors import InputError
from polyface.exact.forms import ONE, SparseForm
from polyface.facets.claims.claim import Claim, claim_of
from polyface.facets.claims.claim_syntax import parse_claims, parse_coordinate
from polyface.models.model import Model


def as_claims(model: Model, given: Any) -> Iterator[Claim]:
    """The claims in a text, a sympy object or a row, or in any collection of those."""
    if isinstance(given, Claim):
        if given.model != model:
            raise InputError(f"The claim {given} was read for another model, {given.model!r}.")
        yield given
    elif isinstance(given, str):
        yield from parse_claims(model, given)
    elif getattr(given, "is_Matrix", False):
        yield from as_claims(model, list(given) if 1 in given.shape else given.tolist())
    # Going through a mapping or a data frame gives its keys, which would pass for a row.
    elif isinstance(given, Iterable) and not (isinstance(given, bytes | Mapping) or hasattr(given, "columns")):
        items = list(given)
        if items and (any(isinstance(item, numbers.Number) for item in items) or all(map(_is_numeral, items))):
            yield Claim.from_row(model, exact.point(items))
        else:
            for item in items:
                yield from as_claims(model, item)
    elif hasattr(given, "free_symbols"):
        yield from _symbolic_claims(model, given)
    else:
        raise InputError(f"A claim is a text, a sympy expression or relation, or a row of numbers; got {given!r:.80}.")


def _is_numeral(item: object) -> bool:
    return isinstance(item, str) and item.strip("+-0123456789./") == "" != item


def _symbolic_claims(model: Model, given: Any) -> Iterator[Claim]:
    import sympy

    for part in given.args if isinstance(given, sympy.And) else [given]:
        if isinstance(part, sympy.GreaterThan | sympy.LessThan):
            yield claim_of(model, _linear(model, part.gts - part.lts), str(part))
        elif isinstance(part, sympy.Expr):
            yield claim_of(model, _linear(model, part), f"{part} >= 0")
        elif part in (sympy.true, sympy.false):
            raise InputError(
                f"sympy has already reduced the relation to {part}. Pass its larger side less the smaller."
            )
        else:
            raise InputError(f"A claim about facets takes >= or <=; got {part}.")


def _linear(model: Model, expression: Any) -> SparseForm[int]:
    terms = []
    for term, coefficient in expression.expand().as_coefficients_dict().items():
        if not (term == 1 or term.is_Symbol):
            raise InputError(f"A claim must be linear with rational coefficients, and this one has the term {term}.")
        factor = exact.rational(float(coefficient) if coefficient.is_Float else coefficient)
        terms.append((factor, ONE if term == 1 else parse_coordinate(model, term.name)))
    return SparseForm.combination(terms)
