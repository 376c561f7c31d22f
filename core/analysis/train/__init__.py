"""Evidence for the choice of a tree: its verdict, leaves, cut-off, importance and stability."""
