"""The extended maximum likelihood estimate: the model fitted on the face that holds the data."""

from polyface.inference.fit.fitting import Fit, fit, fit_on, fitted_table

__all__ = ["Fit", "fit", "fit_on", "fitted_table"]
