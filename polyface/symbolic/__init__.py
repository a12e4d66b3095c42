"""The characteristic function J_C: its exact values, its poles, and its formulas."""

from polyface.symbolic.function import (
    BoundaryLimit,
    CharacteristicFunction,
    TangentFactor,
    characteristic_function,
    tangent_factor,
)

__all__ = ["BoundaryLimit", "CharacteristicFunction", "TangentFactor", "characteristic_function", "tangent_factor"]
