"""Finding the orbits of a model's facets."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, get_args

from polyface.errors import InputError
from polyface.exact import bitsets
from polyface.exact.forms import AffineForm
from polyface.facets.orbits.kinds import FacetKind, Kind
from polyface.facets.orbits.orbit_list import FacetOrbit, FacetOrbits
from polyface.facets.orbits.part_search import PartSearch, varied_position
from polyface.facets.orbits.variable_sets import set_orbits
from polyface.geometry import hull
from polyface.models.group import SymmetryGroup, cell_permutation
from polyface.models.model import Model, as_model
from polyface.models.remaining_group import RemainingGroup
from polyface.runtime.files import PathLike

if TYPE_CHECKING:
    from concurrent.futures import Executor


def facet_orbits(
    model: Model | str,
    *,
    engine: hull.Engine | None = None,
    vary: str | None = None,
    checkpoint: PathLike | None = None,
    executor: Executor | None = None,
) -> FacetOrbits:
    """Find all the facets of a model's polytope, by orbit under the model's group, without ever listing them.

    Margin facets come from Theorem 5.1. Every other facet belongs to one prime part, and only one part from each
    orbit of parts is solved, under the symmetries that keep it in place. A part in which one variable has many
    levels is solved for all numbers of levels at once, as in `facet_family`, if that looks quicker than its hull.
    With structural zeros, the group is that of the symmetries which keep them.

    Parameters
    ----------
    model
        The model, or its text.
    engine
        The hull engine. The default takes a binary cycle's facets from Theorem 5.3; any other computes them. Any other
        also takes a hull of every part, however many levels it has.
    vary
        Solve the parts that have this variable for all its numbers of levels, whether or not that looks quicker.
    checkpoint
        A file in which a long search saves its state, and from which the same call resumes. Should several parts
        need a search, the later ones add .2, .3 and so on to its name.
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
    model = as_model(model)
    if vary is not None:
        varied_position(model, vary)
    group = SymmetryGroup(model)
    with hull.using_engine(engine):
        if not isinstance(group, RemainingGroup):
            others = PartSearch(checkpoint, executor, vary).other_orbits(model, group.variable_permutations)
            orbits = [*_margin_orbits(group), *(FacetOrbit(group, facet, size) for facet, size in others)]
        elif vary is None:
            orbits = list(_orbits_with_zeros(group, checkpoint, executor))
        else:
            raise InputError("The number of levels cannot vary in a model with structural zeros.")
    return FacetOrbits(group, tuple(sorted(orbits, key=lambda orbit: simplest_first(orbit.kind, orbit.facet))))


def simplest_first(kind: FacetKind, facet: Sequence[int]) -> tuple[object, ...]:
    """The key by which facets are listed."""
    terms = [(column, -coefficient) for column, coefficient in enumerate(facet) if coefficient]
    return get_args(Kind).index(kind.name), len(kind.levels), math.prod(kind.levels.values()), len(terms), terms


def _orbits_with_zeros(
    group: RemainingGroup, checkpoint: PathLike | None, executor: Executor | None
) -> Iterator[FacetOrbit]:
    """A prime model is solved under its group. Any other's facets are glued, and then sorted into orbits."""
    model = group.model

    def length(form: AffineForm) -> tuple[object, ...]:
        return -form.count(0), sum(map(abs, form)), form

    if len(model.pieces) == 1 and not model.is_saturated and model.dimension:
        generators = [cell_permutation(model, symmetry).tolist() for symmetry in group.generators]
        for orbit in hull.ray_orbits(model.polytope.vertex_rows, generators, checkpoint=checkpoint, executor=executor):
            facet = AffineForm(orbit.ray)
            while (shorter := min([facet, *group.neighbours(facet)], key=length)) != facet:
                facet = shorter
            yield FacetOrbit(group, facet, orbit.size)
        return
    left = set(model.polytope.facets())
    while left:
        members = list(group.orbit(left.pop()))
        left.difference_update(members)
        yield FacetOrbit(group, min(members, key=length), len(members))


def _margin_orbits(group: SymmetryGroup) -> Iterator[FacetOrbit]:
    model = group.model
    generators = [tuple(bitsets.members(bits)) for bits in model.generator_bits if bits]
    for variables, copies, _ in set_orbits(group.variable_permutations, generators):
        size = copies * math.prod(model.shape[variable] for variable in variables)
        yield FacetOrbit(group, model.coordinates.margin_form(dict.fromkeys(variables, 1)), size)
