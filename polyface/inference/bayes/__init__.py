"""Marginal likelihoods, Bayes factors and their limits."""
