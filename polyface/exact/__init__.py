"""Exact numbers, matrices, sets and forms."""

from polyface.exact.matrices import (
    INT64_BOUND,
    IntMatrix,
    echelon,
    from_flint,
    integer_matrix,
    kernel,
    largest_entry,
    pivot_columns,
    primitive_rows,
    product,
    rank,
    row_order,
    sorted_rows,
    to_flint,
)
from polyface.exact.rationals import Point, Rational, point, primitive, rational

__all__ = [
    "INT64_BOUND",
    "IntMatrix",
    "Point",
    "Rational",
    "echelon",
    "from_flint",
    "integer_matrix",
    "kernel",
    "largest_entry",
    "pivot_columns",
    "point",
    "primitive",
    "primitive_rows",
    "product",
    "rank",
    "rational",
    "row_order",
    "sorted_rows",
    "to_flint",
]
