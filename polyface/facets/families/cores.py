"""Inequalities on any table of a family, each taken back to the smallest table of which it is a lift."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from numbers import Number
from typing import Any

from polyface import limits
from polyface.errors import InputError, argument
from polyface.facets.claims import Claim
from polyface.facets.claims.sources import as_claims
from polyface.facets.claims.verdicts import judge
from polyface.facets.families.family_kinds import FamilyKind
from polyface.facets.orbits import FacetOrbit
from polyface.models.group import SymmetryGroup
from polyface.models.model import Model
from polyface.models.monomials import form_of, level_classes, polynomial_of


def core_of(model: Model, form: Sequence[int]) -> Claim:
    """The inequality once the levels that it does not tell apart are merged. A variable that it ignores is binary."""
    polynomial = polynomial_of(model, form)
    classes = level_classes(model, polynomial)
    merged = {(v, level): number for v in classes for number, alike in enumerate(classes[v]) for level in alike}
    levels = {name: len(classes[v]) if v in classes else 2 for v, name in enumerate(model.variables)}
    core = Model(model.generators, levels)
    terms = {tuple((v, merged[v, level]) for v, level in monomial): size for monomial, size in polynomial.items()}
    return Claim(core, form_of(core, terms))


def core_key(core: Claim) -> Hashable:
    """What two cores share when one is an image of the other."""
    return SymmetryGroup(core.model).orbit_key(core.form)


class ClaimReader:
    """Reads inequalities for a family, each on the table with `levels` levels, or else on the first that has it."""

    def __init__(self, member: Callable[[int], Model], most: int, levels: int | None) -> None:
        self._tables = list(map(member, range(2, most + 2) if levels is None else [levels]))
        model = self._tables[0]
        self._binary = Model(model.generators, dict.fromkeys(model.variables, 2))

    def read(self, given: Any) -> Iterator[Claim]:
        """The claims in a text, a row or a sympy object, in claims, orbits or kinds, or in any collection of those."""
        if isinstance(given, FacetOrbit | FamilyKind):
            given = Claim(given.group.model if isinstance(given, FacetOrbit) else given.model, given.facet)
        if isinstance(given, Claim):
            if set(map(frozenset, given.model.generators)) != set(map(frozenset, self._binary.generators)):
                raise InputError(f"The claim {given} was read for another model, {given.model}.")
            yield given
        elif isinstance(given, str) and len(lines := given.splitlines()) > 1:
            for number, line in enumerate(limits.track(lines, "Reading claims"), 1):
                try:
                    yield from self._on_some_table(line)
                except InputError as error:
                    raise InputError(f"Line {number}: {error}") from None
        elif isinstance(given, Iterable) and not (
            isinstance(given, str | bytes | Mapping) or hasattr(given, "columns")
        ):
            items = list(given)
            if any(isinstance(item, Number) for item in items):
                yield from self._on_some_table(items)
            else:
                for item in items:
                    yield from self.read(item)
        else:
            yield from self._on_some_table(given)

    def _on_some_table(self, given: Any) -> list[Claim]:
        for position, table in enumerate(self._tables):
            try:
                claims = list(as_claims(table, given))
            except InputError as error:
                fault = error
                continue
            for larger in self._tables[position + 1 : position + 2]:
                _refuse_a_second_meaning(claims, larger, given)
            return claims
        with suppress(InputError):
            return list(as_claims(self._binary, given))  # as names such as m_ab need
        raise fault


def _refuse_a_second_meaning(claims: list[Claim], larger: Model, given: Any) -> None:
    """An inequality that names the baseline and every other level says something else once there is one more."""
    try:
        others = list(as_claims(larger, given))
    except InputError:
        return
    for claim, other in zip(claims, others, strict=True):
        core = core_of(larger, other.form)
        if core.model != core_of(claim.model, claim.form).model and judge(core).verdict == "facet":
            raise InputError(
                f"The claim {str(claim)[:80]!r} names every level of one table, and is a facet of the next. "
                f"Say how many levels it is written for, with {argument('levels=N', '--claim-levels N')}."
            )
