"""Bounded polyhedra."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from polyface import exact
from polyface.errors import InputError
from polyface.geometry import axis_names, pictures, polyhedron_report, questions
from polyface.geometry.core import Core
from polyface.geometry.polyhedron import Names, Polyhedron
from polyface.geometry.rows import on_one_scale
from polyface.geometry.scene import VIEW, Scene, require_drawable, scene_of
from polyface.geometry.symmetry.groups import orbit_labels
from polyface.geometry.symmetry.linear import Configuration
from polyface.notation import text
from polyface.notation.names import Notation

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Polytope(Polyhedron):
    """A bounded `Polyhedron`: the convex hull of finitely many rational points, in any dimension.

    It has all that a polyhedron has. Its `from_points` and `from_inequalities` refuse an unbounded set at once.

    Examples
    --------
    >>> triangle = Polytope.from_points([(0, 0), (2, 0), (0, 2), (1, 1), ("1/2", "1/2")])
    >>> triangle.vertices()
    ((0, 0), (0, 2), (2, 0))
    >>> print(triangle.facets())
    m_2 >= 0
    m_1 >= 0
    2 - m_1 - m_2 >= 0
    >>> Polytope.from_inequalities(triangle.facets()) == triangle
    True
    """

    is_bounded = True

    @classmethod
    def _of(cls, core: Core, names: Names) -> Self:
        if (direction := questions.endless_direction(core)) is not None:
            raise InputError(
                f"The set is unbounded: it goes on for ever in the direction {text.vector(direction.tolist())}. "
                "This needs a polytope; add inequalities that bound it."
            )
        return Polytope(core, axis_names.checked(names, core.width - 1))  # type: ignore[return-value]

    def __repr__(self) -> str:
        return polyhedron_report.as_code(self, "Polytope")

    @property
    def description(self) -> str:
        """A few words on the set, which take no work to find."""
        return f"a polytope in Q^{self.ambient_dimension}"

    @cached_property
    def is_vertex_transitive(self) -> bool:
        """Whether affine maps of the polytope onto itself take any vertex to any other."""
        if self.vertex_count <= self.dimension + 1:
            return True
        rows = on_one_scale(self.vertex_rows)
        group = Configuration(rows[:, exact.pivot_columns(rows)]).group
        return len(np.unique(orbit_labels(group.generators, len(rows)))) == 1

    def plot(
        self, point: Iterable[Any] | None = None, *, view: Sequence[float] = VIEW, notation: Notation = "auto"
    ) -> Figure:
        """Draw a polygon or a 3-polytope with matplotlib. In more coordinates, it is drawn within its affine hull.

        Parameters
        ----------
        point
            A point to mark, together with the smallest face that holds it.
        view
            The azimuth and the elevation from which three dimensions are seen, in degrees.
        notation
            How a model's vertices and coordinates are named.

        Returns
        -------
        matplotlib.figure.Figure

        Examples
        --------
        >>> Polytope.from_points([(0, 0), (2, 0), (0, 2)]).plot([1, 1]).savefig("triangle.png")
        """
        return pictures.as_figure(self._scene(point, view, notation))

    def tikz(
        self, point: Iterable[Any] | None = None, *, view: Sequence[float] = VIEW, notation: Notation = "auto"
    ) -> str:
        r"""Write the picture that `plot` draws as LaTeX, which needs the package tikz.

        Parameters
        ----------
        point, view, notation
            As for `plot`.

        Returns
        -------
        str
            A ``tikzpicture``. `polyface.latex_document` makes a whole document of it.

        Examples
        --------
        >>> print(Polytope.from_points([(0, 0), (2, 0), (0, 2)]).tikz())
        \begin{tikzpicture}...
          \draw[edge] (v0) -- (v1);
        ...
        """
        return pictures.as_tikz(self._scene(point, view, notation))

    def _scene(self, point: Iterable[Any] | None, view: Sequence[float], notation: Notation) -> Scene:
        require_drawable(self)
        marked = None if point is None else exact.point(self._in_order(point))
        return scene_of(self, marked, () if marked is None else self.face_of(marked).vertex_indices, view, notation)
