"""A fair contest between the tree and other models."""
