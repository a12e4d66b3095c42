"""How numbers, names and formulas are written, as text and as LaTeX."""
