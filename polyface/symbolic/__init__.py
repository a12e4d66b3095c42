"""The characteristic function of a polytope, as a number and as a rational function."""
