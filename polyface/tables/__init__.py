"""Contingency tables, their levels, and everything that reads them from files and frames."""
