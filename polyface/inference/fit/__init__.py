"""The extended maximum likelihood estimate, which is the model fitted on the face of the data, and its errors."""

from polyface.inference.fit.contrasts import Contrast
from polyface.inference.fit.fitting import Fit, fit, fit_on
from polyface.inference.fit.nested import NestedTest
from polyface.inference.fit.population import PopulationSize

__all__ = ["Contrast", "Fit", "NestedTest", "PopulationSize", "fit", "fit_on"]
