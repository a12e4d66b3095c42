"""The reference engine: cddlib over GMP's rationals."""

import cdd
import cdd.gmp

from polyface.geometry import exact
from polyface.geometry.exact import IntMatrix


def extreme_rays(rows: IntMatrix) -> IntMatrix:
    """The primitive extreme rays of the pointed cone {y : rows @ y >= 0}."""
    matrix = cdd.gmp.matrix_from_array([[0, *row] for row in rows.tolist()], rep_type=cdd.RepType.INEQUALITY)
    generators = cdd.gmp.copy_generators(cdd.gmp.polyhedron_from_matrix(matrix)).array
    return exact.integer_matrix([exact.primitive(row[1:]) for row in generators if not row[0]], rows.shape[1])
