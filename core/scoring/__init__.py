"""A fitted tree on new rows: predicting them, and checking that the tree still holds."""
