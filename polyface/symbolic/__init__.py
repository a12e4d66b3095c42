"""The characteristic function J_C: its exact values, its poles, and its formulas."""

from polyface.symbolic.evaluation import BoundaryLimit
from polyface.symbolic.function import CharacteristicFunction, characteristic_function
from polyface.symbolic.tangent import TangentFactor, tangent_factor

__all__ = ["BoundaryLimit", "CharacteristicFunction", "TangentFactor", "characteristic_function", "tangent_factor"]
