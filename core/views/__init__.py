"""Figures and the tree drawing."""
