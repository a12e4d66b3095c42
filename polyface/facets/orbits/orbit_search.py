"""Finding the orbits of facets, one prime part at a time."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, get_args

from polyface import limits
from polyface.exact import bitsets
from polyface.exact.forms import AffineForm
from polyface.facets.orbits.kinds import Kind
from polyface.facets.orbits.orbit_list import FacetOrbit, FacetOrbits
from polyface.facets.orbits.representatives import Representatives
from polyface.facets.orbits.variable_sets import set_orbits
from polyface.geometry import hull
from polyface.models.cycles import cycle_inequality, is_binary_cycle
from polyface.models.group import Permutation, SymmetryGroup, cell_permutation, symmetries
from polyface.models.model import Model, as_model
from polyface.models.monomials import form_of, polynomial_of, variables_of
from polyface.runtime.files import PathLike

if TYPE_CHECKING:
    from concurrent.futures import Executor


def facet_orbits(
    model: Model | str,
    *,
    engine: hull.Engine | None = None,
    checkpoint: PathLike | None = None,
    executor: Executor | None = None,
) -> FacetOrbits:
    """Find all the facets of a model's polytope, by orbit under the model's group, without ever listing them.

    Margin facets come from Theorem 5.1. Every other facet belongs to one prime part, and only one part from each
    orbit of parts is solved, under the symmetries that keep it in place.

    Parameters
    ----------
    model
        The model, or its text.
    engine
        The hull engine. The default takes a binary cycle's facets from Theorem 5.3; any other computes them.
    checkpoint
        A file in which a long search saves its state, and from which the same call resumes. Should several parts
        need a hull, the later ones add .2, .3 and so on to its name.
    executor
        Where to run the pieces of a long search.

    Returns
    -------
    FacetOrbits
        Each orbit has a tidy representative, its size and its kind.

    Examples
    --------
    >>> print(facet_orbits(Model("[ab][bc][cd][ad]")))
    m_ab >= 0    # 16 facets: margin a=1,b=1
    m_a + m_b - m_ab - m_ad - m_bc + m_cd >= 0    # 8 facets: cycle inequality on a,b,c,d
    """
    group = SymmetryGroup(as_model(model))
    with hull.using_engine(engine):
        orbits = [*_margin_orbits(group), *_other_orbits(group, checkpoint, executor)]
    return FacetOrbits(group, tuple(sorted(orbits, key=_simplest_first)))


def _simplest_first(orbit: FacetOrbit) -> tuple[object, ...]:
    kind = orbit.kind
    terms = [(column, -coefficient) for column, coefficient in enumerate(orbit.facet) if coefficient]
    return get_args(Kind).index(kind.name), len(kind.levels), math.prod(kind.levels.values()), len(terms), terms


def _margin_orbits(group: SymmetryGroup) -> Iterator[FacetOrbit]:
    model = group.model
    generators = [tuple(bitsets.members(bits)) for bits in model.generator_bits if bits]
    for variables, copies, _ in set_orbits(group.variable_permutations, generators):
        size = copies * math.prod(model.shape[variable] for variable in variables)
        yield FacetOrbit(group, model.coordinates.margin_form(dict.fromkeys(variables, 1)), size)


def _other_orbits(group: SymmetryGroup, checkpoint: PathLike | None, executor: Executor | None) -> Iterator[FacetOrbit]:
    model = group.model
    position = {variable: index for index, variable in enumerate(model.variables)}
    parts = {tuple(map(position.__getitem__, part.variables)): part for part, _ in model.prime_parts}
    unsaturated = [variables for variables, part in parts.items() if not part.is_saturated]
    # Parts that differ only in their names, and keep the same symmetries, share one search.
    solved: dict[object, list[tuple[AffineForm, int]]] = {}
    distinct = list(set_orbits(group.variable_permutations, unsaturated))
    for variables, copies, stabiliser in limits.track(distinct, "Prime parts"):
        part = parts[variables]
        if (problem := (part.shape, part.generator_bits, stabiliser)) not in solved:
            file = None if checkpoint is None else Path(f"{checkpoint}.{len(solved) + 1}" if solved else checkpoint)
            solved[problem] = list(_part_orbits(part, stabiliser, file, executor))
        for facet, size in solved[problem]:
            terms = polynomial_of(part, facet).items()
            lifted = {tuple((variables[v], level) for v, level in monomial): value for monomial, value in terms}
            yield FacetOrbit(group, form_of(model, lifted), size * copies)


def _part_orbits(
    part: Model, permutations: Sequence[Permutation], checkpoint: Path | None, executor: Executor | None
) -> Iterator[tuple[AffineForm, int]]:
    """The representative and the size of each orbit of a prime part's facets, margin facets aside."""
    representatives = Representatives(part, permutations)
    with hull.using_engine(None) as engine:
        by_theorem = engine == "auto" and is_binary_cycle(part)
    if by_theorem:
        # Swapping a variable's levels moves its two edges into or out of F, which leads to every odd set.
        edges = range(len(part.generators))
        yield representatives.among([cycle_inequality(part, [edge]) for edge in edges]), 2 ** (len(edges) - 1)
        return
    rows = part.polytope.vertex_rows
    generators = [cell_permutation(part, symmetry).tolist() for symmetry in symmetries(part.shape, permutations)]
    found = hull.ray_orbits(rows, generators, checkpoint=checkpoint, executor=executor)
    for orbit in limits.track(found, "Tidying representatives"):
        if variables_of(polynomial_of(part, orbit.ray)) not in part.coordinates.blocks:
            yield representatives.of(orbit.ray), orbit.size
