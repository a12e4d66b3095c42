"""Checks of theorems, certificates of claims, and sweeps of conjectures."""
