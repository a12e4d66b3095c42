"""Estimates, marginal likelihoods and Bayes factors."""
