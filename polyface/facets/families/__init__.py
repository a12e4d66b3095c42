"""A model's facets for every number of levels of one variable; docs/methods/families.md has the argument."""
