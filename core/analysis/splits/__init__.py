"""Why each split was chosen, and splits made by hand."""
