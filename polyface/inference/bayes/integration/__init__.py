"""The integral I(m, α) for a set of cells that has no closed form."""
