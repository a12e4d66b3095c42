"""The least value of a form over all cells, and the cells that reach it, by eliminating one variable at a time."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from polyface import exact, limits
from polyface.exact import IntMatrix, bitsets
from polyface.junction.structure import neighbourhoods, running_order
from polyface.junction.triangulation import triangulated
from polyface.models.monomials import Polynomial


class Step(NamedTuple):
    """A variable, and the later ones that it is tied to once the earlier ones are eliminated."""

    variable: int
    context: tuple[int, ...]


def narrow_order(shape: Sequence[int], sets: Sequence[int]) -> list[int]:
    """An order of the variables in these bitsets that keeps the tables small: a chordal cover's, from its leaves."""
    if not any(sets):
        return []
    cliques = triangulated(neighbourhoods(sets), lambda bits: math.prod(shape[v] for v in bitsets.members(bits)))
    tree = running_order(bitsets.maximal(cliques))
    assert tree is not None, "elimination makes a graph chordal"
    return [variable for clique, separator in tree for variable in bitsets.members(clique & ~separator)][::-1]


def eliminate(sets: Sequence[int], order: Iterable[int]) -> list[Step]:
    """The steps that eliminate the variables of these bitsets in this order."""
    neighbours = neighbourhoods(sets)
    steps = []
    for variable in order:
        tied = neighbours[variable] & ~(1 << variable)
        steps.append(Step(variable, tuple(bitsets.members(tied))))
        for other in steps[-1].context:
            neighbours[other] = neighbours[other] & ~(1 << variable) | tied
    return steps


def width(shape: Sequence[int], steps: Iterable[Step]) -> int:
    """The base-2 logarithm of the size of the largest table, rounded up."""
    sizes = (shape[variable] * math.prod(shape[other] for other in context) for variable, context in steps)
    return (max(sizes, default=1) - 1).bit_length()


class Minimisation:
    """The minimum of a form that depends on every variable, and which levels lead to it.

    Each step adds up the tables that hold its variable, and passes their minimum over it to the next variable in its
    context. Going back through the steps, any level that attains that minimum extends to a cell that attains the
    whole one.
    """

    def __init__(self, shape: Sequence[int], polynomial: Polynomial, steps: Sequence[Step]) -> None:
        limits.require("width", width(shape, steps), "The claim")
        self._shape = shape
        self._steps = steps
        self._best: list[NDArray[np.bool_]] = []
        kind = np.int64 if sum(map(abs, polynomial.values())) < exact.INT64_BOUND else object
        turn = {step.variable: position for position, step in enumerate(steps)}
        terms = defaultdict(list)
        passed: dict[int, list[tuple[tuple[int, ...], IntMatrix]]] = defaultdict(list)
        for monomial, coefficient in polynomial.items():
            terms[min((turn[v] for v, _ in monomial), default=None)].append((dict(monomial), coefficient))
        self.minimum: int = polynomial.get((), 0)
        for position, (variable, context) in enumerate(limits.track(steps, "Minimising the claim")):
            axes = sorted((variable, *context))
            table = np.zeros([shape[v] for v in axes], dtype=kind)
            for levels, coefficient in terms.pop(position, ()):
                table[tuple(levels.get(v, slice(None)) for v in axes)] += coefficient
            for held, least in passed.pop(position, ()):
                table += least.reshape([shape[v] if v in held else 1 for v in axes])
            table = np.moveaxis(table, axes.index(variable), -1)
            least = table.min(axis=-1, keepdims=True)
            self._best.append(table == least)
            if context:
                passed[min(turn[v] for v in context)].append((context, least))
            else:
                self.minimum += int(least.item())

    def cell(self) -> list[int]:
        """A cell at which the minimum is reached."""
        cell = [0] * len(self._shape)
        for (variable, context), best in zip(reversed(self._steps), reversed(self._best), strict=True):
            cell[variable] = int(best[tuple(cell[v] for v in context)].argmax())
        return cell

    def spanning_cells(self, model_steps: Sequence[Step]) -> IntMatrix:
        """Cells at the minimum whose vertices span those of all such cells; `model_steps` are in the same order.

        Of the partial cells that agree on a variable's context in the model, only the first tries every best level
        of it. Its branches show all that the variable adds to a vertex there, and the others would add the same.
        """
        cells = np.zeros((1, len(self._shape)), dtype=np.min_scalar_type(-max(self._shape, default=1)))
        for (variable, context), (_, wider), best in zip(
            reversed(self._steps), reversed(model_steps), reversed(self._best), strict=True
        ):
            limits.checkpoint()
            allowed = np.broadcast_to(best[tuple(cells[:, context].T)], (len(cells), self._shape[variable]))
            taken = allowed.argmax(axis=1)[:, None] == np.arange(self._shape[variable])
            # The variable's own column is still all 0; it is there so that a context is never empty.
            first = _first_of_each(cells[:, (variable, *wider)])
            taken[first] = allowed[first]
            limits.require("cells", int(taken.sum()), "Finding the dimension of the claim's face")
            rows, levels = np.nonzero(taken)
            cells = cells[rows]
            cells[:, variable] = levels
        return cells


def _first_of_each(rows: IntMatrix) -> IntMatrix:
    """The position at which each distinct row first stands."""
    keys = np.ascontiguousarray(rows).view(f"V{rows.itemsize * rows.shape[1]}").ravel()
    return np.unique(keys, return_index=True)[1]
