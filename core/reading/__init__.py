"""The steps of reading: from bytes to a grid of cells, and from cells to typed columns."""
