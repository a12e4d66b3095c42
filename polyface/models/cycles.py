"""Known families of facets: the cycle inequalities of Theorem 5.3. Theorem 5.1's are `margins.margin_facets`."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Collection, Iterator

from polyface import limits
from polyface.errors import InputError
from polyface.exact.forms import AffineForm
from polyface.models.model import Model, as_model


def is_binary_cycle(model: Model | str) -> bool:
    """Tell whether the variables are binary and the generators are the edges of one cycle through all of them.

    Parameters
    ----------
    model
        The model, or its text.

    Returns
    -------
    bool

    Examples
    --------
    >>> is_binary_cycle("[ab][bc][ac]"), is_binary_cycle("[ab][bc]")
    (True, False)
    """
    model = as_model(model)
    degrees = Counter(itertools.chain.from_iterable(model.generators))
    return (
        set(model.shape) == {2}
        and not model.zero_patterns
        and set(map(len, model.generators)) == {2}
        and set(degrees.values()) == {2}
        and len(model.prime_parts) == 1
    )


def cycle_inequalities(model: Model | str) -> Iterator[AffineForm]:
    """List the 2^(n-1) facets (5.9) of a binary cycle of order n, one for each odd set of edges, smallest sets first.

    They are made one by one, so a long cycle costs only as many as are taken.

    Parameters
    ----------
    model
        A cycle of binary variables, or its text.

    Returns
    -------
    iterator of AffineForm

    Examples
    --------
    >>> list(cycle_inequalities(Model("[ab][bc][ac]")))[-1]
    (1, -1, -1, -1, 1, 1, 1)

    References
    ----------
    Letac and Massam (2012), Theorem 5.3.
    """
    model = as_model(model)
    if not is_binary_cycle(model):
        raise InputError(f"Theorem 5.3 is about a cycle of binary variables, such as [ab][bc][ac]; {model} is not one.")
    edges = range(len(model.generators))
    odd_sets = (odd for size in edges[::2] for odd in itertools.combinations(edges, size + 1))
    return (cycle_inequality(model, odd) for odd in limits.track(odd_sets, "Cycle inequalities", 2 ** (len(edges) - 1)))


def cycle_inequality(cycle: Model, odd: Collection[int]) -> AffineForm:
    """The form (5.9) of a binary cycle, where F is given by positions among the generators."""
    column = cycle.coordinates.column
    row = [(len(odd) - 1) // 2] + [1] * len(cycle.variables) + [-1] * len(cycle.generators)
    for edge in odd:
        ends = [cycle.variables.index(variable) for variable in cycle.generators[edge]]
        row[column(dict.fromkeys(ends, 1))] += 2
        for end in ends:
            row[column({end: 1})] -= 1
    return AffineForm(row)
