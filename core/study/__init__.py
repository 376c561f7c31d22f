"""A table with its trees: their results, changes to them, and keeping them."""
