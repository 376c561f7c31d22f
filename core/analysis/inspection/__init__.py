"""What a table holds and what is wrong with it, as aggregates that stay small at any size."""
