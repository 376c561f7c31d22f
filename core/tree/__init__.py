"""The exact tree engine."""
